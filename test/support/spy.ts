import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createTempDirectory } from "./temp.ts";

/** Pass `env` to a Node process; `listEvents` then returns its child processes, connections or file reads. */
export function createSpy() {
  const log = join(createTempDirectory(), "spy.log");
  return {
    env: { NODE_OPTIONS: `--require ${JSON.stringify(resolve("test/support/spy.cjs"))}`, PLUMBLINE_SPY_LOG: log },
    listEvents: (eventKind: "start" | "connect" | "read"): string[] =>
      readFileSync(log, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line))
        .flatMap(([kind, detail]) => (kind === eventKind ? detail : [])),
  };
}
