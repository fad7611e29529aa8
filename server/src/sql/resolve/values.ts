import { toWordSet } from "../../base/collections.ts";
import { getElementType, getFieldType } from "../nested-types.ts";
import type { Call, Expression } from "../syntax/ast.ts";
import { type ResolveContext, resolveName } from "./names.ts";
import { resolveQuery } from "./query.ts";
import { type ColumnValue, deriveValue, getIdentifierKey, UNKNOWN_VALUE } from "./relation.ts";
import { expandStar } from "./star.ts";

/** Functions whose result has the type of their first argument. */
const TYPE_PRESERVING_FUNCTIONS =
  toWordSet(`min max coalesce ifnull nvl nullif any_value arbitrary first_value last_value lag lead min_by
  max_by greatest least abs lower upper trim ltrim rtrim`);
const COUNT_FUNCTIONS = toWordSet("count row_number rank dense_rank ntile");
const COUNT_TYPES = new Map([
  ["bigquery", "int64"],
  ["snowflake", "number"],
  ["tsql", "int"],
]);

export function resolveValue(expression: Expression, context: ResolveContext): ColumnValue {
  switch (expression.kind) {
    case "column":
      return resolveName(expression.parts, context);
    case "literal":
      return expression.type ? { ...UNKNOWN_VALUE, dataType: expression.type } : UNKNOWN_VALUE;
    case "cast": {
      const { origins, copyOf } = resolveValue(expression.operand, context);
      const type = isTypeName(expression.type) ? expression.type : undefined;
      return { origins, copyOf, dataType: type, castType: type };
    }
    case "field": {
      const struct = resolveValue(expression.operand, context);
      return deriveValue([struct], getFieldType(struct.dataType, expression.name.text));
    }
    case "operation":
      return resolveOperands(expression.operands, { ...context, isArgument: false }, expression.type);
    case "call":
      return resolveCall(expression, context);
    case "lambda": {
      const keys = expression.parameters.map((name) => getIdentifierKey(name, context.resolution.dialect));
      return resolveValue(expression.body, {
        ...context,
        parameters: new Set([...(context.parameters ?? []), ...keys]),
      });
    }
    case "subquery": {
      const { columns } = resolveQuery(expression.query, context.scope, context.resolution);
      return deriveValue(columns, columns[0]?.dataType);
    }
    case "star":
      return deriveValue(expandStar(expression, context).columns);
  }
}

/** Placeholder type name that is rendered when a macro requests the type of a column and it is unknown. */
export const UNKNOWN_TYPE = "unknown";

function isTypeName(type: string): boolean {
  return /^["\w]/.test(type) && type !== UNKNOWN_TYPE;
}

function resolveOperands(expressions: readonly Expression[], context: ResolveContext, dataType?: string): ColumnValue {
  const values = expressions.map((operand) => resolveValue(operand, context));
  for (const { origins } of values) context.resolution.consumeSteps(origins.size);
  return deriveValue(values, dataType);
}

function resolveCall({ name, qualifier, args, clauses }: Call, context: ResolveContext): ColumnValue {
  const { dialect } = context.resolution;
  const argumentContext = { ...context, isArgument: true };
  const values = args.map((arg) =>
    name === "count" && arg.kind === "star" ? UNKNOWN_VALUE : resolveValue(arg, argumentContext),
  );
  if (name === "exists") return { ...UNKNOWN_VALUE, dataType: "boolean" };
  const [receiver] = qualifier;
  const key = receiver && getIdentifierKey(receiver, dialect);
  if (key && (context.scope.findDeclared(key) || (qualifier.length > 1 && context.scope.findSource(key)))) {
    values.unshift(resolveName(qualifier, context));
  }
  let dataType: string | undefined;
  if (COUNT_FUNCTIONS.has(name)) dataType = COUNT_TYPES.get(dialect.family) ?? "bigint";
  else if (TYPE_PRESERVING_FUNCTIONS.has(name)) dataType = values[0]?.dataType;
  else if (name === "unnest" || name === "explode") dataType = getElementType(values[0]?.dataType);
  return deriveValue([...values, resolveOperands(clauses, context)], dataType);
}
