import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { plumblineCommand, runProgram } from "../support/cli.ts";
import { createTempDirectory } from "../support/temp.ts";

/** Creates an installation that has never run, a project and a home directory. */
function createInstallation() {
  const [installation, root, home] = [createTempDirectory(), createTempDirectory(), createTempDirectory()];
  const dist = join(installation, "dist");
  cpSync(dirname(plumblineCommand), dist, { recursive: true, filter: (file) => !file.endsWith(".map") });
  mkdirSync(join(root, "models"));
  writeFileSync(join(root, "dbt_project.yml"), "name: shop");
  writeFileSync(join(root, "models/confidential_orders.sql"), "select 1");
  async function expectListing(overrides = {}) {
    const env = { HOME: home, XDG_CACHE_HOME: undefined, NODE_COMPILE_CACHE: undefined, ...overrides };
    const result = await runProgram(process.execPath, [join(dist, "plumbline.cjs"), "ls"], root, env);
    expect([result.status, result.stdout]).toEqual([0, "model.shop.confidential_orders\n"]);
  }
  return { installation, root, home, cache: join(home, ".cache/plumbline/compile-cache"), expectListing };
}

function listEntries(directory: string) {
  return readdirSync(directory, { recursive: true, encoding: "utf8" }).map((name) => {
    const path = join(directory, name);
    const stats = statSync(path);
    return { path, isFile: stats.isFile(), size: stats.size, modifiedTime: stats.mtimeMs };
  });
}

const listFiles = (directory: string) => listEntries(directory).filter(({ isFile }) => isFile);

test("a run leaves the installation unchanged", async () => {
  const { installation, expectListing } = createInstallation();
  const entries = listEntries(installation);
  await expectListing();
  expect(listEntries(installation)).toEqual(entries);
});

test("the cache is private, contains no project data and is reused", async () => {
  const { cache, expectListing } = createInstallation();
  await expectListing();
  const files = listFiles(cache);
  expect(files).not.toEqual([]);
  expect(statSync(cache).mode & 0o777).toBe(0o700);
  expect(files.filter(({ path }) => readFileSync(path).includes("confidential"))).toEqual([]);
  await expectListing();
  // Node rewrites an entry that V8 rejects.
  expect(listFiles(cache)).toEqual(files);
});

test("a truncated cache entry is replaced", async () => {
  const { cache, expectListing } = createInstallation();
  await expectListing();
  const [{ path }] = listFiles(cache).sort((a, b) => b.size - a.size);
  writeFileSync(path, readFileSync(path).subarray(0, 5000));
  await expectListing();
  expect(statSync(path).size).toBeGreaterThan(5000);
});

test("a cache directory that other users can write is not used", async () => {
  const { cache, expectListing } = createInstallation();
  mkdirSync(cache, { recursive: true });
  chmodSync(cache, 0o777);
  await expectListing();
  expect(listEntries(cache)).toEqual([]);
});

test("the command runs when the cache directory cannot be created", async () => {
  const { home, expectListing } = createInstallation();
  writeFileSync(join(home, ".cache"), "");
  await expectListing();
});

test("a relative XDG_CACHE_HOME creates nothing in the project", async () => {
  const { root, expectListing } = createInstallation();
  const entries = listEntries(root);
  await expectListing({ XDG_CACHE_HOME: "cache" });
  expect(listEntries(root)).toEqual(entries);
});
