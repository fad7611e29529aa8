import type { Span } from "../../base/span.ts";
import type { Tag, Template } from "./ast.ts";
import { Char, findTagStart, normalizeNewlines, skipSpace, skipSpaceBack } from "./characters.ts";
import { ExpressionParser } from "./expressions.ts";
import { Lexer } from "./lexer.ts";
import { type ParsedTag, TagParser } from "./tags.ts";
import { TreeBuilder } from "./tree-builder.ts";

/** After this many errors the remaining source is treated as text, which bounds the cost of error recovery. */
const MAX_ERRORS = 200;

export const RAW_START = /\{%[-+]?\s*raw\s*-?%\}/y;
export const RAW_END = /\{%[-+]?\s*endraw\s*[-+]?%\}/g;
/** Matches a line end, unless the line ends in a comma or opening bracket and the next line is indented. */
const RECOVERY_LINE_END = /[^\s,([{][ \t]*(?=[\r\n])|\S[ \t]*(?=\r?\n\w)/g;

/** Never throws: syntax errors are returned in `errors`. Spans are offsets in `source`, regardless of `range`. */
export function parseTemplate(source: string, file = "", range?: Span): Template {
  return new TemplateParser(source, range ?? { start: 0, end: source.length }, undefined).parse(file);
}

/** Returns every tag and comment in source order. */
export function scanTags(source: string): Tag[] {
  const tags: Tag[] = [];
  new TemplateParser(source, { start: 0, end: source.length }, tags).parse("");
  return tags;
}

/** Parses an expression without delimiters into a template with one output statement. */
export function parseExpression(source: string, file = "", range?: Span): Template {
  const { start, end } = range ?? { start: 0, end: source.length };
  const lexer = new Lexer(source);
  const tryParse = (strictQuotes: boolean): Template => {
    lexer.errors.length = 0;
    lexer.startTag(start, end, -1, strictQuotes);
    const expression = new ExpressionParser(lexer).parseTuple();
    if (lexer.start < end) lexer.reportError("Expected the end of the expression.", lexer.start, end);
    return { file, source, body: [{ kind: "output", start, end, expression }], errors: lexer.errors };
  };
  const template = tryParse(false);
  return lexer.failed ? tryParse(true) : template;
}

class TemplateParser {
  private readonly source: string;
  private readonly range: Span;
  private readonly tags: Tag[] | undefined;
  private readonly lexer: Lexer;
  private readonly expressions: ExpressionParser;
  private readonly statements: TagParser;
  private readonly tree: TreeBuilder;
  private readonly limit: number;
  private offset: number;

  constructor(source: string, range: Span, tags: Tag[] | undefined) {
    this.source = source;
    this.range = range;
    this.tags = tags;
    this.lexer = new Lexer(source);
    this.expressions = new ExpressionParser(this.lexer);
    this.statements = new TagParser(this.lexer, this.expressions);
    this.tree = new TreeBuilder(this.lexer.errors, this.expressions.specialNameCounts);
    this.offset = range.start;
    // Jinja removes one trailing newline from a template.
    let limit = range.end;
    if (limit > range.start && source[limit - 1] === "\n") limit--;
    if (limit > range.start && source[limit - 1] === "\r") limit--;
    this.limit = limit;
  }

  parse(file: string): Template {
    const { source, limit, tree } = this;
    const { errors } = this.lexer;
    while (this.offset < limit) {
      const start = errors.length < MAX_ERRORS && !tree.isTooDeep ? findTagStart(source, this.offset, limit) : limit;
      this.appendText(start);
      if (start === limit) break;
      const second = source.charCodeAt(start + 1);
      if (second === Char.hash) this.parseComment(start);
      else if (second === Char.openBrace) this.parseTag(start, Char.closeBrace);
      else if (!this.parseRawBlock(start)) this.parseTag(start, Char.percent);
    }
    tree.closeUnclosedBlocks(0, this.range.end);
    return { file, source, body: tree.root, errors: errors.sort((a, b) => a.start - b.start) };
  }

  private appendText(tagStart: number): void {
    const { source, offset: start } = this;
    const trims = tagStart < this.limit && source.charCodeAt(tagStart + 2) === Char.minus;
    const end = trims ? skipSpaceBack(source, tagStart, start) : tagStart;
    if (end > start) this.tree.append({ kind: "text", start, end, value: normalizeNewlines(source.slice(start, end)) });
  }

  private getContentStart(tagStart: number): number {
    const modifier = this.source.charCodeAt(tagStart + 2);
    return Math.min(tagStart + (modifier === Char.minus || modifier === Char.plus ? 3 : 2), this.limit);
  }

  private finishTag(kind: Tag["kind"], start: number, end: number, closed: boolean): void {
    this.tags?.push({ kind, start, end, closed });
    const trims = closed && end - 3 >= this.getContentStart(start) && this.source.charCodeAt(end - 3) === Char.minus;
    this.offset = trims ? skipSpace(this.source, end, this.limit) : end;
  }

  private parseComment(start: number): void {
    const close = this.source.indexOf("#}", this.getContentStart(start));
    if (close !== -1 && close + 2 <= this.limit) {
      this.finishTag("comment", start, close + 2, true);
      return;
    }
    this.lexer.errors.push({ message: "This comment is never closed. Add #}.", start, end: start + 2 });
    this.finishTag("comment", start, this.findRecoveryOffset(start), false);
  }

  private parseRawBlock(start: number): boolean {
    RAW_START.lastIndex = start;
    if (!RAW_START.test(this.source) || RAW_START.lastIndex > this.limit) return false;
    const end = RAW_START.lastIndex;
    this.finishTag("statement", start, end, true);
    RAW_END.lastIndex = end;
    const close = RAW_END.exec(this.source);
    if (close && RAW_END.lastIndex <= this.limit) {
      this.appendText(close.index);
      this.finishTag("statement", close.index, RAW_END.lastIndex, true);
    } else {
      this.lexer.errors.push({ message: "This 'raw' is never closed. Add {% endraw %}.", start, end });
    }
    return true;
  }

  private findRecoveryOffset(from: number): number {
    RECOVERY_LINE_END.lastIndex = from;
    return RECOVERY_LINE_END.test(this.source) ? Math.min(RECOVERY_LINE_END.lastIndex, this.limit) : this.limit;
  }

  /**
   * Parses a tag as Jinja does. On an error, retries with `strictQuotes`, which rejects closing quotes that may open
   * later strings. If the tag is still unclosed, retries with the end of its line as the limit.
   */
  private parseTag(start: number, closingCode: number): void {
    const { lexer } = this;
    const errorCount = lexer.errors.length;
    let parsed = this.readTag(start, this.limit, closingCode, false);
    if (lexer.failed) {
      lexer.errors.length = errorCount;
      parsed = this.readTag(start, this.limit, closingCode, true);
      if (!lexer.isAt("close")) {
        const lineEnd = /^[ \t]*[\r\n]/.exec(this.source.slice(this.getContentStart(start), start + 80));
        const limit = lineEnd
          ? this.getContentStart(start) + lineEnd[0].length - 1
          : this.findRecoveryOffset(start + 2);
        lexer.errors.length = errorCount;
        parsed = this.readTag(start, Math.min(limit, this.limit), closingCode, true);
      }
    }
    const { end } = lexer;
    this.tree.add(parsed, { start, end });
    this.finishTag(closingCode === Char.percent ? "statement" : "output", start, end, lexer.isAt("close"));
  }

  /** Leaves the lexer on the tag's last token, `close` or `stop`. */
  private readTag(start: number, limit: number, closingCode: number, strictQuotes: boolean): ParsedTag {
    const { lexer } = this;
    lexer.startTag(this.getContentStart(start), limit, closingCode, strictQuotes);
    const parsed: ParsedTag =
      closingCode === Char.percent
        ? this.statements.parse(start)
        : { role: "statement", node: { kind: "output", start, end: start, expression: this.expressions.parseTuple() } };
    if (!lexer.isAt("close")) lexer.reportExpected(closingCode === Char.percent ? "'%}'" : "'}}'");
    while (!lexer.isAt("close") && !lexer.isAt("stop")) lexer.next();
    return parsed;
  }
}
