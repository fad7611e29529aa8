import { join } from "node:path";
import { execa } from "execa";
import { findFreePort, retryUntilSuccess } from "./ports.ts";
import { getToolDirectory } from "./tools.ts";

export interface FakesnowHarness {
  /** Returns a target for profiles.yml. The emulator creates `database` and `schema` at login. */
  createTarget(database: string, schema: string, overrides?: object): Record<string, unknown>;
  stop(): Promise<void>;
}

/** Starts a DuckDB-backed Snowflake emulator on loopback, for the real dbt-snowflake and its connector. */
export async function startFakesnow(): Promise<FakesnowHarness> {
  const port = await findFreePort();
  const server = execa(join(getToolDirectory("fakesnow"), "bin", "fakesnow"), ["--server", "--port", String(port)], {
    stdio: "ignore",
    reject: false,
  });
  await retryUntilSuccess(() => fetch(`http://127.0.0.1:${port}/`), 60);
  const address = { account: "fakesnow", host: "127.0.0.1", port, protocol: "http" };
  return {
    createTarget: (database, schema, overrides) => ({
      ...{ type: "snowflake", ...address, user: "rig", password: "canary-9f3a-snowflake", database, schema },
      ...overrides,
    }),
    async stop() {
      server.kill("SIGKILL");
      await server;
    },
  };
}
