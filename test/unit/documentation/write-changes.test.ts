import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { syncNodes } from "../../../server/src/operations/documentation/index.ts";
import { WriteConflictError } from "../../../server/src/semantic/properties/write-conflict.ts";
import { writeChanges } from "../../../server/src/service/write-changes.ts";
import { createTempDirectory } from "../../support/temp.ts";
import { createMockWarehouse, openShop, signal } from "./support.ts";

let directory: string;
const readFile = (name: string): string => fs.readFileSync(join(directory, name), "utf8");
const createEdit = (name: string) => {
  const edits = [{ span: { start: 3, end: 6 }, text: "2" }];
  return { kind: "edit", file: join(directory, name), before: "a: 100\n", edits } as const;
};

beforeEach(() => {
  directory = createTempDirectory();
  for (const name of ["a.yml", "b.yml"]) fs.writeFileSync(join(directory, name), "a: 100\n");
});
afterEach(() => vi.unstubAllEnvs());

describe.skipIf(process.platform === "win32")("on a POSIX file system", () => {
  test("preserves symbolic links, hard links and modes, and leaves no other file", async () => {
    fs.symlinkSync("a.yml", join(directory, "symbolic.yml"));
    fs.linkSync(join(directory, "b.yml"), join(directory, "hard.yml"));
    fs.chmodSync(join(directory, "a.yml"), 0o662);
    fs.writeFileSync(join(directory, ".plumbline.tmp"), "left by a killed process");
    await writeChanges([createEdit("symbolic.yml"), createEdit("hard.yml")]);
    expect([readFile("a.yml"), readFile("b.yml")]).toEqual(["a: 2\n", "a: 2\n"]);
    expect(fs.lstatSync(join(directory, "symbolic.yml")).isSymbolicLink()).toBe(true);
    expect(fs.statSync(join(directory, "a.yml")).mode & 0o777).toBe(0o662);
    expect(fs.readdirSync(directory).sort()).toEqual(["a.yml", "b.yml", "hard.yml", "symbolic.yml"]);
  });

  test("waits for the lock, can be cancelled meanwhile, and acquires it once its holder is killed", async () => {
    vi.stubEnv("TMPDIR", createTempDirectory());
    const module = pathToFileURL(resolve("server/src/service/write-lock.ts")).href;
    const script = `await (await import("${module}")).withWriteLock(() => {
      process.getBuiltinModule("fs").writeSync(1, "locked");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60000);
    })`;
    const lockProcess = spawn(process.execPath, ["--input-type=module", "-e", script]);
    await once(lockProcess.stdout, "data");
    const controller = new AbortController();
    const cancelled = writeChanges([createEdit("b.yml")], controller.signal);
    const waiting = writeChanges([createEdit("a.yml")]);
    controller.abort();
    await expect(cancelled).rejects.toMatchObject({ name: "AbortError" });
    const whileLocked = readFile("a.yml");
    lockProcess.kill("SIGKILL");
    await waiting;
    expect([whileLocked, readFile("a.yml"), readFile("b.yml")]).toEqual(["a: 100\n", "a: 2\n", "a: 100\n"]);
  });
});

test("writes nothing when one file is read-only", async () => {
  fs.chmodSync(join(directory, "b.yml"), 0o444);
  await expect(writeChanges([createEdit("a.yml"), createEdit("b.yml")])).rejects.toThrow(/b\.yml is read-only/);
  expect([readFile("a.yml"), readFile("b.yml")]).toEqual(["a: 100\n", "a: 100\n"]);
});

test("rolls back edits, new files and new directories when a later write fails", async () => {
  const changes = ["new/deep/c.yml", "b.yml/d.yml"].map(
    (name) => ({ kind: "create", file: join(directory, name), text: "" }) as const,
  );
  await expect(writeChanges([createEdit("a.yml"), ...changes])).rejects.toThrow(/Nothing was written/);
  expect(readFile("a.yml")).toBe("a: 100\n");
  expect(fs.readdirSync(directory).sort()).toEqual(["a.yml", "b.yml"]);
});

test("detects a change that is made after the files were validated", async () => {
  await expect(writeChanges([createEdit("a.yml"), createEdit("a.yml")])).rejects.toThrow(WriteConflictError);
  expect(readFile("a.yml")).toBe("a: 100\n");
});

describe("a sync", () => {
  const FILES = "//- /models/orders.sql\nselect 1 as id\n//- /models/schema.yml\nmodels:\n  - name: orders\n";
  const warehouse = createMockWarehouse({ orders: "id integer" });

  test("recomputes its changes after a concurrent write", async () => {
    const shop = openShop(FILES, { warehouse });
    const edited = "# added\nmodels:\n  - name: orders\n    description: Theirs\n";
    const write = vi.fn(shop.write).mockImplementationOnce(async () => {
      shop.files.set(shop.path("models/schema.yml"), edited);
      throw new WriteConflictError("changed");
    });
    await syncNodes(shop.session, shop.project, shop.project.listNodes(), { signal, write });
    expect(shop.read("models/schema.yml")).toBe(
      `${edited}    columns:\n      - name: id\n        data_type: integer\n`,
    );
  });

  test("writes nothing after a cancellation", async () => {
    const { session, project } = openShop(FILES, { warehouse });
    const controller = new AbortController();
    const options = { signal: controller.signal, write: vi.fn(), onProgress: () => controller.abort() };
    await expect(syncNodes(session, project, project.listNodes(), options)).rejects.toMatchObject({
      name: "AbortError",
    });
    expect(options.write).not.toHaveBeenCalled();
  });

  test("puts a new entry in a file that .dbtignore does not match, or fails", async () => {
    const syncIgnoring = async (pattern: string) => {
      const { session, project } = openShop(`${FILES}//- /.dbtignore\n${pattern}\n`, { warehouse });
      const write = vi.fn();
      const [{ error }] = await syncNodes(session, project, project.listNodes(), { signal, write });
      return { error, files: write.mock.calls.flat(2).map(({ file }) => file) };
    };
    expect(await syncIgnoring("schema.yml")).toEqual({ files: ["/project/models/_orders.yml"] });
    expect(await syncIgnoring("*.yml")).toEqual({ error: expect.stringContaining(".dbtignore"), files: [] });
  });
});
