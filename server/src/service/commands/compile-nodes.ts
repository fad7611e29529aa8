import { compileNode, formatDiagnostic, hasCode } from "../../semantic/compilation/compile-node.ts";
import { findNamingErrors, SharedCauseCounter } from "../../semantic/validation/shared-causes.ts";
import type { OperationContext } from "../operation-runner.ts";
import type { ExitStatus, SelectionRequest } from "../types.ts";
import { getSelectedNodes, reportErrors } from "./selection.ts";

export interface CompileMode {
  readonly fullRefresh?: boolean;
  /** Resolve the template's lookups on the warehouse. Set only on an explicit user request. */
  readonly queriesWarehouse?: boolean;
}

export type CompiledNode = { readonly nodeId: string } & (
  | { readonly status: "compiled"; readonly sql: string }
  | {
      readonly status: "unknown" | "error";
      readonly message: string;
      /** The cause affects other nodes too, and is reported once through `onMessage`. */
      readonly hasSharedCause: boolean;
    }
);

export interface CompileRequest extends SelectionRequest, CompileMode {
  readonly onNode: (node: CompiledNode) => void;
}

export async function compileNodes(context: OperationContext, request: CompileRequest): Promise<ExitStatus> {
  const { session, project, signal } = context;
  const { fullRefresh, queriesWarehouse, onNode } = request;
  if (project.setup.targetError)
    request.onMessage(`Relation names may differ from dbt's: ${project.setup.targetError}`);
  const sharedCauses = new SharedCauseCounter();
  let status: ExitStatus = 0;
  const nodes = getSelectedNodes(context, request).filter(hasCode);
  for (const node of nodes) {
    // While a warehouse connection is open, even a batch process needs an event-loop tick to receive a signal.
    await context.checkCancellation(queriesWarehouse || undefined);
    const compiled = await compileNode(session, project, node, { fullRefresh, queriesWarehouse, signal });
    const nodeId = node.id;
    if (compiled.status === "compiled") onNode({ nodeId, status: "compiled", sql: compiled.sql });
    else if (compiled.status === "unknown") {
      const hasSharedCause = sharedCauses.addCause(compiled.uncertainty);
      onNode({ nodeId, status: "unknown", message: compiled.reason, hasSharedCause });
    } else {
      onNode({
        nodeId,
        status: "error",
        message: formatDiagnostic(project, compiled.diagnostic),
        hasSharedCause: false,
      });
      status = 1;
    }
  }
  return reportErrors(context, request, sharedCauses, findNamingErrors(nodes)) || status;
}
