import { containsOffset, type Span } from "../base/span.ts";
import { getLineEnd, getLineStart, skipPattern } from "./lines.ts";
import { isBlockScalar, isCollection } from "./nodes.ts";
import { YamlTree } from "./tree.ts";
import type { YamlPath, YamlValue } from "./values.ts";

export interface YamlCursor {
  /** `item` is a word directly after a dash or in `[ ]`, which may become a scalar item or a mapping's first key. */
  readonly role: "key" | "item" | "value";
  /** For a key, the path of its mapping; otherwise of the item or value itself. */
  readonly path: YamlPath;
  /** The word that a completion replaces; may be empty. */
  readonly word: Span;
  /** The document's value after error recovery, for looking up sibling entries along `path`. */
  readonly document: YamlValue;
}

const PLACEHOLDER = "__cursor__";
const WORD = /[\p{L}\p{N}_+.-]*/uy;
const CLOSING_DELIMITERS: Readonly<Record<string, string>> = { "[": "]", "{": "}", '"': '"', "'": "'" };

/** Returns the completion context at `offset`, or undefined in a comment. Tolerates empty and unterminated lines. */
export function getYamlCursor(text: string, offset: number): YamlCursor | undefined {
  const lineStart = getLineStart(text, offset);
  let start = offset;
  while (start > lineStart && skipPattern(WORD, text, start - 1) >= offset) start--;
  const word = { start, end: skipPattern(WORD, text, offset) };
  const lineEnd = getLineEnd(text, offset);
  const head = text.slice(lineStart, start);
  const tail = text.slice(word.end, lineEnd);

  const closed = tail + getClosingDelimiters(head + PLACEHOLDER + tail);
  const tails = new Set(/^ *(- +)*$/.test(head) && /^\s*(#|$)/.test(tail) ? [":", tail] : [tail, closed]);
  let fallback: YamlCursor | undefined;
  for (const candidateTail of tails) {
    const tree = new YamlTree(text.slice(0, start) + PLACEHOLDER + candidateTail + text.slice(lineEnd));
    const cursor = findPlaceholder(tree, word);
    if (cursor && tree.errors.length === 0) return cursor;
    fallback ??= cursor;
  }
  return fallback;
}

function findPlaceholder(tree: YamlTree, word: Span): YamlCursor | undefined {
  const placeholderOffset = word.start + 1;
  const entries = tree.getEntriesAtOffset(placeholderOffset);
  const entry = entries.at(-1);
  if (!entry) return undefined;
  const path = entries.map((ancestor) => ancestor.name);
  const cursorFields = { word, document: tree.value };
  if (entry.key && containsOffset(entry.key, placeholderOffset)) {
    const item = entries.at(-2);
    const opensItem = item && !item.key && /^-? *$/.test(tree.text.slice(item.start, entry.start).slice(0, 80));
    return { role: opensItem ? "item" : "key", path: path.slice(0, -1), ...cursorFields };
  }
  if (isCollection(entry.value) || !containsOffset(entry.value, placeholderOffset)) return undefined;
  return { role: entry.key || isBlockScalar(entry.value) ? "value" : "item", path, ...cursorFields };
}

/** Returns the delimiters that close the unterminated quotes and brackets in `line`. */
function getClosingDelimiters(line: string): string {
  const open: string[] = [];
  for (const [index, character] of line.split("").entries()) {
    const expected = open.at(-1);
    const closer = CLOSING_DELIMITERS[character];
    if (character === expected) open.pop();
    else if (closer && expected !== '"' && expected !== "'" && /^[\s[{,]?$/.test(line.charAt(index - 1)))
      open.push(closer);
  }
  return open.reverse().join("");
}
