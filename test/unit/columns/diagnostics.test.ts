import { describe, expect, it } from "vitest";
import { applyEdits } from "../../../server/src/base/edits.ts";
import { getColumnDiagnostics } from "../../../server/src/ide/diagnostics/columns.ts";
import { openProject } from "../../support/project.ts";
import { SHOP } from "./shop.ts";

const ORDERS = "{{ ref('stg_orders') }}";

async function computeDiagnostics(files, { path = "models/m.sql", adapter } = {}) {
  const opened = openProject(`${SHOP}\n//- /models/m.sql\n${files}`, { adapter });
  const text = opened.project.readText(opened.path(path));
  const diagnostics = await getColumnDiagnostics(opened.project, opened.path(path));
  return {
    summaries: diagnostics.map(
      ({ code, location: { span }, message }) => `${code} [${text.slice(span.start, span.end)}] ${message}`,
    ),
    fixed: diagnostics[0]?.fixes?.[0] && applyEdits(text, diagnostics[0].fixes[0].computeChanges()[0].edits).trim(),
  };
}

describe("an unknown column", () => {
  it("is reported with a fix", async () => {
    expect(await computeDiagnostics(`select o.amuont from ${ORDERS} o`)).toEqual({
      summaries: ['unknown-column [amuont] There is no column "amuont" in stg_orders. Did you mean "amount"?'],
      fixed: `select o.amount from ${ORDERS} o`,
    });
  });

  it("is reported once at the macro call that generated it, with no fix", async () => {
    expect(
      await computeDiagnostics(
        `select {% for n in [1, 2] %}{{ euros('nope') }} as c{{ n }}, {% endfor %} 1 from ${ORDERS}`,
      ),
    ).toEqual({
      summaries: [`unknown-column [{{ euros('nope') }}] There is no column "nope" in stg_orders.`],
      fixed: undefined,
    });
  });

  it("is reported in both the incremental and the full-refresh SQL", async () => {
    const sql = `{{ config(materialized='incremental') }} select 1 from ${ORDERS} where {% if is_incremental() %}aa{% else %}bb{% endif %}`;
    expect((await computeDiagnostics(sql)).summaries.map((summary) => summary.split(" ")[1]).sort()).toEqual([
      "[aa]",
      "[bb]",
    ]);
  });

  it("is fixed by quoting if only its quoting is wrong", async () => {
    const { summaries, fixed } = await computeDiagnostics('with a as (select 1 as "Total") select Total from a', {
      adapter: "snowflake",
    });
    expect(summaries).toEqual(['unknown-column [Total] There is no column "Total" in a. Write it as "Total".']);
    expect(fixed).toContain('select "Total" from a');
  });

  it.each([
    "select nope from {{ source('raw', 'orders') }}",
    "select nope from {{ ref('absent') }}",
    `select "a string in BigQuery" from ${ORDERS}`,
    `{{ config(materialized='by_period') }} select amount from ${ORDERS} where __PERIOD_FILTER__`,
    `select nope, o. from ${ORDERS} o`,
    `select nope, {{ run_query('select 1') }} from ${ORDERS}`,
    "select nope from {{ ref('broken') }}\n//- /models/broken.sql\nselect a, from where",
    "select nope from {{ ref('py') }}\n//- /models/py.py\ndef model(dbt, session):\n    return None",
    `{{ config(enabled=false) }} select nope from ${ORDERS}`,
    `{{ config(materialized='incremental') }} select 1 from ${ORDERS} where 1 > (select max(nope) from {{ this }})`,
  ])("is not reported in %s", async (sql) => expect((await computeDiagnostics(sql)).summaries).toEqual([]));
});

describe("a contract", () => {
  const contract = `
//- /models/m.yml
models:
  - name: m
    config: {contract: {enforced: true}}
    columns: [{name: id, data_type: number}, {name: label, data_type: varchar}]`;
  const checkContract = async (sql) => (await computeDiagnostics(sql + contract, { adapter: "snowflake" })).summaries;

  it("ignores differences in case, type aliases and sizes", async () => {
    expect(await checkContract("select 1::number(38, 0) as ID, 'a'::text as Label")).toEqual([]);
  });

  it("is violated by a missing or an extra column", async () => {
    expect(await checkContract("select 1 as id, 'a' as lable")).toEqual([
      'contract-mismatch [lable] The contract has no column "lable". Did you mean "label"?',
      'contract-mismatch [select] The contract declares "label", but the query does not select it.',
    ]);
  });

  it("has a type mismatch only for an explicit cast", async () => {
    expect(await checkContract("select 'a' as id, 1::date as label")).toEqual([
      'contract-type [label] "label" is cast to date, but the contract declares varchar.',
    ]);
  });

  it("is not checked against an incomplete column list", async () => {
    expect(await checkContract("select * from {{ source('raw', 'orders') }}")).toEqual([]);
  });
});

describe("a hard-coded table", () => {
  it("is replaced with a source call", async () => {
    expect(await computeDiagnostics('select * from RAW."orders" o')).toEqual({
      summaries: [
        'hard-coded-table [RAW."orders"] Hard-coded table name of raw.orders. Use source() so that dbt records the dependency.',
      ],
      fixed: "select * from {{ source('raw', 'orders') }} o",
    });
  });

  const createAliasedFixture = (sql) => `select * from main.nice\n//- /models/a.sql\n{{ config(alias='nice') }} ${sql}`;

  it("is replaced with a ref call, also if the model has an alias", async () => {
    expect((await computeDiagnostics(createAliasedFixture("select 1"))).fixed).toBe("select * from {{ ref('a') }}");
  });

  it.each([
    createAliasedFixture("select * from {{ ref('m') }}"),
    "select * from other.orders",
    "select * from other.raw.orders",
  ])("is not reported in %s", async (sql) => expect((await computeDiagnostics(sql)).summaries).toEqual([]));
});

describe("a YAML entry", () => {
  const createYamlFixture = (columns) => `\n//- /models/m.yml\nmodels: [{name: m, columns: [${columns}]}]`;
  const path = "models/m.yml";

  it("for a missing column is reported with a fix", async () => {
    expect(await computeDiagnostics(`select 1 as total${createYamlFixture("{name: 'totl'}")}`, { path })).toEqual({
      summaries: [`unknown-yaml-column ['totl'] m has no column "totl". Did you mean "total"?`],
      fixed: "models: [{name: m, columns: [{name: total}]}]",
    });
  });

  it("is not reported for a struct field, a case difference, a conditional column or an incomplete list", async () => {
    expect(
      (await computeDiagnostics(`select 1 as a${createYamlFixture("{name: A}, {name: a.b}")}`, { path })).summaries,
    ).toEqual([]);
    expect(
      (
        await computeDiagnostics(`select 1 as a {% if false %}, z{% endif %}${createYamlFixture("{name: z}")}`, {
          path,
        })
      ).summaries,
    ).toEqual([]);
    expect(
      (await computeDiagnostics(`select * from x.y${createYamlFixture("{name: z}")}`, { path })).summaries,
    ).toEqual([]);
  });
});

it("reports a hard-coded table only while a model has that name", async () => {
  const { project, path, session } = openProject("//- /models/m.sql\nselect 1\n//- /models/other.sql\nselect 1");
  const { schema } = project.resolveRef("other").relation;
  const getCodesAfterEdit = async (file, text) => {
    session.workspace.setText(path(file), text);
    project.indexWithinBudget(Infinity);
    return (await getColumnDiagnostics(project, path("models/m.sql"))).map(({ code }) => code);
  };
  expect(await getCodesAfterEdit("models/m.sql", `select 1 from ${schema}.renamed`)).toEqual([]);
  expect(await getCodesAfterEdit("models/other.sql", "{{ config(alias='renamed') }} select 1")).toEqual([
    "hard-coded-table",
  ]);
  expect(await getCodesAfterEdit("models/other.sql", "select 1")).toEqual([]);
});
