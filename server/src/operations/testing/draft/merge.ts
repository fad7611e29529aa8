import type { AdapterDefinition } from "../../../adapters/definition.ts";
import { getFileStart } from "../../../base/span.ts";
import type { Data, ProjectNode } from "../../../project/api.ts";
import { toTexts } from "../../../project/fields.ts";
import { isNumericType } from "../../../semantic/compilation/cells.ts";
import { getDisplayName } from "../../../semantic/nodes.ts";
import { quoteName, type SqlDialect } from "../../../sql/dialect.ts";
import { isSameType } from "../../../sql/type-comparison.ts";
import type { WarehouseColumn } from "../../../warehouse/warehouse.ts";
import { isMap } from "../../../yaml/index.ts";
import { rejectsAssignment, removeTextLength } from "./column-types.ts";
import { type DraftDefinition, DraftError } from "./definition.ts";

/** The inputs for simulating a merge into the existing table of `node`. */
export interface MergeInput {
  readonly node: ProjectNode;
  readonly adapter: AdapterDefinition;
  readonly dialect: SqlDialect;
  readonly body: NonNullable<DraftDefinition["body"]>;
  readonly newColumns: readonly WarehouseColumn[];
  readonly tableColumns: readonly WarehouseColumn[];
}

const UNSUPPORTED_INCREMENTAL_CONFIGS = `incremental_predicates predicates merge_update_columns merge_exclude_columns
  merge_clauses merge_update_condition merge_insert_condition merge_update_set_expressions merge_on_using_columns
  delete_condition update_condition insert_condition`.split(/\s+/);

export function findColumn(columns: readonly WarehouseColumn[], name: string): WarehouseColumn | undefined {
  return columns.find((column) => column.name.toLowerCase() === name.toLowerCase());
}

/** Returns the columns of `left` that are not in `right`. */
export function subtractColumns(
  left: readonly WarehouseColumn[],
  right: readonly WarehouseColumn[],
): WarehouseColumn[] {
  return left.filter(({ name }) => !findColumn(right, name));
}

/** Throws for the first of the config `keys` that `node` sets. */
export function rejectConfigs(node: ProjectNode, keys: readonly string[]): void {
  const isSet = (value: Data | undefined): boolean =>
    Array.isArray(value) || isMap(value) ? Object.values(value).some(Boolean) : Boolean(value);
  const key = keys.find((name) => isSet(node.config[name]));
  if (key) throw new DraftError("skipped", `${getDisplayName(node)} sets ${key}, which a draft cannot apply.`);
}

/** Prepends `body` to `query` as the CTE `new_rows`. */
export function prependNewRows(body: MergeInput["body"], query: string): Pick<DraftDefinition, "sql" | "body"> {
  const prefix = "with new_rows as (\n";
  return { sql: `${prefix}${body.sql}\n)\n${query}`, body: { ...body, offset: prefix.length } };
}

/** Formats a select list of `columns` from `alias`. A column that is not in `available` is null. */
export function formatSelectList(
  { node, dialect }: MergeInput,
  columns: readonly WarehouseColumn[],
  alias: string,
  available: readonly WarehouseColumn[],
): string {
  const items = columns.map(({ name, type }) => {
    const source = findColumn(available, name);
    const value = source ? `${alias}.${quoteName(source.name, dialect)}` : "null";
    if (source && rejectsAssignment(source.type, type, dialect)) {
      const message = `The column ${name} of ${getDisplayName(node)} is ${source.type} in the SQL, and cannot be inserted into its table, where it is ${type}.`;
      throw new DraftError("error", message, getFileStart(node.file));
    }
    // `isSameType` equates a bare `numeric` with any precision, but the insert rounds it.
    const mayRound = isNumericType(type) && type.includes("(") && source?.type !== type;
    const needsCast = type !== "" && (mayRound || !(source && isSameType(dialect, source.type, type)));
    return `${needsCast ? `cast(${value} as ${removeTextLength(type)})` : value} as ${quoteName(name, dialect)}`;
  });
  return items.join(", ");
}

/** Returns a query for the rows of an incremental model's table after an incremental run. */
export function defineIncremental(input: MergeInput): DraftDefinition {
  const { node, adapter, body, newColumns, tableColumns } = input;
  const strategy = getStrategy(input);
  const keys = strategy === "append" ? [] : toTexts(node.config.unique_key).filter(Boolean);
  if (!["append", "delete+insert", "merge"].includes(strategy)) {
    const message = `A draft cannot apply the incremental strategy ${strategy} of ${getDisplayName(node)} on ${adapter.type}. Pass --full-refresh to test its whole query.`;
    throw new DraftError("skipped", message);
  }
  rejectConfigs(node, UNSUPPORTED_INCREMENTAL_CONFIGS);
  const columns = applySchemaChange(input);
  const isReplaced = keys.map((key) => `new_rows.${key} = old_rows.${key}`).join(" and ");
  const query = [
    `select ${formatSelectList(input, columns, "old_rows", tableColumns)} from ${node.relation?.sql} old_rows`,
    ...(keys.length > 0 ? [`where not exists (select 1 from new_rows where ${isReplaced})`] : []),
    `union all\nselect ${formatSelectList(input, columns, "new_rows", newColumns)} from new_rows`,
  ];
  return {
    ...prependNewRows(body, query.join("\n")),
    readsOwnTable: true,
    mergeKeys: strategy === "merge" ? keys : [],
  };
}

function getStrategy({ node: { config }, adapter }: MergeInput): string {
  const configured = config.incremental_strategy === "default" ? undefined : config.incremental_strategy;
  const strategy = String(configured ?? adapter.defaultIncrementalStrategy ?? "default");
  return adapter.capabilities.appendsWithoutPartitions && strategy === "insert_overwrite" && !config.partitioned_by
    ? "append"
    : strategy;
}

/** Returns the table's columns after `on_schema_change` is applied. */
function applySchemaChange({ node, dialect, newColumns, tableColumns }: MergeInput): readonly WarehouseColumn[] {
  const policy = String(node.config.on_schema_change ?? "ignore");
  const added = subtractColumns(newColumns, tableColumns);
  const removed = subtractColumns(tableColumns, newColumns);
  if (policy === "append_new_columns") return [...tableColumns, ...added];
  if (policy === "sync_all_columns") return newColumns;
  const retyped = newColumns.filter(
    ({ name, type }) =>
      !isSameType(dialect, type, findColumn(tableColumns, name)?.type ?? type, { comparesLengths: false }),
  );
  const conflicts = policy === "fail" ? [...added, ...removed, ...retyped] : removed;
  if (conflicts.length === 0) return tableColumns;
  const names = conflicts.map(({ name }) => name).join(", ");
  const message = `The SQL of ${getDisplayName(node)} differs from its table in ${names}, and on_schema_change is ${policy}. dbt needs --full-refresh.`;
  throw new DraftError("error", message, getFileStart(node.file));
}
