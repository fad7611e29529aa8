import { posix } from "node:path";
import type { FileChange, TextEdit } from "../../base/edits.ts";
import type { Location } from "../../base/span.ts";
import { UserError } from "../../base/user-error.ts";
import { editYaml, type YamlEdit, type YamlOperation } from "../../yaml/edit/index.ts";

/** A message for the user to review before accepting a rename. */
export interface RenameNote {
  readonly message: string;
  readonly location: Location;
  /** True for a reference that the rename does not update. */
  readonly requiresManualEdit: boolean;
}

export interface RenamePlan {
  /** Text edits first, then file renames. */
  readonly changes: readonly FileChange[];
  readonly notes: readonly RenameNote[];
}

const EXTENSION = /\.\w+(\.j2|\.jinja2?)?$/;

export function getFileStem(file: string): string {
  return posix.basename(file).replace(EXTENSION, "");
}

export function replaceFileStem(file: string, stem: string): string {
  return `${posix.dirname(file)}/${stem}${EXTENSION.exec(file)?.[0] ?? ""}`;
}

export function computeYamlEdits(text: string, operations: readonly YamlOperation[]): readonly TextEdit[] {
  return unwrapYamlEdit(editYaml(text, operations));
}

/** Returns the text edits of `edit`. Throws `UserError` if it failed, or if an anchor would apply it to other entries. */
export function unwrapYamlEdit(edit: YamlEdit): readonly TextEdit[] {
  if (!edit.ok) throw new UserError(edit.reason);
  const [other] = edit.alsoChanges;
  if (other) throw new UserError(`A YAML anchor shares this entry with ${other.join(".")}. Inline the alias first.`);
  return edit.edits;
}
