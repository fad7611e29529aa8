import { type CheckOptions, type CheckResult, checkProject } from "../../ide/diagnostics/check-project.ts";
import { findDefaultSelector } from "../../project/selection/named-selectors.ts";
import { getDisplayName } from "../../semantic/nodes.ts";
import { formatParseBlocker } from "../../semantic/validation/parse-blockers.ts";
import type { OperationContext } from "../operation-runner.ts";
import type { SelectionRequest } from "../types.ts";
import { getSelectedNodes } from "./selection.ts";

export type CheckRequest = SelectionRequest & Pick<CheckOptions, "failsOnWarning" | "onDiagnostic" | "onProgress">;

export interface CheckSummary extends Omit<CheckResult, "setupErrors" | "unchecked"> {
  /** The setup errors that were not reported through `onDiagnostic`. `description` adds the location to `message`. */
  readonly setupErrors: readonly { readonly message: string; readonly description: string }[];
  readonly unchecked: readonly { readonly reason: string; readonly modelNames: readonly string[] }[];
  readonly targetError: string | undefined;
}

export async function checkNodes(context: OperationContext, request: CheckRequest): Promise<CheckSummary> {
  const { session, project, signal } = context;
  const { select, exclude, selector } = request.selection;
  const isSelective = select || exclude || selector || findDefaultSelector(project);
  const selectedNodes = isSelective ? getSelectedNodes(context, request) : undefined;
  const result = await checkProject(session, project, { ...request, selectedNodes, signal });
  return {
    ...result,
    setupErrors: result.setupErrors.map((error) => ({
      message: error.message,
      description: formatParseBlocker(project, error),
    })),
    unchecked: result.unchecked.map(({ reason, models }) => ({ reason, modelNames: models.map(getDisplayName) })),
    targetError: project.setup.targetError,
  };
}
