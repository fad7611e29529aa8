import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { normalizePath } from "../../server/src/base/paths.ts";
import { CancelledError, ContentModifiedError } from "../../server/src/service/errors.ts";
import { OperationRunner } from "../../server/src/service/operation-runner.ts";
import { ProjectService } from "../../server/src/service/project-service.ts";
import { WorkspaceState } from "../../server/src/service/workspace-state.ts";
import { openProject } from "../support/project.ts";
import { createTempDirectory, writeFiles, writeProject } from "../support/temp.ts";

const REF = "select * from {{ ref('orders') }}";
const REF_OFFSET = REF.indexOf("orders");
const SCHEMA = "models:\n  - name: orders\n    columns:\n      - name: id\n        data_tests: [not_null]\n";

/** Opens a project on disk, with no file watcher. */
function openService(warehouse: object = {}) {
  const root = normalizePath(writeProject(""));
  const write = (path: string, text: string) => writeFiles(root, [[path, text]]);
  write("models/orders.sql", "select 1 as id");
  write("models/report.sql", REF);
  write("models/schema.yml", SCHEMA);
  const onError = vi.fn();
  const service = new ProjectService({ trusted: true, env: {}, onError, openWarehouse: async () => warehouse });
  service.workspace.setFolders([{ path: root }]);
  onTestFinished(async () => {
    await service.close();
    expect(onError).not.toHaveBeenCalled();
  });
  const file = `${root}/models/report.sql`;
  const request = { file, selection: {}, onMessage: () => {} };
  return { service, root, write, file, request, cursor: { file, offset: REF_OFFSET } };
}

function createRunner() {
  const { session, project, path } = openProject("");
  const workspace = new WorkspaceState(session, { onError: vi.fn() });
  const file = path("models/a.sql");
  workspace.setDocumentText(file, "select 1");
  return { runner: new OperationRunner(workspace), workspace, project, path, file };
}

describe("rescan", () => {
  test("a rename updates a file that no watcher reported", async () => {
    const { service, root, write, cursor } = openService();
    await service.language.findReferences(cursor, {});
    write("models/late.sql", REF);
    const plan = await service.rename.planSymbolRename(cursor, "sales");
    expect(plan.changes.map(({ file }) => file)).toContain(`${root}/models/late.sql`);
  });

  test.each([
    ["sync", (service, request) => service.documentation.syncNodes(request)],
    ["generate", (service, { file }) => service.generate.writeModels({ file, qualifiedName: "raw", settings: {} })],
    ["test", (service, request) => service.testing.runSelection(request)],
  ])("%s does not start unless the rescan succeeds", async (_name, runOperation) => {
    const { service, request } = openService();
    vi.spyOn(service.workspace, "rescanFiles").mockRejectedValue(new Error("The rescan failed."));
    await expect(runOperation(service, request)).rejects.toThrow("The rescan failed.");
  });

  test("a test run queries the SQL on disk", async () => {
    const query = vi.fn(async () => ({ columns: [], rows: [["0", "false", "false"]] }));
    const { service, write, file } = openService({ query, close: async () => {} });
    write("tests/positive.sql", "select 'before' as a");
    const testFile = file.replace("models/report", "tests/positive");
    const { id } = await service.lineage.findNode(testFile, undefined);
    write("tests/positive.sql", "select 'after' as a");
    await service.testing.runTests({ file, testIds: [id], onResult: () => {} });
    expect(query.mock.calls.map(([sql]) => sql).join("\n")).toContain("'after'");
  });
});

test("an operation starts after indexing only if it requires the index", async () => {
  const { runner, project, file } = createRunner();
  const indexWithinBudget = vi.spyOn(project, "indexWithinBudget");
  const isIndexed = () => indexWithinBudget.mock.results.some(({ value }) => value === true);
  expect(await runner.run({ file }, isIndexed)).toBe(false);
  expect(await runner.run({ file, index: true }, isIndexed)).toBe(true);
});

describe("cancellation", () => {
  test("an aborted signal prevents the operation", async () => {
    const { runner, file } = createRunner();
    const operation = vi.fn();
    await expect(runner.run({ file, signal: AbortSignal.abort() }, operation)).rejects.toThrow(CancelledError);
    expect(operation).not.toHaveBeenCalled();
  });

  test("ends the wait for the index, and does not affect another request", async () => {
    const { service, cursor } = openService();
    const controller = new AbortController();
    const cancelled = service.language.findReferences(cursor, {}, controller.signal);
    const other = service.language.findReferences(cursor, {});
    controller.abort();
    await expect(cancelled).rejects.toThrow(CancelledError);
    expect((await other).map(({ file }) => file)).toContain(cursor.file);
  });

  test.each(["listNodes", "compileNodes", "listColumns"])("%s stops between nodes", async (operation) => {
    const { service, request } = openService();
    const controller = new AbortController();
    const onNode = vi.fn(() => controller.abort());
    await expect(service.nodes[operation]({ ...request, onNode }, controller.signal)).rejects.toThrow(CancelledError);
    expect(onNode).toHaveBeenCalledOnce();
  });

  test("closing the service cancels a query before it closes the connection", async () => {
    const events: string[] = [];
    const started = Promise.withResolvers<void>();
    const query = (_sql: string, { signal }: { signal: AbortSignal }) =>
      new Promise((_resolve, reject) => {
        signal.addEventListener("abort", () => reject(new Error(`query ${events.push("aborted")} failed`)));
        started.resolve();
      });
    const { service, root } = openService({ query, close: async () => events.push("closed") });
    const preview = service.query.runPreview({ file: `${root}/models/orders.sql` }, {}).catch((error) => error);
    await started.promise;
    await service.close();
    expect(await preview).toBeInstanceOf(CancelledError);
    expect(events).toEqual(["aborted", "closed"]);
  });

  test.skipIf(process.platform === "win32")("ends the wait for the write lock", async () => {
    const { service, file } = openService();
    const directory = createTempDirectory();
    vi.stubEnv("TMPDIR", directory);
    const lock = new DatabaseSync(join(directory, `plumbline-${process.getuid()}.lock`));
    lock.exec("begin exclusive");
    const controller = new AbortController();
    // Abort once the write has tried to acquire the lock.
    const exec = vi.spyOn(DatabaseSync.prototype, "exec");
    onTestFinished(() => {
      exec.mockRestore();
      lock.close();
      vi.unstubAllEnvs();
    });
    const change = { kind: "edit", file, before: REF, edits: [{ span: { start: 0, end: 0 }, text: "-- " }] };
    const write = service.workspace.applyChanges([change], controller.signal);
    await expect.poll(() => exec.mock.calls.length, { timeout: 30_000 }).toBeGreaterThan(0);
    controller.abort();
    await expect(write).rejects.toMatchObject({ name: "AbortError" });
    expect(readFileSync(file, "utf8")).toBe(REF);
  });
});

describe("content modified", () => {
  test("rejects a request whose document is edited before it ends", async () => {
    const { service, cursor } = openService();
    const requests = [service.language.getHover(cursor), service.rename.planSymbolRename(cursor, "sales")];
    service.workspace.setDocumentText(cursor.file, `-- A comment\n${REF}`);
    for (const { reason } of await Promise.allSettled(requests)) expect(reason).toBeInstanceOf(ContentModifiedError);
  });

  test("keeps a result when the document is opened with the same text", async () => {
    const { service, cursor } = openService();
    const hover = service.language.getHover(cursor);
    service.workspace.setDocumentText(cursor.file, REF);
    expect((await hover).markdown).toContain("orders");
  });

  test("keeps a completion result while the user types", async () => {
    const { service, cursor } = openService();
    const completions = service.language.getCompletions(cursor, undefined);
    service.workspace.setDocumentText(cursor.file, REF.replace("orders", "oorders"));
    expect((await completions).items.map(({ label }) => label)).toContain("orders");
  });

  test("computes the result again when another document is edited", async () => {
    const { runner, workspace, path, file } = createRunner();
    const otherFile = path("models/b.sql");
    workspace.setDocumentText(otherFile, "select 'before'");
    const result = runner.run({ file, stableText: true }, async () => workspace.readText(otherFile));
    workspace.setDocumentText(otherFile, "select 'after'");
    expect(await result).toBe("select 'after'");
  });
});
