import type { Span } from "../../base/span.ts";
import { type Call, findNodePath, type Node, parseTemplate, scanTags } from "../../jinja/index.ts";
import { getDottedName, maskQuoteEscapes } from "./jinja-occurrences.ts";
import type { FileKind } from "./occurrence.ts";

/** The call whose parentheses enclose the cursor. */
export interface OpenCall {
  readonly callee: string;
  /** The positional arguments before the cursor. An element is undefined unless it is a string literal. */
  readonly precedingArguments: readonly (string | undefined)[];
  readonly usedKeywords: readonly string[];
  /** The keyword whose value is being typed. */
  readonly keyword: string | undefined;
  /** The word is the argument itself, not a part of a longer expression. */
  readonly isDirect: boolean;
}

/** The Jinja syntax at the cursor. It is parsed from the preceding text, so tags and strings may be unclosed. */
export interface TypingContext {
  readonly role: "string" | "name" | "attribute" | "filter" | "test" | "tag" | "other";
  /** The range that a completion replaces. */
  readonly word: Span;
  /** For a string: its raw opening quote, which may be escaped in YAML. */
  readonly quote: string;
  /** For an attribute: the name before the dot. */
  readonly qualifier: string | undefined;
  readonly call: OpenCall | undefined;
}

const CURSOR_MARKER = "__cursor__";
const NAME_BEFORE = /[\p{L}\p{N}_]*$/u;
const NAME_AFTER = /^[\p{L}\p{N}_]*/u;
const STRING_AFTER = /^[^\s'"\\,(){}]*/;
const MAX_WORD_LENGTH = 300;

/** Returns undefined outside Jinja. A bare call in YAML and a `dbt.ref` call in Python are treated as Jinja. */
export function parseTypingContext(text: string, kind: FileKind, offset: number): TypingContext | undefined {
  const tag = kind === "sql" ? findOpenTag(text, offset) : findOpenTagOnLine(text, kind, offset);
  if (tag === undefined) return undefined;
  const followingText = text.slice(offset, offset + MAX_WORD_LENGTH);
  const prefix = NAME_BEFORE.exec(tag.slice(-MAX_WORD_LENGTH))?.[0] ?? "";
  const word = { start: offset - prefix.length, end: offset + (NAME_AFTER.exec(followingText)?.[0].length ?? 0) };
  const baseContext = { word, quote: "", qualifier: undefined, call: undefined };
  if (tag.startsWith("{#")) return { ...baseContext, role: "other" };
  if (/^\{%[-+]?\s*\w*$/.test(tag)) return { ...baseContext, role: "tag" };

  // An `elif` does not parse without its `if`, so replace it with an `if` of the same length.
  const source = tag.replace(/^(\{%[-+]?\s*)elif/, "$1if  ") + CURSOR_MARKER;
  const path = findNodePath(parseTemplate(source).body, source.length);
  const call = findOpenCall(path, source.length);
  const node = path.at(-1);
  if (node?.kind === "string" && node.content.end === source.length) {
    const start = offset - (tag.length - node.content.start);
    const quote = /(\\"|''|.)$/.exec(text.slice(Math.max(0, start - 2), start))?.[0] ?? "";
    const end = offset + (STRING_AFTER.exec(followingText)?.[0].length ?? 0);
    return { ...baseContext, role: "string", word: { start, end }, quote, call };
  }
  if (node?.kind === "attribute")
    return { ...baseContext, role: "attribute", qualifier: getDottedName(node.object), call };
  if (node?.kind === "filter" || node?.kind === "test") return { ...baseContext, role: node.kind, call };
  const isExpression = node?.kind === "name" && !/['")\]}]\s*$/.test(tag.slice(0, tag.length - prefix.length));
  const isNewName = /^\{%[-+]?\s*(set|for)\s[\w\s,]*$/.test(tag) && !/\sin\s/.test(tag);
  return { ...baseContext, role: isExpression && !isNewName ? "name" : "other", call };
}

/** Returns the text of the enclosing tag up to `offset`. A string, such as a hook, may contain a nested tag. */
function findOpenTag(text: string, offset: number): string | undefined {
  const tags = scanTags(text.slice(0, offset) + CURSOR_MARKER + text.slice(offset));
  const tag = tags.find(({ start, end }) => start < offset && offset < end);
  if (!tag) return undefined;
  const prefix = text.slice(tag.start, offset);
  const inner = prefix.lastIndexOf("{{");
  return tag.kind !== "comment" && inner > 0 && !prefix.includes("}}", inner) ? prefix.slice(inner) : prefix;
}

function findOpenTagOnLine(text: string, kind: FileKind, offset: number): string | undefined {
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset);
  if (kind === "python") {
    const call = /^[^#]*\bdbt\.((?:ref|source)\([^()]*)$/.exec(line)?.[1];
    return call && `{{ ${call}`;
  }
  if (kind !== "yaml" || /^\s*#/.test(line)) return undefined;
  const opener = Math.max(line.lastIndexOf("{{"), line.lastIndexOf("{%"));
  const bareCall = /(?:^|[\s"'[,])((?:ref|source|function|var)\([^()]*)$/.exec(line)?.[1];
  const tag = opener < 0 ? bareCall && `{{ ${bareCall}` : findOpenTag(line.slice(opener), line.length - opener);
  const isInSingleQuotes = /^[\s-]*(?:[\w+-]+:\s+)?'/.test(line);
  return tag && maskQuoteEscapes(tag, isInSingleQuotes ? /''/g : /\\"/g);
}

function findOpenCall(path: readonly Node[], end: number): OpenCall | undefined {
  const index = path.findLastIndex((node) => node.kind === "call" && !node.closed && node.callee.end < end);
  const call = path[index] as Call | undefined;
  const callee = call && getDottedName(call.callee);
  if (!call || !callee) return undefined;
  const current = call.kwargs.find(({ value }) => value.end === end);
  return {
    callee,
    precedingArguments: call.args
      .filter((argument) => argument.end < end)
      .map((argument) => (argument.kind === "string" ? argument.value : undefined)),
    usedKeywords: call.kwargs.map(({ key }) => key.name),
    keyword: current?.key.name,
    isDirect: index === path.length - 2,
  };
}
