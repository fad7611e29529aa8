import { chmodSync, cpSync, existsSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { AthenaEmulator } from "../harness/athena.ts";
import { type Editor, openEditor } from "../harness/editor.ts";
import { dbtCommand, describeWithTools } from "../harness/tools.ts";
import { createUniqueName, getTrinoHarness } from "../harness/trino.ts";
import { runDbt } from "../support/cli.ts";
import { parseFixture } from "../support/fixture.ts";
import { createTempDirectory, writeFiles } from "../support/temp.ts";

const SLOW_QUERY = "select max(partkey) as id, max(comment) as status from tpch.sf1000.lineitem";

const createAthenaProject = (output) => `
//- /dbt_project.yml
name: lake
profile: lake
//- /profiles.yml
${JSON.stringify({ lake: { target: "dev", outputs: { dev: output } } })}
//- /models/staging/stg_sales.sql
select * from {{ source('raw', 'sales') }}
//- /models/marts/revenue.sql
select id from {{ ref('stg_sales') }}
//- /models/lake.yml
version: 2
sources:
  - name: raw
    schema: ${output.schema}
    tables:
      - name: sales
        columns:
          - name: id
            tests: [not_null]
models:
  - name: stg_sales
    columns:
      - name: id
        tests:
          - is_small
          - relationships: { to: "source('raw', 'sales')", field: id, config: { tags: keys } }
      - name: status
        tests:
          - accepted_values: { values: [new, paid] }
  - name: revenue
    columns:
      - name: id
        tests: [unique]
//- /tests/generic/sizes.sql
{% test is_small(model, column_name) %} select * from {{ model }} where {{ column_name }} > 100 {% endtest %}
//- /tests/takes_hours.sql
select * from (${SLOW_QUERY}) where id < 0`;

/** A project without profiles.yml. `hidden/cli` emulates the dbt Cloud CLI, which exposes no profile or Python. */
const cloudProject = `
//- /dbt_project.yml
name: cloud
profile: cloud
models: { cloud: { +schema: marts } }
//- /hidden/profiles.yml
cloud: { target: dev, outputs: { dev: { type: duckdb, path: cloud.duckdb } } }
//- /hidden/cli
#!/bin/sh
echo "$*" >> calls.txt
[ -e stall ] && echo "Waiting for dbt Cloud" && sleep 600
DBT_PROFILES_DIR=hidden "$REAL_DBT" "$@"
//- /seeds/clicks.csv
id
1
1
//- /models/click_log.sql
{{ config(materialized='incremental') }}
select id from {{ ref('clicks') }} {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}
//- /models/cloud.yml
models: [{ name: click_log, columns: [{ name: id, data_tests: [unique] }] }]`;

describeWithTools(["dbt", "trino", "code-server"], "tests and dbt commands in VS Code", () => {
  const directory = createTempDirectory();
  let vscode: Editor;
  let emulator: AthenaEmulator;

  const readWorkspaceFile = (path) => readFileSync(`${directory}/${path}`, "utf8");
  const writeSettings = (settings) => writeFiles(directory, [[".vscode/settings.json", JSON.stringify(settings)]]);
  const countCalls = (action) => emulator.calls.filter((call) => call.action === action).length;
  const getGrid = () => vscode.getWebviewView();
  const getRowTexts = async () =>
    (await getGrid().locator(".rows .row").allInnerTexts()).map((row) => row.split("\n").slice(1).join(" "));
  const getToast = (text) => vscode.page.locator(".notification-toast").filter({ hasText: text });
  const getStatusItem = (text) => vscode.getStatusBar().getByText(text);
  const getTerminalText = (text) => vscode.page.locator(".terminal-wrapper.active .xterm-rows").getByText(text).first();
  const getExplorerRow = (text) => vscode.page.locator(".test-explorer .monaco-list-row").filter({ hasText: text });
  /** Retries the click, which is lost if VS Code re-renders `lens` at the same time. */
  async function showResults(lens, title) {
    const clickAndCheckVisible = async () => {
      await lens.click();
      return getGrid()
        .getByText(title)
        .waitFor({ timeout: 10_000 })
        .then(
          () => true,
          () => false,
        );
    };
    await expect.poll(clickAndCheckVisible).toBe(true);
  }
  async function runSelector(selector) {
    await vscode.runCommand("Plumbline: Run Tests by Selector");
    await vscode.page.getByText("Selector, as for dbt test").waitFor();
    await vscode.page.locator(".quick-input-box input").fill(selector);
    await vscode.page.keyboard.press("Enter");
  }

  beforeAll(async () => {
    const trinoHarness = await getTrinoHarness();
    const schema = createUniqueName("lake");
    emulator = await AthenaEmulator.start(trinoHarness);
    const addProject = (name, text) => {
      const { files } = parseFixture(text);
      if (!text.includes("//- /profiles.yml")) files.delete("profiles.yml");
      writeFiles(`${directory}/${name}`, files);
    };
    addProject("lake", createAthenaProject(emulator.createTarget(schema)));
    addProject("cloud", cloudProject);
    const task = {
      label: "Publish docs",
      type: "plumbline",
      command: "docs generate",
      project: "cloud",
      args: ["--static"],
    };
    writeFiles(directory, [[".vscode/tasks.json", JSON.stringify({ version: "2.0.0", tasks: [task] })]]);
    chmodSync(`${directory}/cloud/hidden/cli`, 0o755);
    cpSync("test/fixtures/testing", `${directory}/shop`, { recursive: true });
    const createTables = async () => {
      await trinoHarness.runSql(`create schema awsdatacatalog.${schema}`);
      for (const table of ["sales", "stg_sales"]) {
        await trinoHarness.runSql(
          `create table awsdatacatalog.${schema}.${table} (id, status) as values (1, 'new'), (2, 'lost')`,
        );
      }
    };
    const settings = {
      "terminal.integrated.gpuAcceleration": "off",
      "testing.automaticallyOpenTestResults": "neverOpen",
    };
    [vscode] = await Promise.all([
      openEditor(directory, settings, { env: { ...emulator.env, REAL_DBT: dbtCommand } }),
      runDbt(`${directory}/shop`, "build", "--exclude-resource-types", "test", "unit_test", "--exclude", "tag:unbuilt"),
      createTables(),
    ]);
  });

  afterAll(async () => {
    await vscode?.close();
    await emulator?.stop();
  });

  describe("testing on Athena", () => {
    it("runs tests by selector, and reports the bytes scanned", async () => {
      await vscode.openFile("lake/models/lake.yml");
      await runSelector("staging source:*");
      await vscode
        .getTextEditor("lake.yml")
        .getByText(/1\sfailure\s·\stable\s·\snative\s·.*scanned/)
        .first()
        .waitFor();
      await vscode.getCodeLens("1 failed, 2 passed · table").waitFor();
      await runSelector("tag:nothing");
      await getToast("nothing was run").waitFor();
    });

    it("reports an unbuilt model, and tests its draft instead", async () => {
      await runSelector("revenue");
      await vscode.getCodeLens("Not built yet").first().waitFor();
      await getToast("Not built yet: revenue").getByRole("button", { name: "Test draft" }).click();
      await vscode.getCodeLens(/Passed · draft · native/).waitFor();
    });

    it("cancels the warehouse query, and reports the test as not run", async () => {
      await vscode.openFile("lake/tests/takes_hours.sql");
      emulator.reset();
      await vscode.getCodeLens("Run test").click();
      await expect.poll(() => countCalls("GetQueryExecution")).toBeGreaterThan(0);
      await vscode.runCommand("Test: Cancel Test Run");
      await vscode.getCodeLens("Not run. Cancelled.").waitFor();
      expect(countCalls("StopQueryExecution")).toBe(1);
    });

    it("tests the draft on save when enabled, and a newer save cancels the previous run", async () => {
      await vscode.openFile("lake/models/staging/stg_sales.sql");
      emulator.reset();
      await vscode.replaceText(SLOW_QUERY);
      await vscode.getCodeLens("1 failed (outdated), 2 outdated").waitFor();
      await vscode.save();
      // A save still in progress would trigger tests once the setting is enabled.
      await vscode.page.locator(".tab.dirty, .tab.saving").waitFor({ state: "hidden" });
      await getStatusItem("Tests on save: off").click();
      await getStatusItem("Tests on save: on").waitFor();
      expect(countCalls("StartQueryExecution")).toBe(0);

      await vscode.getTextEditor("stg_sales.sql").click();
      await vscode.save();
      await expect.poll(() => countCalls("StartQueryExecution")).toBe(3);
      await vscode.replaceText("select 1 as id, 'paid' as status");
      await vscode.save();
      await vscode.getCodeLens("3 passed · draft").waitFor();
      await expect.poll(() => countCalls("StopQueryExecution")).toBe(3);
    });

    it("runs no tests on auto save, and prompts when the test count exceeds askAbove", async () => {
      writeSettings({ "files.autoSave": "afterDelay", "files.autoSaveDelay": 100, "plumbline.tests.askAbove": 2 });
      emulator.reset();
      await vscode.replaceText("select 500 as id, 'paid' as status");
      await expect.poll(() => readWorkspaceFile("lake/models/staging/stg_sales.sql")).toContain("500");
      await vscode.getCodeLens("3 outdated").waitFor();
      // VS Code merges a manual save into an auto save that is still in progress.
      await vscode.page.locator(".tab.dirty, .tab.saving").waitFor({ state: "hidden" });
      expect(await getToast("This save affects").count()).toBe(0);
      onTestFinished(() => writeSettings({}));
      expect(await vscode.getTextEditor("stg_sales.sql").locator(".codicon-testing-passed-icon").count()).toBe(0);
      await vscode.save();
      await getToast("This save affects 3 tests").waitFor();
      expect(countCalls("StartQueryExecution")).toBe(0);
      await getToast("This save affects 3 tests").getByRole("button", { name: "Run tests" }).click();
      await vscode.getCodeLens("2 failed, 1 passed · draft").waitFor();
      await vscode.runCommand("Notifications: Clear All Notifications");
    });
  });

  describe("custom generic tests on DuckDB", () => {
    it("distinguishes two tests with the same dbt-generated name", async () => {
      await vscode.runCommand("View: Close All Editors");
      await vscode.openFile("shop/models/staging/staging.yml", 38);
      await runSelector("not_null_labels__");
      await vscode.getCodeLens("1 failed, 1 passed · table").waitFor();
    });

    it("shows a failure in Test Explorer and at its line, with a code lens for the failing rows", async () => {
      await vscode.openFile("shop/models/staging/staging.yml", 52);
      await vscode.getCodeLens("Run 6 tests").click();
      await vscode.getCodeLens("3 failed, 1 warned, 2 passed · table").waitFor();
      const lenses = vscode.page.locator(".codelens-decoration", { hasText: "accepted_values" });
      await showResults(lenses.getByText("Failing rows"), "Failing rows of accepted_values");
      await expect.poll(async () => (await getRowTexts()).sort()).toEqual(["held 1", "lost 1"]);

      await vscode.page.mouse.move(348, 700);
      await vscode.page.mouse.down();
      await vscode.page.mouse.move(560, 700);
      await vscode.page.mouse.up();
      for (const name of ["shop", "models", "staging", "stg_orders", "status"]) {
        const row = getExplorerRow(new RegExp(`^\\s*${name}`)).last();
        if ((await row.getAttribute("aria-expanded")) === "false") await row.locator(".monaco-tl-twistie").click();
      }
      await getExplorerRow(/accepted_values: new, paid, shipped.*2 failures · table · native/).waitFor();
      await vscode.openFile("shop/models/staging/staging.yml", 53);
      await vscode.takeScreenshot("tests");
    });

    it("runs a source's tests of one tag from Test Explorer", async () => {
      const filter = vscode.page.locator(".testing-filter-action-item .monaco-editor");
      await filter.click();
      await vscode.page.keyboard.insertText("@plumbline:keys ");
      await getExplorerRow("labels").waitFor({ state: "hidden" });
      await getExplorerRow("raw.orders").hover();
      await getExplorerRow("raw.orders").getByRole("button", { name: "Run Test" }).click();
      await getExplorerRow(/raw.orders.*1 failed, 2 not run/).waitFor();
      await filter.click();
      await vscode.page.keyboard.press("Control+A");
      await vscode.page.keyboard.press("Delete");
    });

    it("runs only the changed test when YAML is saved, and shows its raised error at the line", async () => {
      await vscode.openFile("shop/models/marts/marts.yml");
      const yaml = readWorkspaceFile("shop/models/marts/marts.yml");
      await vscode.replaceText(yaml.replace("least: 0", "least: 500"));
      await vscode.save();
      await getStatusItem(/Tests on save: on\s+1 errored/).waitFor();
      await vscode.openFile("shop/models/marts/marts.yml", 24);
      await vscode
        .getTextEditor("marts.yml")
        .getByText(/least\smust\snot\sexceed\smost/)
        .first()
        .waitFor();
      await vscode.replaceText(yaml);
      await vscode.save();
      await getStatusItem(/Tests on save: on\s+1 passed/).waitFor();
    });

    it("shows a saved draft's failure at the YAML line", async () => {
      await vscode.openFile("shop/models/marts/orders.sql");
      await vscode.replaceText(
        readWorkspaceFile("shop/models/marts/orders.sql").replace("select paid.order_id", "select 1 as order_id"),
      );
      await vscode.save();
      await vscode.getCodeLens(/failed.* · draft/).waitFor();
      await vscode.openFile("shop/models/marts/marts.yml", 18);
      await vscode.getCodeLens("unique: 1 failure · draft").waitFor();
      await vscode.takeScreenshot("tests-on-save");
    });

    it("builds a missing model from its test's lens", async () => {
      await runSelector("unbuilt");
      await getToast("Not built yet: unbuilt").getByRole("button", { name: "Build" }).click();
      await getTerminalText(/OK created sql table model main.unbuilt/).waitFor();
      await getToast("dbt build").waitFor({ state: "hidden" });
      await runSelector("unbuilt");
      await vscode.openFile("shop/models/marts/unbuilt.sql");
      await vscode.getCodeLens(/Passed · table · native/).waitFor();
    });
  });

  describe("Preview", () => {
    it("runs a CTE, in a grid that sorts, filters and exports", async () => {
      await vscode.openFile("shop/models/marts/orders.sql");
      await showResults(vscode.getCodeLens("Preview CTE paid"), "orders › paid");
      await getGrid().getByRole("columnheader", { name: "amount" }).click();
      await expect.poll(getRowTexts).toEqual(["3 2 paid 45", "6 NULL paid 60", "2 1 paid 80"]);
      await vscode.takeScreenshot("preview");

      await vscode.getTextEditor("orders.sql").click();
      await vscode.replaceText("select -9007199254740993 as n, '=<b>1</b>' as t union all select 2, 'other'");
      await vscode.page.keyboard.press("Control+Enter");
      await getGrid().getByText("2 rows").waitFor();
      await getGrid().getByRole("searchbox").fill("<b>");
      await expect.poll(getRowTexts).toEqual(["-9007199254740993 =<b>1</b>"]);
      await getGrid().getByRole("button", { name: "Export as CSV" }).click();
      await vscode.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
      await expect
        .poll(() => existsSync(`${directory}/orders.csv`) && readWorkspaceFile("orders.csv"))
        .toBe("\uFEFFn,t\r\n-9007199254740993,'=<b>1</b>\r\n");
    });

    it("fetches more rows, navigates virtualized rows by keyboard, and copies the selection", async () => {
      await vscode.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
      await vscode.getTextEditor("orders.sql").click();
      await vscode.replaceText("select range as n, 'row ' || range as t from range(3000) order by n");
      await vscode.page.keyboard.press("Control+Enter");
      await getGrid().getByRole("button", { name: "Fetch more" }).click();
      await getGrid().getByText("3,000 rows").waitFor();
      await getGrid().getByRole("gridcell", { name: "row 0" }).click();
      for (const key of ["Control+End", "Shift+ArrowUp", "Shift+ArrowLeft", "Control+c"])
        await vscode.page.keyboard.press(key);
      const readClipboard = () => vscode.page.evaluate(() => navigator.clipboard.readText());
      await expect.poll(readClipboard).toBe("2998\trow 2998\n2999\trow 2999");
      expect((await getRowTexts()).length).toBeLessThan(100);
    });

    it("cancels a preview", async () => {
      await vscode.getTextEditor("orders.sql").click();
      await vscode.replaceText("select max(hash(range)) from range(1000000000000)");
      await vscode.page.keyboard.press("Control+Enter");
      await getGrid().getByRole("button", { name: "Cancel" }).click();
      await getGrid().getByText("Cancelled").waitFor();
    });

    it("links a warehouse error to its source line", async () => {
      await vscode.getTextEditor("orders.sql").click();
      await vscode.replaceText("{{ config(tags='x') }}\nselect\n  oops\nfrom {{ ref('stg_customers') }}");
      await vscode.page.keyboard.press("Control+Enter");
      await getGrid().getByRole("button", { name: "shop/models/marts/orders.sql:3" }).waitFor();
    });

    it("deduplicates a warehouse error that is already a diagnostic", async () => {
      const diagnosticRows = vscode.page.locator(".markers-panel .monaco-list-row", { hasText: "nowhere" });
      await vscode.getTextEditor("orders.sql").click();
      await vscode.replaceText("select * from {{ ref('nowhere') }}");
      await vscode.runCommand("View: Focus Problems");
      await diagnosticRows.waitFor();
      await vscode.getTextEditor("orders.sql").click();
      await vscode.page.keyboard.press("Control+Enter");
      await getGrid().getByText("named 'nowhere'").waitFor();
      await vscode.runCommand("View: Focus Problems");
      await expect.poll(() => diagnosticRows.count()).toBe(1);
      await vscode.getTextEditor("orders.sql").click();
      await vscode.runCommand("File: Revert File");
    });
  });

  describe("dbt commands through an executable with no profile or Python", () => {
    it("builds a model and its parents with a full refresh, and tests through dbt", async () => {
      writeSettings({ "plumbline.dbtCommand": ["hidden/cli"] });
      await vscode.openFile("cloud/models/click_log.sql");
      await vscode.runCommand("Plumbline: Run a dbt Command");
      await vscode.selectQuickPickItem("dbt build");
      await vscode.selectQuickPickItem("its parents");
      await vscode.selectQuickPickItem("Full refresh");
      await vscode.page.keyboard.press("Enter");
      await getTerminalText(/Done. PASS=2 WARN=0 ERROR=1/).waitFor();
      expect(readWorkspaceFile("cloud/calls.txt")).toMatch(/^build --select \+fqn:cloud.click_log --full-refresh/);
      expect(existsSync(`${directory}/cloud/target/run_results.json`)).toBe(true);

      await getToast("dbt build").waitFor({ state: "hidden" });
      await vscode.getCodeLens("Run test").click();
      await vscode.getCodeLens(/1 failure · table · via dbt/).waitFor();
    });

    it("runs a task from tasks.json, and cancels it", async () => {
      await vscode.runCommand("Tasks: Run Task");
      writeFiles(directory, [["cloud/stall", ""]]);
      await vscode.selectQuickPickItem("Publish docs");
      await getTerminalText("Waiting for dbt Cloud").waitFor();
      await getToast("dbt docs generate").getByRole("button", { name: "Cancel" }).click();
      await getTerminalText("Cancelled.").waitFor();
      expect(readWorkspaceFile("cloud/calls.txt")).toContain("docs generate --static");
    });
  });
});
