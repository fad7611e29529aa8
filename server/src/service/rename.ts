import type { FileChange } from "../base/edits.ts";
import { getRelativePath } from "../base/paths.ts";
import type { Span } from "../base/span.ts";
import { catchUserError, UserError } from "../base/user-error.ts";
import type { RenamePlan } from "../ide/rename/index.ts";
import { OperationGroup } from "./operation-runner.ts";
import type { FilePosition } from "./types.ts";

export interface ProjectRenamePlan extends RenamePlan {
  readonly root: string;
}

const importFeature = (): Promise<typeof import("../ide/rename/index.ts")> => import("../ide/rename/index.ts");

export class RenameOperations extends OperationGroup {
  private lastPlanChanges: readonly FileChange[] = [];

  getTarget({ file, offset }: FilePosition, signal?: AbortSignal): Promise<{ name: string; span: Span } | undefined> {
    return this.runner.runIfInProject({ file, signal, stableText: true }, async ({ project }) => {
      const { node, span } = (await importFeature()).getRenameTarget(project, file, offset);
      return { name: node.name, span };
    });
  }

  async planSymbolRename(
    { file, offset }: FilePosition,
    newName: string,
    signal?: AbortSignal,
  ): Promise<ProjectRenamePlan | undefined> {
    const plan = await this.runner.runIfInProject(
      { file, signal, rescan: true, index: true, stableText: true },
      async ({ project, signal }) => ({
        ...(await (await importFeature()).planSymbolRename(project, file, offset, newName, signal)),
        root: project.root,
      }),
    );
    if (plan) this.lastPlanChanges = plan.changes;
    return plan;
  }

  /** Plans the reference updates for moved files. Calls `onWarning` for each file whose references it cannot update. */
  async planFileRenames(
    renames: readonly { readonly file: string; readonly to: string }[],
    onWarning: (message: string) => void,
    signal?: AbortSignal,
  ): Promise<ProjectRenamePlan | undefined> {
    const plans: RenamePlan[] = [];
    let root = "";
    for (const { file, to } of renames) {
      const fileRoot = this.workspace.session.workspace.findProject(file)?.root;
      if (fileRoot === undefined || this.isPartOfLastPlan(file, to)) continue;
      const rescan = fileRoot !== root;
      root = fileRoot;
      const plan = await this.runner.run({ file, signal, rescan, index: true }, async ({ project, signal }) =>
        catchUserError((await importFeature()).planFileRename(project, file, to, signal)),
      );
      if (plan instanceof UserError)
        onWarning(`The references to ${getRelativePath(root, file)} were not updated. ${plan.message}`);
      else if (plan) plans.push(plan);
    }
    return plans.length > 0 ? { ...mergePlans(plans), root } : undefined;
  }

  /** The editor also reports the file renames in `lastPlanChanges`, after it has applied their text edits. */
  private isPartOfLastPlan(file: string, to: string): boolean {
    const changes = this.lastPlanChanges;
    return (
      changes.some((change) => change.kind === "rename" && change.file === file && change.to === to) &&
      changes.some((change) => change.kind === "edit" && change.before !== this.workspace.readText(change.file))
    );
  }
}

/** Merges `plans` into one edit list per file, since all their offsets refer to the same original text. */
function mergePlans(plans: readonly RenamePlan[]): RenamePlan {
  const edits = new Map<string, FileChange & { kind: "edit" }>();
  const changes = plans.flatMap((plan) => plan.changes);
  for (const change of changes) {
    if (change.kind === "edit")
      edits.set(change.file, { ...change, edits: [...(edits.get(change.file)?.edits ?? []), ...change.edits] });
  }
  const others = changes.filter(({ kind }) => kind !== "edit");
  return { changes: [...edits.values(), ...others], notes: plans.flatMap((plan) => plan.notes) };
}
