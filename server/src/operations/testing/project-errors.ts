import { getRelativePath } from "../../base/paths.ts";
import type { Project, ProjectDiagnostic, ProjectNode } from "../../project/api.ts";
import { getTestMacroName } from "../../project/nodes/test-spec.ts";
import { getNodesRead } from "../../semantic/nodes.ts";
import { loadYaml, type YamlError } from "../../yaml/index.ts";
import type { TestExecution, TestOutcome } from "./execution.ts";

/** Detects errors that stop dbt but that indexing tolerates. They make the result of an affected test unreliable. */
export class ProjectErrorDetector {
  private readonly project: Project;
  private readonly yamlErrors = new Map<string, YamlError | undefined>();
  private readonly duplicateIds = new Set<string>();

  constructor(project: Project) {
    this.project = project;
    const seenIds = new Set<string>();
    for (const { id } of project.listNodes()) (seenIds.has(id) ? this.duplicateIds : seenIds).add(id);
  }

  findError({ test, inlined }: TestExecution): TestOutcome | undefined {
    const dependencies = [test, ...getNodesRead(this.project, test, inlined)];
    const duplicate = dependencies.find(({ id }) => this.duplicateIds.has(id));
    if (!duplicate) return this.findDuplicateMacroError(test) ?? this.findYamlError(dependencies);
    return createDuplicateError(duplicate.name, duplicate.genericTest && "Give one a unique `name:`.");
  }

  private findDuplicateMacroError({ genericTest, packageName }: ProjectNode): TestOutcome | undefined {
    const macro = genericTest && this.project.resolveMacro(getTestMacroName(genericTest), packageName);
    const isDuplicateDiagnostic = ({ code, location }: ProjectDiagnostic): boolean =>
      code === "duplicate-name" && location.span.start === macro?.location.span.start;
    const isRootProjectMacro = macro?.packageName === this.project.name;
    return isRootProjectMacro && this.project.getDiagnostics(macro.location.file).some(isDuplicateDiagnostic)
      ? createDuplicateError(macro.name)
      : undefined;
  }

  /** The invalid line may have set the test's filter or severity, or the name of a table that it reads. */
  private findYamlError(dependencies: readonly ProjectNode[]): TestOutcome | undefined {
    const { project, yamlErrors } = this;
    for (const file of [
      ...new Set(dependencies.flatMap(({ yamlLocation }) => yamlLocation?.file ?? [])),
      `${project.root}/dbt_project.yml`,
    ]) {
      if (!yamlErrors.has(file)) yamlErrors.set(file, loadYaml(project.readText(file) ?? "").errors[0]);
      const error = yamlErrors.get(file);
      if (!error) continue;
      const message = `${getRelativePath(project.root, file)} is not valid YAML: ${error.message}`;
      return { status: "error", message, errorAt: { file, span: error.span } };
    }
    return undefined;
  }
}

function createDuplicateError(name: string, hint = "Rename one."): TestOutcome {
  return { status: "error", message: `${name} is defined twice, which is an error in dbt. ${hint}` };
}
