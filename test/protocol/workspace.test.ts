import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseFixture } from "../support/fixture.ts";
import { createSpy } from "../support/spy.ts";
import { createTempDirectory, writeFiles } from "../support/temp.ts";
import { startTestServer } from "../support/test-server.ts";

const formatProfile = (name: string, schema: string) =>
  JSON.stringify({ [name]: { target: "dev", outputs: { dev: { type: "duckdb", path: `${name}.duckdb`, schema } } } });

/** Adds a project whose model `daily` references `orders`, in a database named after the project. */
function addProject(workspace: string, directory: string, extraFixture = ""): void {
  const name = directory.split("/").at(-1);
  const { files } = parseFixture(`
//- /dbt_project.yml
{ name: ${name}, profile: ${name} }
//- /profiles.yml
${formatProfile(name, "main")}
//- /models/orders.sql
select 1 as id
//- /models/only_in_${name}.sql
select 1 as id
//- /models/daily.sql
{{ ref('orders') }}
${extraFixture}`);
  writeFiles(join(workspace, directory), files);
}

function createWorkspaceDirectory(...folders: string[]): string {
  const workspace = createTempDirectory();
  for (const directory of folders) addProject(workspace, directory);
  return workspace;
}

const createWorkspaceFolder = (workspace: string, name: string) => ({ uri: `file://${join(workspace, name)}`, name });

describe("several projects", () => {
  test.each([
    ["dw", "dw_eu"],
    ["dw_eu", "dw"],
  ])("resolves refs within each project, opened as %s and %s", async (...names) => {
    const workspace = createWorkspaceDirectory(...names);
    const workspaceFolders = names.map((name) => createWorkspaceFolder(workspace, name));
    const server = await startTestServer(workspace, { initialize: { workspaceFolders } });
    for (const name of names) {
      expect(await server.getCompiledSql(`${name}/models/daily.sql`)).toBe(`"${name}"."main"."orders"`);
      expect(await server.listCompletionLabels(`${name}/models/new.sql`, "{{ ref('only$0') }}")).toEqual([
        `only_in_${name}`,
      ]);
    }
  });

  test("reads each project's .env separately", async () => {
    const workspace = createTempDirectory();
    for (const name of ["east", "west"]) {
      addProject(workspace, name, `//- /.env\nSIDE=${name}\n//- /models/side.sql\n{{ env_var('SIDE') }}`);
    }
    const server = await startTestServer(workspace);
    expect([
      await server.getCompiledSql("east/models/side.sql"),
      await server.getCompiledSql("west/models/side.sql"),
    ]).toEqual(["east", "west"]);
  });

  test("uses each selected target from the first request, and does not substitute a removed one", async () => {
    const workspace = createTempDirectory();
    for (const name of ["east", "west"]) {
      const outputs = { dev: { type: "duckdb", schema: "main" }, qa: { type: "duckdb", schema: "trial" } };
      addProject(workspace, name, `//- /profiles.yml\n${JSON.stringify({ [name]: { target: "dev", outputs } })}`);
    }
    const [east, west] = ["east", "west"].map(
      (name) => `${createWorkspaceFolder(workspace, name).uri}/dbt_project.yml`,
    );
    const initializationOptions = { targets: { [east]: "qa", [west]: "gone" } };
    const server = await startTestServer(workspace, { initialize: { initializationOptions } });
    expect(await server.getCompiledSql("east/models/daily.sql")).toBe(`"memory"."trial"."orders"`);
    expect(await server.request("plumbline/projectStatus", { uri: west })).toMatchObject({
      targets: ["dev", "qa"],
      errorMessage: expect.stringContaining("gone"),
    });
    const checks = await server.request("plumbline/checkSetup", { uri: west });
    expect(checks.at(-1)).toMatchObject({ check: "Profile", status: "error" });
  });

  test("handles added and removed workspace folders", async () => {
    const workspace = createWorkspaceDirectory("first", "second");
    const [first, second] = [createWorkspaceFolder(workspace, "first"), createWorkspaceFolder(workspace, "second")];
    const capabilities = { workspace: { workspaceFolders: true } };
    const server = await startTestServer(workspace, { initialize: { workspaceFolders: [first], capabilities } });
    const notifyChange = (added: object[], removed: object[]) =>
      server.notify("workspace/didChangeWorkspaceFolders", { event: { added, removed } });
    server.edit("second/models/daily.sql", "{{ ref('absent') }}");
    expect(await server.listProjectNames()).toEqual(["first"]);

    await notifyChange([second, { uri: "vscode-vfs://host/second", name: "virtual" }], []);
    expect(await server.listProjectNames()).toEqual(["first", "second"]);
    await expect
      .poll(() => server.listMessages("second/models/daily.sql"))
      .toEqual([expect.stringContaining("absent")]);

    await notifyChange([], [second]);
    expect(await server.listProjectNames()).toEqual(["first"]);
    await expect.poll(() => server.listMessages("second/models/daily.sql")).toEqual([]);
    expect(server.logged).toEqual([]);
  });

  test("detects created and deleted projects, and ignores packages and vendored copies", async () => {
    const workspace = createWorkspaceDirectory("first", "first/.venv/lib/site-packages/vendored", "node_modules/tool");
    const server = await startTestServer(workspace);
    expect(await server.listProjectNames()).toEqual(["first"]);

    for (const directory of ["teams/second", "first/dbt_packages/kit"]) addProject(workspace, directory);
    await server.notifyFilesChanged("teams", "first/dbt_packages/kit/dbt_project.yml");
    expect(await server.listProjectNames()).toEqual(["first", "second"]);

    rmSync(join(workspace, "first"), { recursive: true });
    await server.notifyFilesChanged("first");
    expect(await server.listProjectNames()).toEqual(["second"]);
  });

  test("a ref to another project resolves once that is open, and is no error before", async () => {
    const workspace = createWorkspaceDirectory("mart");
    writeFiles(workspace, [["mart/dependencies.yml", "projects:\n  - name: core\n"]]);
    const server = await startTestServer(workspace);
    const pendingDiagnostics = server.waitForDiagnostics("mart/models/daily.sql");
    server.edit("mart/models/daily.sql", "{{ ref('core', 'dates') }}");
    expect(await pendingDiagnostics).toEqual([]);

    addProject(workspace, "core", "//- /models/dates.sql\n{{ config(access='public') }} select 1");
    await server.notifyFilesChanged("core");
    expect(await server.getCompiledSql("mart/models/daily.sql")).toBe('"core"."main"."dates"');
  });

  test("of 100, only the one in use is read, and no process is started", async () => {
    const names = Array.from({ length: 100 }, (_, index) => `team${index}`);
    const workspace = createWorkspaceDirectory(...names);
    const spy = createSpy();
    const server = await startTestServer(workspace, { env: spy.env });
    server.edit("team7/models/daily.sql");
    await server.waitForIndex();
    expect(await server.listProjectNames()).toEqual(names.toSorted());
    expect(await server.getCompiledSql("team7/models/daily.sql")).toBe('"team7"."main"."orders"');
    await server.request("plumbline/projectStatus", { uri: server.uri("team7/models/daily.sql") });

    const read = spy.listEvents("read").flatMap((file) => /\/(team\d+)\/(?!dbt_project\.yml)/.exec(file)?.[1] ?? []);
    expect(new Set(read)).toEqual(new Set(["team7"]));
    expect([spy.listEvents("start"), spy.listEvents("connect")]).toEqual([[], []]);
  });
});

describe("a generic LSP client", () => {
  const createWorkspaceWithProfiles = () => {
    const workspace = createWorkspaceDirectory("shop");
    writeFiles(workspace, [
      ["one/profiles.yml", formatProfile("shop", "one")],
      ["two/profiles.yml", formatProfile("shop", "two")],
    ]);
    return workspace;
  };
  const getCompiledSchema = async (server) => (await server.getCompiledSql("shop/models/daily.sql")).split('"')[3];

  test("sends settings at initialization or later, nested or flat; a value of the wrong type is ignored", async () => {
    const workspace = createWorkspaceWithProfiles();
    const settings = { plumbline: { profilesDir: join(workspace, "one") } };
    const server = await startTestServer(workspace, { initializationOptions: { settings } });
    const notifyChange = (settings: unknown) => server.notify("workspace/didChangeConfiguration", { settings });
    expect(await getCompiledSchema(server)).toBe("one");
    await notifyChange({ "plumbline.profilesDir": join(workspace, "two") });
    expect(await getCompiledSchema(server)).toBe("two");
    await notifyChange(null);
    expect(await getCompiledSchema(server)).toBe("two");
    await notifyChange({ plumbline: { profilesDir: 7, dbtCommand: "dbt" }, dbt: { allowListFolders: "elsewhere" } });
    expect(await getCompiledSchema(server)).toBe("main");
    expect(server.logged).toEqual([]);
  });

  test("receives workspace/configuration requests if it supports them", async () => {
    const workspace = createWorkspaceWithProfiles();
    const configuration = { plumbline: { profilesDir: join(workspace, "one") } };
    const initialize = { capabilities: { workspace: { configuration: true } } };
    const server = await startTestServer(workspace, { initialize, configuration });
    await expect.poll(() => getCompiledSchema(server)).toBe("one");
    configuration.plumbline.profilesDir = join(workspace, "two");
    await server.notify("workspace/didChangeConfiguration", { settings: null });
    await expect.poll(() => getCompiledSchema(server)).toBe("two");
  });

  test("receives watcher registrations for the workspace and for a profile outside it", async () => {
    const workspace = createWorkspaceWithProfiles();
    const didChangeWatchedFiles = { dynamicRegistration: true, relativePatternSupport: true };
    const server = await startTestServer(join(workspace, "shop"), {
      initialize: { capabilities: { workspace: { didChangeWatchedFiles } } },
      initializationOptions: { settings: { "plumbline.profilesDir": join(workspace, "one") } },
    });
    server.edit("models/daily.sql");
    const listWatchedPatterns = () =>
      server.registrations.flatMap(({ registerOptions }) => registerOptions.watchers.map((each) => each.globPattern));
    await expect.poll(listWatchedPatterns).toContainEqual({ baseUri: server.uri("../one"), pattern: "profiles.yml" });
    expect(listWatchedPatterns()).toContainEqual(expect.stringContaining("*.sql"));

    writeFiles(workspace, [["one/profiles.yml", formatProfile("shop", "changed")]]);
    await server.notifyFilesChanged("../one/profiles.yml");
    expect(await server.getCompiledSql("models/daily.sql")).toContain('"changed"');
  });

  test.each([
    ["only a root path", { workspaceFolders: null, rootUri: null }],
    ["no folder at all", { workspaceFolders: null, rootUri: null, rootPath: null }],
  ])("names %s", async (_, initialize) => {
    const server = await startTestServer(createWorkspaceDirectory("shop"), { initialize });
    expect(await server.listCompletionLabels("shop/models/daily.sql")).toContain("orders");
  });

  test("receives diagnostics under its own URI encoding, and none for a diff's original side", async () => {
    const workspace = join(createTempDirectory(), "a b (ü)");
    addProject(workspace, "shop");
    const server = await startTestServer(workspace);
    const uri = server.uri("shop/models/daily.sql");
    const events: string[] = [];
    server.diagnosticsListeners.add((params) => events.push(params.uri));
    server.edit("shop/models/daily.sql");
    const old = { uri: uri.replace("file:", "git:"), version: 1, languageId: "sql", text: "old" };
    await server.notify("textDocument/didOpen", { textDocument: old });
    await expect.poll(() => events).toEqual([uri]);
    expect(await server.getCompiledSql("shop/models/daily.sql")).toBe('"shop"."main"."orders"');
  });

  test("may send requests for positions and files that do not exist", async () => {
    const server = await startTestServer(createWorkspaceDirectory("shop"));
    server.edit("shop/models/daily.sql");
    const uris = [server.uri("shop/models/daily.sql"), server.uri("shop/models/gone.sql"), "untitled:One"];
    for (const method of ["completion", "hover", "definition", "signatureHelp", "documentSymbol"]) {
      for (const uri of uris) {
        await server.request(`textDocument/${method}`, {
          textDocument: { uri },
          position: { line: 99, character: 99 },
        });
      }
    }
    expect(server.logged).toEqual([]);
  });
});
