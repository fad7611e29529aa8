import type { Span } from "../../base/span.ts";

export type CompletionKind =
  | "model"
  | "source"
  | "package"
  | "macro"
  | "test"
  | "variable"
  | "doc"
  | "key"
  | "value"
  | "keyword"
  | "column"
  | "cte"
  | "alias";

interface CompletionDetails {
  readonly detail?: string | undefined;
  /** Markdown. */
  readonly documentation?: string | undefined;
}

export interface Completion extends CompletionDetails {
  readonly label: string;
  readonly kind: CompletionKind;
  /** Defaults to `label`. */
  readonly insertText?: string | undefined;
  /** The text to insert if the editor supports snippets. Later lines are indented relative to the first. */
  readonly snippet?: string | undefined;
  /** The request that the editor should trigger after inserting the item. */
  readonly followUp?: "completion" | "signature" | undefined;
  /** Called only for the first few items, because it parses a macro or reads YAML. */
  readonly resolveDetails?: () => CompletionDetails;
}

export interface Completions {
  /** The range that an accepted item replaces. */
  readonly span: Span;
  readonly items: readonly Completion[];
  /** Further typing may produce other items, so the editor must repeat the request. */
  readonly isIncomplete: boolean;
}

export function escapeSnippet(text: string): string {
  return text.replace(/[$}\\]/g, "\\$&");
}
