import type { FileChange } from "../base/edits.ts";
import type { CheckedEdit } from "../protocol/workspace.ts";
import type { Converter } from "./convert.ts";

export function createCheckedEdit(converter: Converter, changes: readonly FileChange[]): CheckedEdit {
  const originalTexts = changes.flatMap((change) =>
    change.kind === "edit" ? [[converter.toUri(change.file), change.before]] : [],
  );
  return { ...converter.toWorkspaceEdit(changes), originalTexts: Object.fromEntries(originalTexts) };
}
