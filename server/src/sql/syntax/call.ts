import { toWordSet } from "../../base/collections.ts";
import { isName } from "../tokenizer.ts";
import type { Call, Expression, Name } from "./ast.ts";
import { createOperation, EMPTY_EXPRESSION, parseExpression, parseSubquery } from "./expression.ts";
import { continueQuery, isAtQuery } from "./query.ts";
import type { TokenStream } from "./token-stream.ts";
import { parseType } from "./type-name.ts";

const CASTS = toWordSet("cast try_cast safe_cast");
const FROM_ARGUMENT_FUNCTIONS = toWordSet("extract trim substring substr overlay date_part");
const TRIM_SIDES = toWordSet("both leading trailing");
const QUANTIFIERS = toWordSet("distinct all");
/** Keywords that separate arguments and are followed by an expression. */
const ARGUMENT_SEPARATORS = toWordSet(": for placing value separator limit passing default format");
/** Keywords of the options that follow the arguments of JSON and aggregate functions. */
const OPTIONS = toWordSet(`ignore respect nulls null absent on error empty overflow count with without unique keys
  conditional unconditional array object wrapper keep omit quotes scalar string true false unknown`);
const FRAME_KEYWORDS =
  toWordSet(`rows range groups between unbounded preceding following current row and exclude ties no others
  group`);
const DIRECTIONS = toWordSet("asc desc");

export const DATE_PARTS =
  toWordSet(`millennium century decade year years yy yyy yyyy yr yrs y isoyear quarter quarters qtr
  qtrs qq q month months mm mon mons m week weeks wk ww w woy weekofyear isoweek weekiso yearofweek day days dd d
  dayofmonth dayofweek dayofweekiso dow dw weekday dayofyear doy dy date hour hours hh hr hrs h minute minutes mi min
  mins n second seconds ss sec secs s millisecond milliseconds ms msec microsecond microseconds us mcs nanosecond
  nanoseconds ns epoch epoch_second epoch_seconds epoch_millisecond epoch_milliseconds epoch_microsecond
  epoch_nanosecond`);
const DATE_PART_FIRST_FUNCTIONS =
  toWordSet(`dateadd datediff datepart datename datetrunc date_part timeadd timediff timestampadd
  timestampdiff`);
const DATE_PART_LAST_FUNCTIONS = toWordSet(
  "date_trunc datetime_trunc timestamp_trunc time_trunc date_diff datetime_diff timestamp_diff time_diff",
);

/** The current token must be the `(` after the function name. */
export function parseCall(stream: TokenStream, functionName: Name, qualifier: readonly Name[]): Expression {
  const name = functionName.text.toLowerCase();
  return CASTS.has(name) ? parseCast(stream) : parseFunction(stream, name, qualifier);
}

function parseCast(stream: TokenStream): Expression {
  stream.next();
  const operand = parseExpression(stream);
  stream.expect("as");
  const type = parseType(stream);
  if (stream.accept("format")) parseExpression(stream);
  stream.close(")");
  return { kind: "cast", operand, type };
}

export function parseFunction(stream: TokenStream, name: string, qualifier: readonly Name[]): Call {
  const args: Expression[] = [];
  const clauses: Expression[] = [];
  stream.next();
  if (stream.peek().value !== ")") stream.acceptAny(QUANTIFIERS);
  if (name === "trim") stream.acceptAny(TRIM_SIDES);
  if (name === "trim") stream.accept("from");
  for (let hasMore = !stream.isAt(")"); hasMore;) {
    if (isAtKeywordArgument(stream, name, args.length)) {
      stream.next();
      stream.skipGroup();
      args.push(EMPTY_EXPRESSION);
    } else args.push(parseArgument(stream, name));
    parseOptions(stream, clauses);
    hasMore = stream.accept(",") ? !stream.isAt(")") : acceptArgumentSeparator(stream, name);
  }
  stream.close(")");
  parseSuffixes(stream, clauses);
  return { kind: "call", name, qualifier, args, clauses };
}

/** Whether the argument is a date part or a type name, which would otherwise parse as a column. */
function isAtKeywordArgument(stream: TokenStream, name: string, position: number): boolean {
  const { family } = stream.dialect;
  if (!stream.isAtKind("word")) return false;
  const next = stream.peek().value;
  if (name === "extract") return position === 0 && (next === "from" || next === "(" || next === ",");
  if (name === "convert" || name === "try_convert")
    return position === 0 && (family === "tsql" || family === "redshift");
  const isFirstPart = position === 0 && (next === "," || next === "from");
  const isAlwaysKeyword = family === "snowflake" || family === "redshift" || family === "tsql";
  if (isFirstPart && isAlwaysKeyword && (DATE_PART_FIRST_FUNCTIONS.has(name) || name === "date_trunc")) return true;
  if (!DATE_PARTS.has(stream.token.value)) return false;
  if (name === "last_day") return position === 1;
  if (family === "bigquery") return DATE_PART_LAST_FUNCTIONS.has(name) && position >= (name.endsWith("diff") ? 2 : 1);
  return isFirstPart && DATE_PART_FIRST_FUNCTIONS.has(name) && (family === "spark" || family === "any");
}

function acceptArgumentSeparator(stream: TokenStream, name: string): boolean {
  if (stream.accept("having")) return stream.accept("max") || stream.accept("min");
  return (
    (FROM_ARGUMENT_FUNCTIONS.has(name) && stream.accept("from")) || stream.acceptAny(ARGUMENT_SEPARATORS) !== undefined
  );
}

function parseArgument(stream: TokenStream, name: string): Expression {
  const next = stream.peek();
  if (next.value === "=>" || next.value === ":=") {
    stream.next();
    stream.next();
  } else if (name.startsWith("json_object") && stream.isAt("key") && next.kind === "string") stream.next();
  if (isAtQuery(stream)) return parseSubquery(stream);
  const parameters = acceptLambdaHead(stream);
  const body = parseExpression(stream);
  if (parameters) return { kind: "lambda", parameters, body };
  return body.kind === "subquery" ? { kind: "subquery", query: continueQuery(stream, body.query) } : body;
}

function acceptLambdaHead(stream: TokenStream): Name[] | undefined {
  const { family } = stream.dialect;
  if (family === "postgres" || family === "redshift") return undefined;
  const isKeywordForm =
    stream.isAt("lambda") && stream.peek().kind === "word" && [":", ","].includes(stream.peek(2).value);
  if (isKeywordForm) {
    stream.next();
    const parameters = stream.parseList(() => stream.parseName());
    stream.expect(":");
    return parameters;
  }
  const arrowDistance = findLambdaArrow(stream);
  // In DuckDB, `->` is also the JSON extraction operator.
  if (arrowDistance === undefined || (family === "duckdb" && stream.peek(arrowDistance + 1).kind === "string"))
    return undefined;
  const skipType = (): void => void (stream.isAtName() && parseType(stream));
  const parameters = stream.isAt("(") ? stream.parseNameList(skipType) : [stream.consumeName()];
  skipType();
  stream.expect("->");
  return parameters;
}

/** Returns the lookahead distance to the arrow of `x ->`, `x int ->` or `(x, y) ->`. */
function findLambdaArrow(stream: TokenStream): number | undefined {
  let lookahead = 1;
  if (stream.isAt("(")) {
    while (isName(stream.peek(lookahead)) || stream.peek(lookahead).value === ",") lookahead++;
    if (lookahead === 1 || stream.peek(lookahead++).value !== ")") return undefined;
  } else if (!isName(stream.peek(0))) return undefined;
  else if (stream.dialect.family === "snowflake" && isName(stream.peek(1))) lookahead++;
  return stream.peek(lookahead).value === "->" ? lookahead : undefined;
}

function parseOptions(stream: TokenStream, clauses: Expression[]): void {
  while (stream.isAtKind("word")) {
    if (stream.accept("as")) stream.parseAliasName();
    else if (stream.accept("order", "by")) clauses.push(createOperation(parseOrdering(stream)));
    else if (stream.accept("returning")) parseType(stream);
    else if (stream.accept("truncate")) stream.isAtKind("string") && stream.next();
    else if (!stream.accept("format", "json") && !stream.acceptAny(OPTIONS)) return;
  }
}

function parseSuffixes(stream: TokenStream, clauses: Expression[]): void {
  while (stream.isAtKind("word")) {
    if (stream.accept("ignore", "nulls") || stream.accept("respect", "nulls")) continue;
    if (stream.accept("within", "group")) parseWindow(stream, clauses);
    else if (stream.accept("filter", "(")) {
      stream.accept("where");
      clauses.push(parseExpression(stream));
      stream.close(")");
    } else if (stream.accept("over")) {
      if (stream.isAt("(")) parseWindow(stream, clauses);
      else stream.parseName();
    } else return;
  }
}

export function parseWindow(stream: TokenStream, clauses: Expression[]): void {
  stream.expect("(");
  if (stream.isAtName() && !stream.isAt("partition") && !FRAME_KEYWORDS.has(stream.token.value)) stream.next();
  if (stream.accept("partition", "by")) clauses.push(createOperation(stream.parseList(() => parseExpression(stream))));
  if (stream.accept("order", "by")) clauses.push(createOperation(parseOrdering(stream)));
  while (stream.acceptAny(FRAME_KEYWORDS)) {
    if (!FRAME_KEYWORDS.has(stream.token.value) && !stream.isAtClause()) clauses.push(parseExpression(stream));
  }
  stream.close(")");
}

export function parseOrdering(stream: TokenStream): Expression[] {
  return stream.parseList(() => {
    const expression = stream.accept("all") ? EMPTY_EXPRESSION : parseExpression(stream);
    stream.acceptAny(DIRECTIONS);
    if (stream.accept("nulls")) stream.next();
    return expression;
  });
}
