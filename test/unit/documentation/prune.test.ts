import { describe, expect, test } from "vitest";
import { proposeSync } from "../../../server/src/operations/documentation/index.ts";
import { WarehouseError, type WarehouseErrorKind } from "../../../server/src/warehouse/warehouse.ts";
import { createMockWarehouse, ORDERS, openShop, signal } from "./support.ts";

const MACROS = `//- /macros/all.sql
{% macro pii() %}{% if target.name == 'prod' %}, ssn{% endif %}{% endmacro %}
{% macro outer_pii() %}{{ pii() }}{% endmacro %}
{% macro is_prod() %}{{ return(target.name == 'prod') }}{% endmacro %}
{% macro extra_names() %}{{ return(var('extra', [])) }}{% endmacro %}
{% macro leading() %}{{ return(env_var('LEADING', '')) }}{% endmacro %}
{% macro dispatched() %}{{ return(adapter.dispatch('dispatched')()) }}{% endmacro %}
{% macro default__dispatched() %}{{ var('more', '') }}{% endmacro %}
{% macro sample() %}{% if target.name != 'prod' %} limit 10{% endif %}{% endmacro %}
{% macro column_names(relation) %}{{ return(adapter.get_columns_in_relation(relation) | map(attribute='name') | join(', ')) }}{% endmacro %}
`;

const runQuery = async () => ({ columns: [{ name: "n", type: "integer" }], rows: [["1"]], truncated: false });

/** Maps each of the YAML entries `names`, which the table of `orders` lacks, to `gone` or the kind of its note. */
async function classifyEntries(
  sql: string,
  { files = "", tables = {}, names = ["ssn", "old"], entryKeys = "", adapter = "duckdb" } = {},
): Promise<Record<string, string>> {
  const entries = names.map((name) => `{name: ${JSON.stringify(name)}${entryKeys}}`);
  const { session, project } = openShop(
    `${MACROS}${files}//- /models/orders.sql\n${sql}\n//- /models/schema.yml\nmodels: [{name: orders, columns: [${entries}]}]\n`,
    { warehouse: { ...createMockWarehouse({ orders: "id integer", ...tables }), query: runQuery }, adapter },
  );
  const { gone, notes } = await proposeSync(session, project, project.findNode(ORDERS), signal);
  return Object.fromEntries([
    ...gone.map(({ name }) => [name, "gone"]),
    ...notes.map(({ column, kind }) => [column, kind]),
  ]);
}

test.each([
  "select id {% if target.name == 'prod' %}, ssn{% endif %} from t",
  "select id {% if not var('pii', false) %}{% else %}, ssn{% endif %} from t",
  "select id {% if env_var('A', '') == 'a' %}{% elif env_var('A', '') == 'b' %}, ssn{% endif %} from t",
  "select id {% if var('a', false) %}{% if var('b', false) %}, ssn{% endif %}{% endif %} from t",
  "select id {% if is_incremental() %}, ssn{% endif %} from t",
  "select id {{ ', ssn' if var('pii', false) }} from t",
  "select id {{ outer_pii() }} from t",
  "select id {% if is_prod() %}, ssn{% endif %} from t",
  "{% set stage = target.name %}{% set full = stage == 'prod' %}select id {% if full %}, ssn{% endif %} from t",
  "{% set c = ['id'] %}{% if var('pii', 0) %}{% do c.append('ssn') %}{% endif %}select {{ c | join(', ') }} from t",
  "select id {% for c in ['ssn'] if c in var('extra', []) %}, {{ c }}{% endfor %} from t",
  "{% set c %}{% if var('pii', 0) %}, ssn{% endif %}{% endset %}select id {{ c }} from t",
  "select id {% if target.name == 'prod' %}, {{ 's' ~ 'sn' }}{% endif %} from t",
])("keeps only the conditional column of %s", async (sql) => {
  expect(await classifyEntries(sql)).toEqual({ ssn: "kept", old: "gone" });
});

test.each([
  "select id from t where day > '{{ var('start', '2020-01-01') }}' {{ sample() }}",
  "select id from t {% if is_incremental() %} where id > (select max(id) from {{ this }}){% endif %}",
  "{{ config(materialized='table' if target.name == 'prod' else 'view') }} select {{ var('id', 1) }} as id",
  "select id from {{ target.schema }}.t",
  "{% if target.name == 'x' %}{{ exceptions.raise_compiler_error('no') }}{% endif %} select 1 as id",
  "{% set rows = run_query('select 1') %} select id from t where id > {{ rows[0][0] }}",
  "select id -- ssn and old were removed\nfrom t",
])("proves both columns removed from %s", async (sql) => {
  expect(await classifyEntries(sql)).toEqual({ ssn: "gone", old: "gone" });
});

test.each([
  "select id {% for c in var('extra', []) %}, {{ c }}{% endfor %} from t",
  "select id {% for c, v in var('extra', {}).items() %}, {{ v }} as {{ c }}{% endfor %} from t",
  "select id {% for c in extra_names() %}, {{ c }}{% endfor %} from t",
  "{% set c = ['id'] %}{% do c.extend(var('extra', [])) %}select {{ c | join(', ') }} from t",
  "select 1 as {{ env_var('NAME', 'id') }}",
  "select {{ leading() }} id from t",
  "select {{ leading() }} 1 as id",
  "select {{ leading() }} cast(1 as int) as id",
  "select 1 as id {{ dispatched() }}",
  "select * from {{ var('table', 't') }}",
  "select * from t",
  "select id {% for _ in range(var('n', 0)) %}, 1 as c{{ loop.index }}{% endfor %} from t",
  "{% set n = namespace(i=0) %}select id {% for _ in var('a', []) %}{% set n.i = n.i + 1 %}, 1 as c{{ n.i }}{% endfor %}",
  "select id {{ missing_macro() }} from t",
])("cannot prove a column removed from %s", async (sql) => {
  expect(await classifyEntries(sql)).toEqual({ ssn: "unverified", old: "unverified" });
});

describe("columns from upstream", () => {
  const tables = { parent: "id integer", people: "id integer; ssn text" };
  const createModel = (name: string, sql: string): string => `//- /models/${name}.sql\n${sql}\n`;
  const createSource = (keys = ""): string =>
    `//- /models/sources.yml\nsources: [{name: raw, tables: [{name: people}]${keys}}]\n`;

  test.each([
    ["a conditional column", createModel("parent", "select id {{ pii() }} from t")],
    ["a source", createSource() + createModel("parent", "select * from {{ source('raw', 'people') }}")],
    ["an edited model", createModel("parent", "select id, ssn from t")],
    ["an edited seed", "//- /seeds/parent.csv\nid,ssn\n1,2\n"],
    ["a Python model", "//- /models/parent.py\ndef model(dbt, session):\n    return frame.assign(ssn=1)\n"],
    ["a snapshot", `//- /snapshots/parent.sql\n{% snapshot parent %}select id {{ pii() }} from t{% endsnapshot %}\n`],
  ])("are kept when they come from %s", async (_, files) => {
    for (const selectList of ["*", "{{ column_names(ref('parent')) }}"]) {
      const { ssn, old } = await classifyEntries(`select ${selectList} from {{ ref('parent') }}`, { files, tables });
      expect({ isKept: ["kept", "disagreement"].includes(ssn), old }).toEqual({ isKept: true, old: "gone" });
    }
  });

  test.each(["id", "* exclude (ssn)"])("are reported as removed when the select list is %s", async (selectList) => {
    const files = createModel("parent", "select id, ssn {{ ', other' if var('x', 0) }} from t");
    expect(await classifyEntries(`select ${selectList} from {{ ref('parent') }}`, { files, tables })).toEqual({
      ssn: "gone",
      old: "gone",
    });
  });

  test("are unverified when the location of a source is a template", async () => {
    const files = createSource(`, schema: "{{ var('raw', 'raw') }}"`);
    expect((await classifyEntries("select * from {{ source('raw', 'people') }}", { files, tables })).old).toBe(
      "unverified",
    );
  });

  test("are unverified in a cycle", async () => {
    const files = createModel("parent", "select * from {{ ref('orders') }}");
    expect((await classifyEntries("select * from {{ ref('parent') }}", { files, tables })).old).toBe("unverified");
  });
});

test("cannot prove a column removed when another target enables another file for the model", async () => {
  const files = "//- /models/prod/orders.sql\n{{ config(enabled=target.name == 'prod') }} select id, ssn from t\n";
  const sql = "{{ config(enabled=target.name != 'prod') }} select id from t";
  expect((await classifyEntries(sql, { files })).ssn).toBe("unverified");
});

test("keeps a column that a post-hook can add", async () => {
  const hook = "{% if target.name == 'prod' %}alter table {{ this }} add column ssn int{% endif %}";
  expect(await classifyEntries(`{{ config(post_hook="${hook}") }} select 1 as id`)).toEqual({
    ssn: "kept",
    old: "gone",
  });
});

test.each(["bigquery", "duckdb", "trino", "snowflake", "postgres"])(
  "keeps a nested field while its parent exists on %s",
  async (adapter) => {
    const names = ["spot.lat", "SPOT.geo.lon", "`spot`.`lat`", '"my spot".lat', "spot[0].lat", "old.lat"];
    const quote = adapter === "bigquery" ? "`" : '"';
    const sql = `select spot, ${quote}my spot${quote} from t`;
    const tables = { orders: 'spot json; "my spot" json' };
    for (const entryKeys of ["", ", quote: true"]) {
      expect(await classifyEntries(sql, { names, tables, adapter, entryKeys })).toEqual({ "old.lat": "gone" });
    }
  },
);

test.each<[WarehouseErrorKind, string, string[]]>([
  ["sql", "Column 'old' cannot be resolved", ["model", "source"]],
  ["permission", "Column 'old' cannot be resolved or requester is not authorized to access", ["model"]],
  ["permission", "Access Denied: Cannot select from columns [old]", []],
  ["connection", "Connection reset", []],
])("after the %s error %j, reports a column as removed from %j", async (kind, message, expected) => {
  const warehouse = {
    ...createMockWarehouse({ orders: "id integer" }),
    describe: () => Promise.reject(new WarehouseError(kind, message)),
  };
  const entries = "[{name: orders, columns: [{name: old}]}]";
  const { session, project } = openShop(
    `//- /models/orders.sql\nselect 1 as id\n//- /models/schema.yml\nmodels: ${entries}\nsources: [{name: raw, tables: ${entries}}]\n`,
    { warehouse },
  );
  const removedFrom: string[] = [];
  for (const node of [project.findNode(ORDERS), project.resolveSource("raw", "orders")]) {
    if ((await proposeSync(session, project, node, signal)).gone.length > 0) removedFrom.push(node.resourceType);
  }
  expect(removedFrom).toEqual(expected);
});
