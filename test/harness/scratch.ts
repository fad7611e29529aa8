import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Vitest global setup: creates the parent directory of all temporary files, and removes it after the run. */
export function setup(): () => void {
  const directory = mkdtempSync(join(tmpdir(), "plumbline-run-"));
  process.env.PLUMBLINE_SCRATCH = directory;
  return () => rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
}
