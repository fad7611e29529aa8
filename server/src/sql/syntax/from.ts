import { toWordSet } from "../../base/collections.ts";
import type { Expression, Join, Name, Query, Table, TableBody } from "./ast.ts";
import { parseFunction } from "./call.ts";
import { parseExpression } from "./expression.ts";
import { continueQuery, isAtQuery, parseQuery, parseValues } from "./query.ts";
import { parseSelectItem } from "./select-item.ts";
import { JOIN_KEYWORDS, type TokenStream } from "./token-stream.ts";
import { parseType } from "./type-name.ts";

/** Keywords of parenthesized table hints, which do not affect the table's columns. */
const HINTS = toWordSet("at before changes with");
const NON_ALIAS_KEYWORDS = toWordSet("pivot unpivot match_recognize match_condition tablesample for lateral");

/** If `fromStart` is false, the current token starts a join that continues an already parsed `from` clause. */
export function parseJoins(stream: TokenStream, fromStart = true): Join[] {
  const joins = fromStart ? [createCrossJoin(parseTable(stream))] : [];
  for (;;) {
    if (stream.accept(",")) joins.push(createCrossJoin(parseTable(stream)));
    else if (stream.accept("lateral", "view")) joins.push(createCrossJoin(parseLateralView(stream)));
    else if (stream.isAtJoin()) joins.push(parseJoin(stream));
    else if (stream.isAtKind("placeholder")) stream.next();
    else if (stream.accept("on")) {
      // The condition of an enclosing join, as in `a join b join c on x on y`.
      const last = joins.pop();
      const condition = parseExpression(stream);
      if (last) joins.push({ ...last, conditions: [...last.conditions, condition] });
    } else return joins;
  }
}

function createCrossJoin(table: Table): Join {
  return { table, side: "inner", natural: false, using: [], conditions: [] };
}

function parseJoin(stream: TokenStream): Join {
  let side: Join["side"] = "inner";
  let natural = false;
  for (let word = stream.acceptAny(JOIN_KEYWORDS); word; word = stream.acceptAny(JOIN_KEYWORDS)) {
    if (word === "left" || word === "right" || word === "full") side = word;
    if (word === "semi" || word === "anti") side = "filter";
    natural ||= word === "natural";
  }
  const table = parseTable(stream, stream.next().value === "apply");
  const conditions: Expression[] = [];
  if (stream.accept("match_condition")) conditions.push(parseExpression(stream));
  if (stream.accept("on")) conditions.push(parseExpression(stream));
  const using = stream.accept("using") ? parseUsing(stream) : [];
  return { table, side, natural, using, conditions };
}

function parseUsing(stream: TokenStream): Name[] {
  return stream.isAt("(") ? stream.parseNameList() : [stream.parseName()];
}

function parseLateralView(stream: TokenStream): Table {
  stream.accept("outer");
  const body = parseTableBody(stream, true);
  const alias = stream.isAtName() ? stream.consumeName() : undefined;
  return { ...body, alias, columns: stream.accept("as") ? stream.parseList(() => stream.parseName()) : [] };
}

function parseTable(stream: TokenStream, lateral = false): Table {
  return stream.parseNested(() => {
    let table = parseTableAlias(stream, parseTableBody(stream, stream.accept("lateral") || lateral));
    for (let operatorCount = 0; ; operatorCount++) {
      stream.checkDepth(operatorCount);
      const body = parseTableOperator(stream, table);
      if (!body) return table;
      table = parseTableAlias(stream, body);
    }
  });
}

function parseTableAlias(stream: TokenStream, body: TableBody): Table {
  skipHints(stream);
  const hasAlias = stream.accept("as") || (stream.isAtName() && !NON_ALIAS_KEYWORDS.has(stream.token.value));
  const alias = hasAlias ? stream.parseAliasName() : undefined;
  const columns = alias ? stream.parseNameList(() => void (stream.isAtName() && parseType(stream))) : [];
  if (body.kind === "function" && stream.accept("with", "offset")) {
    const word = stream.peek(-1);
    const isNamed = stream.accept("as") || stream.isAtName();
    const ordinal = isNamed ? stream.parseAliasName() : { ...word, text: "offset", quoted: false };
    return { ...body, ordinal, alias, columns };
  }
  skipHints(stream);
  return { ...body, alias, columns };
}

/** Skips sampling, time travel and locking clauses. */
function skipHints(stream: TokenStream): void {
  for (;;) {
    const next = stream.peek();
    const isSample =
      stream.isAt("sample") &&
      (next.value === "(" || stream.peek(2).value === "(") &&
      !["as", "on", "using"].includes(next.value);
    if (stream.accept("tablesample") || stream.accept("using", "sample") || (isSample && stream.next())) {
      if (!stream.isAt("(")) stream.next();
      if (!stream.accept("%") && !stream.accept("percent")) stream.accept("rows");
      stream.skipGroup();
      if (stream.accept("repeatable") || stream.accept("seed")) stream.skipGroup();
    } else if (HINTS.has(stream.token.value) && next.value === "(") {
      stream.next();
      stream.skipGroup();
    } else if (stream.isAt("for") && stream.peek(2).value === "as" && stream.peek(3).value === "of") {
      while (stream.next().value !== "of");
      parseExpression(stream);
    } else return;
  }
}

function parseTableBody(stream: TokenStream, lateral: boolean): TableBody {
  const slotStart = stream.previousEnd;
  if (stream.isAt("values", "(")) return { kind: "derived", query: parseValuesQuery(stream), lateral };
  if (stream.accept("table", "(")) {
    const body = stream.parseNested(() => parseTableBody(stream, true));
    stream.close(")");
    return body;
  }
  if (stream.accept("(")) {
    const body = parseParenthesized(stream, lateral);
    stream.close(")");
    return body;
  }
  const parts = parseTableName(stream);
  const last = parts.at(-1);
  if (last && stream.isAt("(")) {
    const call = parseFunction(stream, last.text.toLowerCase(), []);
    const word = stream.peek();
    const ordinal = stream.accept("with", "ordinality") ? { ...word, text: "ordinality", quoted: false } : undefined;
    return { kind: "function", call, ordinal };
  }
  const end = last?.text === "" ? stream.token.start : stream.previousEnd;
  return { kind: "named", parts, slot: { start: slotStart, end } };
}

function parseValuesQuery(stream: TokenStream): Query {
  const { start } = stream.token;
  const branches = [{ operator: "union", byName: false, body: parseValues(stream) }] as const;
  return { kind: "query", ctes: [], recursive: false, branches, orderBy: [], start, end: stream.previousEnd };
}

function parseParenthesized(stream: TokenStream, lateral: boolean): TableBody {
  if (isAtQuery(stream)) return { kind: "derived", query: parseQuery(stream), lateral };
  const joins = parseJoins(stream);
  const singleTable = joins.length === 1 ? joins[0]?.table : undefined;
  if (!singleTable || singleTable.alias) return { kind: "nested", joins };
  return singleTable.kind === "derived"
    ? { kind: "derived", query: continueQuery(stream, singleTable.query), lateral }
    : singleTable;
}

/** BigQuery allows a dotted path inside one pair of backticks, and hyphens in a project name. */
export function parseTableName(stream: TokenStream): Name[] {
  const isBigQuery = stream.dialect.family === "bigquery";
  const isFile = stream.isAtKind("string") || stream.isAtKind("parameter");
  const parts = [isFile ? stream.consumeName() : stream.parseName()];
  while (
    isBigQuery &&
    stream.token.start === stream.previousEnd &&
    (stream.isAt("-") || stream.peek(-1).value === "-")
  ) {
    if (stream.next().kind === "end") break;
  }
  while (stream.accept(".")) if (!stream.isAt(".")) parts.push(stream.parseNameAfterDot());
  return isBigQuery ? parts.flatMap((part) => part.text.split(".").map((text) => ({ ...part, text }))) : parts;
}

function parseTableOperator(stream: TokenStream, input: Table): TableBody | undefined {
  if (stream.accept("match_recognize")) {
    stream.skipGroup();
    return { kind: "reshaped", input };
  }
  if (stream.accept("pivot", "(")) return parsePivot(stream, input);
  return stream.accept("unpivot") ? parseUnpivot(stream, input) : undefined;
}

function parsePivot(stream: TokenStream, input: Table): TableBody {
  const aggregates = stream.parseList(() => parseSelectItem(stream));
  stream.expect("for");
  const keys = parseColumnGroup(stream);
  stream.expect("in");
  const hasValueList = stream.isAt("(") && !["any", "select", "with"].includes(stream.peek().value);
  const values = hasValueList && stream.next() ? stream.parseList(() => parseSelectItem(stream)) : [];
  if (hasValueList) stream.close(")");
  else stream.skipGroup();
  if (stream.accept("default", "on") && stream.accept("null")) stream.skipGroup();
  stream.close(")");
  return { kind: "pivot", input, aggregates, keys, values };
}

function parseUnpivot(stream: TokenStream, input: Table): TableBody {
  if (!stream.accept("include", "nulls")) stream.accept("exclude", "nulls");
  stream.expect("(");
  const valueNames = parseUsing(stream);
  stream.expect("for");
  const keyName = stream.parseName();
  stream.expect("in");
  stream.expect("(");
  const groups = stream.parseList(() => {
    const group = parseColumnGroup(stream);
    if (stream.accept("as") || !(stream.isAt(",") || stream.isAtClause())) stream.next();
    return group;
  });
  stream.close(")");
  stream.close(")");
  return { kind: "unpivot", input, valueNames, keyName, groups };
}

/** Parses `a`, `t.a` or `(a, b)`. */
function parseColumnGroup(stream: TokenStream): Expression[] {
  const parseColumn = (): Expression => ({ kind: "column", parts: parseTableName(stream) });
  if (!stream.accept("(")) return [parseColumn()];
  const columns = stream.parseList(parseColumn);
  stream.close(")");
  return columns;
}
