import { expect, it } from "vitest";
import {
  describeNode,
  describeNodes,
  findNodeAtOffset,
  getAdjacentNodes,
  loadLineageColumns,
  traceColumnPath,
} from "../../../server/src/ide/lineage/index.ts";
import { openProject } from "../../support/project.ts";
import { SHOP } from "./shop.ts";

const MARTS = `${SHOP}
//- /models/orders.sql
select * from {{ ref('stg_orders') }}
//- /models/totals.sql
select customer_id, sum(amount) as spent from {{ ref('orders') }} group by 1`;

const formatEdges = ({ edges }) =>
  edges.map(
    ({ from, to, copied }) =>
      `${from.id.split(".").at(-1)}.${from.column} ${copied ? "=" : "~"} ${to.id.split(".").at(-1)}.${to.column}`,
  );

it("lists a node's tests in testIds, and does not count them as children", () => {
  const { project, path } = openProject(MARTS);
  const node = describeNode(project, findNodeAtOffset(project, path("models/stg_orders.sql"), 0));
  expect(node).toMatchObject({ label: "stg_orders", materialized: "ephemeral", parentCount: 1, childCount: 1 });
  expect(node.testIds).toEqual([expect.stringMatching(/^test\.shop\.not_null_stg_orders_amount/)]);
});

it("finds the source under the cursor, with the location of its YAML entry", () => {
  const { project, file, offset } = openProject(
    "//- /models/s.yml\nsources:\n  - name: s\n    tables:\n      - name: a\n      - name: $0b\n",
  );
  expect(describeNode(project, findNodeAtOffset(project, file, offset))).toMatchObject({
    label: "s.b",
    location: { file, span: { start: offset } },
  });
});

it("traces a column upstream and downstream, through a star and an expression", async () => {
  const { project } = openProject(MARTS);
  const path = await traceColumnPath(project, project.resolveRef("orders"), "AMOUNT");
  expect(formatEdges(path)).toEqual([
    "stg_orders.amount = orders.amount",
    "orders.cents ~ stg_orders.amount",
    "orders.amount ~ totals.spent",
  ]);
  expect(path.nodes.map(({ label }) => label)).toEqual(["orders", "raw.orders", "stg_orders", "totals"]);
  expect(path.truncated).toBe(false);
});

it("follows a column that no model lists", async () => {
  const { project } = openProject(`${SHOP}
//- /models/a.sql
select * from {{ source('raw', 'orders') }}
//- /models/b.sql
select note as remark from {{ ref('a') }}`);
  expect(formatEdges(await traceColumnPath(project, project.resolveRef("b"), "remark"))).toEqual([
    "a.note = b.remark",
    "orders.note = a.note",
  ]);
  expect(formatEdges(await traceColumnPath(project, project.resolveSource("raw", "orders"), "note"))).toEqual([
    "orders.note = a.note",
    "a.note = b.remark",
  ]);
  expect((await loadLineageColumns(project, project.resolveRef("a"))).incompleteBecause).toMatch(
    /all columns of raw\.orders/,
  );
});

it("returns all 500 children, and truncates a column's path at the edge limit", async () => {
  const copies = "select name as a, name as b, name as c, name as d, name as e from {{ ref('customers') }}";
  const { project } = openProject(
    SHOP + Array.from({ length: 500 }, (_, n) => `\n//- /models/c${n}.sql\n${copies}`).join(""),
  );
  const seed = project.resolveRef("customers");
  expect(describeNodes(project, getAdjacentNodes(project, seed, "children"))).toHaveLength(500);
  const { edges, truncated } = await traceColumnPath(project, seed, "name");
  expect([edges.length, truncated]).toEqual([2000, true]);
});

it("matches a YAML file extension case-insensitively, as dbt does", () => {
  const { project, file, offset } = openProject(
    "//- /models/s.YML\nsources:\n  - name: s\n    tables:\n      - name: a\n      - name: $0b\n",
  );
  expect(findNodeAtOffset(project, file, offset)?.name).toBe("b");
});
