import { cpSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { parseFixture } from "./fixture.ts";

/** Creates a directory that is removed when the test run ends. */
export function createTempDirectory(): string {
  return realpathSync(mkdtempSync(join(process.env.PLUMBLINE_SCRATCH ?? tmpdir(), "plumbline-")));
}

export function writeFiles(root: string, files: Iterable<readonly [string, string]>): void {
  for (const [path, text] of files) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

/** Writes a fixture string (see `parseFixture`) to disk and returns its root directory. */
export function writeProject(text: string, adapter?: string): string {
  const root = join(createTempDirectory(), "shop");
  writeFiles(root, parseFixture(text, adapter).files);
  return root;
}

export function copyProject(directory: string): string {
  const root = join(createTempDirectory(), basename(directory));
  cpSync(directory, root, { recursive: true, verbatimSymlinks: true });
  return root;
}
