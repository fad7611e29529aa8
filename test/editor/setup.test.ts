import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../harness/editor.ts";
import { dbtPython, describeWithTools } from "../harness/tools.ts";
import { writeProject } from "../support/temp.ts";

const PROJECT = `
//- /profiles.yml
shop:
  target: dev
  outputs:
    dev: {type: duckdb, path: shop.duckdb}
    prod: {type: duckdb, path: shop.duckdb, schema: "{{ env_var('LIVE_SCHEMA') }}"}
//- /models/orders.sql
select 1 as id
`;

describeWithTools(["dbt", "code-server"], "the target in the status bar", () => {
  const root = writeProject(PROJECT);
  let vscode: Editor;
  const getStatusItem = (text: string) => vscode.getStatusBar().locator(".statusbar-item").filter({ hasText: text });
  const readReport = async () =>
    (await vscode.page.locator(".output-view .view-lines").innerText()).replace(/\s+/g, " ");
  beforeAll(async () => {
    const variables = { LIVE_SCHEMA: `live_$\{workspaceFolderBasename}` };
    vscode = await openEditor(root, {
      "terminal.integrated.env.linux": variables,
      "terminal.integrated.env.osx": variables,
      "dbt.dbtPythonPathOverride": dbtPython,
    });
  });
  afterAll(() => vscode?.close());

  test("switches on click, persists across a server restart, and is used by Check Setup", async () => {
    await getStatusItem("shop: dev").click();
    await vscode.selectQuickPickItem("prod");
    await getStatusItem("shop: prod").waitFor();

    await getStatusItem("shop: prod").click();
    await vscode.selectQuickPickItem("metadata target");
    await vscode.page.getByText("The target in the status bar").waitFor();
    await vscode.selectQuickPickItem("dev");
    const settings = join(root, ".vscode/settings.json");
    await expect.poll(() => existsSync(settings) && readFileSync(settings, "utf8")).toContain('metadataTarget": "dev"');

    await vscode.runCommand("Plumbline: Restart");
    await vscode.runCommand("Plumbline: Check Setup");
    await expect.poll(readReport).toContain("Can be read from target dev");
    expect(await readReport()).toMatch(/Target prod: duckdb, schema shop.live_shop.*✓ Connection/);
    await getStatusItem("shop: prod").click();
    await vscode.page.getByText("Check setup", { exact: true }).waitFor();
    await vscode.takeScreenshot("setup");
  });

  test("warns about an invalid, unopened dbt_project.yml, and logs the full error", async () => {
    await vscode.page.keyboard.press("Escape");
    appendFileSync(join(root, "dbt_project.yml"), "\nmodels: [\n");
    await vscode.getStatusBar().locator('[aria-label*="dbt_project.yml, line"]').first().waitFor();

    await vscode.runCommand("Plumbline: Check Setup");
    await vscode.page.locator(".notification-list-item.expanded").getByRole("button", { name: "Show Log" }).click();
    await expect.poll(readReport).toMatch(/target prod, on duckdb\. dbt_project\.yml, line/);
  });
});
