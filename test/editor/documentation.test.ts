import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createDocumentationEditorPage } from "../harness/documentation-editor.ts";
import { type Editor, openEditor } from "../harness/editor.ts";
import { describeWithTools } from "../harness/tools.ts";
import { writeFiles, writeProject } from "../support/temp.ts";

const SCHEMA = `# Kept by hand.
version: 2

models:
  - name: orders
    columns:
      - &id
        name: id
        description: "The key"
      - name: total # in cents
        description: "Sum"

  - name: refunds
    columns:
      - *id
`.replaceAll("\n", "\r\n");

describeWithTools(["code-server"], "pending edits in the documentation editor", () => {
  let root: string;
  let vscode: Editor;
  let docs: ReturnType<typeof createDocumentationEditorPage>;
  const readSchema = () => readFileSync(join(root, "models/schema.yml"), "utf8");
  const getDescription = (column) => docs.getField(`Description of ${column}`).inputValue();
  const changedOnDisk = SCHEMA.replace("# Kept by hand.", "# Changed\r\n# on disk.").replace('"Sum"', '"Theirs"');
  const saved = changedOnDisk.replace('"Theirs"', '"Sum in cents"');

  beforeAll(async () => {
    root = writeProject(`//- /models/orders.sql
select 1 as id, 2 as total
//- /models/refunds.sql
select 1 as id
//- /models/marts/revenue.sql
select total as amount from {{ ref('orders') }}
//- /models/docs.md
{% docs order_key %}The **order** key.{% enddocs %}
//- /models/schema.yml
${SCHEMA}`);
    vscode = await openEditor(root);
    docs = createDocumentationEditorPage(vscode);
  });
  afterAll(() => vscode?.close());

  test("persist across switching files and closing the panel", async () => {
    await vscode.openFile("models/orders.sql");
    await docs.open("orders");
    await docs.getField("Description of total").fill("Sum in");
    await vscode.openFile("models/refunds.sql");
    await docs.waitForHeading("refunds");
    await docs.getButton("Other drafts: 1").waitFor();
    await vscode.page.getByRole("tab", { name: "Docs: refunds" }).click({ button: "middle" });
    await vscode.openFile("models/orders.sql");
    await docs.open("orders");
    await docs.getField("Description of total").press("End");
    await vscode.page.keyboard.type(" cents");
    expect(await getDescription("total")).toBe("Sum in cents");
    expect(readSchema()).toBe(SCHEMA);
  });

  test("update the doc() preview while typing", async () => {
    const preview = docs.getField("Preview of orders");
    await docs.getField("Description of orders").pressSequentially("{{doc('order_key')}} Unique.");
    await expect.poll(() => preview.innerText()).toBe("The order key. Unique.");
    await vscode.takeScreenshot("documentation-doc-preview");
    await docs.getField("Description of orders").fill("");
    await preview.waitFor({ state: "detached" });
  });

  test("persist when the YAML changes on disk, and one undo reverts their save", async () => {
    writeFiles(root, [["models/schema.yml", changedOnDisk]]);
    await docs.frame.getByText("Its saved value is “Theirs”").waitFor();
    await docs.getButton("Keep mine").click();
    await docs.getField("Description of orders").fill("One row an order");
    await vscode.page.keyboard.press("Control+s");
    await expect.poll(readSchema).toBe(saved.replace("name: orders\r\n", '$&    description: "One row an order"\r\n'));
    await docs.getButton("Open models/schema.yml").click();
    await vscode.getTextEditor("schema.yml").getByText("One row an order").click();
    await vscode.page.keyboard.press("Control+z");
    await vscode.save();
    await expect.poll(readSchema).toBe(changedOnDisk);
    await expect.poll(() => getDescription("total")).toBe("Theirs");
  });

  test("are restored by the Undo button, which reverts the file", async () => {
    await docs.getField("Description of total").fill("Sum in cents");
    await docs.save();
    expect(readSchema()).toBe(saved);
    await docs.getButton("Undo the save").click();
    await expect.poll(readSchema).toBe(changedOnDisk);
    await docs.frame.getByText("1 unsaved change").waitFor();
    await docs.save();
    expect(readSchema()).toBe(saved);
  });

  test("require confirmation that lists the affected columns when they change a YAML anchor", async () => {
    await docs.getField("Description of id").fill("Shared key");
    await docs.getButton("Save").click();
    const dialog = vscode.page.locator(".monaco-dialog-box");
    await dialog.getByText("refunds.id").waitFor();
    expect(readSchema()).toBe(saved);
    await dialog.getByRole("button", { name: "Change Them All" }).click();
    await expect.poll(readSchema).toBe(saved.replace("The key", "Shared key"));
  });

  test("propagate a description to a renamed downstream column", async () => {
    await docs.getButton("Details of total").click();
    await docs.getButton("Push description downstream from total").click();
    await docs.frame.getByRole("checkbox", { name: "revenue.amount" }).waitFor();
    await docs.getButton("Save downstream").click();
    const file = join(root, "models/marts/schema.yml");
    await expect
      .poll(() => existsSync(file) && readFileSync(file, "utf8"))
      .toMatch(/name: amount\s+description: "?Sum in cents/);
  });

  test("persist across a window reload", async () => {
    await docs.getField("Description of total").fill("Typed just before");
    await Promise.all([vscode.page.waitForEvent("load"), vscode.runCommand("Developer: Reload Window")]);
    await docs.waitForHeading("orders");
    expect(await getDescription("total")).toBe("Typed just before");
  });
});
