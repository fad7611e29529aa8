import { LineIndex } from "../../base/line-index.ts";
import { getRelativePath, isYamlFile } from "../../base/paths.ts";
import { TimeSlicer } from "../../base/time-slicer.ts";
import type { Project, ProjectDiagnostic } from "../../project/api.ts";
import { DEPENDENCY_FILES } from "../../project/packages/load.ts";
import { PROJECT_FILE } from "../../project/packages/package.ts";
import { loadYaml } from "../../yaml/index.ts";

/** A project-level diagnostic. Its file may not be open, so `message` includes the location. */
export type SetupDiagnostic = Pick<ProjectDiagnostic, "severity" | "message">;

/** Checks only the syntax of dbt_project.yml, which is fast enough to run on every keystroke. */
export function findProjectFileError(project: Project): SetupDiagnostic | undefined {
  return findSyntaxError(project, `${project.root}/${PROJECT_FILE}`);
}

/** Returns all diagnostics of dbt_project.yml and the dependency files, and the syntax errors of other YAML files. */
export async function collectSetupDiagnostics(project: Project): Promise<SetupDiagnostic[]> {
  const definitionFiles = [PROJECT_FILE, ...DEPENDENCY_FILES].map((name) => `${project.root}/${name}`);
  const diagnostics: SetupDiagnostic[] = [];
  const timeSlicer = new TimeSlicer();
  for (const file of project.listFiles().filter(isYamlFile)) {
    if (timeSlicer.isSliceExpired) await timeSlicer.pause();
    const syntaxError = findSyntaxError(project, file);
    if (syntaxError) diagnostics.push(syntaxError);
    else if (definitionFiles.includes(file))
      diagnostics.push(...project.getDiagnostics(file).map((diagnostic) => toSetupDiagnostic(project, diagnostic)));
  }
  return diagnostics;
}

function findSyntaxError(project: Project, file: string): SetupDiagnostic | undefined {
  const [error] = loadYaml(project.readText(file) ?? "").errors;
  return (
    error &&
    toSetupDiagnostic(project, { severity: "error", message: error.message, location: { file, span: error.span } })
  );
}

function toSetupDiagnostic(
  project: Project,
  { severity, message, location }: Omit<ProjectDiagnostic, "code">,
): SetupDiagnostic {
  const { line } = new LineIndex(project.readText(location.file) ?? "").toPosition(location.span.start);
  return { severity, message: `${getRelativePath(project.root, location.file)}, line ${line + 1}: ${message}` };
}
