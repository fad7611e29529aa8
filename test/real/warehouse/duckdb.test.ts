import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { selectRoute } from "../../../server/src/warehouse/route.ts";
import { dbtCommand, dbtPython, describeWithTools } from "../../harness/tools.ts";
import { buildFixtureSql, defineConformanceTests, type WarehouseUnderTest } from "./conformance.ts";
import {
  createDbtProject,
  createRelation,
  expectWarehouseError,
  listChildBridges,
  openTestWarehouse,
  queryFirstCell,
  snapshotFiles,
} from "./support.ts";

const OUTPUT = { type: "duckdb", path: "shop.duckdb" };
const OPEN_READ_WRITE_SCRIPT = "import duckdb, sys; db = duckdb.connect('shop.duckdb');";

function executeStatements(root: string, statements: string[]) {
  return execa(dbtPython, ["-c", `${OPEN_READ_WRITE_SCRIPT} db.execute(sys.argv[1])`, statements.join(";")], {
    cwd: root,
  });
}

describeWithTools(["dbt"], "DuckDB through the bridge", () => {
  const dbt = createDbtProject({ ...OUTPUT, attach: [{ path: "raw.duckdb" }, { path: ":memory:", alias: "scratch" }] });
  let backend: WarehouseUnderTest;
  let files: unknown;

  beforeAll(async () => {
    await executeStatements(dbt.root, [
      ...buildFixtureSql("sales"),
      "attach 'raw.duckdb'",
      "create table raw.events as select 5 as n",
    ]);
    files = snapshotFiles(dbt.root);
    backend = {
      warehouse: await openTestWarehouse(dbt, { lock: 1500 }),
      database: "shop",
      schema: "sales",
      types: ["BIGINT", "DECIMAL(10,2)", "VARCHAR", "DATE"],
      sequenceQuery: "select n from range(1, 2501) as t (n)",
      endlessQuery: "select sum(hash(n)) from range(10000000000000) as t (n)",
      // The file is locked only while a call is running.
      isRunning: async () =>
        (await execa(dbtPython, ["-c", OPEN_READ_WRITE_SCRIPT], { cwd: dbt.root, reject: false })).failed,
    };
  });

  test("Python starts only on the first call", async () => {
    expect(listChildBridges()).toEqual([]);
    await queryFirstCell(backend.warehouse, "select 1");
    expect(listChildBridges()).toHaveLength(1);
  });

  test("a struct stays one column, and nested values are exact", async () => {
    const sql = "select {'a': 9007199254740993, 'b': ['é']} as s";
    expect(await backend.warehouse.describe(sql)).toEqual([{ name: "s", type: "STRUCT(a BIGINT, b VARCHAR[])" }]);
    expect(await queryFirstCell(backend.warehouse, sql)).toBe('{"a":9007199254740993,"b":["é"]}');
  });

  test("attached databases are read too", async () => {
    expect((await backend.warehouse.getTable(createRelation("raw", "main", "events"))).columns).toEqual([
      { name: "n", type: "INTEGER" },
    ]);
  });

  test("nothing is written, to the database or the project", async () => {
    expect(
      (await expectWarehouseError(queryFirstCell(backend.warehouse, "drop table sales.orders"))).message,
    ).toContain("read-only");
    expect(snapshotFiles(dbt.root)).toEqual(files);
  });

  test("another process can write between calls, and the lock error names its PID", async () => {
    const script = `${OPEN_READ_WRITE_SCRIPT} db.execute('create table later as select 7'); print(flush=True); input()`;
    const writer = execa(dbtPython, ["-c", script], { cwd: dbt.root });
    await new Promise((resolve) => writer.stdout.once("data", resolve));
    expect((await expectWarehouseError(queryFirstCell(backend.warehouse, "select 1"))).message).toContain(
      `(PID ${writer.pid}). Try again`,
    );
    writer.stdin.end("\n");
    await writer;
    expect(await queryFirstCell(backend.warehouse, "from later")).toBe("7");
  });

  test("a crash fails the running call, and the next call restarts Python", async () => {
    const pendingError = expectWarehouseError(queryFirstCell(backend.warehouse, backend.endlessQuery));
    await expect.poll(backend.isRunning, { timeout: 60_000 }).toBe(true);
    process.kill(listChildBridges()[0]?.pid ?? Number.NaN, "SIGKILL");
    expect((await pendingError).message).toContain("ended unexpectedly");
    expect(await queryFirstCell(backend.warehouse, "select 1")).toBe("1");
  });

  defineConformanceTests(() => backend);

  test("close terminates Python", () => {
    expect(listChildBridges()).toEqual([]);
  });

  test("a missing file is an empty database that is not created, and an idle bridge exits", async () => {
    const unbuilt = createDbtProject(OUTPUT);
    const warehouse = await openTestWarehouse(unbuilt, { idle: 1000 });
    expect((await expectWarehouseError(queryFirstCell(warehouse, 'from "shop"."main"."orders"'))).kind).toBe(
      "missing-relation",
    );
    expect(existsSync(join(unbuilt.root, "shop.duckdb"))).toBe(false);
    await expect.poll(listChildBridges, { timeout: 60_000 }).toEqual([]);
  });
});

describeWithTools(["dbt"], "dbt without a detectable Python environment", () => {
  const dbt = createDbtProject(OUTPUT, {
    python: undefined,
    command: ["./wrapper"],
    env: { VIRTUAL_ENV: "", CONDA_PREFIX: "" },
  });
  const orders = createRelation("shop", "sales", "orders");

  beforeAll(async () => {
    writeFileSync(join(dbt.root, "wrapper"), `#!/bin/sh\necho starting\n'${dbtCommand}' "$@"\n`);
    chmodSync(join(dbt.root, "wrapper"), 0o755);
    await executeStatements(dbt.root, buildFixtureSql("sales"));
  });

  describe("the command route", () => {
    test("returns a table's columns", async () => {
      expect(selectRoute(dbt, "dev").kind).toBe("command");
      const table = await (await openTestWarehouse(dbt)).getTable(orders);
      expect(table.columns.map(({ name, type }) => `${name} ${type}`)).toContain("amount DECIMAL(10,2)");
    });

    test("returns rows for SQL that contains Jinja delimiters", async () => {
      const sql = `select id, '{{ x }} {% y %} \\ "注😀' as t, null as n, true as b from ${orders.sql} order by id desc`;
      expect(await (await openTestWarehouse(dbt)).query(sql, { limit: 1 })).toMatchObject({
        rows: [["9007199254740993", '{{ x }} {% y %} \\ "注😀', null, "true"]],
        truncated: true,
      });
    });

    test("reports a missing table, and writes no files to the project", async () => {
      const error = await expectWarehouseError((await openTestWarehouse(dbt)).describe("select * from never_built"));
      expect([error.kind, error.message]).toEqual(["missing-relation", expect.stringContaining("never_built")]);
      expect(snapshotFiles(dbt.root).map(([name]) => name)).toEqual([
        "dbt_project.yml",
        "profiles.yml",
        "shop.duckdb",
        "wrapper",
      ]);
    });
  });
});
