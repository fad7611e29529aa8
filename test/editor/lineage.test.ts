import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../harness/editor.ts";
import { describeWithTools } from "../harness/tools.ts";
import { writeProject } from "../support/temp.ts";

const reports = Array.from(
  { length: 500 },
  (_, n) => `//- /models/reports/report_${n}.sql\nselect day from {{ ref('revenue') }}\n`,
);

const PROJECT = `//- /models/schema.yml
sources:
  - name: raw
    tables:
      - name: orders
        columns: [{name: id}, {name: amt}, {name: day}]
models:
  - name: orders
    config: {materialized: table}
    columns: [{name: id, data_tests: [unique, not_null]}]
//- /models/stg_orders.sql
select id, amt as amount, day from {{ source('raw', 'orders') }}
//- /models/orders.sql
select id, amount as total, day from {{ ref('stg_orders') }}
//- /models/revenue.sql
select day, sum(total) as revenue from {{ ref('orders') }} group by day
${reports.join("")}`;

describeWithTools(["code-server"], "lineage", () => {
  let vscode: Editor;
  const getCard = (name) => vscode.getWebviewView().getByRole("group", { name, exact: true });
  const getButton = (name) => vscode.getWebviewView().getByRole("button", { name, exact: true });
  const getCards = () => vscode.getWebviewView().locator(".card");

  beforeAll(async () => {
    vscode = await openEditor(writeProject(PROJECT));
    await vscode.openFile("models/orders.sql");
  });
  afterAll(() => vscode?.close());

  test("the panel shows adjacent nodes with materialization and test status, and expands on demand", async () => {
    await vscode.getCodeLens("Run 2 tests").waitFor();
    await vscode.getTextEditor("orders.sql").click({ button: "right" });
    await vscode.page.getByRole("menuitem", { name: "Show Lineage" }).hover();
    await vscode.page.keyboard.press("Enter");
    await getCard("orders").getByRole("img", { name: "2 not run" }).waitFor();
    await getCard("orders").getByText("table").waitFor();
    expect(await getCards().count()).toBe(3);
    await getButton("Parents of stg_orders (1)").press("Enter");
    await getCard("raw.orders").getByText("source").waitFor();
  });

  test("selecting a column highlights its upstream and downstream path", async () => {
    await getCard("Columns of orders").getByRole("button", { name: "total" }).click();
    await getCard("revenue").getByRole("button", { name: "revenue", exact: true }).waitFor();
    expect(await getCards().locator(".column").allInnerTexts()).toEqual(["amt", "amount", "total", "revenue"]);
  });

  test("opening a node's file preserves the graph, and 500 children expand on demand", async () => {
    await getButton("Clear the column's path").click();
    await getButton("Open revenue").click();
    await vscode.getTextEditor("revenue.sql").waitFor();
    await getCard("Columns of revenue").waitFor();
    await getButton("Children of revenue (500)").click();
    await getButton("Show 488 more").click();
    await expect.poll(() => getCards().count()).toBe(504);
  });

  test("the trees follow the active model and open files", async () => {
    await vscode.page.locator('.activitybar a.action-label[aria-label="Plumbline"]').click();
    const getParentItem = (name) =>
      vscode.page.getByRole("tree", { name: "Parents" }).getByRole("treeitem").filter({ hasText: name });
    await getParentItem(/^orders/)
      .locator(".monaco-tl-twistie")
      .click();
    await getParentItem("stg_orders").click();
    await vscode.getTextEditor("stg_orders.sql").waitFor();
    await getParentItem("raw.orders").waitFor();
    await vscode.page
      .getByRole("tree", { name: "Children" })
      .getByRole("treeitem")
      .filter({ hasText: /^orders/ })
      .waitFor();
  });
});
