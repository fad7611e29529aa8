import { chmodSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../harness/editor.ts";
import { listenOnLoopback } from "../harness/ports.ts";
import { describeWithTools } from "../harness/tools.ts";
import { findDescendants } from "../support/processes.ts";
import { writeFiles, writeProject } from "../support/temp.ts";

const SAVED = 'select \'{{ env_var("SIDE", "unread") }}\' as side\n';

describeWithTools(["dbt", "code-server"], "a workspace that is not trusted", () => {
  const root = writeProject(`//- /models/orders.sql\n${SAVED}//- /models/customers.sql\nselect 1 as id\n`);
  let connectionCount = 0;
  const warehouse = createServer((_, response) => response.writeHead(400).end()).on(
    "connection",
    () => connectionCount++,
  );
  let vscode: Editor;
  const getServerPids = () => findDescendants(vscode.serverPid, "plumbline.cjs lsp");
  const readPreview = async () =>
    (await vscode.getTextEditor("Compiled SQL.sql").locator(".view-lines").innerText()).replace(/\s+/g, " ");

  beforeAll(async () => {
    const port = await listenOnLoopback(warehouse);
    const dev = { type: "trino", method: "none", host: "127.0.0.1", port, user: "u", catalog: "c", schema: "s" };
    writeFiles(root, [
      ["profiles.yml", JSON.stringify({ shop: { target: "dev", outputs: { dev } } })],
      ["tool", `#!/bin/sh\ntouch ${JSON.stringify(join(root, "started"))}\n`],
      [".vscode/settings.json", JSON.stringify({ "plumbline.dbtCommand": [join(root, "tool")] })],
    ]);
    chmodSync(join(root, "tool"), 0o755);
    vscode = await openEditor(root, {}, { untrusted: true, env: { SIDE: "environment" } });
    await vscode.openFile("models/orders.sql");
    await vscode.runCommand("Plumbline: Show Compiled SQL");
  });
  afterAll(async () => {
    await vscode?.close();
    warehouse.close();
  });

  test("has language features, but reads no environment, spawns no process and opens no connection", async () => {
    await expect.poll(readPreview).toContain("select 'unread' as side");
    await vscode.getTextEditor("orders.sql").click();
    await vscode.runCommand("Plumbline: Preview");
    await vscode.getWebviewView().getByText("not trusted").waitFor();
    await vscode.takeScreenshot("untrusted");
    expect(findDescendants(getServerPids()[0], "")).toEqual([]);
    expect([connectionCount, existsSync(join(root, "started"))]).toEqual([0, false]);
  });

  test("restarts a killed server and resends unsaved text", async () => {
    await vscode.getTextEditor("orders.sql").click();
    await vscode.replaceText("select 'unsaved' as side");
    await expect.poll(readPreview).toContain("select 'unsaved' as side");
    const [killed] = getServerPids();
    process.kill(killed, "SIGKILL");
    await expect.poll(() => getServerPids().filter((pid) => pid !== killed)).toHaveLength(1);

    await vscode.page.keyboard.type(" from {{ ref('cust");
    await expect
      .poll(async () => {
        await vscode.page.keyboard.press("Control+Space");
        return vscode.getSuggestions().allInnerTexts();
      })
      .toEqual([expect.stringContaining("customers")]);
    await vscode.page.keyboard.press("Enter");
    await expect.poll(readPreview).toContain(`select 'unsaved' as side from "c"."s"."customers"`);
    expect(readFileSync(join(root, "models/orders.sql"), "utf8")).toBe(SAVED);
  });

  test("reads the environment once it is trusted", async () => {
    await vscode.replaceText(`${SAVED}, 2 as more`);
    await expect.poll(readPreview).toContain("select 'unread' as side , 2");
    await vscode.runCommand("Workspaces: Manage Workspace Trust");
    await vscode.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await vscode.openFile("models/orders.sql");
    await vscode.runCommand("Plumbline: Show Compiled SQL");
    await expect.poll(readPreview).toContain("select 'environment' as side , 2");
  });
});
