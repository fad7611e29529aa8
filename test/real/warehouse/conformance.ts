import { expect, test } from "vitest";
import type { Warehouse } from "../../../server/src/warehouse/warehouse.ts";
import { createRelation, expectWarehouseError, queryFirstCell } from "./support.ts";

export const SPECIAL_TABLE_NAME = `注文 it's`;
export const SPECIAL_COLUMN_NAMES = ["顧客 名", `a"b`, "c.d"];

/** Returns the statements that create the suite's fixtures. They are valid on every warehouse under test. */
export function buildFixtureSql(schema: string, { specialNames = true } = {}): string[] {
  const specialColumns = SPECIAL_COLUMN_NAMES.map((name) => `"${name.replaceAll('"', '""')}" integer`).join(", ");
  return [
    `create schema ${schema}`,
    `create table ${schema}.orders (id bigint, amount decimal(10,2), note varchar, placed date)`,
    `insert into ${schema}.orders values (9007199254740993, 12.50, 'こんにちは', date '2024-02-29'), (2, null, '', null), (3, 0.10, null, null)`,
    `comment on table ${schema}.orders is 'One row an order'`,
    `comment on column ${schema}.orders.note is '備考'`,
    `create view ${schema}.recent as select id from ${schema}.orders`,
    ...(specialNames ? [`create table ${schema}."${SPECIAL_TABLE_NAME}" (${specialColumns})`] : []),
  ];
}

export interface WarehouseUnderTest {
  readonly warehouse: Warehouse;
  readonly database: string;
  readonly schema: string;
  /** Expected types of `id`, `amount`, `note` and `placed`. */
  readonly types: readonly string[];
  /** A query that returns the numbers 1 to 2500 in column `n`. */
  readonly sequenceQuery: string;
  readonly endlessQuery: string;
  /** Checks directly at the warehouse whether `endlessQuery` is running. */
  readonly isRunning: () => Promise<boolean>;
}

type ConformanceCheck = "error offsets" | "cancel" | "column comments" | "special characters" | "views";

/** Defines the tests that every back end must pass. The last closes the warehouse. `skippedChecks` is for emulators. */
export function defineConformanceTests(
  getBackend: () => WarehouseUnderTest,
  skippedChecks: readonly ConformanceCheck[] = [],
): void {
  const getRelation = (identifier: string) =>
    createRelation(getBackend().database, getBackend().schema, identifier, false);
  const getLowerCaseNames = (items: readonly { name: string }[]) => items.map(({ name }) => name.toLowerCase());

  test("a table has its columns in order, with types and comments", async () => {
    const table = await getBackend().warehouse.getTable(getRelation("orders"));
    expect(getLowerCaseNames(table.columns)).toEqual(["id", "amount", "note", "placed"]);
    expect(table.columns.map(({ type }) => type)).toEqual(getBackend().types);
    if (!skippedChecks.includes("column comments"))
      expect(table.columns.map(({ comment }) => comment)).toEqual([undefined, undefined, "備考", undefined]);
    expect(table).toMatchObject({ isView: false, comment: "One row an order" });
  });

  test("an unquoted name is case-insensitive", async () => {
    const table = await getBackend().warehouse.getTable(getRelation("Recent"));
    expect([table.comment, getLowerCaseNames(table.columns)]).toEqual([undefined, ["id"]]);
    if (!skippedChecks.includes("views")) expect(table.isView).toBe(true);
  });

  test("describe returns the same type names as the table's metadata", async () => {
    const columns = await getBackend().warehouse.describe(
      `-- note\nwith o as (select * from ${getRelation("orders").sql}) select * from o; -- end`,
    );
    expect(columns.map(({ type }) => type)).toEqual(getBackend().types);
  });

  test("describing a query does not run it", async () => {
    expect(await getBackend().warehouse.describe(getBackend().endlessQuery)).toHaveLength(1);
  });

  test("a schema lists its tables with their columns, and a missing one lists none", async () => {
    const { warehouse, database } = getBackend();
    const tables = await warehouse.listTables(getRelation("orders"));
    expect(getLowerCaseNames(tables).slice(0, 2)).toEqual(["orders", "recent"]);
    expect(tables[0]).toEqual(await warehouse.getTable(getRelation("orders")));
    expect(await warehouse.listTables(createRelation(database, "no_such_schema"))).toEqual([]);
  });

  if (!skippedChecks.includes("special characters"))
    test("quotes, dots, spaces and Japanese in names are escaped", async () => {
      const table = await getBackend().warehouse.getTable({ ...getRelation(`"${SPECIAL_TABLE_NAME}"`) });
      expect(table.columns.map(({ name }) => name)).toEqual(SPECIAL_COLUMN_NAMES);
      const injected = getRelation(`"x' or table_name = 'orders\\"`);
      expect((await expectWarehouseError(getBackend().warehouse.getTable(injected))).kind).toBe("missing-relation");
    });

  test("values are exact, and null differs from empty text", async () => {
    const result = await getBackend().warehouse.query(
      `select o.*, id > 2 as big from ${getRelation("orders").sql} o order by id desc;`,
      {
        limit: 3,
      },
    );
    expect(result.rows).toEqual([
      ["9007199254740993", "12.50", "こんにちは", "2024-02-29", "true"],
      ["3", "0.10", null, null, "true"],
      ["2", null, "", null, "false"],
    ]);
    expect(result.truncated).toBe(false);
  });

  test("a result without rows still has its columns", async () => {
    const result = await getBackend().warehouse.query(`select id from ${getRelation("orders").sql} where id < 0`, {
      limit: 5,
    });
    expect([getLowerCaseNames(result.columns), result.rows]).toEqual([["id"], []]);
  });

  test.each([
    ["", 1200, 1200, true],
    ["", Infinity, 2500, false],
    [" limit 2000", 999, 999, true],
    [" limit 999", 999, 999, false],
  ])("rows keep their order with '%s' and a limit of %d", async (clause, limit, rowCount, truncated) => {
    const result = await getBackend().warehouse.query(`${getBackend().sequenceQuery} order by n desc${clause}`, {
      limit,
    });
    expect(result.rows).toEqual(Array.from({ length: rowCount }, (_, index) => [String(2500 - index)]));
    expect(result.truncated).toBe(truncated);
  });

  test("a missing table's error names the relation", async () => {
    const { warehouse } = getBackend();
    const error = await expectWarehouseError(warehouse.getTable(getRelation("never_built")));
    expect([error.kind, error.message]).toEqual([
      "missing-relation",
      expect.stringContaining(getRelation("never_built").sql),
    ]);
    const queryError = await expectWarehouseError(
      warehouse.query(`select * from ${getRelation("never_built").sql}`, { limit: 1 }),
    );
    expect([queryError.kind, queryError.message]).toEqual(["missing-relation", expect.stringMatching(/never_built/i)]);
  });

  test("an error in the SQL leaves the connection usable", async () => {
    const { warehouse } = getBackend();
    expect(
      (
        await expectWarehouseError(
          warehouse.query(`select nothing_here from ${getRelation("orders").sql}`, { limit: 1 }),
        )
      ).kind,
    ).toBe("sql");
    expect(await queryFirstCell(warehouse, "select 1")).toBe("1");
  });

  test("concurrent calls each receive their own result", async () => {
    const numbers = ["1", "2", "3", "4", "5", "6"];
    expect(await Promise.all(numbers.map((n) => queryFirstCell(getBackend().warehouse, `select ${n}`)))).toEqual(
      numbers,
    );
  });

  if (!skippedChecks.includes("error offsets")) {
    test.each(["", "-- first\r\n\r\n"])("an error has its offset in the caller's SQL, after %j", async (prefix) => {
      const { warehouse } = getBackend();
      const sql = `${prefix}select '注文😀' as a, nothing_here from ${getRelation("orders").sql}`;
      const errors = [
        await expectWarehouseError(warehouse.query(sql, { limit: 1 })),
        await expectWarehouseError(warehouse.describe(sql)),
      ];
      expect(errors.map(({ offset }) => offset)).toEqual(Array(2).fill(sql.indexOf("nothing_here")));
    });
  }

  if (!skippedChecks.includes("cancel")) {
    test.each(["abort", "close"])(
      "%s cancels a query before its first row, and the query does not block others",
      async (method) => {
        const { warehouse, endlessQuery, isRunning } = getBackend();
        const controller = new AbortController();
        const states: string[] = [];
        const outcome = warehouse
          .query(endlessQuery, { limit: 1, signal: controller.signal, onProgress: ({ state }) => states.push(state) })
          .catch((error) => error);
        await expect.poll(isRunning, { timeout: 20_000 }).toBe(true);
        expect(await queryFirstCell(warehouse, "select 1")).toBe("1");
        if (method === "abort") controller.abort("stopped by the user");
        else await warehouse.close();
        expect(String(await outcome)).toMatch(method === "abort" ? "stopped by the user" : "connection was closed");
        expect(states).not.toEqual([]);
        await expect.poll(isRunning, { timeout: 20_000 }).toBe(false);
      },
    );
  }
}
