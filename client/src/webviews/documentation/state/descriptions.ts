import * as l10n from "@vscode/l10n";
import MarkdownIt from "markdown-it";
import type { DocumentationCatalog } from "../../../../../server/src/protocol/documentation.ts";
import type { ParsedDescription } from "./parsed-descriptions.ts";

type Docs = DocumentationCatalog["docs"];

// These match the incomplete text around the caret, which need not be Jinja yet. The server parses complete calls.
const OPEN_CALL = /(?:\{\{\s*(?:d|do|doc)?|(?:\{\{\s*)?\bdoc\(\s*(?:(['"])([^'"\n]*))?)$/;
const REST_OF_CALL = /^[\p{L}\p{N}_]*['"]\s*\)\s*\}\}|^\s*\}\}/u;
const MAX_SUGGESTIONS = 50;

/** Replaces each of `calls` in `text` with the text of its docs block. */
export function resolveDocs({ text, calls }: ParsedDescription, docs: Docs): string {
  let resolved = "";
  let offset = 0;
  for (const { start, end, name, packageName } of calls) {
    const block = docs.find(
      (doc) => doc.name === name && (packageName === undefined || doc.packageName === packageName),
    );
    resolved += text.slice(offset, start) + (block?.text ?? l10n.t("(No docs block is named {0}.)", name));
    offset = end;
  }
  return resolved + text.slice(offset);
}

export interface DocSuggestion {
  readonly name: string;
  readonly text: string;
  /** Replaces `start` to `end` of the description. */
  readonly call: string;
  readonly start: number;
  readonly end: number;
}

/** Returns docs block completions if `caret` is after `{{` or inside `doc(`. */
export function suggestDocs(text: string, caret: number, docs: Docs): readonly DocSuggestion[] {
  const openCall = OPEN_CALL.exec(text.slice(0, caret));
  if (!openCall) return [];
  const [, quote = '"', inputText = ""] = openCall;
  const query = inputText.toLowerCase();
  const getMatchIndex = (name: string): number => name.toLowerCase().indexOf(query);
  const end = caret + (REST_OF_CALL.exec(text.slice(caret))?.[0].length ?? 0);
  const firstDocByName = new Map(docs.toReversed().map((doc) => [doc.name, doc]));
  return docs
    .filter((doc) => getMatchIndex(doc.name) >= 0)
    .sort((a, b) => Math.sign(getMatchIndex(a.name)) - Math.sign(getMatchIndex(b.name)))
    .slice(0, MAX_SUGGESTIONS)
    .map((doc) => {
      const names = firstDocByName.get(doc.name) === doc ? [doc.name] : [doc.packageName, doc.name];
      const call = `{{ doc(${names.map((name) => quote + name + quote).join(", ")}) }}`;
      return { name: names.join("."), text: doc.text, call, start: openCall.index, end };
    });
}

function createSafeRenderer(): InstanceType<typeof MarkdownIt> {
  const markdown = new MarkdownIt({ html: false });
  const { rules } = markdown.renderer;
  rules.link_open = () => '<span class="link">';
  rules.link_close = () => "</span>";
  rules.image = (tokens, index) => markdown.utils.escapeHtml(tokens[index]?.content ?? "");
  return markdown;
}

let markdown: ReturnType<typeof createSafeRenderer> | undefined;

/** Renders `text` as sanitized HTML: raw HTML is escaped, links have no target and images become their alt text. */
export function markdownToHtml(text: string): string {
  markdown ??= createSafeRenderer();
  return markdown.render(text);
}

export function hasFormatting(text: string): boolean {
  return /<(?!\/?p>)/.test(markdownToHtml(text));
}

/** Strips a block scalar's trailing newline for display. `fromDisplayDescription` restores it. */
export function toDisplayDescription(value: string, saved: string): string {
  return saved.endsWith("\n") ? value.replace(/\n$/, "") : value;
}

export function fromDisplayDescription(inputText: string, saved: string): string {
  return saved.endsWith("\n") && inputText !== "" ? `${inputText}\n` : inputText;
}
