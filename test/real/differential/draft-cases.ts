type Files = Record<string, string>;

/** Nodes that are independent of every other case. */
export interface DraftCase {
  /** The adapters on which the case runs. By default, all. */
  readonly adapters?: readonly string[];
  /** The files that dbt builds first. */
  readonly initial?: Files;
  /** The files that are then added or replaced. */
  readonly edited: Files;
}

const createTableSql = (sql: string, config = ""): string => `{{ config(materialized='table', ${config}) }}\n${sql}`;
const createIncrementalSql = (sql: string, config = ""): string =>
  `{{ config(materialized='incremental', ${config}) }}\n${sql}`;
const createSnapshotSql = (name: string, sql: string): string =>
  `{% snapshot ${name} %}{{ config(unique_key='id', strategy='check', check_cols='all') }}\n${sql}\n{% endsnapshot %}`;
const createProperties = (name: string, fields: object, section = "models"): Files => ({
  [`models/${section}_${name}.yml`]: JSON.stringify({ [section]: [{ name, ...fields }] }),
});
const UNIQUE_ID = { columns: [{ name: "id", data_tests: ["unique"] }] };
const testedModel = (name: string, sql: string): Files => ({
  [`models/${name}.sql`]: sql,
  ...createProperties(name, UNIQUE_ID),
});
const contractedModel = (name: string, sql: string, column: object): Files => ({
  [`models/${name}.sql`]: createTableSql(sql),
  ...createProperties(name, {
    config: { contract: { enforced: true } },
    columns: [{ name: "id", data_type: "integer", ...column }],
  }),
});
const foreignKey = { constraints: [{ type: "foreign_key", to: "ref('keyed')", to_columns: ["id"] }] };
const unitTest = (name: string, total: number): Files =>
  createProperties(
    name,
    {
      model: name,
      given: [{ input: "ref('raw')", rows: [{ id: 2, note: "it's", day: "2024-05-06" }] }],
      expect: { rows: [{ total, note: "it's", day: "2024-05-06" }] },
    },
    "unit_tests",
  );
const editIncremental = (name: string, initialSql: string, editedSql: string, config = ""): DraftCase => ({
  initial: { [`models/${name}.sql`]: createIncrementalSql(initialSql, config) },
  edited: testedModel(name, createIncrementalSql(editedSql, config)),
});
const DOUBLING_SQL = "select id * 2 as total, note, day from {{ ref('raw') }}";
const LONG_NAME = "a_model_whose_name_has_fifty_one_characters_or_more";

export const DRAFT_CASES: Readonly<Record<string, DraftCase>> = {
  "seed, view, ephemeral model and table": {
    initial: { "seeds/raw.csv": "id,note,day\n1,a,2024-01-01\n" },
    edited: {
      "seeds/raw.csv": "\uFEFFid,note,day\r\n1,a,2024-01-01\r\n2,日本語,\r\n",
      "models/staged.sql": "select * from {{ ref('raw') }}\r\n-- a trailing comment",
      "models/inlined.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('staged') }}",
      ...testedModel("mart", createTableSql("with named as (select * from {{ ref('inlined') }}) select * from named")),
      ...testedModel("duplicated", createTableSql("select 1 as id from {{ ref('inlined') }}")),
      "models/bad_cast.sql": createTableSql("select cast(note as integer) as id from {{ ref('raw') }}"),
      "models/doubled.sql": DOUBLING_SQL,
      "models/misjudged.sql": DOUBLING_SQL,
      ...unitTest("doubled", 4),
      ...unitTest("misjudged", 5),
    },
  },
  "seed types": {
    edited: {
      "seeds/typed.csv":
        "id,price,flag,moment,iso\n1.0,1.5,TRUE,2024-01-01 10:00:00,2024-01-01T10:00:00\n2,2,false,,\n",
      ...createProperties("typed", UNIQUE_ID, "seeds"),
    },
  },
  "text lengths": {
    adapters: ["duckdb", "postgres"],
    edited: {
      ...contractedModel("too_long", "select cast('abcd' as varchar) as id", { data_type: "varchar(3)" }),
      "seeds/overlong.csv": "code\nabcd\n",
      ...createProperties("overlong", { config: { column_types: { code: "varchar(3)" } } }, "seeds"),
    },
  },
  "appended duplicate": editIncremental("appended", "select 1 as id", "select 1 as id"),
  "longer text": editIncremental(
    "widened",
    "select cast('a' as varchar(1)) as id",
    "select cast('ab' as varchar(2)) as id",
  ),
  "text into a number column": editIncremental("retyped", "select 1 as id", "select cast('2' as varchar) as id"),
  "replaced row": {
    adapters: ["duckdb", "postgres"],
    ...editIncremental("replaced", "select 1 as id", "select 1 as id", "unique_key='id'"),
  },
  snapshot: {
    adapters: ["duckdb", "postgres", "trino"],
    initial: { "snapshots/history.sql": createSnapshotSql("history", "select 1 as id, 'a' as state") },
    edited: {
      "snapshots/history.sql": createSnapshotSql("history", "select 1 as id, 'b' as state"),
      ...createProperties("history", UNIQUE_ID, "snapshots"),
    },
  },
  contracts: {
    edited: {
      ...contractedModel("keyed", "select 1 as id", { constraints: [{ type: "primary_key" }] }),
      ...contractedModel("nulled", "select cast(null as integer) as id", { constraints: [{ type: "not_null" }] }),
      ...contractedModel("mistyped", "select date '2024-01-01' as id", {}),
      ...contractedModel("narrower", "select cast(1 as smallint) as id", {}),
      ...contractedModel("fitting", "select cast('abc' as varchar) as id", { data_type: "varchar(3)" }),
      ...contractedModel("overflowing", "select 1234.5 as id", { data_type: "decimal(3,1)" }),
    },
  },
  "foreign keys": {
    adapters: ["postgres"],
    edited: {
      ...contractedModel("linked", "select 1 as id", foreignKey),
      ...contractedModel("orphaned", "select 2 as id", foreignKey),
    },
  },
  "column lists": {
    edited: {
      "models/wide.sql": createTableSql("select {% for i in range(150) %}{{ i }} as c{{ i }}, {% endfor %} 1 as id"),
      "models/untyped.sql": createTableSql("select 1 as id, null as missing"),
      "models/unnamed.sql": createTableSql("select 1 as id, 1 + 1"),
      "models/repeated.sql": createTableSql("select 1 as id, 2 as ID"),
      "models/quoted.sql": createTableSql('select 1 as "Order Id", 2 as "größe", 3 as "select"'),
    },
  },
  "statement forms": {
    edited: {
      ...testedModel(
        "recursive_rows",
        createTableSql(
          "with recursive n(id) as (select 1 union all select id + 1 from n where id < 3) select * from n",
        ),
      ),
      "tests/recursive_test.sql":
        "with recursive n(id) as (select id from {{ ref('recursive_rows') }} union all select id + 1 from n where id < 3) select * from n where id > 3",
      "models/terminated.sql": createTableSql("select 1 as id;"),
      "models/with_bom.sql": "\uFEFFselect 1 as id",
    },
  },
  names: {
    adapters: ["duckdb", "postgres"],
    edited: {
      ...testedModel("注文", createTableSql("select 1 as id")),
      ...testedModel("MixedCase", createTableSql("select 1 as id")),
      ...testedModel("with-hyphen", createTableSql("select 1 as id")),
      ...testedModel("spaced", createTableSql("select 1 as id", "alias='Order Lines'")),
      "models/east.sql": createTableSql("select 1 as id", "alias='shared', schema='east'"),
      "models/west.sql": createTableSql("select 2 as id", "alias='shared', schema='west'"),
      ...testedModel(
        "regions",
        createTableSql("select * from {{ ref('east') }} union all select * from {{ ref('west') }}"),
      ),
      [`models/${LONG_NAME}_1.sql`]: createTableSql("select 1 as id"),
      [`models/${LONG_NAME}_2.sql`]: createTableSql("select 2 as id"),
      ...testedModel(
        "long_names",
        createTableSql(`select * from {{ ref('${LONG_NAME}_1') }} union all select * from {{ ref('${LONG_NAME}_2') }}`),
      ),
    },
  },
  versions: {
    adapters: ["duckdb", "postgres"],
    edited: {
      "models/versioned_v1.sql": "select 1 as id",
      "models/versioned_v2.sql": "select id from {{ ref('versioned', v=1) }} union all select 1",
      ...createProperties("versioned", { ...UNIQUE_ID, latest_version: 2, versions: [{ v: 1 }, { v: 2 }] }),
    },
  },
};
