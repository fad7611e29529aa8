import { loadColumns, type NodeColumns } from "../../semantic/columns/index.ts";
import { hasColumns } from "../../semantic/nodes.ts";
import { findNamingErrors, SharedCauseCounter } from "../../semantic/validation/shared-causes.ts";
import type { OperationContext } from "../operation-runner.ts";
import type { ExitStatus, SelectionRequest } from "../types.ts";
import { getSelectedNodes, reportErrors } from "./selection.ts";

export interface ColumnsRequest extends SelectionRequest {
  /** `hasSharedCause`: the columns are incomplete for a cause that is reported once through `onMessage`. */
  readonly onNode: (nodeId: string, columns: NodeColumns, hasSharedCause: boolean) => void;
}

export async function listColumns(context: OperationContext, request: ColumnsRequest): Promise<ExitStatus> {
  const { project, signal } = context;
  const sharedCauses = new SharedCauseCounter();
  const nodes = getSelectedNodes(context, request).filter(hasColumns);
  for (const node of nodes) {
    await context.checkCancellation();
    const nodeColumns = await loadColumns(project, node, signal);
    request.onNode(node.id, nodeColumns, sharedCauses.addCause(nodeColumns.uncertainty));
  }
  return reportErrors(context, request, sharedCauses, findNamingErrors(nodes));
}
