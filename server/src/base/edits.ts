import type { Span } from "./span.ts";

export interface TextEdit {
  readonly span: Span;
  readonly text: string;
}

/** A change to one file. The editor applies it as a WorkspaceEdit; the command line writes it to disk. */
export type FileChange =
  /** `before` is the text that `edits` were computed from; they are rejected if the file's content differs. */
  | { readonly kind: "edit"; readonly file: string; readonly before: string; readonly edits: readonly TextEdit[] }
  /** Never overwrites. */
  | { readonly kind: "create"; readonly file: string; readonly text: string }
  | { readonly kind: "rename"; readonly file: string; readonly to: string };

/** Edits must not overlap. Insertions at one offset keep their order. */
export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  const pieces: string[] = [];
  let copiedOffset = 0;
  for (const edit of edits.toSorted((a, b) => a.span.start - b.span.start || a.span.end - b.span.end)) {
    if (edit.span.start < copiedOffset) throw new Error(`Text edits overlap at offset ${edit.span.start}.`);
    pieces.push(text.slice(copiedOffset, edit.span.start), edit.text);
    copiedOffset = edit.span.end;
  }
  pieces.push(text.slice(copiedOffset));
  return pieces.join("");
}
