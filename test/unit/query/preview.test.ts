import { describe, expect, it } from "vitest";
import {
  addMissingParents,
  buildDbtArguments,
  findSelectableNodes,
  runDbtCommand,
} from "../../../server/src/operations/query/dbt-commands.ts";
import { runPreview } from "../../../server/src/operations/query/preview.ts";
import { queryFailingRows } from "../../../server/src/operations/testing/failing-rows.ts";
import { WarehouseCompiler } from "../../../server/src/semantic/compilation/warehouse-compiler.ts";
import { createSelectorFormatter } from "../../../server/src/semantic/exact-selector.ts";
import { Settings } from "../../../server/src/semantic/settings.ts";
import { WarehouseError } from "../../../server/src/warehouse/warehouse.ts";
import { createGenericTest, createOrdersFixture, createTestProject } from "../testing/support.ts";

const { signal } = new AbortController();
const MODEL = `{{ config(materialized='table') }}
with paid as (
  select first from {{ ref('fresh') }}
),
big as (
  select second from paid
)
select third from big;`;
const fixture = `${createOrdersFixture("not_null", MODEL)}//- /models/fresh.sql\nselect 'inlined' from {{ ref('base') }}\n//- /models/base.sql\nselect 1`;
const collapseWhitespace = (sql) => sql.replace(/\s+/g, " ").trim();
const findSpan = (text) => ({ start: MODEL.indexOf(text), end: MODEL.indexOf(text) + text.length });

function previewOrders(target, options = {}) {
  const { session, path } = createTestProject(fixture, { unbuilt: ["fresh"], ...options });
  return runPreview(session, { file: path("models/orders.sql"), ...target }, { signal });
}

describe("Preview", () => {
  it("inlines unbuilt parents and applies the row limit", async () => {
    const limits = [];
    const result = await previewOrders(
      {},
      { settings: { "dbt.queryLimit": 7 }, onQuery: (_, { limit }) => void limits.push(limit) },
    );
    expect(collapseWhitespace(result.sql)).toMatch(/'inlined'.*select third from big$/);
    expect([limits, result.notes]).toEqual([[7], ["Unbuilt models inlined as CTEs: fresh."]]);
  });

  it("runs one CTE", async () => {
    expect(collapseWhitespace((await previewOrders({ cte: "paid" })).sql)).toMatch(
      /'inlined'.*first from \w+ \) select \* from paid$/,
    );
  });

  it("runs a selection, with the CTEs above it", async () => {
    const { sql } = await previewOrders({ span: findSpan("select second from paid") });
    expect(collapseWhitespace(sql)).toMatch(/'inlined'.*first from \w+ \) select second from paid$/);
  });

  it.each([
    [{}, "third"],
    [{ cte: "big" }, "second"],
    [{ span: findSpan("select second from paid") }, "second"],
    [{ span: findSpan("select second from paid") }, "first"],
    [{ span: findSpan("select first from {{ ref('fresh') }}") }, "first"],
  ])("of %j locates an error at %s", async (target, word) => {
    const onQuery = (sql) => Promise.reject(new WarehouseError("sql", "No such column", sql.indexOf(word)));
    expect(await previewOrders(target, { onQuery })).toMatchObject({
      kind: "error",
      at: { span: { start: MODEL.indexOf(word) } },
    });
  });

  it.each(["drop table x", "select 1; delete from x", "select 1 into x"])("rejects %j", async (sql) => {
    const { session, path, warehouse } = createTestProject(createOrdersFixture("unique", sql));
    await expect(runPreview(session, { file: path("models/orders.sql") }, { signal })).rejects.toThrow("read-only");
    expect(warehouse.queries).toEqual([]);
  });
});

it("fetches failing rows from the table or draft that was tested", async () => {
  const { session, project, getTestIds } = createTestProject(
    createOrdersFixture("not_null: { config: { limit: 3 } }", "select 'draft' as id"),
  );
  const getFailingRowsSql = async (draftOf) =>
    (await queryFailingRows(session, project, { id: getTestIds()[0], draftOf }, { signal })).sql;
  expect(await getFailingRowsSql([])).toMatch(/\."orders".*limit 3$/s);
  expect(await getFailingRowsSql(["model.shop.orders"])).toContain("'draft'");
});

it("fetches all columns of failing rows, as dbt would store them", async () => {
  const body = "select {{ '*' if should_store_failures() else column_name }} from {{ model }}";
  const { session, project, getTestIds } = createTestProject(createOrdersFixture("check") + createGenericTest(body));
  expect((await queryFailingRows(session, project, { id: getTestIds()[0], draftOf: [] }, { signal })).sql).toContain(
    "select *",
  );
});

describe("warehouse lookups", () => {
  function compileOrders(sql, onQuery) {
    const { project, warehouse } = createTestProject(createOrdersFixture("unique", sql), { onQuery });
    return new WarehouseCompiler(project, warehouse).compile(project.findNode("model.shop.orders"));
  }

  it("return numbers and booleans to templates without losing precision", async () => {
    const columns = ["integer", "boolean", "bigint", "varchar"].map((type) => ({ name: type, type }));
    const sql =
      "{% if execute %}{% set r = run_query('select 1').rows[0] %}{{ r[0] + 1 }} {{ not r[1] }} {{ r[2] }} {{ r[3] }}{% endif %}";
    const { compiled } = await compileOrders(sql, () => ({
      columns,
      rows: [["41", "false", "9007199254740993", "007"]],
    }));
    expect(compiled.sql).toBe("42 True 9007199254740993 007");
  });

  it("make the compilation unknown when the result is truncated", async () => {
    const { compiled } = await compileOrders("{% do run_query('select 1') %}", () => ({
      columns: [],
      rows: [],
      truncated: true,
    }));
    expect(compiled).toMatchObject({ status: "unknown", reason: expect.stringContaining("more than") });
  });
});

describe("dbt commands", () => {
  const settings = new Settings({
    "dbt.runModelCommandAdditionalParams": ["--threads", "2"],
    "plumbline.deferState": "C:\\a b\\",
  });

  it.each([
    [
      { command: "run", select: ["+a"], fullRefresh: true, defer: true },
      "run|--select|+a|--full-refresh|--defer|--state|C:\\a b\\|--threads|2",
    ],
    [{ command: "test", exclude: ["b"], fullRefresh: true }, "test|--exclude|b"],
    [{ command: "docs generate" }, "docs|generate"],
    [{ command: "deps", defer: true, args: ["--upgrade"] }, "deps|--upgrade"],
  ])("convert %j to separate argv elements", (invocation, expected) => {
    expect(buildDbtArguments(invocation, settings)).toEqual(expected.split("|"));
  });

  it.each([
    ["NothingToDo", "Nothing to do."],
    ["Generic", "[warning] [NoNodesSelected (dbt1601)]: Nothing to do."],
  ])("fail when dbt's %s event reports an empty selection, and omit debug lines", async (name, msg) => {
    const infos = [
      { name: "MainReportArgs", level: "debug", msg: "arguments" },
      { name, level: "warn", msg },
    ];
    const { session, project } = createTestProject(fixture, { dbt: () => infos.map((info) => ({ info, data: {} })) });
    const outputLines = [];
    const call = { signal, onOutput: ({ text }) => outputLines.push(text), onNode: () => {} };
    expect(await runDbtCommand(session, project, { command: "run", select: ["absent"] }, call)).toBe(1);
    expect(outputLines).toEqual(["dbt run --select absent", msg]);
  });

  it("reject a command that is not in the allowlist", () => {
    expect(() => buildDbtArguments({ command: "run; rm" }, settings)).toThrow("must be one of");
  });

  it("select the entry under the cursor in YAML", () => {
    const yaml = "models:\n  - name: a\n  - name: b\n    description: $0Here\n";
    const { project, file, offset } = createTestProject(
      `//- /models/a.sql\n//- /models/my folder/b.sql\n//- /models/m.yml\n${yaml}`,
    );
    expect(findSelectableNodes(project, file, offset).map(createSelectorFormatter(project))).toEqual([
      "fqn:shop.my?folder.b",
    ]);
  });

  it("build a missing model with its missing parents", async () => {
    const { session, project } = createTestProject(fixture, { unbuilt: ["orders", "fresh"] });
    const nodes = await addMissingParents(session, project, ["model.shop.orders"], signal);
    expect(nodes.map(({ name }) => name)).toEqual(["orders", "fresh"]);
  });
});
