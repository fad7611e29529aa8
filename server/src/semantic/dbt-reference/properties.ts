import type { ResourceType } from "../../project/api.ts";
import {
  createBooleanKey,
  createEnumKey,
  createListKey,
  createMappingKey,
  createTextKey,
  findKey,
  type KeySchema,
  type KeySchemas,
} from "../../yaml/key-schema.ts";
import { COMMON_CONFIG, DOCS, getConfigKeys, SOURCE_CONFIG, TEST_CONFIG } from "./config.ts";

const createConfigKey = (keys: KeySchemas): KeySchema =>
  createMappingKey("Config values, which can also be set in dbt_project.yml.", keys);
const NAME_AND_DESCRIPTION_KEYS: KeySchemas = {
  name: createTextKey("The name that identifies it in dbt."),
  description: createTextKey("A description in Markdown. `{{ doc('name') }}` includes a docs block."),
};
const DATA_TYPE = createTextKey("The data type in the warehouse.");
const TESTS = createListKey("Generic tests, by name.");

/** The keys under a generic test's name. */
export const TEST_BODY: KeySchemas = {
  arguments: createMappingKey("The arguments passed to the test's macro."),
  config: createConfigKey(TEST_CONFIG),
  name: createTextKey("Overrides the test name that dbt generates."),
  description: createTextKey("A description of the test."),
};

const CONSTRAINT: KeySchemas = {
  type: createEnumKey("The kind of constraint.", "not_null unique primary_key foreign_key check custom"),
  name: createTextKey("The constraint's name in the warehouse."),
  expression: createTextKey("The SQL of a `check` or `custom` constraint."),
  to: createTextKey("The `ref` or `source` that a foreign key references."),
  to_columns: createListKey("The columns that a foreign key references."),
  warn_unenforced: createBooleanKey("Whether dbt warns when the warehouse does not enforce it."),
  warn_unsupported: createBooleanKey("Whether dbt warns when the warehouse does not support it."),
};

const COLUMNS = createListKey("Its columns. The list need not be complete, unless a contract is enforced.", {
  ...NAME_AND_DESCRIPTION_KEYS,
  data_type: DATA_TYPE,
  data_tests: TESTS,
  constraints: createListKey("Constraints, which apply when a contract is enforced.", CONSTRAINT),
  quote: createBooleanKey("Whether the name is quoted in SQL."),
  config: createConfigKey({ tags: COMMON_CONFIG.tags as KeySchema, meta: COMMON_CONFIG.meta as KeySchema }),
});

const TESTABLE_KEYS: KeySchemas = { ...NAME_AND_DESCRIPTION_KEYS, columns: COLUMNS, data_tests: TESTS };
const QUOTING = createMappingKey("Which parts of a relation's name are quoted.", {
  database: createBooleanKey("The database."),
  schema: createBooleanKey("The schema."),
  identifier: createBooleanKey("The table."),
});
const OWNER = createMappingKey("The responsible person or team.", {
  name: createTextKey("The owner's name."),
  email: createTextKey("The owner's email address."),
});
const FIXTURE: KeySchemas = {
  rows: createListKey("The rows."),
  format: createEnumKey("The format of the rows.", "dict csv sql"),
  fixture: createTextKey("A file under `tests/fixtures` that contains the rows."),
};

function getModelKeys(adapter: string): KeySchemas {
  const shared: KeySchemas = {
    ...TESTABLE_KEYS,
    config: createConfigKey(getConfigKeys("model", adapter)),
    constraints: createListKey("Constraints on the whole table.", {
      ...CONSTRAINT,
      columns: createListKey("The columns it covers."),
    }),
    deprecation_date: createTextKey("The date on which the model is deprecated."),
  };
  const { name: _, ...versionKeys } = shared;
  return {
    ...shared,
    latest_version: createTextKey("The version that a `ref` without one resolves to."),
    versions: createListKey("The model's versions.", {
      v: createTextKey("The version's number or label."),
      defined_in: createTextKey("The name of its file, if not `<model>_v<v>`."),
      ...versionKeys,
    }),
  };
}

function getPropertyKeys(adapter: string): KeySchemas {
  const createResourceConfigKey = (type: ResourceType): KeySchema => createConfigKey(getConfigKeys(type, adapter));
  return {
    version: createEnumKey("The format of this file.", "2"),
    models: createListKey("Descriptions, tests and config of models.", getModelKeys(adapter)),
    sources: createListKey("Tables that something other than dbt loads.", {
      ...NAME_AND_DESCRIPTION_KEYS,
      database: createTextKey("Their database or catalog, if not the target's."),
      schema: createTextKey("Their schema, if not the source's name."),
      loader: createTextKey("The tool that loads the tables."),
      quoting: QUOTING,
      config: createConfigKey(SOURCE_CONFIG),
      tables: createListKey("The source's tables.", {
        ...TESTABLE_KEYS,
        identifier: createTextKey("The table's name in the warehouse, if not `name`."),
        quoting: QUOTING,
        external: createMappingKey("The location and format of an external table."),
        config: createConfigKey(SOURCE_CONFIG),
      }),
    }),
    seeds: createListKey("Descriptions, tests and config of seeds.", {
      ...TESTABLE_KEYS,
      config: createResourceConfigKey("seed"),
    }),
    snapshots: createListKey("Snapshots.", {
      ...TESTABLE_KEYS,
      relation: createTextKey("The `ref` or `source` to take snapshots of."),
      config: createResourceConfigKey("snapshot"),
    }),
    unit_tests: createListKey("Tests of a model's SQL on fixture rows.", {
      ...NAME_AND_DESCRIPTION_KEYS,
      model: createTextKey("The model under test."),
      given: createListKey("The rows of each parent.", {
        input: createTextKey("A `ref`, a `source` or `this`."),
        ...FIXTURE,
      }),
      expect: createMappingKey("The expected output rows.", FIXTURE),
      overrides: createMappingKey("Values that are mocked during the test.", {
        macros: createMappingKey("Return values, by macro name."),
        vars: createMappingKey("Vars."),
        env_vars: createMappingKey("Environment variables."),
      }),
      versions: createMappingKey("The versions under test.", {
        include: createListKey("The versions to include."),
        exclude: createListKey("The versions to exclude."),
      }),
      config: createConfigKey(COMMON_CONFIG),
    }),
    data_tests: createListKey("Descriptions and config of singular tests.", {
      ...NAME_AND_DESCRIPTION_KEYS,
      config: createConfigKey(TEST_CONFIG),
    }),
    macros: createListKey("Descriptions of macros.", {
      ...NAME_AND_DESCRIPTION_KEYS,
      arguments: createListKey("Its parameters.", {
        ...NAME_AND_DESCRIPTION_KEYS,
        type: createTextKey("The parameter's type."),
      }),
      config: createConfigKey({ meta: COMMON_CONFIG.meta as KeySchema, docs: DOCS }),
    }),
    analyses: createListKey("Descriptions of analyses.", {
      ...NAME_AND_DESCRIPTION_KEYS,
      columns: COLUMNS,
      config: createConfigKey(COMMON_CONFIG),
    }),
    exposures: createListKey("Downstream consumers of the project's tables, such as dashboards.", {
      ...NAME_AND_DESCRIPTION_KEYS,
      type: createEnumKey("The exposure's type.", "dashboard notebook analysis ml application"),
      label: createTextKey("The display name."),
      url: createTextKey("The exposure's URL."),
      maturity: createEnumKey("The exposure's stability level.", "high medium low"),
      owner: OWNER,
      depends_on: createListKey("The `ref`, `source` and `metric` calls for its dependencies."),
      config: createConfigKey(COMMON_CONFIG),
    }),
    groups: createListKey("Groups of nodes with one owner.", { ...NAME_AND_DESCRIPTION_KEYS, owner: OWNER }),
    functions: createListKey("User-defined functions.", {
      ...NAME_AND_DESCRIPTION_KEYS,
      arguments: createListKey("Its parameters.", { ...NAME_AND_DESCRIPTION_KEYS, data_type: DATA_TYPE }),
      returns: createMappingKey("The function's return type.", { data_type: DATA_TYPE }),
      config: createResourceConfigKey("function"),
    }),
    semantic_models: createListKey("The tables that metrics are defined on.", {
      ...NAME_AND_DESCRIPTION_KEYS,
      model: createTextKey("The `ref` of its model."),
      defaults: createMappingKey("Defaults for its measures.", {
        agg_time_dimension: createTextKey("The default time dimension for aggregation."),
      }),
      entities: createListKey("The join keys."),
      dimensions: createListKey("The attributes to group or filter by."),
      measures: createListKey("The aggregations of its columns."),
    }),
    metrics: createListKey("Metrics.", {
      ...NAME_AND_DESCRIPTION_KEYS,
      label: createTextKey("The display name."),
      type: createEnumKey("The metric's type.", "simple ratio cumulative derived conversion"),
      type_params: createMappingKey("The parameters of the metric's type."),
      filter: createTextKey("A condition on its rows."),
    }),
    saved_queries: createListKey("Queries of metrics.", {
      ...NAME_AND_DESCRIPTION_KEYS,
      query_params: createMappingKey("Its metrics, groups and conditions."),
      exports: createListKey("The tables or views that store the result."),
    }),
    anchors: createListKey("YAML anchors for use elsewhere in this file."),
  };
}

const RESOURCE_TYPE_BY_SECTION: Readonly<Record<string, ResourceType>> = {
  models: "model",
  seeds: "seed",
  snapshots: "snapshot",
  sources: "source",
  data_tests: "test",
  tests: "test",
};

const PROJECT: KeySchemas = {
  name: createTextKey("The project's name."),
  version: createTextKey("The project's version."),
  profile: createTextKey("The profile of profiles.yml to use."),
  ...Object.fromEntries(
    ["model", "seed", "snapshot", "test", "macro", "analysis", "function", "docs", "asset"].map((kind) => [
      `${kind}-paths`,
      createListKey(`The directories that contain ${kind} files.`),
    ]),
  ),
  "packages-install-path": createTextKey("The directory in which `dbt deps` installs packages."),
  "clean-targets": createListKey("The directories that `dbt clean` removes."),
  "require-dbt-version": createTextKey("The versions of dbt that may run the project."),
  "on-run-start": createListKey("SQL to run before each command."),
  "on-run-end": createListKey("SQL to run after each command."),
  "query-comment": createTextKey("A comment for every query."),
  "restrict-access": createBooleanKey("Whether other projects may refer only to public models."),
  vars: createMappingKey("Values for `var()`."),
  flags: createMappingKey("Options for every dbt command."),
  quoting: QUOTING,
  dispatch: createListKey("The macro search order of `adapter.dispatch`.", {
    macro_namespace: createTextKey("The package whose macros are dispatched."),
    search_order: createListKey("The packages to search, in order."),
  }),
  ...Object.fromEntries(
    Object.keys(RESOURCE_TYPE_BY_SECTION).map((section) => [
      section,
      createMappingKey(`Config of ${section}, by package and directory.`),
    ]),
  ),
};

/** Finds the schema of the key at `path`. For an empty `path`, returns the schema of the whole file. */
export function findYamlKey(
  path: readonly (string | number)[],
  isProjectFile: boolean,
  adapter: string,
): KeySchema | undefined {
  if (!isProjectFile) return findKey(getPropertyKeys(adapter), path);
  const type = Object.hasOwn(RESOURCE_TYPE_BY_SECTION, path[0] ?? "")
    ? RESOURCE_TYPE_BY_SECTION[path[0] ?? ""]
    : undefined;
  if (!type) return findKey(PROJECT, path);
  const unprefixedKeys = getConfigKeys(type, adapter);
  const keys = Object.fromEntries(Object.entries(unprefixedKeys).map(([name, key]) => [`+${name}`, key]));
  const first = path.findIndex((step) => String(step).startsWith("+"));
  return first < 0
    ? createMappingKey(findKey(PROJECT, path)?.documentation ?? "", keys)
    : findKey(keys, path.slice(first));
}
