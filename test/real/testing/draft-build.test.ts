import { readFileSync } from "node:fs";
import { beforeAll, expect, it } from "vitest";
import { dbtCommand, describeWithTools } from "../../harness/tools.ts";
import { runDbt, runPlumbline, runProgram } from "../../support/cli.ts";
import { createTempDirectory, writeFiles } from "../../support/temp.ts";

const createTableSql = (sql: string, extraConfig = ""): string =>
  `{{ config(materialized='table'${extraConfig}) }} ${sql}`;
const createIncrementalSql = (sql: string, extraConfig = ""): string =>
  `{{ config(materialized='incremental'${extraConfig}) }} ${sql}`;
const createSnapshotSql = (name: string, sql: string, config: string): string =>
  `{% snapshot ${name} %}{{ config(unique_key='id', ${config}) }} ${sql} {% endsnapshot %}`;
const CHECK_ALL = "strategy='check', check_cols='all'";
const TIMESTAMP_STRATEGY = "strategy='timestamp', updated_at='changed_at'";

const INITIAL_FILES = {
  "dbt_project.yml": "name: shop\nprofile: shop\n",
  "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}\n",
  "seeds/edited.csv": "id,day\n1,2024-01-01\n",
  "seeds/unchanged.csv": "id,price,day,flag,note\n1,1.50,2024-01-01 10:00:00,TRUE,it's\n2,,,,\n",
  "models/appended.sql": createIncrementalSql("select 1 as id"),
  "models/filtered.sql": createIncrementalSql(
    "select 1 as id {% if is_incremental() %} where 1 > (select max(id) from {{ this }}) {% endif %}",
  ),
  "models/replaced.sql": createIncrementalSql("select 1 as id", ", unique_key='id'"),
  "models/narrowed.sql": createIncrementalSql("select 1 as id, 2 as other"),
  "snapshots/versioned.sql": createSnapshotSql("versioned", "select 1 as id, 'a' as state", CHECK_ALL),
  "snapshots/steady.sql": createSnapshotSql(
    "steady",
    "select 1 as id, timestamp '2024-01-01' as changed_at",
    TIMESTAMP_STRATEGY,
  ),
};

const createUniqueIdEntry = (name: string) => ({ name, columns: [{ name: "id", data_tests: ["unique"] }] });
const createContractEntry = (name: string, column: object, constraints: object[] = []) => ({
  name,
  config: { contract: { enforced: true } },
  constraints,
  columns: [{ name: "id", data_type: "int", ...column }],
});
const createUnitTest = (name: string, model: string, total: number) => ({
  name,
  model,
  overrides: { vars: { factor: 3 } },
  given: [{ input: "ref('unchanged')", rows: [{ id: 2 }] }],
  expect: { rows: [{ total }] },
});
const MULTIPLY_SQL = "select id * {{ var('factor', 2) }} as total from {{ ref('unchanged') }}";

const EDITED_FILES = {
  "seeds/edited.csv": "id,day\n1,2024-01-01\n1,\n",
  "seeds/added.csv": "id,price,flag\n1,1.5,true\n2,2,false\n",
  "models/narrowed.sql": createIncrementalSql("select 1 as id"),
  "models/typed.sql": createTableSql("select price + id as id from {{ ref('added') }} where flag"),
  "models/bad_cast.sql": createTableSql("select cast(note as integer) as id from {{ ref('unchanged') }}"),
  "models/lazy_view.sql": "select cast(note as integer) as id from {{ ref('unchanged') }}",
  "models/after_bad_cast.sql": createTableSql("select * from {{ ref('bad_cast') }}"),
  "models/misspelt.sql": "selec 1",
  "models/terminated.sql": "select 1 as id;",
  "models/repeated_key.sql": createTableSql("select 1 as id union all select 1"),
  "models/checked.sql": createTableSql("select 1 as id"),
  "models/retyped.sql": createTableSql("select 1::bigint as id"),
  "models/multiplied.sql": MULTIPLY_SQL,
  "models/miscalculated.sql": MULTIPLY_SQL,
  "snapshots/versioned.sql": createSnapshotSql("versioned", "select 1 as id, 'b' as state", CHECK_ALL),
  "snapshots/first_run.sql": createSnapshotSql("first_run", "select 1 as id", CHECK_ALL),
  "models/schema.yml": JSON.stringify({
    seeds: ["edited", "unchanged", "added"].map(createUniqueIdEntry),
    snapshots: ["versioned", "steady", "first_run"].map(createUniqueIdEntry),
    models: [
      ...["appended", "filtered", "replaced", "typed", "after_bad_cast"].map(createUniqueIdEntry),
      createContractEntry("repeated_key", {}, [{ type: "primary_key", columns: ["id"] }]),
      createContractEntry("checked", { constraints: [{ type: "check", expression: "id > 0" }, { type: "not_null" }] }),
      createContractEntry("retyped", {}),
    ],
    unit_tests: [createUnitTest("holds", "multiplied", 6), createUnitTest("differs", "miscalculated", 4)],
  }),
};

describeWithTools(["dbt"], "a draft run", () => {
  const directory = createTempDirectory();
  beforeAll(async () => {
    writeFiles(directory, Object.entries(INITIAL_FILES));
    await runDbt(directory, "build");
    writeFiles(directory, Object.entries(EDITED_FILES));
  });

  it("fails at exactly the nodes and tests at which dbt build fails", async () => {
    const { status, records } = await runPlumbline(directory, "test", "--draft", "--json");
    await runProgram(dbtCommand, ["build"], directory);
    const { results } = JSON.parse(readFileSync(`${directory}/target/run_results.json`, "utf8"));
    const getIds = (entries, ...statuses: string[]): string[] =>
      entries.flatMap((entry) => (statuses.includes(entry.status) ? entry.unique_id : [])).sort();
    expect(status).toBe(1);
    expect(getIds(records, "fail", "error")).toEqual(getIds(results, "fail", "error"));
    expect(getIds(records, "fail", "error")).toHaveLength(10);
    expect(getIds(records, "pass")).toEqual(getIds(results, "pass"));
  });

  it("exits 2 for a hook that it cannot run, unless --ignore-hooks is passed", async () => {
    writeFiles(directory, [
      ["models/hooked.sql", createTableSql("select 1 as id", ", post_hook='delete from {{ this }}'")],
    ]);
    expect((await runPlumbline(directory, "test", "--draft", "-s", "hooked")).status).toBe(2);
    expect((await runPlumbline(directory, "test", "--draft", "-s", "hooked", "--ignore-hooks")).status).toBe(0);
  });
});
