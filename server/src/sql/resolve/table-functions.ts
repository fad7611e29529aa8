import { toWordSet } from "../../base/collections.ts";
import type { SqlDialect } from "../dialect.ts";
import { getElementType, getStructFields } from "../nested-types.ts";
import type { Expression, Name, Pivot, SelectItem, Table, Unpivot } from "../syntax/ast.ts";
import type { ResolveContext } from "./names.ts";
import { renameColumns } from "./output-columns.ts";
import {
  type Column,
  type ColumnName,
  type ColumnValue,
  createColumn,
  createColumnName,
  deriveValue,
  Relation,
  UNKNOWN_VALUE,
  UnresolvedWildcard,
} from "./relation.ts";
import type { Resolution } from "./scope.ts";
import { resolveValue } from "./values.ts";

/** Snowflake's table functions with fixed columns. */
const FIXED_COLUMNS = new Map([
  ["flatten", ["seq", "key", "path", "index", "value", "this"]],
  ["split_to_table", ["seq", "index", "value"]],
  ["strtok_split_to_table", ["seq", "index", "value"]],
  ["generator", []],
]);
/** Functions that return one column per array argument. `SERIES_FUNCTIONS` return a single column. */
const UNNEST_FUNCTIONS = toWordSet("unnest explode explode_outer");
const SERIES_FUNCTIONS = toWordSet("generate_series range sequence");

function declareColumn(name: Name, value: ColumnValue, { dialect, references }: Resolution): Column {
  const created = createColumn(createColumnName(name.text, name.quoted, dialect), value, name);
  references.columns.push({ span: name, column: created });
  return created;
}

export function resolveTableFunction(table: Table & { kind: "function" }, context: ResolveContext): Relation {
  const { resolution } = context;
  const { dialect } = resolution;
  const { call, ordinal, alias } = table;
  const isUnnest = UNNEST_FUNCTIONS.has(call.name);
  const fixed = dialect.family === "snowflake" ? FIXED_COLUMNS.get(call.name) : undefined;
  const initialMissingCount = resolution.references.missing.length;
  const args = call.args.map((arg) => resolveValue(arg, context));
  // Arguments of other functions may be table or option names, so they are not reported as missing columns.
  if (!isUnnest && !fixed) resolution.references.missing.length = initialMissingCount;
  const combinedValue = deriveValue(args);
  if (fixed) {
    const columns = fixed.map((name) => createColumn(createColumnName(name, false, dialect), combinedValue));
    return renameColumns(new Relation(columns), table.columns, resolution);
  }
  const count = table.columns.length - (ordinal ? 1 : 0);
  if (table.columns.length === 0) {
    const rows =
      isUnnest && args[0]
        ? unnestArray(args[0], alias, resolution)
        : new Relation([], [UnresolvedWildcard.fromValue(combinedValue)]);
    return ordinal
      ? new Relation([...rows.columns, declareColumn(ordinal, combinedValue, resolution)], rows.wildcards)
      : rows;
  }
  const columns = table.columns.map((name, index) => {
    const array = isUnnest && count === args.length ? args[index] : undefined;
    return declareColumn(
      name,
      array ? deriveValue([array], getElementType(array.dataType)) : combinedValue,
      resolution,
    );
  });
  const hasAllAliases =
    dialect.family === "trino" || (isUnnest ? count >= args.length : SERIES_FUNCTIONS.has(call.name) && count > 0);
  return new Relation(columns, hasAllAliases ? [] : [UnresolvedWildcard.fromValue(combinedValue, true)]);
}

/** Returns the relation of an unnested array. `alias` names the element, and struct fields are columns too. */
export function unnestArray(array: ColumnValue, alias: Name | undefined, resolution: Resolution): Relation {
  const { dialect } = resolution;
  const type = getElementType(array.dataType);
  const fields = getStructFields(type).map((field) =>
    createColumn(createColumnName(field.name, true, dialect), deriveValue([array], field.type)),
  );
  const aliasIsColumn = alias && dialect.family !== "trino" && dialect.family !== "duckdb";
  const element = aliasIsColumn ? [declareColumn(alias, deriveValue([array], type), resolution)] : [];
  return new Relation(
    [...element, ...fields],
    [UnresolvedWildcard.fromValue(deriveValue([array]), alias !== undefined)],
  );
}

/** Resolves `expressions`, and returns their values and the columns that they reference. */
function resolveExpressions(
  expressions: readonly Expression[],
  context: ResolveContext,
): { values: ColumnValue[]; used: Column[] } {
  const { columns } = context.resolution.references;
  const initialCount = columns.length;
  const values = expressions.map((expression) => resolveValue(expression, context));
  return { values, used: columns.slice(initialCount).map((use) => use.column) };
}

export function resolvePivot({ aggregates, keys, values }: Pivot, input: Relation, context: ResolveContext): Relation {
  const { dialect } = context.resolution;
  const cells = resolveExpressions([...aggregates.map((item) => item.expression), ...keys], context);
  const used = new Set(cells.used);
  const groupColumns = input.columns.filter((item) => !used.has(item));
  const added = values.flatMap((value) =>
    aggregates.map(({ alias }, index) => {
      const name =
        (alias || aggregates.length === 1) && getPivotColumnName(getPivotValueName(value, dialect), alias, dialect);
      return name ? createColumn(name, deriveValue(cells.values.slice(index, index + 1))) : undefined;
    }),
  );
  const namedColumns = added.filter((item) => item !== undefined);
  const rest = UnresolvedWildcard.fromValue(deriveValue(cells.values.slice(0, aggregates.length)), true);
  const isComplete = namedColumns.length > 0 && namedColumns.length === added.length;
  return new Relation([...groupColumns, ...namedColumns], isComplete ? input.wildcards : [...input.wildcards, rest]);
}

type Identifier = Pick<Name, "text" | "quoted">;

/** An aggregate's alias goes before the value in BigQuery, and after it in DuckDB. */
function getPivotColumnName(
  value: Identifier | undefined,
  aggregate: Name | undefined,
  dialect: SqlDialect,
): ColumnName | undefined {
  if (!value || !aggregate) return value && createColumnName(value.text, value.quoted, dialect);
  if (dialect.family === "bigquery") return createColumnName(`${aggregate.text}_${value.text}`, true, dialect);
  return dialect.family === "duckdb" ? createColumnName(`${value.text}_${aggregate.text}`, true, dialect) : undefined;
}

function getPivotValueName({ expression, alias }: SelectItem, { family }: SqlDialect): Identifier | undefined {
  if (alias) return alias;
  if (expression.kind === "column" && family === "tsql") return expression.parts[0];
  if (expression.kind !== "literal" || !expression.text) return undefined;
  if (family === "snowflake") return { text: `'${expression.text}'`, quoted: true };
  return family === "duckdb" || /^[a-z_]\w*$/i.test(expression.text)
    ? { text: expression.text, quoted: true }
    : undefined;
}

export function resolveUnpivot(
  { valueNames, keyName, groups }: Unpivot,
  input: Relation,
  context: ResolveContext,
): Relation {
  const { resolution } = context;
  const resolved = groups.map((group) => resolveExpressions(group, context));
  const used = new Set(resolved.flatMap((group) => group.used));
  const values = valueNames.map((name, index) =>
    declareColumn(name, deriveValue(resolved.map((group) => group.values[index] ?? UNKNOWN_VALUE)), resolution),
  );
  const key = declareColumn(keyName, deriveValue([...used]), resolution);
  const added = ["bigquery", "tsql"].includes(resolution.dialect.family) ? [...values, key] : [key, ...values];
  return new Relation([...input.columns.filter((item) => !used.has(item)), ...added], input.wildcards);
}
