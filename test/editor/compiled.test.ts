import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../harness/editor.ts";
import { describeWithTools } from "../harness/tools.ts";
import { writeProject } from "../support/temp.ts";

const PROJECT = `
//- /models/events.sql
{{ config(materialized='incremental') }}
select {{ twice('id') }} as id from {{ ref('raw') }}
{% if is_incremental() %}where id > (select max(id) from {{ this }}){% endif %}
//- /models/raw.sql
select 1 as id
//- /models/asks.sql
select {% if execute %}{{ run_query('select 6 * 7').rows[0][0] }}{% endif %} as answer
//- /macros/twice.sql
{% macro twice(x) %}{{ exceptions.raise_compiler_error('no stars') if x == '*' else '2 * ' ~ x }}{% endmacro %}
`;

describeWithTools(["dbt", "code-server"], "the compiled preview", () => {
  let vscode: Editor;
  const readPreview = async () =>
    (await vscode.getTextEditor("Compiled SQL.sql").locator(".view-lines").innerText()).replace(/\s+/g, " ");
  beforeAll(async () => {
    vscode = await openEditor(writeProject(PROJECT));
  });
  afterAll(() => vscode?.close());

  test("switches to full refresh, updates on typing, and shows an error with its macro call stack", async () => {
    await vscode.openFile("models/events.sql");
    await vscode.runCommand("Plumbline: Show Compiled SQL");
    await expect.poll(readPreview).toContain('select 2 * id as id from "shop"."main"."raw"');
    expect(await readPreview()).toContain("max(id)");
    await vscode.takeScreenshot("compiled");
    await vscode.getCodeLens("switch to full refresh").click();
    await expect.poll(readPreview).not.toContain("max(id)");

    await vscode.getTextEditor("events.sql").click();
    await vscode.replaceText("select {{ twice('total') }}");
    await expect.poll(readPreview).toContain("select 2 * total");
    await vscode.replaceText("select {{ twice('*') }}");
    await expect.poll(readPreview).toMatch(/no stars.*in twice/);
  });

  test("queries the warehouse only when the code lens is clicked", async () => {
    await vscode.openFile("models/asks.sql");
    await vscode.getCodeLens("Query the warehouse").waitFor();
    expect(await readPreview()).not.toContain("42");
    await vscode.getCodeLens("Query the warehouse").click();
    await expect.poll(readPreview).toContain("select 42 as answer");
  });
});
