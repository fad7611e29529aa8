import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Warehouse } from "../../../server/src/warehouse/warehouse.ts";
import { type PostgresHarness, startPostgres } from "../../harness/postgres.ts";
import { startRedshiftProxy } from "../../harness/redshift.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { connectWarehouse, expectWarehouseError, queryFirstCell } from "./support.ts";

describeWithTools(["dbt", "postgres"], "dbt-redshift and its driver against Postgres", () => {
  let harness: PostgresHarness;
  let proxy: Awaited<ReturnType<typeof startRedshiftProxy>>;
  const countSessions = async (condition: string) =>
    Number(await harness.runSql(`select count(*) from pg_stat_activity where ${condition}`));

  beforeAll(async () => {
    // The driver cannot negotiate SCRAM with Postgres.
    harness = await startPostgres("password");
    proxy = await startRedshiftProxy(Number(harness.createTarget("public").port));
    await harness.runSql(`create table orders as select 1::bigint as id, 'é'::varchar(7) as note, 1.5::numeric(10,2) as amount;
      create sequence invoice_number;
      create role analyst superuser`);
  });
  afterAll(async () => {
    proxy?.stop();
    await harness?.stop();
  });

  describe.each([false, true])("with autocommit: %s", (autocommit) => {
    let warehouse: Warehouse;
    beforeAll(async () => {
      const fields = { type: "redshift", port: proxy.port, sslmode: "disable", role: "analyst", autocommit };
      warehouse = await connectWarehouse(harness.createTarget("public", fields));
    });

    test("holds no lock after a query, and keeps the profile's role", async () => {
      const columns = [
        { name: "id", type: "bigint" },
        { name: "note", type: "character varying(7)" },
        { name: "amount", type: "numeric(10,2)" },
      ];
      expect(await warehouse.query("select * from orders", { limit: 1 })).toMatchObject({
        columns,
        rows: [["1", "é", "1.50"]],
      });
      expect(await warehouse.describe("select * from orders")).toEqual(columns);
      expect(await countSessions("state like 'idle in%'")).toBe(0);
      expect(await queryFirstCell(warehouse, "select current_user::text")).toBe("analyst");
    });

    test("is read-only, and keeps its connection after an error", async () => {
      const processId = await queryFirstCell(warehouse, "select pg_backend_pid()");
      const error = await expectWarehouseError(queryFirstCell(warehouse, "select nextval('invoice_number')"));
      expect(error.message).toBe("cannot execute nextval() in a read-only transaction");
      expect(await queryFirstCell(warehouse, "select pg_backend_pid()")).toBe(processId);
    });

    test("reports an error's kind and position", async () => {
      const sql = "select '注文😀',\n 1 from never_built";
      const expected = { kind: "missing-relation", offset: sql.indexOf("never_built") };
      expect(await expectWarehouseError(queryFirstCell(warehouse, sql))).toMatchObject(expected);
      expect(await expectWarehouseError(warehouse.describe(sql))).toMatchObject(expected);
    });

    test("stops fetching at the row limit", async () => {
      const sql = "select n, 1 / (n - 2000) from generate_series(1, 3000) as t (n) limit 1500 * 2";
      expect((await warehouse.query(sql, { limit: 1500 })).rows).toHaveLength(1500);
    });

    test.each(["", " limit 1 + 1"])("repeats 'select *%s' after the table's columns change", async (clause) => {
      for (const value of ["1", "'a'::text"]) {
        await harness.runSql(`drop table if exists rebuilt; create table rebuilt as select ${value} as v`);
        expect(await queryFirstCell(warehouse, `select * from rebuilt${clause}`)).toBe(value === "1" ? "1" : "a");
      }
    });

    test("cancels a query, and reconnects", async () => {
      const controller = new AbortController();
      const outcome = warehouse.query("select pg_sleep(600)", { limit: 1, signal: controller.signal }).catch(String);
      await expect.poll(() => countSessions("wait_event = 'PgSleep'"), { timeout: 20_000 }).toBe(1);
      controller.abort();
      await outcome;
      await expect.poll(() => countSessions("wait_event = 'PgSleep' or state like 'idle in%'")).toBe(0);
      expect(await queryFirstCell(warehouse, "select 1")).toBe("1");
    });
  });
});
