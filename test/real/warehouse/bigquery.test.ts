import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openCommandWarehouse } from "../../../server/src/warehouse/command.ts";
import type { Warehouse, WarehouseColumn } from "../../../server/src/warehouse/warehouse.ts";
import { type BigQueryMock, startBigQueryMock } from "../../harness/bigquery.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { createDbtProject, createRelation, expectWarehouseError, openTestWarehouse } from "./support.ts";

const COLUMNS = [
  "id INT64",
  "tags ARRAY<STRING>",
  "address STRUCT<`city` STRING>",
  "items ARRAY<STRUCT<`price` NUMERIC>>",
];
const QUERY = "select * from sales.orders";
const orders = createRelation("shop", "sales", "orders");
const formatColumns = (columns: readonly WarehouseColumn[]) => columns.map(({ name, type }) => `${name} ${type}`);

describeWithTools(["dbt"], "dbt-bigquery against a mock of the REST API", () => {
  let mock: BigQueryMock;
  let warehouse: Warehouse;
  const getLastJob = () => [...mock.jobs.values()].at(-1);

  beforeAll(async () => {
    mock = await startBigQueryMock();
    const dbt = createDbtProject({ ...mock.output, maximum_bytes_billed: 1000 });
    const queryComment = { comment: '{"team": "finance"}', "job-label": true };
    appendFileSync(join(dbt.root, "dbt_project.yml"), `query-comment: ${JSON.stringify(queryComment)}\n`);
    warehouse = await openTestWarehouse(dbt);
  });
  afterAll(() => mock.stop());

  test("reads metadata and descriptions without starting a job", async () => {
    const table = await warehouse.getTable(orders);
    expect(formatColumns(table.columns)).toEqual(COLUMNS);
    expect([table.isView, table.comment, table.columns[0].comment]).toEqual([false, "One row an order", "主キー"]);
    expect(await warehouse.listTables(orders)).toEqual([table]);
    expect(await warehouse.listTables(createRelation("shop", "absent"))).toEqual([]);
    expect((await expectWarehouseError(warehouse.getTable(createRelation("shop", "sales", "absent")))).kind).toBe(
      "missing-relation",
    );
    expect(mock.jobs.size).toBe(0);
  });

  test("describes a query with a dry run, in the table's types", async () => {
    expect(formatColumns(await warehouse.describe(QUERY))).toEqual(COLUMNS);
    expect(getLastJob()?.configuration.dryRun).toBe(true);
  });

  test("returns exact values in the table's types, and fetches only the row limit", async () => {
    const { columns, rows, truncated } = await warehouse.query(`${QUERY} limit @row_count`, { limit: 150 });
    expect(formatColumns(columns)).toEqual(COLUMNS);
    expect(rows[0]).toEqual(["9007199254740993", '["a"]', '{"city":"東京"}', '[{"price":"1.50"}]']);
    expect([rows.length, truncated]).toEqual([150, true]);
    expect(getLastJob()?.fetchedRowCount).toBeLessThanOrEqual(200);
  });

  test("applies the query comment, its job labels and maximum_bytes_billed", async () => {
    await warehouse.query(QUERY, { limit: 1 });
    expect(getLastJob()?.configuration).toMatchObject({
      labels: { team: "finance" },
      query: { query: expect.stringMatching(/^\/\* \{"team": "finance"\} \*\/\nselect/), maximumBytesBilled: "1000" },
    });
  });

  test("maps an error position past the query comment", async () => {
    const sql = "select id,\n  nothing_here from sales.orders";
    expect(await expectWarehouseError(warehouse.query(sql, { limit: 1 }))).toMatchObject({
      message: "Unrecognized name: nothing_here",
      offset: sql.indexOf("nothing_here"),
    });
  });

  test.each(["abort", "close"])("%s cancels the job in its location", async (method) => {
    const controller = new AbortController();
    const outcome = warehouse.query("select endless", { limit: 1, signal: controller.signal }).catch(String);
    await expect.poll(() => getLastJob()?.state, { timeout: 20_000 }).toBe("RUNNING");
    const jobCount = mock.jobs.size;
    if (method === "abort") controller.abort();
    else await warehouse.close();
    await outcome;
    expect([getLastJob()?.isCancelled, mock.jobs.size]).toEqual([true, jobCount]);
  });

  test("the command route reports the same columns", async () => {
    const command = openCommandWarehouse(createDbtProject(mock.output), "dev");
    expect(formatColumns((await command.listTables({ ...orders, identifier: undefined } as never))[0].columns)).toEqual(
      COLUMNS,
    );
    expect(formatColumns(await command.describe(QUERY))).toEqual(COLUMNS);
  });
});
