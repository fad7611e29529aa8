import { applyEdits, type TextEdit } from "../base/edits.ts";
import { getLineEnd, getNextLineStart, matchPattern, skipPattern } from "./lines.ts";

const QUOTED = String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*'`;
const KEY = String.raw`(?:"[^"\r\n]*"|'[^'\r\n]*'|[^\s"'[{#|>](?:[^\r\n:#]|:(?=\S)|(?<=\S)#)*)[ \t]*:(?=\s|$)`;

/** Matches indentation and list dashes, an optional key, and an optional anchor or tag. */
export const LINE_HEAD = new RegExp(String.raw`( *(?:-(?=\s|$) *)*)(${KEY})?[ \t]*(?:[&!]\S*[ \t]*)*`, "y");

const FLOW_PLAIN = String.raw`[^\s"'[\]{},#](?:[^\r\n[\]{},:#]|:(?=[^\s[\]{},])|(?<=\S)#)*`;
const FLOW_TOKEN = new RegExp(String.raw`${QUOTED}|#.*|[[\]{},:]|\s+|[&!][^\s[\]{},]*|${FLOW_PLAIN}`, "y");
const REST_OF_LINE = /[ \t]*(?:#.*)?$/my;
const INDENT = /[ \t]*/y;
/** Each unterminated value costs a scan to the end of the text, so their number is limited. */
const MAX_UNTERMINATED_VALUES = 20;

/**
 * PyYAML accepts continuation lines of a quoted scalar or flow collection at any indentation; js-yaml does not. Joins
 * them by replacing line breaks and comments with spaces. Offsets are unchanged, so scalars are read from the source.
 */
export function joinFlowLines(text: string): string {
  const edits: TextEdit[] = [];
  let parentColumn = -1;
  let unterminatedCount = 0;
  for (let offset = 0; offset < text.length && unterminatedCount < MAX_UNTERMINATED_VALUES;) {
    const [head = "", prefix = "", key] = matchPattern(LINE_HEAD, text, offset) ?? [];
    if (key) parentColumn = prefix.length;
    else if (prefix.includes("-")) parentColumn = prefix.lastIndexOf("-");
    const start = offset + head.length;
    const first = text[start] ?? "#";
    offset = getNextLineStart(text, start);
    if ("\"'[{".includes(first)) {
      const value = scanFlowValue(text, start);
      if (!value) unterminatedCount++;
      else if (value.end > getLineEnd(text, start)) {
        edits.push({ span: { start, end: value.end }, text: value.joined });
        offset = getNextLineStart(text, value.end);
      }
    } else if (!"#\r\n".includes(first) && parentColumn >= 0)
      offset = skipContinuationLines(text, offset, parentColumn);
  }
  return applyEdits(text, edits);
}

function scanFlowValue(text: string, start: number): { end: number; joined: string } | undefined {
  let joined = "";
  let depth = 0;
  do {
    const token = matchPattern(FLOW_TOKEN, text, start + joined.length)?.[0];
    if (!token) return undefined;
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth--;
    joined += token.startsWith("#") ? " ".repeat(token.length) : token.replace(/[\r\n]/g, " ");
  } while (depth > 0);
  const end = start + joined.length;
  return matchPattern(REST_OF_LINE, text, end) ? { end, joined } : undefined;
}

/** Skips the continuation lines of a plain or block scalar, which must not be scanned as YAML syntax. */
function skipContinuationLines(text: string, from: number, column: number): number {
  let offset = from;
  while (offset < text.length) {
    const content = skipPattern(INDENT, text, offset);
    if (content - offset <= column && content < getLineEnd(text, content)) break;
    offset = getNextLineStart(text, content);
  }
  return offset;
}
