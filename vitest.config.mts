import { defineConfig } from "vitest/config";
import { offlineEnvironment as env } from "./test/harness/offline.ts";

const MINUTE = 60_000;

function suite(name: string, options: object = {}): object {
  return { test: { name, include: [`test/${name}/**/*.test.ts`], env, ...options } };
}

const slow = { testTimeout: 3 * MINUTE, hookTimeout: 5 * MINUTE, expect: { poll: { timeout: MINUTE, interval: 100 } } };

export default defineConfig({
  test: {
    maxWorkers: 2,
    globalSetup: ["test/harness/scratch.ts"],
    projects: [
      suite("unit", { isolate: false, testTimeout: MINUTE }),
      suite("protocol", slow),
      suite("real", { ...slow, globalSetup: ["test/harness/trino.ts"] }),
      suite("windows", { ...slow, globalSetup: ["test/harness/trino.ts"] }),
      suite("editor", { ...slow, globalSetup: ["test/harness/trino.ts", "test/harness/extension.ts"] }),
    ],
  },
});
