import type { FileChange } from "../../base/edits.ts";
import { UserError } from "../../base/user-error.ts";
import type { Project } from "../../project/api.ts";
import type { DocumentationChange } from "../../protocol/documentation.ts";
import { getNodeOrThrow } from "../../semantic/nodes.ts";
import type { EntryEditor } from "../../semantic/properties/entry-editor.ts";
import type { PropertyFileLocator } from "../../semantic/properties/property-file-locator.ts";
import { PropertyFiles } from "../../semantic/properties/property-files.ts";
import { getAffectedVersions } from "./other-versions.ts";

export interface SaveOptions {
  /** By node id, the file for a node that has no entry yet. */
  readonly files?: Readonly<Record<string, string>>;
  /** Labels of the other affected entries that the user has confirmed. */
  readonly confirmed?: readonly string[];
  readonly unsharedKeys?: readonly string[];
  readonly fileLocator?: PropertyFileLocator;
  /** Skips the confirmation for other versions. Set by sync, which only adds missing values to shared entries. */
  readonly mayChangeOtherVersions?: boolean;
}

export type SaveResult =
  | { readonly status: "edit"; readonly changes: readonly FileChange[] }
  | { readonly status: "confirm"; readonly alsoChanges: readonly string[] }
  | { readonly status: "refused"; readonly reason: string };

/** Computes the edits that apply `changes` to the current YAML, atomically: all of them or none. */
export function saveDocumentation(
  project: Project,
  changes: readonly DocumentationChange[],
  { files: selectedFiles = {}, confirmed = [], unsharedKeys, fileLocator, mayChangeOtherVersions }: SaveOptions = {},
): SaveResult {
  const files = new PropertyFiles(project, fileLocator);
  let current: { readonly id: string; readonly editor: EntryEditor } | undefined;
  const versions: string[] = [];
  try {
    for (const change of changes) {
      const node = getNodeOrThrow(project, change.nodeId);
      if (
        !node.yamlLocation &&
        (change.kind === "removeColumn" || change.kind === "removeTest") &&
        current?.id !== node.id
      )
        continue;
      // Versions share an entry, so an editor's column index is invalid after a change to another node.
      if (current?.id !== node.id) current = { id: node.id, editor: files.createEditor(node, selectedFiles[node.id]) };
      if (!mayChangeOtherVersions) versions.push(...getAffectedVersions(current.editor.entry, change));
      current.editor.apply(change);
    }
    const setsTypes = changes.some((change) => change.kind === "set" && change.field === "dataType");
    const { changes: edits, alsoChanges: aliases } = files.finish({ unsharedKeys, setsTypes });
    const alsoChanges = [...new Set([...aliases, ...versions.sort()])];
    const accepted = new Set(confirmed);
    const isAccepted = alsoChanges.every((label) => accepted.has(label));
    return isAccepted ? { status: "edit", changes: edits } : { status: "confirm", alsoChanges };
  } catch (error) {
    if (error instanceof UserError) return { status: "refused", reason: error.message };
    throw error;
  }
}
