import { toWordSet } from "../../base/collections.ts";
import { getTokenText } from "../tokenizer.ts";
import type { Expression, Name } from "./ast.ts";
import { parseCall } from "./call.ts";
import { continueQuery, isAtQuery, parseQuery } from "./query.ts";
import { parseStar } from "./select-item.ts";
import type { TokenStream } from "./token-stream.ts";
import { parseType, skipIntervalUnit, skipTimeZone, skipTypeArguments } from "./type-name.ts";

const COMPARISONS = toWordSet(
  "= == <> != < > <= >= <=> ~ ~* ~~ ~~* !~ !~* !~~ !~~* @> <@ ^@ and or in between like ilike",
);
const ARITHMETIC = toWordSet("+ - * / % ^ & | || && # ? -> ->> #> #>>");
/** Keywords that are operators if an operand follows, and aliases otherwise. */
const SOFT_OPERATORS = toWordSet("rlike regexp glob escape overlaps div mod xor");
const OPERATOR_SUFFIXES = toWordSet("< > * / | & ? =");
const PREFIXES = toWordSet("not - + ~ @ !");
const NEGATABLE = toWordSet("in between like ilike rlike regexp glob similar null");
const CONSTANTS = new Map([
  ["true", "boolean"],
  ["false", "boolean"],
  ["null", undefined],
  ["current_date", "date"],
  ["current_time", undefined],
  ["current_timestamp", undefined],
  ["localtime", undefined],
  ["localtimestamp", undefined],
]);

export const EMPTY_EXPRESSION: Expression = { kind: "literal" };

export function createOperation(operands: readonly Expression[], type?: string): Expression {
  return { kind: "operation", operands, type };
}

export function parseExpression(stream: TokenStream): Expression {
  return stream.parseNested(() => {
    const operands: Expression[] = [];
    let isPlain = true;
    let isBoolean = false;
    for (let hasMore = true; hasMore;) {
      for (let prefix = acceptPrefix(stream); prefix; prefix = acceptPrefix(stream)) {
        isPlain = false;
        isBoolean ||= prefix === "not";
      }
      operands.push(parseOperand(stream));
      hasMore = false;
      for (let operator = acceptOperator(stream); operator; operator = hasMore ? undefined : acceptOperator(stream)) {
        isPlain = false;
        isBoolean ||= operator.compares;
        hasMore = operator.binary;
      }
    }
    return isPlain ? (operands[0] ?? EMPTY_EXPRESSION) : createOperation(operands, isBoolean ? "boolean" : undefined);
  });
}

function acceptPrefix(stream: TokenStream): string | undefined {
  const isHierarchical = stream.isAt("prior") || stream.isAt("connect_by_root");
  if (isHierarchical && stream.peek().kind === "word" && !["as", "from"].includes(stream.peek().value)) {
    return stream.next().value;
  }
  return stream.acceptAny(PREFIXES);
}

const TEST = { compares: true, binary: false };
const COMPARISON = { compares: true, binary: true };
const BINARY = { compares: false, binary: true };
const SUFFIX = { compares: false, binary: false };

function acceptOperator(stream: TokenStream): { compares: boolean; binary: boolean } | undefined {
  const { value, kind } = stream.token;
  if (value === "," || value === ")") return undefined;
  if (value === "not" && NEGATABLE.has(stream.peek().value)) {
    stream.next();
    return stream.accept("null") ? TEST : acceptOperator(stream);
  }
  if (COMPARISONS.has(value) || ARITHMETIC.has(value)) {
    stream.next();
    const isCompoundOperator =
      kind === "symbol" && stream.token.start === stream.previousEnd && stream.acceptAny(OPERATOR_SUFFIXES);
    if (value === "between") stream.accept("symmetric");
    return COMPARISONS.has(value) && !isCompoundOperator ? COMPARISON : BINARY;
  }
  if (kind !== "word") return undefined;
  if (stream.accept("is")) {
    stream.accept("not");
    if (stream.accept("distinct", "from")) return COMPARISON;
    stream.parseName();
    return TEST;
  }
  if (stream.accept("isnull") || stream.accept("notnull")) return TEST;
  if (stream.accept("similar", "to")) return COMPARISON;
  if (stream.accept("at", "time")) {
    stream.expect("zone");
    return BINARY;
  }
  if (stream.accept("collate")) {
    stream.parseAliasName();
    return SUFFIX;
  }
  if (SOFT_OPERATORS.has(value) && ![",", ")", "from"].includes(stream.peek().value)) {
    stream.next();
    return BINARY;
  }
  return undefined;
}

function parseOperand(stream: TokenStream): Expression {
  let operand = parsePrimary(stream);
  for (let suffixCount = 0; ; suffixCount++) {
    stream.checkDepth(suffixCount);
    if (stream.accept("::")) operand = { kind: "cast", operand, type: parseType(stream) };
    else if (stream.isAt("[")) operand = createOperation([operand, parseBrackets(stream)]);
    else if (stream.accept(".")) operand = parseMember(stream, operand);
    else if (operand.kind !== "literal" && isAtJsonPath(stream)) operand = parseJsonPath(stream, operand);
    else if (stream.isAt("(", "+") && stream.peek(2).value === ")") stream.skipGroup();
    else return operand;
  }
}

function parseMember(stream: TokenStream, operand: Expression): Expression {
  if (stream.isAt("*")) return { ...parseStar(stream, []), opaque: true };
  const name = stream.parseNameAfterDot();
  if (stream.isAt("(")) return createOperation([operand, parseCall(stream, name, [])]);
  // A member of a JSON path or an index expression has no implicit column name.
  const hasName = operand.kind !== "operation" || stream.dialect.family !== "snowflake";
  return hasName ? { kind: "field", operand, name } : operand;
}

function isAtJsonPath(stream: TokenStream): boolean {
  return stream.isAt(":") && ["snowflake", "spark", "any"].includes(stream.dialect.family);
}

function parseJsonPath(stream: TokenStream, operand: Expression): Expression {
  stream.next();
  if (!stream.isAt("[")) stream.parseNameAfterDot();
  return createOperation([operand]);
}

function parsePrimary(stream: TokenStream): Expression {
  const { token } = stream;
  switch (token.kind) {
    case "number":
    case "parameter":
      stream.next();
      // Suffixes such as Spark's `1L` are part of the number.
      if (stream.token.start === token.end && /^(?:[lsyfd]|bd)$/.test(stream.token.value)) stream.next();
      return EMPTY_EXPRESSION;
    case "string":
      while (stream.isAtKind("string")) stream.next();
      return { kind: "literal", type: getStringType(stream), text: getTokenText(token, stream.sql) };
    case "word":
      return parseKeywordForm(stream) ?? parseNameExpression(stream);
    case "quoted":
    case "placeholder":
      return parseNameExpression(stream);
    default:
      if (stream.isAt("(")) return parseParenthesized(stream);
      if (stream.isAt("[")) return parseBrackets(stream);
      if (stream.isAt("{")) return parseBraces(stream);
      if (stream.isAt("*")) return parseStar(stream, []);
      if (!stream.accept("?")) stream.reportError();
      return EMPTY_EXPRESSION;
  }
}

function getStringType({ dialect }: TokenStream): string {
  return dialect.quote === "`" ? "string" : "varchar";
}

/** Parses an expression that starts with a keyword, such as a constant or a typed literal. */
function parseKeywordForm(stream: TokenStream): Expression | undefined {
  const { value } = stream.token;
  const next = stream.peek();
  if (value === "case") return parseCase(stream);
  if (next.value === ".") return undefined;
  if (CONSTANTS.has(value)) {
    stream.next();
    stream.skipGroup();
    return { kind: "literal", type: CONSTANTS.get(value) };
  }
  if (value === "interval") return parseInterval(stream);
  if (isConstructor(stream)) {
    const name = stream.consumeName();
    skipTypeArguments(stream);
    return stream.isAt("(") ? parseCall(stream, name, []) : parsePrimary(stream);
  }
  const hasZone = ["with", "without"].includes(next.value) && stream.peek(2).value === "time";
  if ((next.kind === "string" || hasZone || stream.isAt("double", "precision")) && stream.isAtName()) {
    stream.next();
    stream.accept("precision");
    skipTimeZone(stream);
    stream.next();
    return { kind: "literal", type: value };
  }
  return undefined;
}

function isConstructor(stream: TokenStream): boolean {
  const isGeneric = stream.dialect.quote === "`" && (stream.isAt("array", "<") || stream.isAt("struct", "<"));
  return isGeneric || stream.isAt("array", "[") || stream.isAt("map", "{");
}

function parseInterval(stream: TokenStream): Expression | undefined {
  const { kind, value } = stream.peek();
  const isSigned = (value === "-" || value === "+") && ["string", "number"].includes(stream.peek(2).kind);
  const isComputed =
    stream.dialect.quote === "`" && (value === "-" || (kind === "word" && !["as", "from"].includes(value)));
  if (!["string", "number", "placeholder"].includes(kind) && value !== "(" && !isSigned && !isComputed)
    return undefined;
  stream.next();
  const amount = stream.isAtKind("string") ? parsePrimary(stream) : parseExpression(stream);
  skipIntervalUnit(stream);
  return createOperation([amount], "interval");
}

function parseNameExpression(stream: TokenStream): Expression {
  const isQualifier = stream.peek().value === "." && stream.peek().start === stream.token.end;
  const parts: Name[] = [isQualifier ? stream.consumeName() : stream.parseName()];
  if (parts[0]?.text === "") return EMPTY_EXPRESSION;
  while (stream.accept(".")) {
    if (stream.isAt("*")) return parseStar(stream, parts);
    parts.push(stream.parseNameAfterDot());
  }
  const last = parts.at(-1);
  const isOuterJoinMark = stream.isAt("(", "+") && stream.peek(2).value === ")";
  if (last && stream.isAt("(") && !isOuterJoinMark) return parseCall(stream, last, parts.slice(0, -1));
  return { kind: "column", parts };
}

function parseCase(stream: TokenStream): Expression {
  stream.next();
  stream.openCases++;
  const operands = stream.isAt("when") ? [] : [parseExpression(stream)];
  while (stream.accept("when") || stream.accept("then") || stream.accept("else"))
    operands.push(parseExpression(stream));
  stream.openCases--;
  stream.expect("end");
  return createOperation(operands);
}

function parseParenthesized(stream: TokenStream): Expression {
  stream.next();
  if (stream.accept(")")) return EMPTY_EXPRESSION;
  const items = isAtQuery(stream) ? [parseSubquery(stream)] : stream.parseList(() => parseExpression(stream));
  let [inner = EMPTY_EXPRESSION] = items;
  if (items.length > 1) inner = createOperation(items);
  else if (inner.kind === "subquery") inner = { kind: "subquery", query: continueQuery(stream, inner.query) };
  stream.close(")");
  return inner;
}

export function parseSubquery(stream: TokenStream): Expression {
  return { kind: "subquery", query: parseQuery(stream) };
}

/** Parses an array, an index, a slice or a list comprehension. */
function parseBrackets(stream: TokenStream): Expression {
  stream.next();
  const operands: Expression[] = [];
  do {
    if (!stream.isAt("]") && !stream.isAt(":") && !stream.isAt("::")) operands.push(parseExpression(stream));
  } while (stream.accept(",") || stream.accept(":") || stream.accept("::"));
  let result = createOperation(operands);
  if (stream.accept("for")) {
    const parameters = stream.parseList(() => stream.parseName());
    stream.expect("in");
    const list = parseExpression(stream);
    if (stream.accept("if")) operands.push(parseExpression(stream));
    result = createOperation([list, { kind: "lambda", parameters, body: result }]);
  }
  stream.close("]");
  return result;
}

/** Parses a struct or map literal: `{'key': value}`. */
function parseBraces(stream: TokenStream): Expression {
  stream.next();
  const parseEntry = (): Expression => {
    if (stream.peek().value === ":") stream.next();
    else if (stream.isAt("*") || stream.peek(2).value === "*") return parseExpression(stream);
    else parseExpression(stream);
    stream.expect(":");
    return parseExpression(stream);
  };
  const values = stream.isAt("}") ? [] : stream.parseList(parseEntry);
  stream.close("}");
  return createOperation(values);
}
