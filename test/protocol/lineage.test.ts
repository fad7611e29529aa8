import { expect, it } from "vitest";
import { runPlumbline } from "../support/cli.ts";
import { startServer } from "../support/lsp-client.ts";
import { writeProject } from "../support/temp.ts";

const PROJECT = `
//- /seeds/raw.csv
id,cents
//- /models/orders.sql
select id as order_id, cast(cents / 100 as int) as euros from {{ ref('raw') }}
//- /models/big.sql
select * from {{ ref('orders') }}`;

it("serves a node, its adjacent nodes, its columns and a column's path, and reflects an unsaved edit", async () => {
  const server = await startServer(writeProject(PROJECT));
  const uri = server.uri("models/orders.sql");
  const id = "model.shop.orders";
  expect(await server.request("plumbline/lineageNode", { uri })).toMatchObject({
    id,
    childCount: 1,
    location: { uri },
  });
  expect(await server.request("plumbline/lineageNode", { uri: server.uri("dbt_project.yml") })).toBeNull();
  expect(await server.request("plumbline/lineageNeighbours", { uri, id, direction: "parents" })).toMatchObject([
    { label: "raw" },
  ]);
  const { edges } = await server.request("plumbline/columnPath", { uri, id, column: "order_id" });
  expect(edges).toEqual([
    { from: { id: "seed.shop.raw", column: "id" }, to: { id, column: "order_id" }, copied: true },
    { from: { id, column: "order_id" }, to: { id: "model.shop.big", column: "order_id" }, copied: true },
  ]);

  server.edit("models/orders.sql", "select 1 as one");
  const { columns } = await server.request("plumbline/lineageColumns", { uri, id: "model.shop.big" });
  expect(columns).toMatchObject([{ name: "one" }]);
  await expect(server.request("plumbline/lineageColumns", { uri, id: "model.shop.gone" })).rejects.toThrow(/no longer/);
  await server.stop();
});

it("prints columns on the command line", async () => {
  const { status, records } = await runPlumbline(writeProject(PROJECT), "columns", "--json", "-s", "orders");
  expect(status).toBe(0);
  expect(records).toEqual([
    {
      unique_id: "model.shop.orders",
      complete: true,
      columns: [
        { name: "order_id", from: [{ unique_id: "seed.shop.raw", column: "id" }] },
        { name: "euros", data_type: "int", from: [{ unique_id: "seed.shop.raw", column: "cents" }] },
      ],
    },
  ]);
});
