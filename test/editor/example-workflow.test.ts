import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../harness/editor.ts";
import { describeWithTools } from "../harness/tools.ts";
import { runDbt } from "../support/cli.ts";
import { createTempDirectory } from "../support/temp.ts";

/** Checks out examples/shop from the Git index, ignoring local changes made through `npm start`. */
function checkOutExample(): string {
  const directory = createTempDirectory();
  const input = execFileSync("git", ["ls-files", "examples/shop"]);
  execFileSync("git", ["checkout-index", `--prefix=${directory}/`, "--stdin"], { input });
  return join(directory, "examples/shop");
}

describeWithTools(["dbt", "code-server"], "the end-to-end workflow on the example project", () => {
  let root: string;
  let vscode: Editor;
  const readProjectFile = (path: string) => readFileSync(join(root, path), "utf8");

  beforeAll(async () => {
    root = checkOutExample();
    // `dbt build` must succeed without a prior `dbt seed`.
    await runDbt(root, "build");
    vscode = await openEditor(root, { "workbench.colorTheme": "Default Dark Modern" });
  });
  afterAll(() => vscode?.close());

  test("completes an unclosed ref, and goes to its definition", async () => {
    await vscode.openFile("tests/revenue_is_never_negative.sql");
    await expect.poll(() => vscode.getStatusBar().innerText()).toContain("shop: dev");
    await vscode.replaceText(`select * from {{ ref("stg_or`);
    await vscode.page.keyboard.press("Control+Space");
    await vscode.getSuggestions().filter({ hasText: "stg_orders" }).click();
    await vscode.page.keyboard.press("ArrowLeft");
    await expect
      .poll(() => vscode.getTextEditor("revenue_is_never_negative.sql").innerText())
      .toContain('ref("stg_orders');
    await vscode.runCommand("File: Revert File");

    await vscode.openFile("models/marts/customers.sql", 2, 30);
    await vscode.page.keyboard.press("F12");
    await vscode.getTextEditor("stg_orders.sql").waitFor();
  });

  test("Generate model writes a staging model with the warehouse's columns", async () => {
    await vscode.openFile("models/staging/_sources.yml");
    await vscode
      .getCodeLens(/^Generate model$/)
      .last()
      .click();
    await vscode.getTextEditor("stg_payments.sql").waitFor();
    expect(readProjectFile("models/staging/stg_payments.sql")).toMatch(
      /source\('till', 'payments'\).*order_id,\s+method,\s+amount_cents/s,
    );
  });

  test("the documentation editor syncs, saves a minimal edit, and runs a checked test", async () => {
    const before = readProjectFile("models/marts/_marts.yml");
    await vscode.openFile("models/marts/customers.sql");
    await vscode.runCommand("Plumbline: Open Documentation Editor");
    const panel = vscode.getWebviewPanel();
    const clickButton = (name: string) => panel.getByRole("button", { name, exact: true }).click();
    await clickButton("Sync with the database");
    await clickButton("Apply");
    await panel.getByLabel("Description of revenue", { exact: true }).fill("What they paid for the orders they kept.");
    await panel.getByRole("checkbox", { name: "not_null test on revenue", exact: true }).press("Space");
    await clickButton("Run tests");
    await panel
      .getByRole("group", { name: "revenue", exact: true })
      .getByRole("img", { name: /^not_null: Passed/ })
      .waitFor();

    const after = readProjectFile("models/marts/_marts.yml");
    expect(after).toMatch(/name: revenue\n(\s+.*\n)*?\s+description: What they paid for the orders they kept\./);
    expect(after).toContain("data_type: BIGINT");
    expect(after).toContain("description: The name on the invoice.");
    const retainedLines = after
      .split("\n")
      .filter((line, index, lines) => before.split("\n").includes(line) && lines.indexOf(line) === index);
    expect(retainedLines).toEqual([...new Set(before.split("\n"))]);
  });

  test("hover shows a column's description and type", async () => {
    await vscode.openFile("models/marts/customers.sql", 11, 22);
    await vscode.runCommand("Show or Focus Hover");
    await expect.poll(() => vscode.getHover().innerText()).toMatch(/decimal\(12, ?2\).*What the order cost/is);
    await vscode.takeScreenshot("overview");
    await vscode.page.keyboard.press("Escape");
  });

  test("saving a model tests its draft, and the failure shows at the YAML line", async () => {
    await vscode.openFile("models/marts/customers.sql");
    await vscode.replaceText(
      readProjectFile("models/marts/customers.sql").replace("c.customer_id,", "7 as customer_id,"),
    );
    await vscode.save();
    await vscode.openFile("models/marts/_marts.yml");
    await vscode.getTextEditor("_marts.yml").locator(".codicon-testing-failed-icon").first().waitFor();
    await vscode.takeScreenshot("test-on-save");
  });

  test("dbt parses all generated and edited files", async () => {
    const { stdout } = await runDbt(root, "ls", "--quiet", "--no-partial-parse");
    expect(stdout).toContain("shop.staging.stg_payments");
    expect(stdout).toContain("not_null_customers_revenue");
  });
});
