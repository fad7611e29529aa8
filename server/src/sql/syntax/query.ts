import { toWordSet } from "../../base/collections.ts";
import type {
  Branch,
  Cte,
  Expression,
  Join,
  OffsetClause,
  Query,
  RowLimit,
  Select,
  SelectItem,
  TrailingClause,
  Values,
} from "./ast.ts";
import { parseOrdering, parseWindow } from "./call.ts";
import { createOperation, parseExpression } from "./expression.ts";
import { parseJoins } from "./from.ts";
import { parseLimit, parseOffset, parseTop, parseTrailingClause } from "./limit.ts";
import { parseSelectItem } from "./select-item.ts";
import type { TokenStream } from "./token-stream.ts";

const SET_OPERATORS = new Map<string, Branch["operator"]>([
  ["union", "union"],
  ["intersect", "intersect"],
  ["except", "except"],
  ["minus", "except"],
]);
const QUANTIFIERS = toWordSet("all distinct");
const CONDITIONS = toWordSet("where having qualify");
const PIVOT_STATEMENTS = toWordSet("pivot unpivot pivot_wider pivot_longer");

export function isAtQuery(stream: TokenStream): boolean {
  const { value } = stream.token;
  if (value === "select" || value === "with") return true;
  const next = stream.peek();
  if (value === "values")
    return next.value === "(" || next.kind === "number" || next.kind === "string" || next.kind === "word";
  return stream.dialect.family === "duckdb" && (value === "from" || PIVOT_STATEMENTS.has(value));
}

export function parseQuery(stream: TokenStream): Query {
  return stream.parseNested(() => {
    const start = stream.previousEnd;
    const { openCases } = stream;
    stream.openCases = 0;
    skipPlaceholders(stream);
    const hasCtes = stream.accept("with");
    const recursive = hasCtes && stream.accept("recursive");
    const ctes = hasCtes ? parseCtes(stream) : [];
    const query = parseQueryTail(stream, start, parseBranchBody(stream));
    stream.openCases = openCases;
    return { ...query, ctes, recursive };
  });
}

/** Parses the remainder of `((select ...) union ...)`, which is recognized as a query only after `first`. */
export function continueQuery(stream: TokenStream, first: Query): Query {
  const hasContinuation = SET_OPERATORS.has(stream.token.value) || stream.isAt("order", "by") || stream.isAt("limit");
  return hasContinuation ? parseQueryTail(stream, first.start, first) : first;
}

function skipPlaceholders(stream: TokenStream): void {
  while (stream.isAtKind("placeholder")) stream.next();
}

function parseCtes(stream: TokenStream): Cte[] {
  const ctes: Cte[] = [];
  for (;;) {
    while (stream.accept(",") || (stream.isAtKind("placeholder") && stream.peek().value !== "as" && stream.next()));
    if (stream.dialect.isClickHouse && skipScalarCte(stream)) continue;
    if (isAtQuery(stream) || !(stream.isAtName() || stream.isAtKind("placeholder"))) return ctes;
    const name = stream.consumeName();
    const columns = stream.parseNameList();
    stream.expect("as");
    stream.accept("not");
    stream.accept("materialized");
    stream.expect("(");
    const query = parseQuery(stream);
    const body = { start: query.start, end: stream.token.start };
    stream.close(")");
    ctes.push({ name, columns, query, body, start: name.start, end: stream.previousEnd });
    if (stream.isAtName() && !isAtQuery(stream)) stream.reportError();
  }
}

/** Skips ClickHouse's `with <expression> as name`. It counts as an error, since the name is not resolved. */
function skipScalarCte(stream: TokenStream): boolean {
  const isSubqueryCte = stream.peek().value === "as" && ["(", "materialized"].includes(stream.peek(2).value);
  if (isSubqueryCte || stream.isAtClause() || (stream.isAt("(") && stream.peek(-1).value === ")")) return false;
  stream.reportError();
  const startToken = stream.token;
  parseSelectItem(stream);
  // `name (columns) as (query)` parses as a call whose alias is missing.
  stream.skipGroup();
  return stream.token !== startToken;
}

function parseQueryTail(stream: TokenStream, start: number, first: Branch["body"]): Query {
  const branches: Branch[] = [{ operator: "union", byName: false, body: first }];
  let orderBy: Expression[] = [];
  let limit: RowLimit | undefined;
  let offset: OffsetClause | undefined;
  let trailingClauses: TrailingClause[] = [];
  for (;;) {
    const operator = SET_OPERATORS.get(stream.token.value);
    if (operator) {
      stream.next();
      const isAll = stream.acceptAny(QUANTIFIERS) === "all";
      const byName = stream.accept("by", "name") || stream.accept("corresponding");
      branches.push({ operator, byName, isAll, body: parseBranchBody(stream) });
      [limit, offset, trailingClauses] = [undefined, undefined, []];
    } else if (stream.accept("order", "by")) orderBy = parseOrderBy(stream);
    else if (stream.isAt("limit") || stream.isAt("fetch")) limit = parseLimit(stream);
    else if (stream.isAt("offset")) offset = parseOffset(stream);
    else if (stream.isAtTrailingClause()) trailingClauses.push(parseTrailingClause(stream));
    else if (stream.isAtKind("placeholder")) stream.next();
    else break;
  }
  const clauses = { orderBy, limit, offset, trailingClauses };
  return { kind: "query", ctes: [], recursive: false, branches, ...clauses, start, end: stream.token.start };
}

/** Recovers from an unknown modifier, such as ClickHouse's `with fill from 1`, so that later clauses are parsed. */
function parseOrderBy(stream: TokenStream): Expression[] {
  const keys = parseOrdering(stream);
  if (stream.isAtClause() || stream.isAtKind("placeholder")) return keys;
  stream.reportError();
  while (!stream.isAtClause() || stream.isAt("from")) {
    if (stream.isAt("(")) stream.skipGroup();
    else stream.next();
  }
  return keys;
}

function parseBranchBody(stream: TokenStream): Branch["body"] {
  skipPlaceholders(stream);
  if (stream.isAt("select") || stream.isAt("from")) return parseSelect(stream);
  if (stream.isAt("values")) return parseValues(stream);
  if (stream.isAt("with")) return parseQuery(stream);
  if (stream.accept("(")) {
    const query = parseQuery(stream);
    stream.close(")");
    return query;
  }
  if (stream.acceptAny(PIVOT_STATEMENTS) || stream.accept("table")) {
    while (!stream.isAt(")") && !stream.isAtKind("end") && !stream.isAtLimitClause() && !stream.isAtTrailingClause()) {
      if (stream.isAt("(")) stream.skipGroup();
      else stream.next();
    }
  } else stream.reportError();
  return { kind: "unknown" };
}

export function parseValues(stream: TokenStream): Values {
  stream.next();
  const rows = stream.parseList(() => {
    if (stream.isAt("row", "(")) stream.next();
    if (!stream.accept("(")) return [parseExpression(stream)];
    const row = stream.parseList(() => parseExpression(stream));
    stream.close(")");
    return row;
  });
  return { kind: "values", rows };
}

function parseSelect(stream: TokenStream): Select {
  const { start } = stream.token;
  const clauses: Expression[] = [];
  let from: Join[] = stream.accept("from") ? parseJoins(stream) : [];
  const itemsStart = stream.token.end;
  const hasSelectList = stream.accept("select");
  if (hasSelectList) parseQuantifier(stream, clauses);
  const quantifierEnd = stream.previousEnd;
  const top = parseTop(stream);
  const items = hasSelectList ? parseItems(stream) : [createImplicitStar(start)];
  const itemsSpan = { start: itemsStart, end: stream.token.start };
  for (;;) {
    if (stream.accept("from")) from = [...from, ...parseJoins(stream)];
    else if (stream.acceptAny(CONDITIONS) || stream.accept("start", "with")) clauses.push(parseExpression(stream));
    else if (stream.accept("window")) stream.parseList(() => parseNamedWindow(stream, clauses));
    else if (!stream.isAt("order") && stream.isAtClause() && stream.peek().value === "by") {
      clauses.push(parseGrouping(stream));
    } else if (stream.isAtClause() && !stream.isAt("into")) break;
    else if (stream.isAtJoin()) {
      stream.reportError();
      from = [...from, ...parseJoins(stream, false)];
    } else recoverAsExpression(stream, clauses);
  }
  return { kind: "select", start, end: stream.token.start, items, itemsSpan, quantifierEnd, top, from, clauses };
}

/** Creates the implicit `*` of DuckDB's `from t` without a `select`. */
function createImplicitStar(offset: number): SelectItem {
  const star = { kind: "star", qualifier: [], except: [], replace: [], rename: [], opaque: false } as const;
  return { expression: { ...star, start: offset, end: offset }, alias: undefined };
}

/** Records an error and parses the unexpected tokens as an expression, so that hover still resolves its columns. */
function recoverAsExpression(stream: TokenStream, clauses: Expression[]): void {
  stream.reportError();
  const startToken = stream.token;
  clauses.push(parseExpression(stream));
  if (stream.token === startToken) stream.next();
}

function parseQuantifier(stream: TokenStream, clauses: Expression[]): void {
  if (stream.acceptAny(QUANTIFIERS) && stream.accept("on", "(")) {
    clauses.push(createOperation(stream.parseList(() => parseExpression(stream))));
    stream.close(")");
  }
}

function parseItems(stream: TokenStream): SelectItem[] {
  if (!stream.accept("as", "struct")) stream.accept("as", "value");
  const items: SelectItem[] = [];
  if (stream.isAtClause()) stream.reportError();
  while (!stream.isAtClause()) {
    const startToken = stream.token;
    const item = parseSelectItem(stream);
    if (stream.token === startToken) stream.next();
    else {
      items.push(item);
      if (!stream.accept(",") && !stream.isAtClause()) stream.reportError();
    }
  }
  return items;
}

function parseNamedWindow(stream: TokenStream, clauses: Expression[]): void {
  stream.parseName();
  stream.expect("as");
  parseWindow(stream, clauses);
}

/** Parses `group by`, or another clause whose second keyword is `by`. */
function parseGrouping(stream: TokenStream): Expression {
  stream.next();
  stream.next();
  if (stream.dialect.family === "trino" && stream.accept("auto")) return createOperation([]);
  if (stream.accept("all") && stream.isAtClause()) return createOperation([]);
  stream.accept("distinct");
  const keys = stream.parseList(() => {
    stream.accept("grouping", "sets");
    return parseExpression(stream);
  });
  if (!stream.accept("with", "rollup")) stream.accept("with", "cube");
  return createOperation(keys);
}
