import { setTimeout } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { resolveTestFlags } from "../../../server/src/operations/testing/flags.ts";
import { WarehouseError } from "../../../server/src/warehouse/warehouse.ts";
import {
  createDbtResultEvent,
  createGenericTest,
  createOrdersFixture,
  createProjectFile,
  createTestProject,
  createTestQueryResult,
} from "./support.ts";

const createSingularTests = (count) =>
  Array.from({ length: count }, (_, index) => `//- /tests/t${index}.sql\nselect ${index} where false\n`).join("");
const waitUntilAborted = (_sql, { signal }) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

describe("a test status", () => {
  it.each([
    ["{}", createTestQueryResult(0), "pass", 0],
    ["{}", createTestQueryResult(3), "fail", 3],
    ["{ severity: WARN }", createTestQueryResult(3), "warn", 3],
    ["{ severity: warn }", createTestQueryResult(3, false, true), "pass", 0],
    ["{}", createTestQueryResult(3, true, false), "warn", 3],
    ["{}", createTestQueryResult(0, false, true), "fail", 0],
    ["{}", createTestQueryResult("3.00", 1, 1), "fail", 3],
    ["{}", createTestQueryResult(null, null, null), "error", undefined],
    ["{}", createTestQueryResult("0.5", false, false), "error", undefined],
    ["{}", createTestQueryResult(0, "maybe", false), "error", undefined],
    ["{}", { ...createTestQueryResult(0), rows: [] }, "error", undefined],
    [
      "{}",
      { ...createTestQueryResult(0), rows: [...createTestQueryResult(0).rows, ...createTestQueryResult(0).rows] },
      "error",
      undefined,
    ],
  ])("with config %s and query result %j is %s", async (config, queryResult, status, failures) => {
    const [result] = await createTestProject(createOrdersFixture(`not_null: { config: ${config} }`), {
      onQuery: () => queryResult,
    }).run();
    expect([result.status, result.failures, result.via, result.judged]).toEqual([status, failures, "native", "table"]);
  });

  it("is computed by the warehouse, with the test's filter, limit and thresholds", async () => {
    const config = `{ where: "id > 2", limit: 0, fail_calc: "max(id)", warn_if: "> 1", error_if: "> 9" }`;
    const { run, warehouse } = createTestProject(createOrdersFixture(`not_null: { config: ${config} }`));
    await run();
    expect(warehouse.queries[0]).toMatch(/max\(id\) > 1 as should_warn.*max\(id\) > 9 as.*id > 2.*\nlimit 0\n\)/s);
  });

  it("is fail instead of warn under warn_error", async () => {
    const fixture =
      createProjectFile("flags: { warn_error: true }") +
      createOrdersFixture("not_null: { config: { severity: warn } }");
    expect(await createTestProject(fixture, { onQuery: () => createTestQueryResult(1) }).run()).toMatchObject([
      { status: "fail" },
    ]);
  });

  it.each([
    [{ DBT_WARN_ERROR: "1" }, {}, [], true],
    [{ DBT_ENGINE_WARN_ERROR: "false" }, { warn_error: true }, [], false],
    [{}, {}, ["--warn-error"], true],
    [{}, { warn_error_options: { error: "all" } }, [], true],
    [{}, { warn_error_options: { include: "*", exclude: ["LogTestResult"] } }, [], false],
    [{}, { warn_error_options: { error: ["NoNodesForSelectionCriteria"] } }, [], false],
    [{ DBT_WARN_ERROR_OPTIONS: '{"error": ["LogTestResult"]}' }, {}, [], true],
    [{}, {}, ["--warn-error-options", "{error: all, silence: [LogTestResult]}"], false],
  ])("reads warn-error from env %j, flags %j and arguments %j: %s", (env, flags, args, expected) => {
    const session = { getDbtEnvironment: () => ({ getProfileLocation: () => ({ exists: false }) }) };
    expect(resolveTestFlags({ setup: { env }, definition: { flags } }, args, session).warnError).toBe(expected);
  });
});

describe("a test is not reported as passed", () => {
  it("when its template warns at run time under warn_error", async () => {
    const test = "//- /tests/t.sql\n{% if execute %}{{ exceptions.warn('late') }}{% endif %} select 1";
    expect(await createTestProject(test).run()).toMatchObject([{ status: "pass" }]);
    expect(await createTestProject(createProjectFile("flags: { warn_error: true }") + test).run()).toMatchObject([
      { status: "error", message: expect.stringContaining("late") },
    ]);
  });

  it("when it is disabled, removed, or not a test", async () => {
    const { run, warehouse } = createTestProject(
      `${createOrdersFixture()}//- /tests/off.sql\n{{ config(enabled=false) }} select 1`,
    );
    const results = await run({}, ["test.shop.off", "test.shop.gone", "model.shop.orders"]);
    expect(results.map(({ status }) => status)).toEqual(["skipped", "skipped", "skipped"]);
    expect(warehouse.queries).toEqual([]);
  });

  it("when the run is cancelled, which also stops the queue", async () => {
    const controller = new AbortController();
    const settings = { "plumbline.tests.concurrency": 2 };
    const { run, warehouse } = createTestProject(createSingularTests(5), { settings, onQuery: waitUntilAborted });
    const running = run({ signal: controller.signal });
    await expect.poll(() => warehouse.queries.length).toBe(2);
    controller.abort();
    expect((await running).map(({ status, message }) => `${status} ${message}`)).toEqual(
      Array(5).fill("skipped Cancelled."),
    );
    expect(warehouse.queries).toHaveLength(2);
  });

  it("when the warehouse is unreachable, and no further query is sent", async () => {
    const onQuery = () => Promise.reject(new WarehouseError("connection", "Refused"));
    const { run, results, warehouse } = createTestProject(createSingularTests(30), {
      onQuery,
      settings: { "plumbline.tests.concurrency": 1 },
    });
    await expect(run()).rejects.toThrow("Refused");
    expect(results.map(({ status }) => status)).toEqual(Array(30).fill("error"));
    expect(warehouse.queries).toHaveLength(1);
  });

  it("when it requires dbt and the warehouse is unreachable, and dbt is not started", async () => {
    const onQuery = () => Promise.reject(new WarehouseError("connection", "Refused"));
    const storeFailuresTest = "//- /tests/stores.sql\n{{ config(store_failures=true) }} select 1";
    const { run, results, dbtCalls } = createTestProject(createOrdersFixture() + storeFailuresTest, { onQuery });
    await expect(run()).rejects.toThrow("Refused");
    expect(results.map(({ status, message }) => `${status} ${message}`)).toEqual(Array(2).fill("error Refused"));
    expect(dbtCalls).toEqual([]);
  });

  it("when its YAML is invalid, although the rest of the file parses", async () => {
    const { run, warehouse } = createTestProject(
      createOrdersFixture(`not_null:\n              config:\n                where: "id > 1" and\n`),
    );
    expect(await run({ isAutomatic: true })).toMatchObject([
      { status: "error", message: expect.stringContaining("schema.yml") },
    ]);
    expect(warehouse.queries).toEqual([]);
  });

  it.each([
    ["directly", "select * from {{ source('raw', 'visits') }}"],
    ["through an ephemeral model", "select * from {{ ref('between') }}"],
  ])("when an invalid YAML line may have named the table that it reads %s", async (_, sql) => {
    const { run } = createTestProject(`//- /tests/t.sql\n${sql}
//- /models/between.sql
{{ config(materialized='ephemeral') }} select * from {{ source('raw', 'visits') }}
//- /models/sources.yml
sources:
  - name: raw
    tables:
      - name: visits
        identifier: "visits" 2
`);
    expect(await run()).toMatchObject([{ status: "error", message: expect.stringContaining("sources.yml") }]);
  });

  it("when its macro is defined twice", async () => {
    const other = createGenericTest("select 1").replace("check.sql", "other.sql");
    expect(
      await createTestProject(createOrdersFixture("check") + createGenericTest("select 1 where false") + other).run(),
    ).toMatchObject([{ status: "error", message: expect.stringContaining("test_check is defined twice") }]);
  });

  it("when another test has the same ID, because they differ only in config", async () => {
    const duplicateFixture = createOrdersFixture(
      "not_null: { config: { where: id > 1 } }",
      "select 1",
      "          - not_null\n",
    );
    expect(await createTestProject(duplicateFixture).run()).toMatchObject([
      { status: "error", message: expect.stringContaining("twice") },
    ]);
  });

  it.each([
    ["an entry that dbt rejects", "//- /models/more.yml\nseeds: [{ name: s, columns: 1 }]\nmodels: 1", "more.yml"],
    ["unparseable YAML of other nodes", "//- /models/sources.yml\nsources: [", "sources.yml"],
    ["a broken ref elsewhere", "//- /models/other.sql\nselect * from {{ ref('typo') }}", "typo"],
  ])("when the project has %s, which prevents dbt parse", async (_, files, cause) => {
    const [result] = await createTestProject(createOrdersFixture() + files).run();
    expect(result).toMatchObject({ status: "skipped", message: expect.stringContaining(cause) });
  });

  it("when the workspace is not trusted", async () => {
    await expect(createTestProject(createOrdersFixture(), { trusted: false }).run()).rejects.toThrow("not trusted");
  });

  it("when the profile cannot be read, which throws immediately", async () => {
    const { run, dbtCalls } = createTestProject(`${createOrdersFixture()}//- /profiles.yml\nother: {}`);
    await expect(run()).rejects.toThrow(/profile/);
    expect(dbtCalls).toEqual([]);
  });

  it("when its macro raises an error", async () => {
    const fixture =
      createOrdersFixture("check") + createGenericTest('{{ exceptions.raise_compiler_error("no good") }}');
    const { run, dbtCalls } = createTestProject(fixture);
    expect(await run()).toMatchObject([{ status: "error", message: expect.stringContaining("no good") }]);
    expect(dbtCalls).toEqual([]);
  });

  it("when its table is missing, and the result names the node to build or draft", async () => {
    const [result] = await createTestProject(createOrdersFixture(), { unbuilt: ["orders"] }).run();
    expect(result).toMatchObject({
      status: "error",
      missing: { nodes: [{ id: "model.shop.orders" }], canDraft: true },
    });
    expect(result.message).toMatch(/orders has not been built.*"orders"/);
  });

  it("when it only looks up the columns of a missing table", async () => {
    const body = "select 1 where {{ adapter.get_columns_in_relation(model) | length }} > 5";
    const results = await createTestProject(createOrdersFixture("check") + createGenericTest(body), {
      unbuilt: ["orders"],
    }).run();
    expect(results).toMatchObject([{ status: "error", missing: { canDraft: true } }]);
  });
});

describe("a native run", () => {
  it("enforces the concurrency limit across overlapping runs", async () => {
    let [active, maxActive] = [0, 0];
    const onQuery = async () => {
      maxActive = Math.max(maxActive, ++active);
      await setTimeout(2);
      active--;
    };
    const { run } = createTestProject(createSingularTests(12), {
      onQuery,
      settings: { "plumbline.tests.concurrency": 3 },
    });
    await Promise.all([run(), run()]);
    expect(maxActive).toBe(3);
  });

  it("uses unsaved text", async () => {
    const { run, edit, warehouse } = createTestProject(createSingularTests(1));
    edit("tests/t0.sql", () => "select 'unsaved'");
    await run();
    expect(warehouse.queries[0]).toContain("'unsaved'");
  });

  it("maps a warehouse error to its source location", async () => {
    const onQuery = (sql) => Promise.reject(new WarehouseError("sql", "No column", sql.indexOf("oops")));
    const text = "{{ config(severity='warn') }}\r\nselect 1,\r\n  oops";
    const { run, path } = createTestProject(`//- /tests/t.sql\n${text}`, { onQuery });
    const [{ errorAt }] = await run();
    expect([errorAt.file, errorAt.span.start]).toEqual([path("tests/t.sql"), text.indexOf("oops")]);
  });
});

const UNIT_TEST = "unit_tests:\n  - { name: unit, model: orders, given: [], expect: { rows: [] } }\n";
const createHookFixture = (sql) => createProjectFile(`on-run-start: ${JSON.stringify(sql)}`);

describe("the fallback to dbt", () => {
  const cases = {
    "a unit test": `//- /models/orders.sql\nselect 1\n//- /models/schema.yml\n${UNIT_TEST}`,
    "an overridden materialization": `${createOrdersFixture()}//- /macros/m.sql\n{% materialization test, default %}{% endmaterialization %}`,
    "an overridden get_test_sql": `${createOrdersFixture()}//- /macros/m.sql\n{% macro default__get_test_sql(a, b, c, d, limit) %}{% endmacro %}`,
    "a sql_header":
      createProjectFile("flags: { require_sql_header_in_test_configs: true }") +
      createOrdersFixture("not_null: { config: { sql_header: 'set x = 1;' } }"),
    "another warehouse": createOrdersFixture("not_null: { config: { snowflake_warehouse: big } }"),
    "a hook that sets up the session": createHookFixture("set timezone = 'UTC'") + createOrdersFixture(),
    "a hook that cannot be compiled": createHookFixture("{% do run_query('select 1') %}") + createOrdersFixture(),
    "a hook that inserts into its table":
      createHookFixture("grant all on x to y; insert into main.orders values (1)") + createOrdersFixture(),
    "a hook with INSERT OR IGNORE":
      createHookFixture("insert or ignore into main.orders values (1)") + createOrdersFixture(),
    "a hook with DELETE FROM ONLY": createHookFixture("delete from only main.orders") + createOrdersFixture(),
    "a hook that computes the name":
      createHookFixture("truncate table identifier('main.orders')") + createOrdersFixture(),
    "a hook that defines a function that a view calls":
      createHookFixture("create or replace macro m.cents(x) as x") +
      createOrdersFixture("not_null", "select m.cents(1) as id"),
    "a macro that writes":
      createOrdersFixture("check") + createGenericTest("{% do run_query('delete from t') %} select 1"),
    "a second statement": "//- /tests/t.sql\nselect 1) x; drop table t; select * from (select 1",
  };

  it.each(Object.entries(cases))("runs %s on request, and skips it on save", async (_, fixture) => {
    const context = createTestProject(fixture, {
      dbt: () => context.getTestIds().map((id) => createDbtResultEvent(id, "fail", 2)),
    });
    expect(await context.run({ isAutomatic: true })).toMatchObject([
      { status: "skipped", message: expect.stringContaining("on save") },
    ]);
    expect(context.dbtCalls).toEqual([]);
    expect(await context.run()).toMatchObject([
      { status: "fail", failures: 2, via: "dbt", notes: [expect.stringContaining("Run by dbt")] },
    ]);
    expect(context.warehouse.queries).toEqual([]);
  });

  it.each(["", "grant select on x to y", "create table if not exists audit (at int); insert into audit values (1)"])(
    "is not used for a test that is unaffected by the hook %j",
    async (sql) =>
      expect(await createTestProject(createHookFixture(sql) + createOrdersFixture()).run()).toMatchObject([
        { via: "native", status: "pass" },
      ]),
  );

  it("is not used for hooks when plumbline.tests.ignoreRunHooks is set", async () => {
    const settings = { "plumbline.tests.ignoreRunHooks": true };
    expect(
      await createTestProject(createHookFixture("set x = 1") + createOrdersFixture(), { settings }).run(),
    ).toMatchObject([{ via: "native" }]);
  });

  it.each([["--vars", "{a: 1}"], ["--defer"]])("runs every test when dbt test has the argument %s", async (...args) => {
    const { run, dbtCalls } = createTestProject(createOrdersFixture(), {
      settings: { "dbt.testModelCommandAdditionalParams": args },
    });
    expect(await run()).toMatchObject([{ via: "dbt" }]);
    expect(dbtCalls[0]).toEqual(expect.arrayContaining(args));
  });

  const storeFailuresFixture = createOrdersFixture("not_null: { config: { store_failures: true } }");

  it("is used for store_failures, except on save, which runs the test without storing", async () => {
    const { run } = createTestProject(storeFailuresFixture, { onQuery: () => createTestQueryResult(1) });
    expect(await run({ isAutomatic: true })).toMatchObject([
      { status: "fail", notes: [expect.stringContaining("not stored")] },
    ]);
    expect(await run()).toMatchObject([{ via: "dbt" }]);
  });

  it("retains the test's SQL, and detects a missing table without starting dbt", async () => {
    expect(await createTestProject(storeFailuresFixture).run()).toMatchObject([
      { sql: expect.stringContaining('."orders"') },
    ]);
    const { run, dbtCalls } = createTestProject(storeFailuresFixture, { unbuilt: ["orders"] });
    expect(await run()).toMatchObject([{ status: "error", missing: { canDraft: true } }]);
    expect(dbtCalls).toEqual([]);
  });

  it("skips a test when dbt succeeds without reporting it, skips it, or reports another test", async () => {
    const context = createTestProject(storeFailuresFixture, {
      dbt: () => [
        createDbtResultEvent("test.shop.other", "pass"),
        createDbtResultEvent(context.getTestIds()[0], "skipped"),
      ],
    });
    expect(await context.run()).toMatchObject([{ id: context.getTestIds()[0], status: "skipped" }]);
  });

  it("reports an error when dbt 2 counts a query error as one failure", async () => {
    const dbt = () => {
      const failure = createDbtResultEvent(context.getTestIds()[0], "fail", 1);
      return [{ ...failure, info: { name: "Generic", level: "error", msg: "Binder Error" } }, failure];
    };
    const context = createTestProject(storeFailuresFixture, { dbt, exitCode: 1 });
    expect(await context.run()).toMatchObject([{ status: "error", message: "Binder Error" }]);
  });

  it("reports an error with dbt's message when dbt cannot start", async () => {
    const dbt = () => [{ info: { name: "MainEncounteredError", level: "error", msg: "Parsing Error" }, data: {} }];
    const { run, results } = createTestProject(storeFailuresFixture, { dbt, exitCode: 2 });
    await expect(run()).rejects.toThrow("Parsing Error");
    expect(results).toMatchObject([{ status: "error", message: "Parsing Error" }]);
  });

  it.each([
    ["models/schema.yml", "skipped"],
    ["models/orders.sql", "skipped"],
    ["macros/m.sql", "skipped"],
    ["dbt_project.yml", "skipped"],
    ["models/other.sql", "pass"],
  ])("with %s unsaved reports %s", async (file, status) => {
    const fixture = `${storeFailuresFixture}//- /models/other.sql\nselect 1\n//- /macros/m.sql\n`;
    const context = createTestProject(fixture, { dbt: () => [createDbtResultEvent(context.getTestIds()[0], "pass")] });
    expect(await context.run({ unsavedFiles: () => [context.path(file)] })).toMatchObject([{ status }]);
  });

  it("selects a test without selecting the directory of the same name", async () => {
    const sql = "{{ config(store_failures=true) }} select 1";
    const { run, dbtCalls } = createTestProject(`//- /tests/sums.sql\n${sql}\n//- /tests/sums/daily.sql\n${sql}`);
    await run({}, ["test.shop.sums"]);
    expect(dbtCalls[0].at(-1)).toBe("fqn:shop.sum[s]");
  });

  it("replaces selector metacharacters in a test's path with wildcards", async () => {
    const { run, dbtCalls } = createTestProject(
      "//- /tests/my folder/a+b.sql\n{{ config(store_failures=true) }} select 1",
    );
    await run();
    expect(dbtCalls).toEqual([["test", "--indirect-selection", "empty", "--select", "fqn:shop.my?folder.a?b"]]);
  });
});
