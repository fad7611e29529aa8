import { execFileSync } from "node:child_process";
import {
  closeSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { normalizePath } from "../../../server/src/base/paths.ts";
import { diskFileSystem, MAX_FILE_BYTES } from "../../../server/src/project/disk.ts";
import { createWorkspace } from "../../../server/src/project/workspace.ts";
import { TARGET } from "./setup.ts";

const root = normalizePath(mkdtempSync(join(tmpdir(), "plumbline-disk-")));
afterAll(() => rmSync(root, { recursive: true }));

for (const directory of ["models", "seeds", "a", "b"]) mkdirSync(`${root}/${directory}`);
writeFileSync(`${root}/dbt_project.yml`, "\uFEFFname: shop\r\n");
writeFileSync(`${root}/models/small.sql`, "select 1");
for (const file of ["models/huge.sql", "seeds/big.csv"]) {
  writeFileSync(`${root}/${file}`, "");
  truncateSync(`${root}/${file}`, MAX_FILE_BYTES + 1);
}
for (const [link, target] of [
  ["models/up", "."],
  ["a/to_b", "b"],
  ["b/to_a", "a"],
  ["models/self", "models/self"],
]) {
  symlinkSync(`${root}/${target}`, `${root}/${link}`, "junction");
}

test("readText strips the BOM, preserves line endings and returns undefined for non-files", () => {
  expect(diskFileSystem.readText(`${root}/dbt_project.yml`)).toBe("name: shop\r\n");
  for (const path of ["nope", "models", "dbt_project.yml/below", "models/self"]) {
    expect(diskFileSystem.readText(`${root}/${path}`)).toBeUndefined();
  }
  expect(diskFileSystem.listDirectory(`${root}/nope`)).toEqual([]);
});

test("follows symbolic links except cyclic ones", () => {
  expect(diskFileSystem.listDirectory(`${root}/a`)).toMatchObject([{ name: "to_b", isDirectory: true }]);
  expect(diskFileSystem.listDirectory(`${root}/a/to_b`)).toMatchObject([{ name: "to_a", isDirectory: false }]);
});

test("loads a project that contains link cycles and an oversized file", () => {
  const getSetup = () => ({ target: TARGET, env: {}, vars: {}, libraryDirectories: [] });
  const workspace = createWorkspace({ fileSystem: diskFileSystem, getSetup });
  workspace.setDirectories([root]);
  const [project, ...others] = workspace.listProjects();
  expect(others).toEqual([]);
  expect(project.listNodes().map(({ name }) => name)).toEqual(["huge", "small", "big"]);
  expect(project.getDiagnostics(`${root}/models/huge.sql`)).toMatchObject([
    { code: "unreadable", message: expect.stringContaining("32 MB") },
  ]);
  expect(project.getDiagnostics(`${root}/seeds/big.csv`)).toEqual([]);
  expect(project.compile(project.resolveRef("huge")).status).toBe("unknown");
});

test.skipIf(process.platform === "win32")("treats a named pipe as absent without reading from it", () => {
  execFileSync("mkfifo", [`${root}/pipe`]);
  const pipeDescriptor = openSync(`${root}/pipe`, "r+");
  writeSync(pipeDescriptor, "for someone else");
  expect(diskFileSystem.readText(`${root}/pipe`)).toBeUndefined();
  expect(readSync(pipeDescriptor, Buffer.alloc(100))).toBe(16);
  closeSync(pipeDescriptor);
});
