import type { JinjaSyntaxError } from "./ast.ts";
import {
  Char,
  decodeEscapes,
  findClosingQuote,
  isAsciiWord,
  isDigit,
  isSpace,
  normalizeNewlines,
  skipSpace,
  skipSpaceBack,
} from "./characters.ts";

const ONE_CHARACTER_TOKENS = [
  "+",
  "-",
  "*",
  "/",
  "%",
  "~",
  "(",
  ")",
  "[",
  "]",
  "{",
  "}",
  "<",
  ">",
  "=",
  ".",
  ":",
  "|",
  ",",
] as const;
const TWO_CHARACTER_TOKENS = ["**", "//", "==", "!=", "<=", ">="] as const;

/** `close` is the tag's closing delimiter; `stop` is the end of the text or the start of another tag. */
export type TokenType =
  | (typeof ONE_CHARACTER_TOKENS)[number]
  | (typeof TWO_CHARACTER_TOKENS)[number]
  | "name"
  | "string"
  | "number"
  | "close"
  | "stop"
  | "invalid";

const singleByCode = Array.from({ length: 128 }, (_, code) =>
  ONE_CHARACTER_TOKENS.find((text) => text.charCodeAt(0) === code),
);
const doubleByCode = Array.from({ length: 128 }, (_, code) =>
  TWO_CHARACTER_TOKENS.find((text) => text.charCodeAt(0) === code),
);

const WIDE_NAME = /[\p{XID_Start}_]\p{XID_Continue}*/uy;
const FLOAT = /\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)/iy;
const INTEGER = /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9]\d*(?:_\d+)*|0(?:_?0)*/iy;
const UNCLOSED_STRING_END = /[\r\n,)\]]|-?[%}]\}|$/g;

const recentNames = new Array<string>(8192).fill("");

/** Interns a name by using it as a property key: V8 compares those by address, and evaluation mostly compares names. */
function internName(source: string, start: number, end: number, hash: number): string {
  const slot = hash & (recentNames.length - 1);
  const recent = recentNames[slot] ?? "";
  if (recent.length === end - start && source.startsWith(recent, start)) return recent;
  const keyTable: Record<string, null> = Object.create(null);
  keyTable[source.slice(start, end)] = null;
  const name = Object.keys(keyTable)[0] ?? "";
  recentNames[slot] = name;
  return name;
}

/** Tokenizes one tag. The current token is stored in the lexer's fields to avoid allocations. */
export class Lexer {
  readonly source: string;
  type: TokenType = "stop";
  start = 0;
  end = 0;
  /** A name, a string's value, or a number's digits. */
  text = "";
  isFloat = false;
  /** End offset of a string token's content. */
  contentEnd = 0;
  previousEnd = 0;
  limit = 0;
  readonly errors: JinjaSyntaxError[] = [];
  /** True after the first error in a tag, to suppress cascading errors. */
  failed = false;
  private closingCode = 0;
  private openBraces = 0;
  private strictQuotes = false;

  constructor(source: string) {
    this.source = source;
  }

  /** `closer` is the first character of the closing delimiter. */
  startTag(offset: number, limit: number, closingCode: number, strictQuotes: boolean): void {
    this.end = offset;
    this.limit = limit;
    this.closingCode = closingCode;
    this.strictQuotes = strictQuotes;
    this.openBraces = 0;
    this.failed = false;
    this.next();
  }

  reportError(message: string, start: number = this.start, end: number = this.end): void {
    if (!this.failed) this.errors.push({ message, start, end });
    this.failed = true;
  }

  reportExpected(description: string): void {
    if (this.type === "stop") this.reportError(`Expected ${description}.`, this.previousEnd, this.previousEnd);
    else
      this.reportError(`Expected ${description}, but found '${this.source.slice(this.start, this.end).slice(0, 40)}'.`);
  }

  isAt(type: TokenType): boolean {
    return this.type === type;
  }

  isAtWord(word: string): boolean {
    return this.type === "name" && this.text === word;
  }

  skip(type: TokenType): boolean {
    if (this.type !== type) return false;
    this.next();
    return true;
  }

  skipWord(word: string): boolean {
    return this.isAtWord(word) && this.skip("name");
  }

  expect(type: TokenType): boolean {
    if (this.skip(type)) return true;
    this.reportExpected(`'${type}'`);
    return false;
  }

  /** Whether the current token is a name with a single `=` after it. */
  isAtKeywordArgument(): boolean {
    if (this.type !== "name") return false;
    const offset = skipSpace(this.source, this.end, this.limit);
    return this.source.charCodeAt(offset) === Char.equals && this.source.charCodeAt(offset + 1) !== Char.equals;
  }

  next(): void {
    const { source, limit } = this;
    this.previousEnd = this.end;
    let start = this.end;
    let code = 0;
    while (start < limit) {
      code = source.charCodeAt(start);
      if (code !== Char.space && code !== Char.lineFeed && ((code > Char.space && code < 128) || !isSpace(code))) break;
      start++;
    }
    this.start = start;
    if (start >= limit) this.setToken("stop", 0);
    else if (isDigit(code)) this.readNumber();
    else if (isAsciiWord(code) || code > 127) this.readName();
    else if (code === Char.quote || code === Char.doubleQuote) this.readString();
    else this.readPunctuation(code);
  }

  private setToken(type: TokenType, length: number): void {
    this.type = type;
    this.end = this.start + length;
  }

  private matchLength(pattern: RegExp): number {
    pattern.lastIndex = this.start;
    return pattern.test(this.source) ? Math.min(pattern.lastIndex, this.limit) - this.start : 0;
  }

  private readName(): void {
    const { source, start, limit } = this;
    let offset = start;
    let hash = 0;
    for (; offset < limit && isAsciiWord(source.charCodeAt(offset)); offset++)
      hash = (hash * 31 + source.charCodeAt(offset)) & 0xffffff;
    const length = offset < limit && source.charCodeAt(offset) > 127 ? this.matchLength(WIDE_NAME) : offset - start;
    this.setToken(length ? "name" : "invalid", length || 1);
    this.text = internName(source, start, this.end, hash);
  }

  private readNumber(): void {
    const floatLength = this.source.charCodeAt(this.start - 1) === Char.dot ? 0 : this.matchLength(FLOAT);
    this.isFloat = floatLength > 0;
    this.setToken("number", floatLength || this.matchLength(INTEGER));
    this.text = this.source.slice(this.start, this.end).replaceAll("_", "");
  }

  private readString(): void {
    const { source, start, limit } = this;
    const close = findClosingQuote(source, start, limit);
    this.type = "string";
    if (close === -1 || (this.strictQuotes && !isPlausibleString(source, start, close))) {
      UNCLOSED_STRING_END.lastIndex = start + 1;
      const recoveryOffset = Math.min(UNCLOSED_STRING_END.exec(source)?.index ?? limit, limit);
      this.contentEnd = skipSpaceBack(source, recoveryOffset, start + 1);
      this.end = this.contentEnd;
      this.reportError("This string has no closing quote.");
    } else {
      this.contentEnd = close;
      this.end = close + 1;
    }
    const rawText = normalizeNewlines(source.slice(start + 1, this.contentEnd));
    const value = rawText.includes("\\") ? decodeEscapes(rawText) : rawText;
    if (value === undefined)
      this.reportError("This string has an incomplete \\x, \\u or \\U escape. Double the backslash.");
    this.text = value ?? rawText;
  }

  private readPunctuation(code: number): void {
    const second = this.start + 1 < this.limit ? this.source.charCodeAt(this.start + 1) : 0;
    const hasWhitespaceControl = code === Char.minus || (code === Char.plus && this.closingCode === Char.percent);
    if (this.isClosingDelimiter(hasWhitespaceControl ? this.start + 1 : this.start)) {
      this.setToken("close", hasWhitespaceControl ? 3 : 2);
    } else if (code === Char.openBrace && (second === code || second === Char.percent || second === Char.hash)) {
      this.setToken("stop", 0);
    } else if (doubleByCode[code]?.charCodeAt(1) === second) {
      this.setToken(doubleByCode[code] ?? "invalid", 2);
    } else {
      if (code === Char.openBrace) this.openBraces++;
      else if (code === Char.closeBrace && this.openBraces > 0) this.openBraces--;
      this.setToken(singleByCode[code] ?? "invalid", 1);
    }
  }

  private isClosingDelimiter(offset: number): boolean {
    return (
      this.source.charCodeAt(offset) === this.closingCode &&
      offset + 1 < this.limit &&
      this.source.charCodeAt(offset + 1) === Char.closeBrace &&
      (this.openBraces === 0 || this.closingCode === Char.percent)
    );
  }
}

/** False if the string at `open` is probably unterminated, and the quote at `close` opens a later string. */
export function isPlausibleString(source: string, open: number, close: number): boolean {
  if (isAsciiWord(source.charCodeAt(close + 1))) return false;
  const content = source.slice(open + 1, close);
  if (!/[{}\n]/.test(content)) return true;
  let depth = 0;
  for (const [delimiter] of content.matchAll(/\{[{%]|[%}]\}/g)) {
    depth += delimiter.startsWith("{") ? 1 : -1;
    if (depth < 0) return false;
  }
  return depth === 0 && ",)]}|~%+-.:".includes(source.charAt(skipSpace(source, close + 1, source.length)));
}
