import { getAdapterDefinition } from "../../adapters/index.ts";
import type { ResourceType } from "../../project/api.ts";
import {
  createBooleanKey,
  createEnumKey,
  createListKey,
  createMappingKey,
  createTextKey,
  type KeySchemas,
} from "../../yaml/key-schema.ts";

export const COMMON_CONFIG: KeySchemas = {
  enabled: createBooleanKey("Whether dbt includes the node in the project."),
  tags: createListKey("Labels to select by, as `tag:name`."),
  meta: createMappingKey("Custom metadata, which dbt copies to the manifest."),
};

const RELATION_CONFIG: KeySchemas = {
  ...COMMON_CONFIG,
  schema: createTextKey("The custom schema, which `generate_schema_name` resolves to the schema name."),
  database: createTextKey("The database or catalog to build in."),
  alias: createTextKey("The name of the table or view, if not the node's."),
  group: createTextKey("The group that owns the node."),
};

export const DOCS = createMappingKey("How the node is displayed in dbt's documentation site.", {
  show: createBooleanKey("Whether the node is visible."),
  node_color: createTextKey("The node's color in the graph."),
});

const BUILD_CONFIG: KeySchemas = {
  ...RELATION_CONFIG,
  pre_hook: createListKey("SQL to run before the node is built."),
  post_hook: createListKey("SQL to run after the node is built."),
  grants: createMappingKey("The grantees of each privilege on the relation.", {
    select: createListKey("The grantees of the select privilege."),
  }),
  persist_docs: createMappingKey("Which descriptions are stored as comments in the warehouse.", {
    relation: createBooleanKey("The node's description."),
    columns: createBooleanKey("The column descriptions."),
  }),
  full_refresh: createBooleanKey("Forces or prevents a full refresh, overriding `--full-refresh`."),
  event_time: createTextKey("The column that contains each row's event timestamp."),
  docs: DOCS,
};

const UNIQUE_KEY = createTextKey("The column, or list of columns, that identifies a row.");

const MODEL_CONFIG: KeySchemas = {
  materialized: createEnumKey("How the model is built.", "view table incremental ephemeral materialized_view"),
  ...BUILD_CONFIG,
  unique_key: UNIQUE_KEY,
  incremental_strategy: createEnumKey(
    "How new rows are written to an incremental table.",
    "append merge delete+insert insert_overwrite microbatch",
  ),
  incremental_predicates: createListKey("Predicates that limit the existing rows that a merge scans."),
  on_schema_change: createEnumKey(
    "What an incremental run does when the columns have changed.",
    "ignore fail append_new_columns sync_all_columns",
  ),
  on_configuration_change: createEnumKey(
    "What happens when a materialized view's config has changed.",
    "apply continue fail",
  ),
  merge_update_columns: createListKey("The only columns that a merge updates."),
  merge_exclude_columns: createListKey("Columns that a merge does not update."),
  batch_size: createEnumKey("The period of one microbatch.", "hour day month year"),
  begin: createTextKey("The date of the first microbatch."),
  lookback: createTextKey("How many earlier microbatches each run repeats."),
  concurrent_batches: createBooleanKey("Whether microbatches run concurrently."),
  contract: createMappingKey("Requires the model to match the columns and types in its YAML.", {
    enforced: createBooleanKey("Whether a difference fails the build."),
    alias_types: createBooleanKey("Whether generic type names are converted to the warehouse's types."),
  }),
  access: createEnumKey(
    "The access level, which controls where the model can be referenced.",
    "private protected public",
  ),
  sql_header: createTextKey("SQL to run just before the `create` statement, in the same session."),
};

const SEED_CONFIG: KeySchemas = {
  ...BUILD_CONFIG,
  column_types: createMappingKey("Types by column, in place of those that dbt infers."),
  quote_columns: createBooleanKey("Whether column names are quoted."),
  delimiter: createTextKey("The field delimiter. Defaults to a comma."),
};

const SNAPSHOT_CONFIG: KeySchemas = {
  strategy: createEnumKey("How a changed row is detected.", "timestamp check"),
  unique_key: UNIQUE_KEY,
  updated_at: createTextKey("The column that contains each row's last update timestamp."),
  check_cols: createListKey("The columns that the `check` strategy compares, or `all`."),
  hard_deletes: createEnumKey("What happens when a row is deleted from the source.", "ignore invalidate new_record"),
  dbt_valid_to_current: createTextKey("SQL for the `dbt_valid_to` of current rows, in place of null."),
  snapshot_meta_column_names: createMappingKey("Other names for the columns that dbt adds."),
  target_schema: createTextKey("A schema that is the same for every target."),
  ...BUILD_CONFIG,
};

export const TEST_CONFIG: KeySchemas = {
  severity: createEnumKey("Whether a failure is an error or a warning.", "error warn"),
  where: createTextKey("A condition that filters the rows under test."),
  warn_if: createTextKey("When the count of failures is a warning, such as `>10`."),
  error_if: createTextKey("When the count of failures is an error, such as `>100`."),
  fail_calc: createTextKey("The expression that counts failures."),
  limit: createTextKey("The maximum number of failing rows to return."),
  store_failures: createBooleanKey("Whether failing rows are stored in the warehouse."),
  store_failures_as: createEnumKey("The materialization of stored failures.", "table view ephemeral"),
  ...RELATION_CONFIG,
};

const FRESHNESS_THRESHOLD: KeySchemas = {
  count: createTextKey("The number of periods."),
  period: createEnumKey("The unit of time.", "minute hour day"),
};

export const SOURCE_CONFIG: KeySchemas = {
  ...COMMON_CONFIG,
  loaded_at_field: createTextKey("The column that contains each row's load timestamp."),
  loaded_at_query: createTextKey("A query for when the table was last loaded."),
  freshness: createMappingKey("Thresholds for the age of the newest row.", {
    warn_after: createMappingKey("The age that triggers a warning.", FRESHNESS_THRESHOLD),
    error_after: createMappingKey("The age that triggers an error.", FRESHNESS_THRESHOLD),
    filter: createTextKey("A condition that filters the rows of the freshness query."),
  }),
  event_time: createTextKey("The column that contains each row's event timestamp."),
};

export function getConfigKeys(resourceType: ResourceType, adapter: string): KeySchemas {
  const byType: Partial<Record<ResourceType, KeySchemas>> = {
    model: { ...MODEL_CONFIG, ...getAdapterDefinition(adapter).modelConfigKeys },
    seed: SEED_CONFIG,
    snapshot: SNAPSHOT_CONFIG,
    test: TEST_CONFIG,
    source: SOURCE_CONFIG,
    function: RELATION_CONFIG,
  };
  return byType[resourceType] ?? COMMON_CONFIG;
}
