import { posix } from "node:path";
import { containsOffset, type Span } from "../../base/span.ts";
import { UserError } from "../../base/user-error.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { Document } from "../../semantic/symbols/document.ts";
import { resolveNodes } from "../../semantic/symbols/targets.ts";
import { computeYamlEdits, getFileStem, type RenamePlan } from "./changes.ts";
import { assertRenamable, planRename } from "./plan.ts";

export type { RenameNote, RenamePlan } from "./changes.ts";

export interface RenameTarget {
  readonly node: ProjectNode;
  readonly span: Span;
}

/** Returns the model, seed, snapshot or source table named at `offset`. Throws `UserError` if there is none. */
export function getRenameTarget(project: Project, file: string, offset: number): RenameTarget {
  const document = new Document(project, file);
  for (const occurrence of document.findOccurrences(offset)) {
    const [node] = resolveNodes(document, occurrence);
    if (!node || node.name !== occurrence.name) continue;
    assertRenamable(project, node);
    // Editors require the rename range to contain the cursor.
    return { node, span: containsOffset(occurrence.span, offset) ? occurrence.span : occurrence.enclosingSpan };
  }
  throw new UserError("Put the cursor on the name of a model, seed, snapshot or source table to rename it.");
}

export function planSymbolRename(
  project: Project,
  file: string,
  offset: number,
  newName: string,
  signal?: AbortSignal,
): Promise<RenamePlan> {
  return planRename(project, getRenameTarget(project, file, offset).node, newName.trim(), signal);
}

/** Plans the changes that accompany renaming `file` to `to`. Returns undefined if no node's name depends on it. */
export async function planFileRename(
  project: Project,
  file: string,
  to: string,
  signal?: AbortSignal,
): Promise<RenamePlan | undefined> {
  const node = project
    .getNodesInFile(file)
    .find(
      (candidate) =>
        candidate.file === file && (candidate.resourceType === "model" || candidate.resourceType === "seed"),
    );
  const remainsNode =
    node &&
    node.packageName === project.name &&
    posix.extname(to) === posix.extname(file) &&
    project.paths[node.resourceType === "seed" ? "seed" : "model"].some((directory) => to.startsWith(`${directory}/`));
  if (!remainsNode || getFileStem(to) === getFileStem(file)) return undefined;
  if (node.version) {
    // The other versions keep the model's name, so only set this version's `defined_in`.
    const { yamlLocation } = node.version;
    const before = project.readText(yamlLocation.file) ?? "";
    const edits = computeYamlEdits(before, [
      { kind: "set", path: [...yamlLocation.path, "defined_in"], value: getFileStem(to) },
    ]);
    return { changes: [{ kind: "edit", file: yamlLocation.file, before, edits }], notes: [] };
  }
  const plan = await planRename(project, node, getFileStem(to), signal);
  const changes = plan.changes.filter((change) => change.kind !== "rename" || change.file !== file);
  return changes.length > 0 || plan.notes.some(({ requiresManualEdit }) => requiresManualEdit)
    ? { ...plan, changes }
    : undefined;
}
