import type { Span } from "../../base/span.ts";
import type { DefinitionTag, Identifier, JinjaSyntaxError } from "./ast.ts";
import { Char, findClosingQuote, findTagStart, skipSpace, skipSpaceBack } from "./characters.ts";
import { isPlausibleString } from "./lexer.ts";
import { RAW_END, RAW_START, scanTags } from "./parser.ts";

/** A top-level definition, from the start of its opening tag to the end of its closing one. */
export interface Block extends Span {
  readonly tag: DefinitionTag;
  readonly name: Identifier;
  /** The span between the opening and closing tags, after whitespace control. */
  readonly body: Span;
  /** An unclosed block extends to the next block. */
  readonly closed: boolean;
}

export interface BlockScan {
  readonly blocks: readonly Block[];
  readonly errors: readonly JinjaSyntaxError[];
}

const BLOCK_TAG = /\{%[-+]?\s*(end)?(macro|test|snapshot|docs|materialization)\b\s*/y;
const BLOCK_NAME = /[\p{XID_Start}_]\p{XID_Continue}*/uy;
const IN_OUTPUT = /['"]|\}\}|\{%/g;
const IN_STATEMENT = /['"]|%\}|\{%/g;

/** Finds the definitions in `source` without parsing them. Falls back to the parser if a tag or string is unclosed. */
export function scanBlocks(source: string): BlockScan {
  const blocks: Block[] = [];
  const errors: JinjaSyntaxError[] = [];
  let open: { tag: DefinitionTag; name: Identifier; span: Span } | undefined;

  const closeBlock = (closing: Span, closed: boolean): void => {
    if (!open) return;
    const { tag, name, span } = open;
    const start = source[span.end - 3] === "-" ? skipSpace(source, span.end, closing.start) : span.end;
    const end = source[closing.start + 2] === "-" ? skipSpaceBack(source, closing.start, start) : closing.start;
    if (name.name) blocks.push({ tag, name, start: span.start, end: closing.end, body: { start, end }, closed });
    else errors.push({ message: `Expected a name for the ${tag}.`, start: span.start, end: span.end });
    if (!closed) {
      errors.push({ message: `This '${tag}' is never closed. Add {% end${tag} %}.`, start: span.start, end: span.end });
    }
    open = undefined;
  };

  for (const span of scanBlockTagsFast(source) ?? scanTags(source)) {
    BLOCK_TAG.lastIndex = span.start;
    const match = BLOCK_TAG.exec(source);
    if (!match) continue;
    const tag = match[2] as DefinitionTag;
    if (!match[1]) {
      closeBlock({ start: span.start, end: span.start }, false);
      const start = BLOCK_TAG.lastIndex;
      BLOCK_NAME.lastIndex = start;
      const name = BLOCK_NAME.exec(source)?.[0] ?? "";
      open = { tag, name: { name, start, end: start + name.length }, span };
    } else if (open?.tag === tag) {
      closeBlock(span, true);
    }
  }
  closeBlock({ start: source.length, end: source.length }, false);
  return { blocks, errors };
}

/** Returns the spans of opening and closing block tags; `undefined` if a tag or string appears unclosed. */
function scanBlockTagsFast(source: string): Span[] | undefined {
  const tags: Span[] = [];
  for (let start = findTagStart(source, 0, source.length); start < source.length;) {
    const end = findTagEnd(source, start);
    if (end === undefined) return undefined;
    BLOCK_TAG.lastIndex = start;
    if (source.charCodeAt(start + 1) === Char.percent && BLOCK_TAG.test(source)) tags.push({ start, end });
    start = findTagStart(source, end, source.length);
  }
  return tags;
}

function findTagEnd(source: string, start: number): number | undefined {
  const second = source.charCodeAt(start + 1);
  if (second === Char.hash) {
    const close = source.indexOf("#}", start + 2);
    return close === -1 ? undefined : close + 2;
  }
  RAW_START.lastIndex = start;
  if (second === Char.percent && RAW_START.test(source)) {
    RAW_END.lastIndex = start;
    return RAW_END.test(source) ? RAW_END.lastIndex : undefined;
  }
  const delimiterPattern = second === Char.percent ? IN_STATEMENT : IN_OUTPUT;
  delimiterPattern.lastIndex = start + 2;
  while (delimiterPattern.test(source)) {
    const offset = delimiterPattern.lastIndex - 1;
    const code = source.charCodeAt(offset);
    if (code === Char.closeBrace) return offset + 1;
    const close = code === Char.percent ? -1 : findClosingQuote(source, offset, source.length);
    if (close === -1 || (source.slice(offset, close).includes("{%") && !isPlausibleString(source, offset, close)))
      break;
    delimiterPattern.lastIndex = close + 1;
  }
  return undefined;
}
