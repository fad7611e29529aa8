import { UserError } from "../base/user-error.ts";
import type { Project, ProjectNode } from "../project/api.ts";
import { type Selection, selectNodes } from "../project/selection/select.ts";
import type { Session } from "./session.ts";
import { DbtFlags } from "./validation/dbt-flags.ts";
import { describePromotion, WarnErrorPolicy } from "./validation/warn-error.ts";

/** Resolves `selection` for a command. An unmatched selector is a warning, or an error under `warn_error`. */
export function selectCommandNodes(
  session: Session,
  project: Project,
  selection: Selection,
  onWarning: (message: string) => void,
): readonly ProjectNode[] {
  const onUnmatched = (selector: string): void => {
    const event = "NoNodesForSelectionCriteria";
    const message = `The selector "${selector}" matches no enabled node.`;
    if (new WarnErrorPolicy(new DbtFlags(session, project)).isPromoted(event))
      throw new UserError(message + describePromotion(event));
    onWarning(message);
  };
  return selectNodes(project, { ...selection, includesAllResourceTypes: true, onUnmatched });
}
