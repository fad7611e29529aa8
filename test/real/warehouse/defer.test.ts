import { expect, test } from "vitest";
import { describeWithTools } from "../../harness/tools.ts";
import { runDbt } from "../../support/cli.ts";
import { writeProject } from "../../support/temp.ts";
import { startTestServer } from "../../support/test-server.ts";

const PROJECT = `
//- /profiles.yml
shop:
  target: dev
  outputs:
    dev: {type: duckdb, path: shop.duckdb, schema: dev}
    prod: {type: duckdb, path: shop.duckdb, schema: prod}
//- /models/orders.sql
select 1 as id
//- /models/revenue.sql
select * from {{ ref('orders') }}
`;

async function runDeferred(root: string, settings: object) {
  const server = await startTestServer(root, { initializationOptions: { settings } });
  const lines: string[] = [];
  server.connection.onNotification("plumbline/dbtOutput", ({ text }) => void lines.push(text));
  const invocation = { command: "run", select: ["revenue"], defer: true };
  const status = await server.request("plumbline/runDbt", {
    ...invocation,
    uri: server.uri("dbt_project.yml"),
    taskId: 1,
  });
  return { status, output: lines.join("\n") };
}

describeWithTools(["dbt"], "defer", () => {
  test("reads an unbuilt parent from the other environment", async () => {
    const root = writeProject(PROJECT);
    await runDbt(root, "run", "--target", "prod", "--target-path", "prod state");
    const { status, output } = await runDeferred(root, { "plumbline.deferState": "prod state" });
    expect(output).toContain("OK created sql view model dev.revenue");
    expect(status).toBe(0);
  });

  test("names the setting when dbt has no state", async () => {
    const { status, output } = await runDeferred(writeProject(PROJECT), {});
    expect(output).toContain("Set plumbline.deferState");
    expect(status).toBe(2);
  });
});
