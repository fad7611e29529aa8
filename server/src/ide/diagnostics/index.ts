import { TimeSlicer } from "../../base/time-slicer.ts";
import type { Project, ProjectDiagnostic, ProjectNode } from "../../project/api.ts";
import { Document } from "../../semantic/symbols/document.ts";
import { findFileCycles } from "../../semantic/validation/cycles.ts";
import { getColumnDiagnostics } from "./columns.ts";
import type { Diagnostic } from "./diagnostic.ts";
import { addFixes } from "./fixes.ts";
import { checkTestArguments, findUnknownTestColumns } from "./test-arguments.ts";
import { checkUnevaluatedCode } from "./unevaluated.ts";

export type { Diagnostic } from "./diagnostic.ts";

/** Maximum number of diagnostics in a file that get suggestions, since each searches every name in the project. */
const MAX_DIAGNOSTICS_WITH_FIXES = 50;

/** Returns the diagnostics that depend only on `file` and the nodes that it references. Evaluates no other ancestors. */
export async function getFileDiagnostics(project: Project, file: string, signal?: AbortSignal): Promise<Diagnostic[]> {
  const document = new Document(project, file);
  const timeSlicer = new TimeSlicer();
  const nodes: ProjectNode[] = [];
  const compiled: ProjectDiagnostic[] = [];
  for (const node of project.getNodesInFile(file)) {
    if (timeSlicer.isSliceExpired) await timeSlicer.pause();
    signal?.throwIfAborted();
    // Evaluate each node here, between pauses, so that the file-level query below does not block.
    const hasNoErrors = node.diagnostics.every(({ severity }) => severity !== "error");
    if (node.file !== file || !node.enabled) continue;
    nodes.push(node);
    // After a parse error, compiling would only report the same error again.
    if (hasNoErrors && node.language === "sql") compiled.push(...getCompileDiagnostics(project, node));
  }
  const parsed = project.getDiagnostics(file);
  const testArgumentResult = checkTestArguments(document, nodes);
  const evaluated = deduplicateDiagnostics([...parsed, ...compiled]).filter(
    (diagnostic) => !testArgumentResult.supersedes(diagnostic),
  );
  const diagnostics = [...evaluated, ...checkUnevaluatedCode(document, evaluated)];
  return deduplicateDiagnostics([
    ...diagnostics.map((diagnostic, index) =>
      index < MAX_DIAGNOSTICS_WITH_FIXES ? addFixes(document, diagnostic) : diagnostic,
    ),
    ...testArgumentResult.diagnostics,
  ]);
}

/** Returns the diagnostics that depend on all ancestors: columns, contracts and cycles. Runs in time slices. */
export async function getAncestryDiagnostics(
  project: Project,
  file: string,
  signal?: AbortSignal,
): Promise<Diagnostic[]> {
  const document = new Document(project, file);
  const columnDiagnostics = (await getColumnDiagnostics(project, file, signal)).map((diagnostic) =>
    addFixes(document, diagnostic),
  );
  return deduplicateDiagnostics([
    ...(await findFileCycles(project, file, signal)),
    ...columnDiagnostics,
    ...(await findUnknownTestColumns(document, signal)),
  ]).map((diagnostic) => ({ ...diagnostic, isFromAncestry: true }));
}

export async function getAllDiagnostics(project: Project, file: string, signal?: AbortSignal): Promise<Diagnostic[]> {
  const diagnostics = [
    ...(await getFileDiagnostics(project, file, signal)),
    ...(await getAncestryDiagnostics(project, file, signal)),
  ];
  return diagnostics.sort((a, b) => a.location.span.start - b.location.span.start);
}

function getCompileDiagnostics(project: Project, node: ProjectNode): ProjectDiagnostic[] {
  const compiled = project.compile(node);
  if (compiled.status !== "error" || compiled.diagnostic.location.file !== node.file) return [];
  const { diagnostic } = compiled;
  // These are reported in the file that causes them.
  if (diagnostic.code === "cycle" || diagnostic.code === "broken-parent") return [];
  // The var may still be passed with `--vars`.
  return [diagnostic.code === "missing-var" ? { ...diagnostic, severity: "warning" } : diagnostic];
}

function deduplicateDiagnostics<T extends ProjectDiagnostic>(diagnostics: readonly T[]): T[] {
  const byLocation = new Map<string, T>();
  for (const diagnostic of diagnostics) {
    const key = `${diagnostic.location.span.start} ${diagnostic.message}`;
    if (!byLocation.has(key)) byLocation.set(key, diagnostic);
  }
  return [...byLocation.values()];
}
