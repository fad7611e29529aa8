import { toWordSet } from "../../base/collections.ts";
import type { Span } from "../../base/span.ts";
import type { SqlDialect } from "../dialect.ts";
import { getTokenText, type Token } from "../tokenizer.ts";
import type { Name } from "./ast.ts";

export const MAX_NESTING = 200;

export class NestingLimitError extends Error {}

const CLAUSES = toWordSet("select from where having qualify union intersect into ) ;");
const CLAUSES_BEFORE_BY = toWordSet("group order cluster distribute sort connect");
const BRANCH_STARTS = toWordSet("select with values all distinct (");
export const JOIN_KEYWORDS = toWordSet(
  "inner left right full outer cross natural semi anti asof positional any directed",
);
const RESERVED_KEYWORDS = toWordSet("and or when then else as on using with case not in is between");
const KEYWORDS_BEFORE_NAME = new Set([
  ...RESERVED_KEYWORDS,
  ...toWordSet("select distinct from join where having by like"),
]);
const KEYWORDS_AFTER_NAME = new Set([
  ...RESERVED_KEYWORDS,
  ...CLAUSES,
  ...toWordSet("join except minus like ilike asc desc final prewhere pivot unpivot tablesample"),
]);
const FOR_CLAUSE_KEYWORDS = toWordSet("update share no key read xml json browse");

/** The parser's position in the token list, and the syntax errors recorded so far. */
export class TokenStream {
  readonly sql: string;
  private readonly tokens: readonly Token[];
  readonly dialect: SqlDialect;
  token: Token;
  readonly errors: Span[] = [];
  /** Number of unclosed `case` expressions. If 0, `end` can be a column name. */
  openCases = 0;
  private index = 0;
  private depth = 0;
  private readonly endToken: Token;

  constructor(sql: string, tokens: readonly Token[], dialect: SqlDialect) {
    this.sql = sql;
    this.tokens = tokens;
    this.dialect = dialect;
    this.endToken = { kind: "end", value: "", closed: true, start: sql.length, end: sql.length };
    this.token = tokens[0] ?? this.endToken;
  }

  get previousEnd(): number {
    return this.tokens[this.index - 1]?.end ?? 0;
  }

  peek(lookahead = 1): Token {
    return this.tokens[this.index + lookahead] ?? this.endToken;
  }

  next(): Token {
    const { token } = this;
    if (!token.closed) this.reportError();
    if (token.kind !== "end") this.token = this.tokens[++this.index] ?? this.endToken;
    return token;
  }

  isAt(value: string, following?: string): boolean {
    return this.token.value === value && (following === undefined || this.peek().value === following);
  }

  isAtKind(kind: Token["kind"]): boolean {
    return this.token.kind === kind;
  }

  /** Consumes the token `value`, and `following` if specified. Consumes nothing unless both match. */
  accept(value: string, following?: string): boolean {
    if (!this.isAt(value, following)) return false;
    this.next();
    if (following !== undefined) this.next();
    return true;
  }

  acceptAny(values: ReadonlySet<string>): string | undefined {
    return values.has(this.token.value) ? this.next().value : undefined;
  }

  expect(value: string): void {
    if (!this.accept(value)) this.reportError();
  }

  reportError(): void {
    if (this.errors.at(-1) !== this.token) this.errors.push(this.token);
  }

  parseNested<T>(parse: () => T): T {
    this.depth++;
    this.checkDepth(0);
    const result = parse();
    this.depth--;
    return result;
  }

  /** Enforces `MAX_NESTING`. `extraDepth` counts the levels that a loop adds to the tree without recursion. */
  checkDepth(extraDepth: number): void {
    if (this.depth + extraDepth > MAX_NESTING) throw new NestingLimitError();
  }

  /** Parses a comma-separated list. Accepts a trailing comma, as several warehouses do. */
  parseList<T>(parseItem: () => T): T[] {
    const items = [parseItem()];
    while (this.accept(",") && !this.isAtClause() && !this.isAt("]") && !this.isAt("}")) items.push(parseItem());
    return items;
  }

  /** Skips a balanced parenthesized group, if one starts at the current token. */
  skipGroup(): void {
    if (!this.isAt("(")) return;
    let depth = 0;
    do {
      if (this.isAtKind("end")) return void this.reportError();
      const { value } = this.next();
      if (value === "(") depth++;
      else if (value === ")") depth--;
    } while (depth > 0);
  }

  /** Consumes the closing `delimiter`. Skips unexpected tokens before it, but stops at a clause or a join. */
  close(delimiter: string): void {
    if (!this.isAt(delimiter)) this.reportError();
    while (!this.isAt(delimiter) && !this.isAtClause() && !this.isAtJoin()) {
      if (this.isAt("(")) this.skipGroup();
      else this.next();
    }
    this.accept(delimiter);
  }

  /** Whether the token starts a clause. Uses lookahead, since many clause keywords are also valid identifiers. */
  isAtClause(): boolean {
    const { value, kind } = this.token;
    if (kind === "end" || CLAUSES.has(value)) return true;
    if (kind !== "word") return false;
    const next = this.peek();
    if (CLAUSES_BEFORE_BY.has(value)) return next.value === "by";
    switch (value) {
      case "except":
      case "minus":
        return BRANCH_STARTS.has(next.value);
      case "window":
        return this.peek(2).value === "as" && this.peek(3).value === "(";
      case "start":
        return next.value === "with";
      default:
        return this.isAtLimitClause() || this.isAtTrailingClause();
    }
  }

  /** Whether the token starts a `limit`, `offset` or `fetch` clause, and is not a name. */
  isAtLimitClause(): boolean {
    const { value } = this.token;
    if (value === "fetch") return this.peek().value === "first" || this.peek().value === "next";
    if ((value !== "limit" && value !== "offset") || this.peek(-1).value === "[") return false;
    const next = this.peek();
    if (["number", "parameter", "placeholder", "end", "string"].includes(next.kind)) return true;
    if (["all", "null", "(", "?"].includes(next.value)) return true;
    // A function call is the count, but `limit in (…)` and `limit from (…)` continue after a name.
    return next.kind === "word" && this.peek(2).value === "(" && !KEYWORDS_AFTER_NAME.has(next.value);
  }

  /** Whether the token starts a clause that must follow the row limit, and is not a name. */
  isAtTrailingClause(): boolean {
    switch (this.token.value) {
      case "for":
        // `pivot (sum(x) for key in (…))` names a column.
        return FOR_CLAUSE_KEYWORDS.has(this.peek().value) && this.peek(2).value !== "in";
      case "lock":
        return this.peek().value === "in" && this.peek(2).value === "share";
      case "option":
        return this.dialect.family === "tsql" && this.peek().value === "(";
      case "settings":
        return this.isAtClickHouseKeyword() && this.peek(2).value === "=";
      case "format":
        return (
          this.isAtClickHouseKeyword() &&
          (this.peek(2).kind === "end" || [";", "settings"].includes(this.peek(2).value))
        );
      default:
        return false;
    }
  }

  /** Whether the token follows a complete operand and precedes a word, as `settings` and `format` clauses do. */
  private isAtClickHouseKeyword(): boolean {
    const previous = this.peek(-1);
    const followsOperand =
      previous.kind === "symbol" ? [")", "]", "*"].includes(previous.value) : !KEYWORDS_BEFORE_NAME.has(previous.value);
    const next = this.peek();
    return (
      this.dialect.isClickHouse === true &&
      followsOperand &&
      next.kind === "word" &&
      !KEYWORDS_AFTER_NAME.has(next.value)
    );
  }

  isAtJoin(): boolean {
    let lookahead = 0;
    while (lookahead < 4 && JOIN_KEYWORDS.has(this.peek(lookahead).value)) lookahead++;
    const { value } = this.peek(lookahead);
    return value === "join" || (value === "apply" && lookahead > 0) || this.isAt("lateral", "view");
  }

  /** Whether the token is an identifier, at a position where a keyword is also valid. */
  isAtName(): boolean {
    const { kind, value } = this.token;
    if (kind !== "word") return kind === "quoted";
    return (
      !RESERVED_KEYWORDS.has(value) &&
      !(value === "end" && this.openCases > 0) &&
      !this.isAtClause() &&
      !this.isAtJoin()
    );
  }

  /** Consumes the token as an identifier, regardless of its kind. */
  consumeName(): Name {
    const token = this.next();
    const quoted = token.kind === "quoted" || token.kind === "string";
    return { text: getTokenText(token, this.sql), quoted, start: token.start, end: token.end };
  }

  parseName(): Name {
    return this.isAtName() || this.isAtKind("placeholder") ? this.consumeName() : this.reportMissingName();
  }

  /** A keyword directly after the dot is an identifier: `o.from`, but not `o. from`. */
  parseNameAfterDot(): Name {
    const isAdjacent = this.isAtKind("word") && this.token.start === this.previousEnd;
    return isAdjacent || this.isAtKind("parameter") ? this.consumeName() : this.parseName();
  }

  /** Parses the identifier after `as`, where most keywords are allowed. */
  parseAliasName(): Name {
    const isName = this.isAtKind("string") || (this.isAtKind("word") && !this.isAt("from") && !this.isAt("select"));
    return isName ? this.consumeName() : this.parseName();
  }

  /** Parses `(a, b)`. Returns an empty array if the current token is not `(`. */
  parseNameList(parseRest?: () => void): Name[] {
    if (!this.accept("(")) return [];
    const names = this.parseList(() => {
      const name = this.parseAliasName();
      parseRest?.();
      return name;
    });
    this.close(")");
    return names;
  }

  private reportMissingName(): Name {
    this.reportError();
    return { text: "", quoted: false, start: this.previousEnd, end: this.previousEnd };
  }
}
