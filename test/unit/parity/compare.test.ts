import { expect, test } from "vitest";
import { compareWithReference, listDifferences } from "../../../scripts/parity/compare.ts";
import { formatReport } from "../../../scripts/parity/report.ts";

const ID = "model.shop.orders";
const orders = {
  unique_id: ID,
  database: "db",
  schema: "main",
  alias: "orders",
  config: { materialized: "view" },
  depends_on: { nodes: ["a", "b"] },
};

function compareOutputs(dbt, actual) {
  const createSqlByMode = (sql) => ({ incremental: sql ? { [ID]: sql } : {}, fullRefresh: {} });
  return compareWithReference(
    { nodes: [], selectors: [], ...dbt, compiled: createSqlByMode(dbt.sql), recompiled: createSqlByMode(dbt.again) },
    {
      nodes: [],
      selectors: [],
      ...actual,
      compiled: { incremental: [{ unique_id: ID, ...actual.sql }], fullRefresh: [] },
    },
  );
}

test.each([
  [{ depends_on: { nodes: ["b", "a", "a"] } }, ["same"]],
  [{ depends_on: { nodes: ["a"] } }, ["edges"]],
  [{ depends_on: { nodes: ["a", "b", "c"] } }, ["edges"]],
  [{ database: null, alias: "Orders" }, ["database", "alias"]],
  [{ schema: "dev", config: {} }, ["schema", "materialized"]],
  [{ unique_id: "model.shop.other" }, ["missing", "extra"]],
])("a node changed by %j counts as %j", (change, outcomes) => {
  const { nodes } = compareOutputs({ nodes: [orders] }, { nodes: [{ ...orders, ...change }] });
  expect(nodes.flatMap((result) => result.outcomes)).toEqual(outcomes);
  expect(listDifferences(nodes).length > 0).toBe(outcomes[0] !== "same");
});

const unknown = { error: "needs a query", unknown: true };

test.each([
  ["same", false, { sql: "\nselect\r\n  a " }, { compiled_code: "select a" }],
  ["silently different", true, { sql: "select a" }, { compiled_code: "selecta" }],
  ["unknown", true, { sql: "select a" }, unknown],
  ["error", true, { sql: "select a" }, { error: "broken" }],
  ["error", true, { needsWarehouse: true }, { error: "broken" }],
  ["needs warehouse", false, { needsWarehouse: true }, unknown],
  ["guessed", true, { needsWarehouse: true }, { compiled_code: "select a" }],
  ["dbt fails", false, { error: "broken" }, { error: "broken" }],
  ["dbt fails", true, { error: "broken" }, { compiled_code: "select a" }],
])("SQL counts as %s (a difference: %s)", (outcome, differs, dbt, actual) => {
  const { sql } = compareOutputs({ sql: dbt, again: dbt }, { sql: actual });
  expect(sql[0].outcomes).toEqual([outcome]);
  expect(listDifferences(sql)).toHaveLength(differs ? 1 : 0);
});

test.each([
  ["select 3 as run", "changes each run"],
  ["select 3 as other", "silently different"],
  ["select 3 as run limit 1", "silently different"],
])("when two dbt runs differ in one token, %j counts as %s", (actual, outcome) => {
  const dbt = { sql: { sql: "select 1 as run" }, again: { sql: "select 2 as run" } };
  expect(compareOutputs(dbt, { sql: { compiled_code: actual } }).sql[0].outcomes).toEqual([outcome]);
});

test("the report lists differences and the percentage of matching results", () => {
  const createSelectorResults = (...selections) =>
    selections.map((picked) => ({ query: { select: ["x"] }, picked, error: "no" }));
  const comparison = compareOutputs(
    { selectors: createSelectorResults(["a"], ["a"], ["a"], undefined, undefined, []) },
    { selectors: createSelectorResults(["a"], ["b"], undefined, [], undefined, ["a"]) },
  );
  const text = formatReport(comparison, 1);
  expect(text).toContain('{"select":["x"]}: 1 missing (a), 1 extra (b)\n  and 3 more');
  expect(text).toMatch(/\| selector +\| 6 +\| 33\.3% \| 2 +\| 4 +\|/);
});
