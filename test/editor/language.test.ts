import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../harness/editor.ts";
import { describeWithTools } from "../harness/tools.ts";
import { copyProject, writeFiles } from "../support/temp.ts";

const MODEL = "models/marts/customers.sql";

describeWithTools(["dbt", "code-server"], "editing", () => {
  let vscode: Editor;
  let root: string;
  const readSavedFile = (path: string) => readFileSync(join(root, path), "utf8");
  const readEditorText = async (path: string) =>
    (await vscode.getTextEditor(path).locator(".view-lines").innerText()).replace(/\s+/g, " ");
  const getRenamePreview = () => vscode.page.locator(".bulk-edit-panel");

  beforeAll(async () => {
    root = copyProject("examples/shop");
    writeFiles(root, [
      ["models/marts/draft.sql", ""],
      [
        "models/marts/counts.sql",
        "{% for name in ['orders'] %}\nselect count(*) from {{ ref('stg_' ~ name) }}\n{% endfor %}\n",
      ],
    ]);
    rmSync(join(root, ".vscode"), { recursive: true });
    vscode = await openEditor(root);
  });
  afterAll(() => vscode?.close());

  test("hover shows a model's columns", async () => {
    await vscode.openFile(MODEL, 2, 30);
    await vscode.getCodeLens("Preview CTE kept_orders").waitFor();
    await vscode.runCommand("Show or Focus Hover");
    await vscode.getHover().getByText("What the order cost").waitFor();
    await vscode.takeScreenshot("editing-hover");
    await vscode.page.keyboard.press("Escape");
  });

  test("completes a ref during typing, and a quick fix corrects a misspelled ref", async () => {
    const { keyboard } = vscode.page;
    await vscode.openFile("models/marts/draft.sql");
    await keyboard.type("select * from {{ ref('stg", { delay: 40 });
    await vscode.getSuggestions().filter({ hasText: "stg_orders" }).waitFor();
    await vscode.takeScreenshot("editing-completion");
    await vscode.getSuggestions().filter({ hasText: "stg_orders" }).click();
    await expect.poll(() => readEditorText("draft.sql")).toMatch(/\{\{ ref\('stg_orders'\) ?\}\}/);

    await vscode.replaceText("select * from ");
    await keyboard.type("{{ source('", { delay: 40 });
    await vscode.getSuggestions().filter({ hasText: "till" }).click();
    await vscode.getSuggestions().filter({ hasText: "orders" }).click();
    await expect.poll(() => readEditorText("draft.sql")).toContain("source('till', 'orders')");

    await vscode.replaceText("select * from {{ ref('stg_custmers') }}");
    await vscode.getTextEditor("draft.sql").locator(".squiggly-error").waitFor();
    for (let count = 0; count < 8; count++) await keyboard.press("ArrowLeft");
    await keyboard.press("Control+.");
    await vscode.page.locator(".action-widget").getByText("Change to stg_customers").waitFor();
    await vscode.takeScreenshot("editing-fix");
    await keyboard.press("Enter");
    await expect.poll(() => readEditorText("draft.sql")).toContain("ref('stg_customers')");
    await vscode.getTextEditor("draft.sql").locator(".squiggly-error").waitFor({ state: "detached" });
    await vscode.save();
  });

  test("completes a test in YAML with correctly indented arguments", async () => {
    const { keyboard } = vscode.page;
    await vscode.openFile("models/marts/_marts.yml");
    const entry = "models:\n  - name: draft\n    columns:\n      - name: country\n        data_tests:\n          - ";
    await vscode.replaceText(entry);
    await keyboard.type("relat", { delay: 40 });
    await vscode.getSuggestions().filter({ hasText: "relationships" }).click();
    await vscode.save();
    await expect
      .poll(() => readSavedFile("models/marts/_marts.yml"))
      .toBe(`${entry}relationships:\n              arguments:\n                to: \n                field: `);
    await vscode.replaceText("models: []\n");
    await vscode.save();
  });

  test("rename previews the references that it cannot rewrite, then applies the edit", async () => {
    const { keyboard } = vscode.page;
    await vscode.openFile(MODEL, 2, 30);
    await keyboard.press("F2");
    await vscode.page.locator(".rename-box input:visible").fill("stg_sales");
    await keyboard.press("Enter");
    await vscode.page
      .locator(".notification-list-item.expanded", { hasText: "cannot update every reference" })
      .waitFor();
    await getRenamePreview()
      .getByText(/Change by hand: counts.*counts\.sql:2/)
      .waitFor();
    await getRenamePreview().getByText("leave the table stg_orders").waitFor();
    await vscode.runCommand("Notifications: Clear All Notifications");
    await vscode.takeScreenshot("editing-rename");
    // Checking the annotation entries must not affect the edit.
    await getRenamePreview()
      .locator(".monaco-list-row", { hasText: "Notes (no file changes)" })
      .locator("input")
      .check();
    await getRenamePreview().getByRole("button", { name: "Apply" }).click();
    await expect.poll(() => existsSync(join(root, "models/staging/stg_sales.sql"))).toBe(true);
    await expect.poll(() => readSavedFile(MODEL)).toContain("ref('stg_sales')");
    await expect.poll(() => readSavedFile("models/staging/_staging.yml")).toContain("- name: stg_sales\n");
  });

  test("renaming a model file previews and applies the same refactoring", async () => {
    const { page } = vscode;
    await vscode.openFile("models/staging/stg_customers.sql");
    await vscode.runCommand("File: Reveal Active File in Explorer View");
    await page.locator(".explorer-folders-view .monaco-list:focus .focused", { hasText: "stg_customers" }).waitFor();
    await page.keyboard.press("F2");
    await page.locator(".explorer-item input").fill("stg_people.sql");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Show Preview" }).click();
    await getRenamePreview().getByText("leave the table stg_customers").waitFor();
    await getRenamePreview().getByRole("button", { name: "Apply" }).click();
    await expect.poll(() => existsSync(join(root, "models/staging/stg_people.sql"))).toBe(true);
    await vscode.runCommand("File: Save All");
    await expect.poll(() => readSavedFile(MODEL)).toContain("ref('stg_people')");
  });
});
