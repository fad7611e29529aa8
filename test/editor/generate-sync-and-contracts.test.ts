import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createDocumentationEditorPage } from "../harness/documentation-editor.ts";
import { type Editor, openEditor } from "../harness/editor.ts";
import { type FakesnowHarness, startFakesnow } from "../harness/fakesnow.ts";
import { describeWithTools } from "../harness/tools.ts";
import { createUniqueName, getTrinoHarness } from "../harness/trino.ts";
import { runDbt } from "../support/cli.ts";
import { copyProject, writeFiles } from "../support/temp.ts";

describeWithTools(
  ["dbt", "trino", "fakesnow", "code-server"],
  "documenting on Trino, and contracts on emulated Snowflake",
  () => {
    const WEB = "treasure/_dbt/models/staging/web";
    const schema = createUniqueName("web");
    let root: string;
    let vscode: Editor;
    let docs: ReturnType<typeof createDocumentationEditorPage>;
    let snowflake: FakesnowHarness;
    const readProjectFile = (path) => readFileSync(join(root, path), "utf8");

    beforeAll(async () => {
      const trinoHarness = await getTrinoHarness();
      snowflake = await startFakesnow();
      await trinoHarness.runSql(`create schema "td-presto".${schema}`);
      await trinoHarness.runSql(
        `create table "td-presto".${schema}.visits (visit_id bigint, url varchar, "order" integer)`,
      );
      await trinoHarness.runSql(`create table "td-presto".${schema}.members (member_id bigint, nickname varchar)`);
      await trinoHarness.runSql(`create table "td-presto".${schema}.clicks (click_id bigint)`);
      root = copyProject("test/fixtures/stories");
      const createProfile = (name, dev) => JSON.stringify({ [name]: { target: "dev", outputs: { dev } } });
      writeFiles(root, [
        [
          "treasure/_dbt/profiles.yml",
          createProfile("treasure", trinoHarness.createTarget("td-presto", schema, { user: "restricted" })),
        ],
        ["contracts/profiles.yml", createProfile("contracts", snowflake.createTarget("SHOP", "MAIN"))],
        [`${WEB}/sources.yml`, readProjectFile(`${WEB}/sources.yml`).replace("SCHEMA_OF_THE_RUN", schema)],
      ]);
      const naming = {
        "dbt.prefixGenerateModel": "base_",
        "dbt.fileNameTemplateGenerateModel": "{prefix}_{tableName}",
      };
      vscode = await openEditor(root, naming);
      docs = createDocumentationEditorPage(vscode);
    });

    afterAll(async () => {
      await Promise.all([vscode?.close(), snowflake?.stop()]);
      await (await getTrinoHarness()).runSql(`drop schema if exists "td-presto".${schema} cascade`);
    });

    test("Generate model writes the model and its entry beside the source", async () => {
      await vscode.openFile(`${WEB}/sources.yml`);
      await vscode.getCodeLens("Generate model").first().click();
      await vscode.getTextEditor("base__visits.sql").waitFor();
      expect(readProjectFile(`${WEB}/base__visits.sql`).replace(/\s+/g, " ")).toBe(
        `with source as ( select * from {{ source('web', 'visits') }} ), renamed as ( select visit_id, url, "order" from source ) select * from renamed `,
      );
      await docs.open("base__visits");
      expect(await docs.getField("Description of visit_id").inputValue()).toBe("訪問のID");
      expect(await docs.getField("Type of url").inputValue()).toBe("varchar");
    });

    test("an ephemeral model is synced, described through an IME and saved to a new file", async () => {
      await docs.getField("Description of url").fill("ページのURL");
      await docs.save();
      await vscode.openFile(`${WEB}/visits_per_page.sql`);
      await docs.waitForHeading("visits_per_page");
      await docs.getButton("Sync with the database").click();
      await docs.frame.getByText("From base__visits.url").waitFor();
      await docs.getButton("Apply").click();

      await docs.getField("Description of visits").click();
      const input = await vscode.page.context().newCDPSession(vscode.page);
      await input.send("Input.imeSetComposition", { text: "ほうもんすう", selectionStart: 6, selectionEnd: 6 });
      await input.send("Input.insertText", { text: "訪問数" });
      await docs.getButton(/^Choose the YAML file/).click();
      await vscode.selectQuickPickItem("_visits_per_page.yml");
      await docs.getButton(/^Choose the YAML file: .*_visits_per_page/).waitFor();
      await docs.save();

      const text = readProjectFile(`${WEB}/_visits_per_page.yml`);
      expect(text).toMatch(/^version: 2\n/);
      const columns = [
        { name: "page", description: "ページのURL", data_type: "varchar" },
        { name: "visits", description: "訪問数", data_type: "bigint" },
      ];
      expect(load(text).models).toEqual([{ name: "visits_per_page", columns }]);
    });

    test("syncs and saves the documentation of the source table under the cursor", async () => {
      const before = readProjectFile(`${WEB}/sources.yml`);
      await vscode.openFile(`${WEB}/sources.yml`, 14, 18);
      await docs.waitForHeading("web.members");
      await docs.getButton("Sync with the database").click();
      await docs.getButton("Apply").click();
      await docs.getField("Description of nickname").fill("表示名");
      await docs.save();
      const after = readProjectFile(`${WEB}/sources.yml`);
      expect(after.slice(0, before.length)).toBe(before);
      expect(load(after).sources[0].tables[1].columns).toEqual([
        { name: "member_id", data_type: "bigint" },
        { name: "nickname", description: "表示名", data_type: "varchar" },
      ]);
    });

    test("Generate sources merges a table into the file", async () => {
      const submitPrompt = async (prompt, text) => {
        await vscode.page.locator(".quick-input-message").filter({ hasText: prompt }).waitFor();
        if (text) await vscode.page.keyboard.insertText(text);
        await vscode.page.keyboard.press("Enter");
      };
      // A webview that regains the focus between two prompts can close the second.
      const focusWebview = () => docs.getField("Description of nickname").focus();
      await focusWebview();
      await vscode.runCommand("Plumbline: Generate Sources");
      await submitPrompt("The schema to read", `td-presto.${schema}`);
      await vscode.selectQuickPickItem("clicks");
      await vscode.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
      await submitPrompt("The source's name");
      await vscode.page.locator(".quick-input-list").getByText("sources.yml").waitFor();
      await focusWebview();
      await vscode.selectQuickPickItem("sources.yml");
      const readTableNames = () =>
        load(readProjectFile(`${WEB}/sources.yml`)).sources.map((source) => source.tables.map(({ name }) => name));
      await expect.poll(readTableNames).toEqual([["visits", "members", "clicks"]]);
      const line = readProjectFile(`${WEB}/sources.yml`).split("- name: clicks")[0].split("\n").length;
      await vscode.getStatusBar().getByText(`Ln ${line},`).waitFor();
    });

    test("generates all models of a source from any file, skips the existing one, and passes dbt parse", async () => {
      await vscode.getCodeLens("Generate all models").waitFor();
      await vscode.openFile(`${WEB}/visits_per_page.sql`);
      await vscode.runCommand("Plumbline: Generate Model");
      await vscode.selectQuickPickItem("every table");
      await vscode.getNotifications().filter({ hasText: "Models generated: 2. Tables skipped: 1." }).waitFor();
      expect(await vscode.page.getByRole("tab", { name: /base__(members|clicks).sql/ }).count()).toBe(1);
      expect(readProjectFile(`${WEB}/base__clicks.sql`)).toContain("click_id");
      expect(readProjectFile(`${WEB}/schema.yml`)).toContain("表示名");
      await runDbt(join(root, "treasure/_dbt"), "parse");
      await vscode.runCommand("Notifications: Clear All Notifications");
    });

    test("the contract check accepts Snowflake type aliases, and detects a wrong cast without a build", async () => {
      await vscode.openFile("contracts/models/customers.sql");
      await docs.waitForHeading("customers");
      await docs.getButton("Check contract").click();
      await docs.frame.getByText("matches its contract. Columns checked: 2").waitFor();
      await docs.getButton("Sync with the database").click();
      await docs.frame.getByText("Nothing to change.").waitFor();
      await docs.getButton("Close").click();

      await vscode.getTextEditor("customers.sql").click();
      await vscode.replaceText("select cast(1 as int) as customer_id, 3 as order_count");
      await vscode.runCommand("Plumbline: Check Contract");
      await vscode.getNotifications().filter({ hasText: "does not match its contract" }).waitFor();
      await vscode.page
        .locator(".markers-panel .monaco-list-row")
        .filter({ hasText: /customer_id.*NUMBER/ })
        .first()
        .waitFor();
    });

    test("suggests a data test for a constraint that Snowflake does not enforce", async () => {
      const before = readProjectFile("contracts/models/customers.yml");
      await docs.getButton("Details of customer_id").click();
      await docs.frame.getByText("Snowflake enforces it.").waitFor();
      await docs.getButton("Test it with unique").click();
      await docs.getButton("Save").press("Enter");
      const tests = "        data_tests:\n          - unique\n";
      await expect
        .poll(() => readProjectFile("contracts/models/customers.yml"))
        .toBe(before.replace("      - name: order_count", `${tests}$&`));
    });
  },
);
