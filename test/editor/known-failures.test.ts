import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../harness/editor.ts";
import { findFreePort } from "../harness/ports.ts";
import { describeWithTools } from "../harness/tools.ts";
import { runDbt } from "../support/cli.ts";
import { writeFiles, writeProject } from "../support/temp.ts";

const createProfile = (dev) => JSON.stringify({ shop: { target: "dev", outputs: { dev } } });

const PROJECT = `
//- /profiles.yml
${createProfile({ type: "duckdb", path: "shop.duckdb" })}
//- /models/marts/orders.sql
select 1 as id
//- /models/untested.sql
select 1 as id
//- /models/schema.yml
models:
  - name: orders
    columns:
      - name: id
        data_tests: [unique, not_null]
unit_tests:
  - name: id_is_two
    model: orders
    given: []
    expect: { rows: [{ id: 2 }] }
`;

describeWithTools(["dbt", "code-server"], "a known test failure", () => {
  let root: string;
  let vscode: Editor;
  const getProjectRow = () => vscode.page.locator(".test-explorer .monaco-list-row").first();
  const waitForStatus = (text: RegExp) => vscode.getStatusBar().getByText(text).waitFor();

  async function expectOutdatedFailure() {
    await getProjectRow().getByText("1 failed (outdated), 2 passed").waitFor();
    await getProjectRow().locator(".codicon-testing-failed-icon").waitFor();
  }

  beforeAll(async () => {
    root = writeProject(PROJECT);
    const settings = { "plumbline.tests.runOnSave": true, "testing.automaticallyOpenTestResults": "neverOpen" };
    [vscode] = await Promise.all([openEditor(root, settings), runDbt(root, "run")]);
  });
  afterAll(() => vscode?.close());

  test("is retained as outdated when a save skips its test", async () => {
    await vscode.openFile("models/marts/orders.sql");
    await vscode.runCommand("Testing: Focus on Test Explorer View");
    await vscode.getCodeLens("Run 3 tests").click();
    await vscode.getCodeLens("1 failed, 2 passed").waitFor();
    await vscode.getTextEditor("orders.sql").click();
    await vscode.replaceText("select 3 as id");
    await vscode.save();
    await waitForStatus(/Tests on save: on\s+1 failed \(outdated\), 2 passed/);
    await vscode.getCodeLens("1 failed (outdated), 2 passed").waitFor();
    await expectOutdatedFailure();
    await vscode.runCommand("Plumbline: Open Documentation Editor");
    await vscode.getWebviewPanel().locator(".test-status.outdated-failure").first().waitFor();
    await vscode.takeScreenshot("outdated-failure");
    await vscode.runCommand("View: Close All Editors");
  });

  test("is omitted from the status bar after a save that affects no test", async () => {
    await vscode.openFile("models/untested.sql");
    await vscode.replaceText("select 2 as id");
    await vscode.save();
    await waitForStatus(/Tests on save: on\s+no tests affected/);
  });

  test("is retained when its model moves to another directory", async () => {
    mkdirSync(join(root, "models/core"));
    renameSync(join(root, "models/marts/orders.sql"), join(root, "models/core/orders.sql"));
    const getRow = (label) => vscode.page.locator(".test-explorer .monaco-list-row").filter({ hasText: label });
    // The move replaces the rows, and each new one starts collapsed.
    const expandDirectories = async () => {
      for (const row of [getProjectRow(), getRow("models/")]) {
        if ((await row.getAttribute("aria-expanded")) === "false") await row.locator(".monaco-tl-twistie").click();
      }
      return getRow("core/").count();
    };
    await expect.poll(expandDirectories).toBe(1);
    await getRow("core/").locator(".codicon-testing-failed-icon").waitFor();
    await getRow("core/").getByText("1 failed (outdated)").waitFor();
  });

  test("in the model's SQL is reported by a draft run", async () => {
    await vscode.openFile("models/core/orders.sql");
    await vscode.replaceText("select missing_column as id");
    await vscode.getCodeLens("Test draft").first().click();
    await vscode.getCodeLens("orders: Error · draft").waitFor();
    await getProjectRow().locator(".codicon-testing-error-icon").waitFor();
    await vscode.takeScreenshot("draft-error");
  });

  test("a connection error on save or in Test Explorer is shown", async () => {
    const output = {
      type: "trino",
      host: "127.0.0.1",
      port: await findFreePort(),
      user: "u",
      database: "d",
      schema: "s",
    };
    writeFiles(root, [["profiles.yml", createProfile(output)]]);
    const notification = vscode.getNotifications().filter({ hasText: "127.0.0.1" });
    await vscode.openFile("models/core/orders.sql");
    await vscode.replaceText("select 4 as id");
    await vscode.save();
    await notification.waitFor();
    await waitForStatus(/Tests on save: on\s+could not run/);
    await vscode.runCommand("Notifications: Clear All Notifications");
    await notification.waitFor({ state: "hidden" });
    await vscode.runCommand("Test: Run All Tests");
    await notification.waitFor();
  });
});
