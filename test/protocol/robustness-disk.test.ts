import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { describeWithTools } from "../harness/tools.ts";
import { plumblineCommand, runDbt, runPlumbline } from "../support/cli.ts";
import { createTempDirectory, writeFiles, writeProject } from "../support/temp.ts";
import { startTestServer } from "../support/test-server.ts";

const ORDERS = "//- /models/orders.sql\nselect 1 as id\n";
const onPosix = test.skipIf(process.platform === "win32");

/** Returns the files of a branch. Two branches share half of their model names, but no refs or config. */
function createBranchFiles(name: string, first: number): [string, string][] {
  const numbers = Array.from({ length: 2000 }, (_, index) => first + index);
  return numbers
    .flatMap((n): [string, string][] => [
      [
        `models/g${n % 40}/m${n}.sql`,
        `select {{ branch() }} as b from {{ ref('${n > first ? `m${n - 1}` : "orders"}') }}`,
      ],
      [`models/g${n % 40}/m${n}.yml`, `models:\n  - name: m${n}\n    config: { schema: ${name} }\n`],
    ])
    .concat([["macros/branch.sql", `{% macro branch() %}'${name}'{% endmacro %}`]]);
}

test("handles a branch switch that changes 6,000 files during typing", async () => {
  const root = writeProject(ORDERS);
  const [before, after] = [createBranchFiles("old", 0), createBranchFiles("new", 1000)];
  writeFiles(root, before);
  const server = await startTestServer(root);
  const draft = "select * from {{ ref('m5') }}, {{ ref('m2999') }}";
  server.edit("models/draft.sql", draft);
  await server.waitForIndex();
  await expect.poll(() => server.listMessages("models/draft.sql")).toEqual([expect.stringContaining("m2999")]);

  for (const [path] of before) rmSync(join(root, path));
  const paths = [...new Set([...before, ...after].map(([path]) => path))];
  // The editor reports changes in batches, and the first ones arrive while the switch is in progress.
  await server.notifyFilesChanged(...paths.slice(0, 500));
  expect(await server.listCompletionLabels("models/other.sql", "{{ ref('ord$0') }}")).toEqual(["orders"]);
  writeFiles(root, after);
  for (let start = 0; start < paths.length; start += 500) {
    await server.notifyFilesChanged(...paths.slice(start, start + 500));
    expect(await server.listCompletionLabels("models/other.sql", "{{ ref('ord$0') }}")).toEqual(["orders"]);
  }

  await expect.poll(() => server.listMessages("models/draft.sql")).toEqual([expect.stringMatching(/\bm5\b/)]);
  expect(await server.getCompiledSql("models/g20/m1500.sql")).toBe(`select 'new' as b from "shop"."main_new"."m1499"`);
  const onRef = server.edit("models/other.sql", "{{ ref('m1$0000') }}");
  const users = await server.request("textDocument/references", { ...onRef, context: { includeDeclaration: false } });
  expect(users.map(({ uri }) => uri)).toContain(server.uri("models/g1/m1001.sql"));
  expect(server.logged).toEqual([]);
});

test("handles a directory that is moved away and back, with one event for each move", async () => {
  const root = writeProject(`${ORDERS}//- /models/a/b/deep.sql\nselect 2\n`);
  const server = await startTestServer(root);
  expect(await server.listCompletionLabels("models/orders.sql")).toContain("deep");
  renameSync(join(root, "models"), join(root, "elsewhere"));
  await server.notifyFilesChanged("models", "elsewhere");
  expect(await server.listCompletionLabels("models/orders.sql")).not.toContain("deep");
  renameSync(join(root, "elsewhere"), join(root, "models"));
  await server.notifyFilesChanged("models", "elsewhere");
  expect(await server.getCompiledSql("models/a/b/deep.sql")).toBe("select 2");
});

describeWithTools(["dbt"], "real dbt running beside the server", () => {
  test("deps and clean", async () => {
    const root = writeProject(`
//- /dbt_project.yml
name: shop
profile: shop
clean-targets: [target, dbt_packages]
//- /models/orders.sql
select {{ kit.one() }} from {{ ref('kit', 'dates') }}
`);
    const kit = join(root, "../kit");
    writeFiles(root, [["packages.yml", JSON.stringify({ packages: [{ git: kit, revision: "main" }] })]]);
    writeFiles(kit, [
      ["dbt_project.yml", "name: kit\n"],
      ["macros/one.sql", "{% macro one() %}1{% endmacro %}"],
      ["models/dates.sql", "select 1"],
    ]);
    const runGit = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: kit });
    runGit("init", "--initial-branch=main");
    runGit("add", ".");
    runGit("commit", "--message=kit");
    const server = await startTestServer(root);
    const runDuringRequests = async (command: string) => {
      let isRunning = true;
      const run = runDbt(root, command).finally(() => (isRunning = false));
      while (isRunning) {
        await server.notifyFilesChanged("dbt_packages");
        await server.getCompiledSql("models/orders.sql");
        await sleep(50);
      }
      await run;
      await server.notifyFilesChanged("dbt_packages");
    };
    const listErrors = () => server.getDiagnostics("models/orders.sql")?.filter(({ severity }) => severity === 1);
    server.edit("models/orders.sql");
    expect(await server.getCompiledSql("models/orders.sql")).toContain("dbt deps");

    await runDuringRequests("deps");
    expect(await server.getCompiledSql("models/orders.sql")).toBe('select 1 from "shop"."main"."dates"');
    expect(await server.listProjectNames()).toEqual(["shop"]);

    await runDuringRequests("clean");
    expect(await server.getCompiledSql("models/orders.sql")).toContain("dbt deps");
    await expect.poll(listErrors).toEqual([]);
    expect(server.logged).toEqual([]);
  });
});

onPosix("tolerates cyclic, dangling and parent links, and special files", async () => {
  const root = writeProject(`${ORDERS}//- /macros/a/keep.md\n//- /macros/b/keep.md\n`);
  const createLink = (target: string, path: string) => symlinkSync(target, join(root, path));
  createLink(".", "models/here");
  createLink("../..", "models/above");
  createLink("../b", "macros/a/to_b");
  createLink("../a", "macros/b/to_a");
  createLink("self.sql", "models/self.sql");
  createLink("nowhere.sql", "models/dangling.sql");
  createLink("nowhere.yml", "models/dangling.yml");
  createLink("seeds", "seeds");
  mkdirSync(join(root, "dbt_packages"));
  createLink("..", "dbt_packages/shop_again");
  mkdirSync(join(root, "models/folder.sql"));
  mkdirSync(join(root, ".env"));
  mkdirSync(join(root, "packages.yml"));
  execFileSync("mkfifo", [join(root, "models/pipe.sql")]);

  const server = await startTestServer(dirname(root));
  expect(await server.listProjectNames()).toEqual(["shop"]);
  server.edit("shop/models/orders.sql");
  await server.waitForIndex();
  expect(await server.getCompiledSql("shop/models/orders.sql")).toBe("select 1 as id");
  expect(server.logged).toEqual([]);
  expect((await runPlumbline(root, "ls", "-s", "orders")).stdout).toBe("model.shop.orders\n");
});

onPosix("terminates on directories that all link to each other", async () => {
  const root = writeProject(ORDERS);
  const names = [..."abcdefghijklmn"];
  for (const name of names) mkdirSync(join(root, "vendor", name), { recursive: true });
  for (const from of names) for (const to of names) symlinkSync(`../${to}`, join(root, "vendor", from, to));
  expect(await (await startTestServer(root)).listProjectNames()).toEqual(["shop"]);
});

onPosix("reports an unreadable file and directory", async () => {
  const root = writeProject(`${ORDERS}//- /models/locked.sql\nselect 2\n//- /models/private/a.sql\nselect 3\n`);
  chmodSync(join(root, "models/locked.sql"), 0);
  chmodSync(join(root, "models/private"), 0);
  // Root ignores permissions, so the server then runs as the user `nobody`, from a copy that this user can read.
  const dist = join(createTempDirectory(), "dist");
  cpSync(dirname(plumblineCommand), dist, { recursive: true, filter: (file) => !file.endsWith(".map") });
  for (const directory of [dirname(dist), dirname(root), dirname(dirname(root))]) chmodSync(directory, 0o755);
  const demote = "data:text/javascript,if(process.getuid()===0)process.setuid(65534)";
  const command = [process.execPath, "--import", demote, join(dist, "plumbline.cjs"), "lsp", "--stdio"];
  try {
    const server = await startTestServer(root, { command });
    expect(await server.getCompiledSql("models/locked.sql")).toMatch(/Cannot read .*locked\.sql: EACCES/);
    expect(await server.listCompletionLabels("models/orders.sql")).toContain("locked");
    server.edit("models/orders.sql", "select * from {{ ref('locked') }}");
    await server.waitForIndex();
    expect(await server.getCompiledSql("models/orders.sql")).toBe('select * from "shop"."main"."locked"');

    chmodSync(join(root, "models/locked.sql"), 0o644);
    await server.notifyFilesChanged("models/locked.sql");
    expect(await server.getCompiledSql("models/locked.sql")).toBe("select 2");
    expect(server.logged).toEqual([]);
  } finally {
    chmodSync(join(root, "models/private"), 0o755);
  }
});

test("recovers after dbt_project.yml is invalid or deleted, and then restored", async () => {
  const root = writeProject(`${ORDERS}//- /models/daily.sql\nselect * from {{ ref('orders') }}\n`);
  const server = await startTestServer(root);
  server.edit("models/daily.sql");
  const saveFile = async (text: string) => {
    writeFileSync(join(root, "dbt_project.yml"), text);
    await server.notifyFilesChanged("dbt_project.yml");
  };
  const validText = "name: shop\nprofile: shop\n";
  for (const text of [
    `${validText}models: [unclosed\n`,
    `${validText}models:\n\tshop: {}\n`,
    `<<<<<<< HEAD\n${validText}=======\n${validText}>>>>>>> other\n`,
    `${validText}target-path: "{{ unclosed"\n`,
    `${validText}vars: [1, 2]\nmodels: 7\nquoting: text\ndispatch: { a: b }\non-run-start: { a: b }\n`,
    "- a list\n",
    "",
    "\0\0\0",
  ]) {
    await saveFile(text);
    expect(await server.listCompletionLabels("models/new.sql"), text).toContain("orders");
    expect(await server.getCompiledSql("models/daily.sql"), text).toContain('"orders"');
    const pendingDiagnostics = server.waitForDiagnostics("dbt_project.yml");
    server.edit("dbt_project.yml");
    expect.soft(await pendingDiagnostics, text).not.toEqual([]);
    await server.close("dbt_project.yml");
  }

  rmSync(join(root, "dbt_project.yml"));
  await server.notifyFilesChanged("dbt_project.yml");
  expect(await server.requestCompiled("models/daily.sql")).toBeNull();
  await saveFile(validText);
  expect(await server.getCompiledSql("models/daily.sql")).toBe('select * from "shop"."main"."orders"');
  expect(server.logged).toEqual([]);
});

describe("a change that the editor does not report", () => {
  const entry = "models:\n  - name: orders\n    description: Old.\n";
  const watching = { capabilities: { workspace: { didChangeWatchedFiles: { dynamicRegistration: true } } } };

  test("never receives an edit computed from the stale text", async () => {
    const root = writeProject(`${ORDERS}//- /models/schema.yml\n${entry}`);
    const server = await startTestServer(root, { initialize: watching });
    const uri = server.uri("models/orders.sql");
    const changes = [{ kind: "set", nodeId: "model.shop.orders", field: "description", value: "New." }];
    const saveFile = () => server.request("plumbline/saveDocumentation", { uri, changes });
    const getEditLine = ({ edit }) => edit.documentChanges[0].edits[0].range.start.line;
    expect(getEditLine(await saveFile())).toBe(2);

    writeFileSync(join(root, "models/schema.yml"), `# One\n# Two\n${entry}`);
    await expect(saveFile()).rejects.toThrow("changed while the edit");
    expect(getEditLine(await saveFile())).toBe(4);
  });

  test.each([
    ["soon after the start, when the editor watches files", watching],
    ["after a save, when it cannot", {}],
  ])("is found %s", async (_, initialize) => {
    const root = writeProject(`${ORDERS}//- /models/a/old.sql\n1\n//- /macros/m.sql\n{% macro m() %}1{% endmacro %}`);
    const server = await startTestServer(root, { initialize });
    const { textDocument } = server.edit("models/orders.sql", "{{ m() }}");
    await server.waitForIndex();
    expect(await server.getCompiledSql("models/orders.sql")).toBe("1");

    renameSync(join(root, "models/a/old.sql"), join(root, "models/a/renamed.sql"));
    writeFileSync(join(root, "macros/m.sql"), "{% macro m() %}2{% endmacro %}");
    await server.notify("textDocument/didSave", { textDocument });
    await expect.poll(() => server.getCompiledSql("models/orders.sql")).toBe("2");
    expect(await server.listCompletionLabels("models/orders.sql")).toEqual(["renamed"]);
  });
});

test.each(["ls", "compile", "columns"])(
  "`%s` prints results despite an invalid properties file, and reports it",
  async (command) => {
    const root = writeProject(`${ORDERS}//- /models/schema.yml\nmodels:\n\t- name: orders\n`);
    const { status, stdout, stderr } = await runPlumbline(root, command);
    expect([status, stdout, stderr]).toEqual([
      1,
      expect.stringContaining("model.shop.orders"),
      expect.stringContaining("models/schema.yml:2"),
    ]);
  },
);
