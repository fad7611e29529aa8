import type { Project, ProjectDiagnostic, ProjectNode } from "../../project/api.ts";
import type { Session } from "../../semantic/session.ts";
import {
  describeParseBlocker,
  findParseBlockers,
  getCauseKey,
  type ParseBlocker,
} from "../../semantic/validation/parse-blockers.ts";
import { isNamingError } from "../../semantic/validation/shared-causes.ts";
import { describePromotion } from "../../semantic/validation/warn-error.ts";
import { findUncheckedModels, type UncheckedModels } from "./coverage.ts";
import { getAllDiagnostics } from "./index.ts";

export interface CheckOptions {
  /** Undefined for the whole project, its macros and documentation included. */
  readonly selectedNodes: readonly ProjectNode[] | undefined;
  /** Whether every warning fails the check, not only those that dbt promotes to errors. */
  readonly failsOnWarning: boolean;
  readonly signal: AbortSignal;
  readonly onDiagnostic: (diagnostic: ProjectDiagnostic) => void;
  readonly onProgress: (checkedCount: number, fileCount: number) => void;
}

export interface CheckResult {
  /** 2 if a setup error or an empty selection prevented the check, 1 if diagnostics failed it, else 0. */
  readonly status: 0 | 1 | 2;
  readonly errorCount: number;
  readonly warningCount: number;
  readonly fileCount: number;
  readonly modelCount: number;
  /** The setup errors that were not reported through `onDiagnostic`. */
  readonly setupErrors: readonly ParseBlocker[];
  readonly unchecked: readonly UncheckedModels[];
}

/** Reports the diagnostics of the selected files, then the parse blockers in other files. */
export async function checkProject(session: Session, project: Project, options: CheckOptions): Promise<CheckResult> {
  const { selectedNodes, signal } = options;
  const blockers = await findParseBlockers(session, project, signal);
  const files = listCheckedFiles(project, selectedNodes);
  const counts = { error: 0, warning: 0 };
  const reportDiagnostic = (diagnostic: ProjectDiagnostic): void => {
    counts[diagnostic.severity]++;
    options.onDiagnostic(diagnostic);
  };

  const unreported = new Set(blockers);
  const blockersByFile = Map.groupBy(
    blockers.flatMap((blocker) => blocker.occurrences.map((occurrence) => ({ blocker, occurrence }))),
    ({ occurrence }) => occurrence.location.file,
  );
  const namingErrors = new Set<string>();
  for (const [index, file] of files.entries()) {
    for (const diagnostic of await getAllDiagnostics(project, file, signal)) {
      const matches =
        blockersByFile.get(file)?.filter(({ occurrence }) => isSameDiagnostic(occurrence, diagnostic)) ?? [];
      for (const { blocker } of matches) unreported.delete(blocker);
      if (isNamingError(diagnostic)) {
        if (namingErrors.has(getCauseKey(diagnostic))) continue;
        namingErrors.add(getCauseKey(diagnostic));
      }
      const blocker = diagnostic.severity === "warning" ? matches[0]?.blocker : undefined;
      const promotion = blocker?.promotedEvent ? describePromotion(blocker.promotedEvent) : "";
      reportDiagnostic(
        blocker ? { ...diagnostic, severity: "error", message: diagnostic.message + promotion } : diagnostic,
      );
    }
    options.onProgress(index + 1, files.length);
  }
  for (const blocker of unreported) {
    if (blocker.kind === "finding") reportDiagnostic({ ...blocker, message: describeParseBlocker(blocker) });
  }

  const models = (selectedNodes ?? project.listNodes()).filter(
    ({ resourceType, packageName }) => resourceType === "model" && packageName === project.name,
  );
  const unchecked = await findUncheckedModels(project, models, signal);
  const hasSetupError =
    files.length === 0 ||
    blockers.some(({ kind }) => kind === "setup") ||
    unchecked.some(({ unsetVariable }) => unsetVariable !== undefined);
  const hasFailures = counts.error > 0 || (options.failsOnWarning && counts.warning > 0);
  return {
    status: hasSetupError ? 2 : hasFailures ? 1 : 0,
    errorCount: counts.error,
    warningCount: counts.warning,
    fileCount: files.length,
    modelCount: models.length,
    setupErrors: [...unreported].filter(({ kind }) => kind === "setup"),
    unchecked,
  };
}

/** Lists the root project's files that define or describe `nodes`. */
function listCheckedFiles(project: Project, nodes: readonly ProjectNode[] | undefined): string[] {
  const selectedFiles = nodes && new Set(nodes.flatMap(({ file, yamlLocation }) => [file, yamlLocation?.file]));
  return project
    .listFiles()
    .filter((file) => selectedFiles?.has(file) ?? true)
    .sort();
}

/** An editor diagnostic may narrow a parse error's span, or replace a test's evaluation error with `test-arguments`. */
function isSameDiagnostic({ code, location: { span } }: ProjectDiagnostic, diagnostic: ProjectDiagnostic): boolean {
  if (code === "evaluation" && diagnostic.code === "test-arguments") return diagnostic.severity === "error";
  const { start, end } = diagnostic.location.span;
  return code === diagnostic.code && start <= span.end && span.start <= end;
}
