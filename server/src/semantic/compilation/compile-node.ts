import type { CompileResult, Project, ProjectDiagnostic, ProjectNode } from "../../project/api.ts";
import { formatFileAndLine } from "../locations.ts";
import type { Session } from "../session.ts";

const COMPILED_TYPES: ReadonlySet<string> = new Set(["model", "test", "snapshot", "analysis", "operation", "function"]);

export function hasCode(node: ProjectNode): boolean {
  return COMPILED_TYPES.has(node.resourceType);
}

export async function compileNode(
  session: Session,
  project: Project,
  node: ProjectNode,
  options: { fullRefresh?: boolean; queriesWarehouse?: boolean; signal: AbortSignal },
): Promise<CompileResult> {
  const mode = options.fullRefresh ? { fullRefresh: true } : undefined;
  const compiled = project.compile(node, { ...mode, checkCancellation: () => options.signal.throwIfAborted() });
  if (!options.queriesWarehouse || compiled.status !== "unknown" || !compiled.requiredLookup) return compiled;
  const { WarehouseCompiler } = await import("./warehouse-compiler.ts");
  const compiler = new WarehouseCompiler(project, await session.getWarehouse(project), options.signal);
  return (await compiler.compile(node, mode)).compiled;
}

/** Formats a diagnostic as `file:line: message`, followed by its macro call stack. */
export function formatDiagnostic(project: Project, { message, location, callChain = [] }: ProjectDiagnostic): string {
  const calls = callChain.map((call) => `  in ${call.name} (${formatFileAndLine(project, call.location)})`);
  return [`${formatFileAndLine(project, location)}: ${message}`, ...calls].join("\n");
}
