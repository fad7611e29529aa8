import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createDocumentationEditorPage } from "../harness/documentation-editor.ts";
import { type Editor, openEditor } from "../harness/editor.ts";
import { describeWithTools } from "../harness/tools.ts";
import { writeProject } from "../support/temp.ts";

const SCHEMA = `# Revision 0
models:
  - name: orders
    columns:
      - name: total
        description: Base
`;

describeWithTools(["code-server"], "a save in the documentation editor that cannot be written", () => {
  let schemaPath: string;
  let vscode: Editor;
  let docs: ReturnType<typeof createDocumentationEditorPage>;
  const readSchema = () => readFileSync(schemaPath, "utf8");
  const getDescription = () => docs.getField("Description of total").inputValue();

  async function expectRejectedSave(message: string) {
    const textBefore = readSchema();
    await docs.getButton("Save").click();
    await docs.frame.getByText(message).waitFor();
    await docs.frame.getByText("1 unsaved change").waitFor();
    expect(readSchema()).toBe(textBefore);
  }

  beforeAll(async () => {
    const root = writeProject(`//- /models/orders.sql\nselect 1 as total\n//- /models/schema.yml\n${SCHEMA}`);
    schemaPath = join(root, "models/schema.yml");
    // With the watcher disabled, each change on disk is first detected during Save, which simulates a race.
    vscode = await openEditor(root, { "files.watcherExclude": { "**": true } });
    docs = createDocumentationEditorPage(vscode);
    await vscode.openFile("models/schema.yml", 3, 12);
    await docs.open("orders");
  });
  afterAll(() => vscode?.close());

  test("keeps the pending edit when the file is read-only", async () => {
    await docs.getField("Description of total").fill("Mine");
    chmodSync(schemaPath, 0o444);
    await expectRejectedSave("models/schema.yml is read-only");
    expect(await vscode.page.locator(".tab.dirty").count()).toBe(0);
    chmodSync(schemaPath, 0o644);
  });

  test("preserves a same-size change on disk, and succeeds on retry", async () => {
    writeFileSync(schemaPath, SCHEMA.replace("Revision 0", "Revision 1"));
    await expectRejectedSave("changed while saving");
    await docs.save();
    expect(readSchema()).toBe(SCHEMA.replace("Revision 0", "Revision 1").replace("Base", "Mine"));
  });

  test("does not undo a save over a later change on disk", async () => {
    const changedText = readSchema().replace("Revision 1", "Revision 2");
    writeFileSync(schemaPath, changedText);
    await docs.getButton("Undo the save").click();
    await docs.frame.getByText(/changed while saving|has changed since that save/).waitFor();
    expect(readSchema()).toBe(changedText);
  });

  test("overwrites a description that changed on disk only after Keep mine", async () => {
    await docs.getField("Description of total").fill("Mine again");
    writeFileSync(schemaPath, SCHEMA.replace("Base", "Theirs"));
    await expectRejectedSave("changed while saving");
    await expectRejectedSave("the file has other changes to total");
    await vscode.takeScreenshot("save-conflict");
    await docs.getButton("Keep mine").click();
    await docs.save();
    expect(readSchema()).toBe(SCHEMA.replace("Base", "Mine again"));
  });

  test("restores the buffer and keeps the pending edit when the write itself fails", async () => {
    await docs.getField("Description of total").fill("Not written");
    // Only the line endings and size change, so only VS Code's conflict check rejects the write.
    writeFileSync(schemaPath, readSchema().replaceAll("\n", "\r\n"));
    await expectRejectedSave("could not be saved");
    await vscode.page.locator(".tab.dirty").waitFor({ state: "hidden" });
    await vscode.takeScreenshot("save-failed");
    expect(await getDescription()).toBe("Not written");
    await docs.save();
    expect(readSchema()).toBe(SCHEMA.replace("Base", "Not written").replaceAll("\n", "\r\n"));
  });

  test("keeps both an unsaved buffer and a change on disk", async () => {
    await vscode.openFile("models/schema.yml", 1, 3);
    await vscode.page.keyboard.insertText("Typed ");
    await docs.getField("Description of total").fill("Pending");
    writeFileSync(schemaPath, readSchema().replace("Revision 0", "Revision 3"));
    await expectRejectedSave("has unsaved changes and has also changed on disk");
    await vscode.getTextEditor("schema.yml").getByText("Typed").waitFor();
  });
});
