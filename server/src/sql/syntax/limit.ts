import { toWordSet } from "../../base/collections.ts";
import type { OffsetClause, RowLimit, TrailingClause } from "./ast.ts";
import { parseExpression } from "./expression.ts";
import type { TokenStream } from "./token-stream.ts";

const ROW_KEYWORDS = toWordSet("row rows");
const FETCH_KEYWORDS = toWordSet("first next");
const UNLIMITED_KEYWORDS = toWordSet("all null");
const SET_OPERATORS = toWordSet("union intersect except");

/** Parses a `limit` or `fetch` clause. Returns undefined for ClickHouse's `limit n by`, which limits each group. */
export function parseLimit(stream: TokenStream): RowLimit | undefined {
  if (stream.next().value === "fetch") stream.acceptAny(FETCH_KEYWORDS);
  let count = parseCount(stream);
  // MySQL's `limit offset, count`.
  if (stream.accept(",")) count = parseCount(stream);
  if (stream.dialect.isClickHouse && stream.isAt("offset") && stream.peek(2).value === "by") parseOffset(stream);
  if (stream.accept("by")) {
    stream.parseList(() => parseExpression(stream));
    return undefined;
  }
  return parseModifiers(stream, count);
}

export function parseOffset(stream: TokenStream): OffsetClause {
  const { start } = stream.next();
  parseCount(stream);
  return { start, hasRowsKeyword: stream.acceptAny(ROW_KEYWORDS) !== undefined };
}

/** Parses `top n` or `top (n)` at the start of a select list, if present. */
export function parseTop(stream: TokenStream): RowLimit | undefined {
  if (!stream.isAt("top") || (stream.peek().kind !== "number" && stream.dialect.family !== "tsql")) return undefined;
  stream.next();
  if (!stream.isAt("(")) return parseTopModifiers(stream, takeLiteralCount(stream));
  const count = stream.peek(2).value === ")" ? getLiteralCount(stream, 1) : undefined;
  stream.skipGroup();
  return parseTopModifiers(stream, count);
}

/** Skips a clause for which `atTrailingClause` is true. Its operands are not columns of the result. */
export function parseTrailingClause(stream: TokenStream): TrailingClause {
  const { value: keyword, start } = stream.next();
  const isAtEnd = (): boolean =>
    stream.isAtKind("end") || stream.isAt(")") || stream.isAt(";") || stream.isAtTrailingClause();
  while (!isAtEnd() && !SET_OPERATORS.has(stream.token.value) && !stream.isAtLimitClause()) {
    if (stream.isAt("(")) stream.skipGroup();
    else stream.next();
  }
  return { keyword, start };
}

function parseCount(stream: TokenStream): RowLimit["count"] {
  const { start, end, value } = stream.token;
  if (stream.acceptAny(UNLIMITED_KEYWORDS)) return { start, end, value: Infinity };
  if (ROW_KEYWORDS.has(value) || stream.isAtKind("end") || stream.isAtKind("placeholder") || stream.accept("?"))
    return undefined;
  // DuckDB's `10%` is not a modulo operation.
  if (stream.peek().value === "%" && stream.peek(2).kind !== "number") return takeLiteralCount(stream);
  const count = getLiteralCount(stream, 0);
  parseExpression(stream);
  return stream.previousEnd === end ? count : undefined;
}

function parseModifiers(stream: TokenStream, count: RowLimit["count"]): RowLimit {
  const isPercentage = stream.accept("percent") || stream.accept("%");
  stream.acceptAny(ROW_KEYWORDS);
  if (!stream.accept("only")) stream.accept("with", "ties");
  return { count: isPercentage ? undefined : count };
}

function parseTopModifiers(stream: TokenStream, count: RowLimit["count"]): RowLimit {
  const isPercentage = stream.dialect.limitSyntax === "top" && stream.accept("percent");
  stream.accept("with", "ties");
  return { count: isPercentage ? undefined : count };
}

function getLiteralCount(stream: TokenStream, lookahead: number): RowLimit["count"] {
  const { start, end } = stream.peek(lookahead);
  const text = stream.sql.slice(start, end);
  return /^\d[\d_]*$/.test(text) ? { start, end, value: Number(text.replaceAll("_", "")) } : undefined;
}

function takeLiteralCount(stream: TokenStream): RowLimit["count"] {
  const count = getLiteralCount(stream, 0);
  stream.next();
  return count;
}
