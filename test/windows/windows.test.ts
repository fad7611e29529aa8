import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { CancellationTokenSource, createProtocolConnection } from "vscode-languageserver-protocol/node";
import { describeWithTools } from "../harness/tools.ts";
import { createUniqueName, getTrinoHarness, type TrinoHarness } from "../harness/trino.ts";
import { runPlumbline, spawnPlumbline, startWine, toWindowsPath, windowsNode, windowsPython } from "../harness/wine.ts";
import { parseFixture } from "../support/fixture.ts";
import { createTempDirectory, writeFiles } from "../support/temp.ts";

const MODELS = `
//- /models/注文.sql
select 1 as id
//- /models/staging/orders.sql
select 1 as id
//- /models/daily.sql
-- daily
select id from {{ ref('orders') }}
`;

/** Logs each invocation's arguments. */
const FAKE_DBT = `
const args = process.argv.slice(2);
require("fs").appendFileSync("calls.jsonl", JSON.stringify(args) + "\\n");
`;

/** Blocks on a queue, as dbt does while a node runs. */
const INTERRUPTIBLE_DBT = `
import pathlib, queue
try:
    print("started", flush=True)
    queue.Queue().get()
except KeyboardInterrupt:
    pathlib.Path("interrupted.txt").write_text("KeyboardInterrupt")
`;

const parseRecords = (text: string) => text.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));

describeWithTools(["windows", "trino"], "under Wine", () => {
  const schema = createUniqueName("windows");
  let wine: Awaited<ReturnType<typeof startWine>>;
  let trinoServer: TrinoHarness;
  let projectCount = 0;

  beforeAll(async () => {
    [wine, trinoServer] = await Promise.all([startWine(), getTrinoHarness()]);
    await trinoServer.runSql(`create schema memory.${schema}`);
    await trinoServer.runSql(`create table memory.${schema}.orders as select 1 as id, 'a' as note`);
  });
  afterAll(async () => {
    await wine?.stop();
    // The cancelled dbt run leaves the table that it was creating.
    for (const [table] of await trinoServer.runSql(`show tables from memory.${schema}`)) {
      await trinoServer.runSql(`drop table memory.${schema}.${table}`);
    }
    await trinoServer.runSql(`drop schema memory.${schema}`);
  });

  /** Writes the fixture with CRLF line endings. `root` is the Unix path of the project, and `cwd` its Windows path. */
  function createProject(fixture: string, output: object = trinoServer.createTarget("memory", schema)) {
    const root = join(wine.directory, `Shop ${++projectCount}`);
    const profiles = JSON.stringify({ shop: { target: "dev", outputs: { dev: output } } });
    const { files } = parseFixture(`${fixture}//- /profiles.yml\n${profiles}`.replaceAll("\n", "\r\n"));
    writeFiles(root, files);
    return { root, cwd: toWindowsPath(root), readFile: (path: string) => readFileSync(join(root, path), "utf8") };
  }

  /** The workspace folder's URI has an upper-case drive letter, and documents' URIs have VS Code's `c%3A`. */
  async function startServer(cwd: string, settings: object = {}) {
    const { socket, exited } = await spawnPlumbline(["lsp", "--stdio"], { cwd });
    const connection = createProtocolConnection(socket, socket);
    const rootUri = `file:///${encodeURI(cwd.replaceAll("\\", "/"))}`;
    const getUri = (path: string): string => `${rootUri.replace("C:", "c%3A")}/${encodeURI(path)}`;
    const request = (method: string, params: object): Promise<ReturnType<typeof JSON.parse>> =>
      connection.sendRequest(method, params);
    const dbtOutput: string[] = [];
    connection.onNotification("plumbline/dbtOutput", ({ text }) => void dbtOutput.push(text));
    connection.onClose(() => connection.dispose());
    connection.listen();
    await request("initialize", {
      processId: null,
      rootUri,
      capabilities: { workspace: { workspaceEdit: { documentChanges: true } } },
      initializationOptions: { folders: [{ uri: rootUri, settings }] },
    });
    await connection.sendNotification("initialized", {});
    onTestFinished(async () => {
      connection.dispose();
      socket.end();
      await exited;
    });
    return { connection, request, getUri, dbtOutput };
  }

  describe("the command line", () => {
    test("reports a line of a CRLF file, given a lower-case drive letter and spaces", async () => {
      const { cwd } = createProject(`${MODELS}//- /models/broken.sql\nselect *\nfrom {{ ref('注文x') }}\n`);
      const args = ["check", "--json", "--project-dir", `${cwd.replace("C:", "c:")}\\`];
      const { status, stdout } = await runPlumbline(args, { cwd: "C:\\" });
      expect([status, parseRecords(stdout)]).toMatchObject([
        1,
        [{ file: "models/broken.sql", line: 2, code: "unknown-ref", message: expect.stringContaining("注文x") }],
      ]);
    });

    test("ignores the case of variable names, and selects by a path with backslashes", async () => {
      const { cwd } = createProject(`
//- /.env
from_file=a#b
SHADOWED=file
//- /models/staging/a.sql
{{ env_var('FROM_file') }} {{ env_var('shadowed') }}
//- /models/b.sql
select 1
`);
      const args = ["compile", "--json", "-s", "path:models\\staging"];
      const { stdout } = await runPlumbline(args, { cwd, env: { Shadowed: "shell" } });
      expect(parseRecords(stdout)).toEqual([{ unique_id: "model.shop.a", compiled_code: "a#b shell" }]);
    });

    test("sync replaces a file atomically, and keeps its BOM and CRLF", async () => {
      const yaml = "\uFEFFmodels:\n  - name: orders # kept\n    columns:\n      - name: id\n";
      const { root, cwd, readFile } = createProject(
        `//- /models/orders.sql\nselect 1 as id, 'a' as note\n//- /models/schema.yml\n${yaml}`,
      );
      const getInode = (): number => statSync(join(root, "models/schema.yml")).ino;
      const inode = getInode();
      expect(await runPlumbline(["sync", "-s", "orders"], { cwd })).toMatchObject({ status: 0 });
      expect(readFile("models/schema.yml")).toMatch(/^\uFEFFmodels:\r\n {2}- name: orders # kept\r\n.*name: note\r\n/s);
      expect(readFile("models/schema.yml")).not.toMatch(/(?<!\r)\n/);
      expect(getInode()).not.toBe(inode);
      expect(readdirSync(join(root, "models")).sort()).toEqual(["orders.sql", "schema.yml"]);
    });

    test("generate writes a model from a Trino table", async () => {
      const { cwd, readFile } = createProject(
        `//- /models/sources.yml\nsources:\n  - name: raw\n    schema: ${schema}\n    tables:\n      - name: orders\n`,
      );
      const { status, stdout, stderr } = await runPlumbline(["generate", "raw.orders", "--json"], { cwd });
      expect(status, stderr).toBe(0);
      const { file } = parseRecords(stdout).find((record) => record.file.endsWith(".sql"));
      expect(readFile(file)).toMatch(/source\('raw', 'orders'\).*\bnote\b/s);
    });
  });

  describe("the language server", () => {
    test("treats both cases of a drive letter as one file, and renames a model", async () => {
      const { cwd, readFile } = createProject(MODELS);
      const { connection, request, getUri } = await startServer(cwd);
      const textDocument = { uri: getUri("models/daily.sql") };
      await connection.sendNotification("textDocument/didOpen", {
        textDocument: { ...textDocument, languageId: "sql", version: 1, text: `\r\n${readFile("models/daily.sql")}` },
      });
      const position = { line: 2, character: 25 };
      const { documentChanges } = await request("textDocument/rename", { textDocument, position, newName: "sales" });
      const range = { start: { line: 2, character: 23 }, end: { line: 2, character: 29 } };
      expect(documentChanges).toMatchObject([
        { textDocument, edits: [{ range, newText: "sales" }] },
        { kind: "rename", oldUri: getUri("models/staging/orders.sql"), newUri: getUri("models/staging/sales.sql") },
      ]);
    });
  });

  describe("child processes", () => {
    /** Returns the wrapper's Windows directory. It has no space, since Wine's cmd.exe ignores `^` in a program's path. */
    function createWrapper(interpreter = windowsNode, source = FAKE_DBT): string {
      const directory = createTempDirectory();
      const script = toWindowsPath(`${directory}/stub`);
      writeFiles(directory, [
        ["dbt.cmd", `@"${interpreter}" "${script}" %*\r\n`],
        ["stub", source],
      ]);
      return toWindowsPath(directory);
    }

    test("a .cmd wrapper gets its arguments intact, and a line over its limit is rejected with the cause", async () => {
      const { cwd, readFile } = createProject(MODELS);
      const { request, getUri, dbtOutput } = await startServer(cwd, {
        "plumbline.dbtCommand": [`${createWrapper()}\\dbt.cmd`],
      });
      const runDbt = (args: string[]) =>
        request("plumbline/runDbt", { uri: getUri("models/daily.sql"), taskId: 1, command: "run", args });
      const args = ["--vars", '{"a": "x & y | z", "b": "注文"}'];
      expect(await runDbt(args), dbtOutput.join("\n")).toBe(0);
      expect(JSON.parse(readFile("calls.jsonl"))).toEqual(expect.arrayContaining(args));
      await expect(runDbt(["x".repeat(8200)])).rejects.toThrow("limit of 8191 characters");
    });

    test("tests are split into batches that fit a .cmd wrapper", async () => {
      const names = Array.from({ length: 100 }, (_, index) => `${"long_name_".repeat(9)}${index}`);
      const tests = names.map((name) => `//- /tests/${name}.sql\nselect 1\n`).join("");
      const { cwd, readFile } = createProject(tests, { type: "duckdb" });
      await runPlumbline(["test"], { cwd, env: { PATH: `${createWrapper()};C:\\windows\\system32` } });
      const calls = readFile("calls.jsonl").trim().split("\n");
      expect(calls.length).toBeGreaterThan(1);
      expect(Math.max(...calls.map((call) => call.length))).toBeLessThan(8191);
      expect(new Set(calls.join().match(/(long_name_)+\d+/g))).toEqual(new Set(names));
    });

    test("dbt is found behind a pyenv-win shim, on a search path named Path", async () => {
      const { cwd } = createProject(
        `
//- /.python-version
3.12
//- /pyenv-win/shims/dbt.bat
@call pyenv exec %~n0 %*
//- /pyenv-win/versions/3.12.4/python.exe
//- /pyenv-win/versions/3.12.4/Scripts/dbt.exe
from dbt.cli.main import cli
//- /pyenv-win/versions/3.12.4/Lib/site-packages/dbt/include/.keep
//- /pyenv-win/versions/3.12.4/Lib/site-packages/dbt_core-1.9.4.dist-info/METADATA
`,
      );
      const { stdout } = await runPlumbline(["debug", "--json"], { cwd, env: { Path: `${cwd}\\pyenv-win\\shims` } });
      expect(parseRecords(stdout)[1].detail).toMatch(/^1\.9\.4 .*3\.12\.4\/Scripts\/dbt\.exe, found by PATH/s);
    });

    test("cancelling sends Ctrl+C through a .cmd wrapper", async () => {
      const { cwd, readFile } = createProject(MODELS);
      const { connection, getUri, dbtOutput } = await startServer(cwd, {
        "plumbline.dbtCommand": [`${createWrapper(windowsPython, INTERRUPTIBLE_DBT)}\\dbt.cmd`],
        "dbt.dbtPythonPathOverride": windowsPython,
      });
      const cancellation = new CancellationTokenSource();
      const params = { uri: getUri("models/daily.sql"), taskId: 1, command: "run" };
      const run = connection.sendRequest("plumbline/runDbt", params, cancellation.token).catch(String);
      await expect.poll(() => dbtOutput).toContain("started");
      cancellation.cancel();
      await run;
      expect(readFile("interrupted.txt")).toBe("KeyboardInterrupt");
    });

    test("cancelling real dbt cancels its Trino query", { timeout: 360_000 }, async () => {
      const marker = createUniqueName("cancelled");
      const { cwd } = createProject(
        `//- /models/slow.sql\n{{ config(materialized='table') }} select sum(quantity) as ${marker} from tpch.sf10000.lineitem\n`,
      );
      const findQueries = (): Promise<unknown[][]> =>
        trinoServer.runSql(`select state, error_code, query_id from system.runtime.queries
          where query like '%${marker}%' and "user" = 'tester'`);
      onTestFinished(async () => {
        for (const [, , id] of (await findQueries()).filter(([state]) => state !== "FAILED")) {
          await trinoServer.runSql(`call system.runtime.kill_query('${id}', 'test cleanup')`);
        }
      });
      const { connection, getUri, dbtOutput } = await startServer(cwd, { "dbt.dbtPythonPathOverride": windowsPython });
      const cancellation = new CancellationTokenSource();
      const params = { uri: getUri("models/slow.sql"), taskId: 1, command: "run" };
      let isFinished = false;
      const run = connection.sendRequest("plumbline/runDbt", params, cancellation.token).catch(String);
      void run.then(() => (isFinished = true));
      await vi.waitUntil(async () => isFinished || (await findQueries()).length > 0, {
        timeout: 300_000,
        interval: 500,
      });
      if (isFinished) expect.fail(`dbt ended early with ${await run}:\n${dbtOutput.join("\n")}`);
      cancellation.cancel();
      await run;
      expect((await findQueries())[0]?.[0], dbtOutput.join("\n")).toBe("FAILED");
    });
  });
});
