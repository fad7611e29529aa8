import type { ProjectDiagnostic, ProjectNode } from "../../project/api.ts";
import { selectCommandNodes } from "../../semantic/select-nodes.ts";
import {
  findParseBlockers,
  formatParseBlocker,
  getBlockerStatus,
  groupByCause,
} from "../../semantic/validation/parse-blockers.ts";
import type { SharedCauseCounter } from "../../semantic/validation/shared-causes.ts";
import type { OperationContext } from "../operation-runner.ts";
import type { ExitStatus, SelectionRequest } from "../types.ts";

/** Returns the nodes that match `selection`, or else the default selector. The operation must require the index. */
export function getSelectedNodes(
  { session, project }: OperationContext,
  { selection, onMessage }: SelectionRequest,
): readonly ProjectNode[] {
  return selectCommandNodes(session, project, selection, onMessage);
}

/** Reports the errors that prevent `dbt parse`, one per cause. Returns 0 if there are none. */
export async function reportParseBlockers(
  { session, project, signal }: OperationContext,
  onMessage: (text: string) => void,
): Promise<ExitStatus> {
  const blockers = await findParseBlockers(session, project, signal);
  for (const blocker of blockers) onMessage(formatParseBlocker(project, blocker));
  return getBlockerStatus(blockers);
}

/** Reports load errors and returns the exit status. Indexing skips an invalid properties file, so results may be incomplete. */
export function reportErrors(
  { project }: OperationContext,
  { onMessage }: SelectionRequest,
  sharedCauses: SharedCauseCounter,
  additionalDiagnostics: readonly ProjectDiagnostic[],
): ExitStatus {
  const errors = [...project.getLoadDiagnostics(), ...additionalDiagnostics].filter(
    ({ severity }) => severity === "error",
  );
  const blockers = groupByCause(errors);
  for (const blocker of blockers) onMessage(formatParseBlocker(project, blocker));
  for (const message of sharedCauses.formatMessages(blockers)) onMessage(message);
  if (sharedCauses.hasUnsetVariable) return 2;
  return errors.length > 0 ? 1 : 0;
}
