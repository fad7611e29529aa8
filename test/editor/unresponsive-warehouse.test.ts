import { createServer } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../harness/editor.ts";
import { listenOnLoopback } from "../harness/ports.ts";
import { describeWithTools } from "../harness/tools.ts";
import { writeProject } from "../support/temp.ts";

const FILES = `
//- /models/orders.sql
select 1 as id
//- /models/schema.yml
models: [{name: orders, columns: [{name: id, data_tests: [unique]}]}]
`;

describeWithTools(["code-server"], "with a warehouse that never finishes a query", () => {
  const methods: string[] = [];
  const trino = createServer((request, response) => {
    methods.push(request.method);
    const page = { id: "q", nextUri: `http://${request.headers.host}/v1/statement/q/1`, stats: { state: "RUNNING" } };
    setTimeout(() => response.setHeader("content-type", "application/json").end(JSON.stringify(page)), 50);
  });
  let vscode: Editor;
  const readReport = async () =>
    (await vscode.page.locator(".output-view .view-lines").innerText()).replace(/\s+/g, " ");
  const getOnSaveItem = (state: string) => vscode.getStatusBar().getByText(`Tests on save: ${state}`);

  beforeAll(async () => {
    const port = await listenOnLoopback(trino);
    const dev = { type: "trino", method: "none", host: "127.0.0.1", port, user: "u", catalog: "c", schema: "s" };
    const profiles = JSON.stringify({ shop: { target: "dev", outputs: { dev } } });
    vscode = await openEditor(writeProject(`${FILES}//- /profiles.yml\n${profiles}`));
    await getOnSaveItem("off").waitFor();
  });
  afterAll(async () => {
    await vscode?.close();
    trino.close().closeAllConnections();
  });

  test("Check Setup shows partial results, and can be cancelled", async () => {
    await vscode.runCommand("Plumbline: Check Setup");
    await expect.poll(readReport).toMatch(/✓ Project.*✓ Profile.*… Connection/);
    await expect.poll(() => methods).toContain("GET");
    await vscode.page.locator(".notification-list-item").getByRole("button", { name: "Cancel" }).click();
    await expect.poll(readReport).toMatch(/✓ Profile.*Cancelled\./);
    await expect.poll(() => methods).toContain("DELETE");
  });

  test("a save immediately after enabling tests on save runs the tests", async () => {
    await vscode.openFile("models/orders.sql");
    await vscode.replaceText("select 2 as id");
    methods.length = 0;
    await getOnSaveItem("off").click();
    await vscode.save();
    await expect.poll(() => methods).toContain("POST");
    await getOnSaveItem("on").waitFor();
  });
});
