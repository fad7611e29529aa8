import type { FileChange } from "../../base/edits.ts";
import { UserError } from "../../base/user-error.ts";
import { getSyncStatus, type NodeSync, syncNodes } from "../../operations/documentation/index.ts";
import { getDisplayName } from "../../semantic/nodes.ts";
import type { OperationContext } from "../operation-runner.ts";
import type { ExitStatus, ProgressListener, SelectionRequest } from "../types.ts";
import { getSelectedNodes, reportParseBlockers } from "./selection.ts";

type SyncStatus = ReturnType<typeof getSyncStatus>;

export interface SyncRequest extends SelectionRequest {
  /** Write nothing, and fail on drift. */
  readonly check?: boolean;
  readonly prune?: boolean;
  readonly infer?: boolean;
  readonly onProgress?: ProgressListener;
}

export interface SyncedNode extends Omit<NodeSync, "node"> {
  readonly nodeId: string;
  readonly name: string;
  readonly displayName: string;
  readonly status: SyncStatus;
  /** The cause of `error` is a parse blocker, which was reported through `onMessage`. */
  readonly isBlocked: boolean;
}

export interface SyncSummary {
  readonly status: ExitStatus;
  readonly nodes: readonly SyncedNode[];
}

export async function syncSelectedNodes(
  context: OperationContext,
  request: SyncRequest,
  applyChanges: (changes: readonly FileChange[]) => Promise<void>,
): Promise<SyncSummary> {
  const { session, project, signal } = context;
  const { check = false, prune, infer, onProgress } = request;
  const blockerMessages: string[] = [];
  const onBlocker = (text: string): void => {
    blockerMessages.push(text);
    request.onMessage(text);
  };
  const blockerStatus = check ? await reportParseBlockers(context, onBlocker) : 0;
  const options = { signal, prune, infer, onProgress, write: check ? undefined : applyChanges };
  const results = await syncNodes(session, project, getSelectedNodes(context, request), options);
  if (results.length === 0) throw new UserError("No model, seed, snapshot or source of this project is selected.");

  const nodes = results.map((result): SyncedNode => {
    const { node, ...outcome } = result;
    const cause = outcome.cause ?? outcome.error;
    return {
      ...outcome,
      nodeId: node.id,
      name: node.name,
      displayName: getDisplayName(node),
      status: getSyncStatus(result),
      isBlocked: cause !== undefined && blockerMessages.some((message) => message.includes(cause)),
    };
  });
  return { nodes, status: getExitStatus(new Set(nodes.map(({ status }) => status)), check, blockerStatus) };
}

function getExitStatus(statuses: ReadonlySet<SyncStatus>, isCheck: boolean, blockerStatus: ExitStatus): ExitStatus {
  if (statuses.has("failed") || blockerStatus === 2) return 2;
  if (!isCheck) return 0;
  if (statuses.has("drifted")) return 1;
  return statuses.has("unverified") ? 2 : blockerStatus;
}
