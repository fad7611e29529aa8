import { afterAll, beforeAll, expect, test } from "vitest";
import { createAdapterWarehouse } from "../../../server/src/warehouse/adapter-calls.ts";
import { Bridge } from "../../../server/src/warehouse/bridge/index.ts";
import { openCommandWarehouse } from "../../../server/src/warehouse/command.ts";
import { POSTGRES_PASSWORD, type PostgresHarness, startPostgres } from "../../harness/postgres.ts";
import { dbtPython, describeWithTools } from "../../harness/tools.ts";
import { buildFixtureSql, defineConformanceTests, SPECIAL_TABLE_NAME, type WarehouseUnderTest } from "./conformance.ts";
import {
  connectWarehouse,
  createDbtProject,
  createRelation,
  expectWarehouseError,
  listChildBridges,
  queryFirstCell,
} from "./support.ts";

const NEXT_VALUE = "select nextval('public.invoice_number')";
/** Has a limit that cannot be lowered in the SQL, and fails at row 2000. */
const LATE_FAILURE_QUERY = "select n, 1 / (n - 2000) from generate_series(1, 3000) as t (n) limit 1500 * 2";

describeWithTools(["dbt", "postgres"], "Postgres through the bridge", () => {
  let harness: PostgresHarness;
  let backend: WarehouseUnderTest;

  beforeAll(async () => {
    harness = await startPostgres();
    await harness.runSql(
      [
        ...buildFixtureSql("sales"),
        "create role analyst",
        "grant usage on schema sales to analyst",
        "grant select, delete on all tables in schema sales to analyst",
        "create table secret (a varchar(7), b numeric, c char(2)[], d timestamptz, e numeric(5,1)[], f jsonb, g integer, h timestamp(3), i bit(4), j interval day to second(2))",
        "create sequence invoice_number",
        "grant usage on sequence invoice_number to analyst",
        "alter table secret drop column g",
      ].join(";\n"),
    );
    backend = {
      warehouse: await connectWarehouse(harness.createTarget("sales", { role: "analyst" })),
      database: "postgres",
      schema: "sales",
      types: ["bigint", "numeric(10,2)", "character varying", "date"],
      sequenceQuery: "select n from generate_series(1, 2500) as t (n)",
      endlessQuery: "select pg_sleep(600)",
      isRunning: async () =>
        (await harness.runSql("select count(*) from pg_stat_activity where wait_event = 'PgSleep'")) !== "0",
    };
  });
  afterAll(() => harness?.stop());

  test("sized, array and unbounded numeric types are the same in metadata and describe", async () => {
    const types = (await backend.warehouse.getTable(createRelation("postgres", "public", "secret"))).columns.map(
      ({ type }) => type,
    );
    expect(types).toHaveLength(9);
    const described = await backend.warehouse.describe(
      `select ${types.map((type, n) => `null::${type} as c${n}`).join(", ")}`,
    );
    expect(described.map(({ type }) => type)).toEqual(types);
  });

  test("a call is read-only, holds no lock, and retains the profile's role", async () => {
    for (const sql of ["delete from sales.orders", NEXT_VALUE]) {
      expect((await expectWarehouseError(queryFirstCell(backend.warehouse, sql))).message).toContain(
        "in a read-only transaction",
      );
    }
    expect(await harness.runSql("select is_called from invoice_number")).toBe("f");
    expect(await harness.runSql("select count(*) from pg_stat_activity where state like 'idle in%'")).toBe("0");
    expect(await harness.runSql("select count(*) from sales.orders")).toBe("3");
    for (let attempt = 0; attempt < 10; attempt++)
      expect(await queryFirstCell(backend.warehouse, "select current_user")).toBe("analyst");
    expect((await expectWarehouseError(queryFirstCell(backend.warehouse, "select * from public.secret"))).kind).toBe(
      "permission",
    );
  });

  test("a profile with autocommit is read-only too", async () => {
    const warehouse = await connectWarehouse(harness.createTarget("sales", { autocommit: true }));
    expect((await expectWarehouseError(queryFirstCell(warehouse, NEXT_VALUE))).message).toContain(
      "in a read-only transaction",
    );
    await warehouse.close();
  });

  test("the command route is read-only, and stops fetching at the row limit", async () => {
    const command = openCommandWarehouse(createDbtProject(harness.createTarget("sales")), "dev");
    expect((await expectWarehouseError(queryFirstCell(command, NEXT_VALUE))).message).toContain(
      "in a read-only transaction",
    );
    expect((await command.query(LATE_FAILURE_QUERY, { limit: 1500 })).rows).toHaveLength(1500);
  });

  test("rows past the limit are never computed, and an error keeps its position", async () => {
    const { columns, rows, truncated } = await backend.warehouse.query(LATE_FAILURE_QUERY, { limit: 1500 });
    expect([columns[0], rows.length, truncated]).toEqual([{ name: "n", type: "integer" }, 1500, true]);
    expect(
      (await expectWarehouseError(queryFirstCell(backend.warehouse, "select nothing_here limit 5 * 2"))).offset,
    ).toBe(7);
    expect(await backend.warehouse.query("select 1 as n where false limit 5 * 2", { limit: 1 })).toMatchObject({
      columns: [{ name: "n" }],
      rows: [],
    });
  });

  test("a query carries dbt's default comment", async () => {
    expect(await queryFirstCell(backend.warehouse, "select current_query()")).toMatch(/^\/\* \{"app": "dbt".*"shop"/);
  });

  test("reports a connection terminated during a query, and reconnects", async () => {
    const pendingError = expectWarehouseError(queryFirstCell(backend.warehouse, backend.endlessQuery));
    await expect.poll(backend.isRunning, { timeout: 60_000 }).toBe(true);
    await harness.runSql("select pg_terminate_backend(pid) from pg_stat_activity where wait_event = 'PgSleep'");
    expect((await pendingError).kind).toBe("connection");
    expect(await queryFirstCell(backend.warehouse, "select 1")).toBe("1");
  });

  test("reconnects without an error after the server closes idle connections", async () => {
    await harness.runSql("select pg_terminate_backend(pid, 5000) from pg_stat_activity where application_name = 'dbt'");
    expect(await queryFirstCell(backend.warehouse, "select 1")).toBe("1");
  });

  test("the password is in no process's arguments and no error", async () => {
    expect(listChildBridges().map(({ commandLine }) => commandLine.includes("canary"))).toEqual([false]);
    const error = await expectWarehouseError(
      queryFirstCell(backend.warehouse, `select '${POSTGRES_PASSWORD}'::integer`),
    );
    expect(error.message).toContain('integer: "*****"');
  });

  test("an adapter without a dedicated driver falls back to dbt's macros", async () => {
    const dbt = createDbtProject(harness.createTarget("sales"));
    const bridge = new Bridge(dbt, dbt.getConnection("dev"), dbtPython, { response: 0, idle: 60_000, lock: 0 });
    const warehouse = createAdapterWarehouse((request, signal) => bridge.call({ ask: request }, signal));
    const orders = createRelation("postgres", "sales", "orders");
    try {
      expect((await warehouse.getTable(orders)).columns.map(({ name, type }) => `${name} ${type}`)).toEqual([
        "id bigint",
        "amount numeric(10,2)",
        "note character varying",
        "placed date",
      ]);
      const tables = await warehouse.listTables({ ...orders, identifier: undefined } as never);
      expect(tables.map(({ name }) => name).sort()).toEqual(["orders", "recent", SPECIAL_TABLE_NAME]);
      expect(tables).toContainEqual(await backend.warehouse.getTable(orders));
      expect(await warehouse.describe("select 1 as one -- end")).toEqual([{ name: "one", type: "integer" }]);
      expect((await warehouse.query(`select max(id) from ${orders.sql}`, { limit: 1 })).rows).toEqual([
        ["9007199254740993"],
      ]);
    } finally {
      await bridge.close();
    }
  });

  defineConformanceTests(() => backend);

  test("classifies a wrong password and a refused connection", async () => {
    const warehouse = await connectWarehouse(harness.createTarget("sales", { pass: "canary-wrong", retries: 0 }));
    const passwordError = await expectWarehouseError(queryFirstCell(warehouse, "select 1"));
    expect([passwordError.kind, passwordError.message]).toEqual(["credentials", expect.not.stringContaining("canary")]);
    await harness.stop();
    const connectionError = await expectWarehouseError(queryFirstCell(warehouse, "select 1"));
    expect([connectionError.kind, connectionError.message]).toEqual([
      "connection",
      expect.stringContaining("Connection refused"),
    ]);
  });
});
