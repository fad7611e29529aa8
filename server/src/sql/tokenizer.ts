import type { Span } from "../base/span.ts";
import type { SqlDialect } from "./dialect.ts";

/** Placeholder for unknown text, such as a Jinja expression that could not be evaluated. */
export const SQL_PLACEHOLDER = "\ufffc";

type TokenKind = "word" | "quoted" | "string" | "number" | "symbol" | "parameter" | "placeholder" | "comment" | "end";

export interface Token extends Span {
  readonly kind: TokenKind;
  /** The lower-case word or the symbol. Empty for other kinds, so that a quoted identifier never matches a keyword. */
  readonly value: string;
  /** False for an unterminated string, quoted identifier or comment. */
  readonly closed: boolean;
}

const WORD = /[\w$\u00a1-\u1fff\u2030-\u2fff\u3001-\ufefe\uff00-\uffff]+/y;
const NUMBER = /0[xX][\da-fA-F]*|(?:\d[\d_]*(?:\.(?!\.)\d*)?|\.\d+)(?:[eE][+-]?\d+)?/y;
const SYMBOL = /->>|#>>|<=>|!~~?\*?|~~?\*?|::|:=|=>|->|#>|<>|<=|>=|!=|==|\|\||&&|@>|<@|\^@|./sy;
const PARAMETER = /@@?\w+|\$\w+/y;
const DOLLAR_QUOTE = /\$(?:[A-Za-z_]\w*)?\$/y;
const STRING_PREFIX = /^(?:[benrx]|rb|br)$/;
const LINE_END = /[\r\n]|$/g;
const SPACE = /\s/;

/** Never throws. Comments are omitted unless `options.comments` is set or they are unterminated. */
export function tokenize(sql: string, dialect: SqlDialect, options: { comments?: boolean } = {}): Token[] {
  const scanner = new Scanner(sql, dialect);
  const tokens: Token[] = [];
  for (let offset = 0; offset < sql.length;) {
    const code = sql.charCodeAt(offset);
    if (code === 32 || (code >= 9 && code <= 13) || (code > 127 && SPACE.test(sql.charAt(offset)))) {
      offset++;
      continue;
    }
    const token = scanner.scanToken(offset);
    if (token.kind !== "comment" || options.comments || !token.closed) tokens.push(token);
    offset = token.end;
  }
  return tokens;
}

/** Returns the text of `token`, unquoted if it is a quoted identifier or a string. */
export function getTokenText(token: Token, sql: string): string {
  if (token.kind !== "quoted" && token.kind !== "string") return sql.slice(token.start, token.end);
  const delimiter = sql.charAt(token.end - 1);
  if (!token.closed) return sql.slice(token.start + 1, token.end);
  return sql.slice(token.start + 1, token.end - 1).replaceAll(delimiter + delimiter, delimiter);
}

function createToken(kind: TokenKind, start: number, end: number, value = "", closed = true): Token {
  return { kind, value, closed, start, end };
}

class Scanner {
  private readonly sql: string;
  private readonly dialect: SqlDialect;
  /** Closing delimiters for which a search has already failed. Avoids rescanning to the end of the text. */
  private readonly missingDelimiters = new Set<string>();

  constructor(sql: string, dialect: SqlDialect) {
    this.sql = sql;
    this.dialect = dialect;
  }

  scanToken(start: number): Token {
    const { sql, dialect } = this;
    const char = sql.charAt(start);
    if ((char >= "a" && char <= "z") || (char >= "A" && char <= "Z")) return this.scanWord(start);
    if (char === "," || char === "(" || char === ")") return createToken("symbol", start, start + 1, char);
    if (this.startsLineComment(start)) return createToken("comment", start, this.findLineEnd(start));
    if (sql.startsWith("/*", start)) return this.scanBlockComment(start);
    if (this.startsString(start)) return this.scanString(start, start, dialect.backslashEscapes);
    if (char === '"' || char === "`") return this.scanDelimited("quoted", start, start + 1, char, false);
    if (char === "[" && dialect.bracketQuotes) return this.scanDelimited("quoted", start, start + 1, "]", false);
    if ((char >= "0" && char <= "9") || char === ".") return this.scanNumberOrDot(start);
    if (char === "$" || char === "@") {
      const tag = sql.slice(start, this.findMatchEnd(DOLLAR_QUOTE, start));
      if (tag) return this.scanDollarString(start, tag);
      const end = this.findMatchEnd(PARAMETER, start);
      if (end > start) return createToken("parameter", start, end);
    } else if (this.findMatchEnd(WORD, start) > start) return this.scanWord(start);
    const end = this.findMatchEnd(SYMBOL, start);
    return createToken("symbol", start, end, sql.slice(start, end));
  }

  private findMatchEnd(pattern: RegExp, start: number): number {
    pattern.lastIndex = start;
    return pattern.test(this.sql) ? pattern.lastIndex : start;
  }

  private findLineEnd(start: number): number {
    LINE_END.lastIndex = start;
    return LINE_END.exec(this.sql)?.index ?? this.sql.length;
  }

  private startsLineComment(start: number): boolean {
    const { family } = this.dialect;
    return (
      this.sql.startsWith("--", start) ||
      (family === "snowflake" && this.sql.startsWith("//", start)) ||
      (family === "bigquery" && this.sql[start] === "#")
    );
  }

  private startsString(offset: number): boolean {
    return this.sql[offset] === "'" || (this.sql[offset] === '"' && this.dialect.doubleQuotedStrings === true);
  }

  private scanWord(start: number): Token {
    const end = this.findMatchEnd(WORD, start);
    const value = this.sql.slice(start, end).toLowerCase();
    if (value.includes(SQL_PLACEHOLDER)) return createToken("placeholder", start, end);
    if (value === "u" && this.sql.startsWith("&'", end)) return this.scanString(start, end + 1, false);
    if (this.startsString(end) && STRING_PREFIX.test(value)) {
      const isRaw = value.includes("r") && this.dialect.family !== "bigquery";
      return this.scanString(start, end, value === "e" || (this.dialect.backslashEscapes && !isRaw));
    }
    return createToken("word", start, end, value);
  }

  private scanNumberOrDot(start: number): Token {
    const followsName = this.sql[start] === "." && /[\w"`\])]/.test(this.sql.charAt(start - 1));
    const end = followsName ? start : this.findMatchEnd(NUMBER, start);
    return end > start ? createToken("number", start, end) : createToken("symbol", start, start + 1, ".");
  }

  private scanString(start: number, quoteOffset: number, escapes: boolean): Token {
    const quote = this.sql.charAt(quoteOffset);
    const isTriple = this.dialect.family === "bigquery" && this.sql.startsWith(quote.repeat(3), quoteOffset);
    const delimiter = isTriple ? quote.repeat(3) : quote;
    return this.scanDelimited("string", start, quoteOffset + delimiter.length, delimiter, escapes);
  }

  private scanDollarString(start: number, tag: string): Token {
    const closing = this.sql.indexOf(tag, start + tag.length);
    return createToken("string", start, closing < 0 ? this.sql.length : closing + tag.length, "", closing >= 0);
  }

  /** An unterminated token ends at the end of its line, so that the following lines are still tokenized. */
  private scanDelimited(
    kind: TokenKind,
    start: number,
    contentStart: number,
    delimiter: string,
    escapes: boolean,
  ): Token {
    const { sql } = this;
    const endsWithLine = kind === "quoted" || this.missingDelimiters.has(delimiter);
    const first = delimiter.charAt(0);
    for (let offset = contentStart; offset < sql.length; offset++) {
      const char = sql[offset];
      if (char === "\\" && escapes) offset++;
      else if (endsWithLine && (char === "\n" || char === "\r")) break;
      else if (char === first && sql.startsWith(delimiter, offset)) {
        if (delimiter.length > 1 || sql[offset + 1] !== delimiter)
          return createToken(kind, start, offset + delimiter.length);
        offset++;
      }
    }
    this.missingDelimiters.add(delimiter);
    return createToken(kind, start, this.findLineEnd(start), "", false);
  }

  private scanBlockComment(start: number): Token {
    const allowsNesting = ["postgres", "duckdb", "redshift", "spark", "tsql"].includes(this.dialect.family);
    const delimiterPattern = allowsNesting ? /\/\*|\*\//g : /\*\//g;
    delimiterPattern.lastIndex = start + 2;
    for (
      let depth = 1, delimiter = delimiterPattern.exec(this.sql);
      delimiter;
      delimiter = delimiterPattern.exec(this.sql)
    ) {
      depth += delimiter[0] === "/*" ? 1 : -1;
      if (depth === 0) return createToken("comment", start, delimiterPattern.lastIndex);
    }
    return createToken("comment", start, this.sql.length, "", false);
  }
}

export function isName(token: Token | undefined): token is Token {
  return token?.kind === "word" || token?.kind === "quoted";
}
