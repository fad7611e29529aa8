import { getFileStart } from "../../../base/span.ts";
import { toTexts } from "../../../project/fields.ts";
import { quoteName } from "../../../sql/dialect.ts";
import { type DraftDefinition, DraftError } from "./definition.ts";
import {
  findColumn,
  formatSelectList,
  type MergeInput,
  prependNewRows,
  rejectConfigs,
  subtractColumns,
} from "./merge.ts";

const META_COLUMN = /^dbt_(scd_id|updated_at|valid_from|valid_to)$/i;

/** Returns a query for the rows of a snapshot's table after its next run. `render` evaluates Jinja in its context. */
export function defineSnapshot(input: MergeInput, render: (template: string) => string): DraftDefinition {
  const { node, body, newColumns, tableColumns } = input;
  const { strategy, hard_deletes: hardDeletes } = node.config;
  if (strategy !== "check" && strategy !== "timestamp") {
    throw new DraftError("skipped", `A draft cannot apply the snapshot strategy ${strategy} of ${node.name}.`);
  }
  rejectConfigs(node, ["snapshot_meta_column_names", "dbt_valid_to_current"]);
  if (hardDeletes === "new_record") rejectConfigs(node, ["hard_deletes"]);
  const keys = toTexts(node.config.unique_key);
  const now = render("{{ snapshot_get_time() }}");
  const updatedAt = String(node.config.updated_at ?? now);
  const scdId = render(`{{ snapshot_hash_arguments(${JSON.stringify([...keys, updatedAt])}) }}`);
  const keyList = keys.map((key, index) => `${key} as dbt_key_${index}`).join(", ");
  const source = `(select new_rows.*, ${keyList}, ${scdId} as dbt_scd_id, ${updatedAt} as dbt_updated_at from new_rows) source_rows`;
  const oldColumns = tableColumns.filter(({ name }) => !META_COLUMN.test(name));
  const columns = [...oldColumns, ...subtractColumns(newColumns, oldColumns)];
  const inserted = `select ${formatSelectList(input, columns, "source_rows", newColumns)},
source_rows.dbt_scd_id, source_rows.dbt_updated_at, source_rows.dbt_updated_at as dbt_valid_from,
nullif(source_rows.dbt_updated_at, source_rows.dbt_updated_at) as dbt_valid_to
from ${source}`;
  if (tableColumns.length === 0) return prependNewRows(body, inserted);
  if (!findColumn(tableColumns, "dbt_scd_id")) {
    throw new DraftError(
      "error",
      `${node.relation?.sql} exists, and is not a snapshot table.`,
      getFileStart(node.file),
    );
  }

  const existing = `(select stored_rows.*, ${keyList} from ${node.relation?.sql} stored_rows) old_rows`;
  const isSameKey = keys.map((_, index) => `source_rows.dbt_key_${index} = old_rows.dbt_key_${index}`);
  const isCurrent = [...isSameKey, "old_rows.dbt_valid_to is null"].join(" and ");
  const isChanged = formatChangeCondition(input, strategy);
  const invalidatesDeleted = hardDeletes === "invalidate" || node.config.invalidate_hard_deletes === true;
  const whenDeleted = invalidatesDeleted ? `when source_rows.dbt_scd_id is null then ${now} ` : "";
  const query = `select ${formatSelectList(input, columns, "old_rows", oldColumns)},
old_rows.dbt_scd_id, old_rows.dbt_updated_at, old_rows.dbt_valid_from,
coalesce(old_rows.dbt_valid_to, case ${whenDeleted}when ${isChanged} then source_rows.dbt_updated_at end) as dbt_valid_to
from ${existing} left join ${source} on ${isCurrent}
union all
${inserted} left join ${existing} on ${isCurrent}
where old_rows.dbt_scd_id is null or ${isChanged}`;
  return { ...prependNewRows(body, query), readsOwnTable: true, mergeKeys: keys };
}

function formatChangeCondition({ node, dialect, newColumns, tableColumns }: MergeInput, strategy: string): string {
  if (strategy === "timestamp") return "old_rows.dbt_valid_from < source_rows.dbt_updated_at";
  const { check_cols: checked } = node.config;
  const names = checked === "all" ? newColumns.map(({ name }) => name) : toTexts(checked);
  const conditions = names.map((name) => {
    const column = findColumn(newColumns, name);
    const sql = column ? quoteName(column.name, dialect) : name;
    // A column that the table lacks makes every row a new version.
    return column && !findColumn(tableColumns, name) ? "1 = 1" : `old_rows.${sql} is distinct from source_rows.${sql}`;
  });
  return `(${conditions.join(" or ")})`;
}
