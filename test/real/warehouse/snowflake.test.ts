import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { type FakesnowHarness, startFakesnow } from "../../harness/fakesnow.ts";
import { startSnowflakeProxy } from "../../harness/snowflake-proxy.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { buildFixtureSql, defineConformanceTests, type WarehouseUnderTest } from "./conformance.ts";
import { connectWarehouse, createRelation, expectWarehouseError, queryFirstCell } from "./support.ts";

describeWithTools(["dbt", "fakesnow"], "Snowflake through the bridge, emulated by fakesnow", () => {
  let harness: FakesnowHarness;
  let backend: WarehouseUnderTest;

  beforeAll(async () => {
    harness = await startFakesnow();
    const warehouse = await connectWarehouse(harness.createTarget("shop", "public"));
    for (const sql of buildFixtureSql("shop.sales", { specialNames: false })) {
      if (!sql.startsWith("comment on column")) await warehouse.query(sql, { limit: 1 });
    }
    backend = {
      warehouse,
      database: "shop",
      schema: "sales",
      types: ["NUMBER(38,0)", "NUMBER(10,2)", "TEXT", "DATE"],
      sequenceQuery: "select n from range(1, 2501) as t (n)",
      endlessQuery: "select sum(n) from range(10000000000000) as t (n)",
      isRunning: async () => false,
    };
  });
  afterAll(() => harness.stop());

  test("a quoted name keeps its case, and one without quotes is upper case", async () => {
    await backend.warehouse.query('create table shop.sales."注文 x" ("Order Id" integer, plain float)', { limit: 1 });
    const { columns } = await backend.warehouse.getTable({ ...createRelation("SHOP", "SALES", "注文 x") });
    expect(columns).toEqual([
      { name: "Order Id", type: "NUMBER(38,0)" },
      { name: "PLAIN", type: "FLOAT" },
    ]);
    expect(
      (await expectWarehouseError(backend.warehouse.getTable(createRelation("SHOP", "SALES", "orders")))).kind,
    ).toBe("missing-relation");
  });

  test("queries, errors and repeated cancel attempts share one login", async () => {
    const proxy = await startSnowflakeProxy(Number(harness.createTarget("shop", "public").port), 3);
    onTestFinished(proxy.stop);
    const warehouse = await connectWarehouse(harness.createTarget("shop", "public", { port: proxy.port }));
    await expectWarehouseError(queryFirstCell(warehouse, "select nothing_here"));
    const controller = new AbortController();
    const outcome = warehouse.query("select 'endless'", { limit: 1, signal: controller.signal }).catch(String);
    await expect.poll(() => proxy.state.isRunning, { timeout: 20_000 }).toBe(true);
    controller.abort();
    await outcome;
    for (let attempt = 0; attempt < 10; attempt++) expect(await queryFirstCell(warehouse, "select 1")).toBe("1");
    expect(proxy.state).toMatchObject({ isRunning: false, loginCount: 1 });
    await warehouse.close();
  });

  // The emulator returns DuckDB's error messages, cannot cancel, stores no column comments, fails on a ' in a name,
  // and omits views from information_schema.tables.
  defineConformanceTests(() => backend, ["error offsets", "cancel", "column comments", "special characters", "views"]);
});
