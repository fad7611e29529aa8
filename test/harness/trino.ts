import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { retryUntilSuccess } from "./ports.ts";
import { launchTrino } from "./trino-server.ts";

export { TRINO_PASSWORD } from "./trino-server.ts";

export interface TrinoHarness {
  /** Plain HTTP, with any user name and no password. */
  readonly port: number;
  /** HTTPS: `alice` (password; may impersonate `bob`), a JWT signed by `jwt.key`, or `carol` with `client.crt`. */
  readonly tlsPort: number;
  getKeyPath(name: "server.crt" | "client.crt" | "client.key" | "jwt.key"): string;
  /** Runs `statement` without using the client under test. */
  runSql(statement: string): Promise<unknown[][]>;
  /** Returns a target for profiles.yml. Serialized as JSON, it is valid YAML. */
  createTarget(catalog: string, schema: string, overrides?: object): Record<string, unknown>;
}

/** Vitest global setup. Only creates a directory: the first `getTrinoHarness` call starts the shared server. */
export function setup(): () => void {
  if (process.env.PLUMBLINE_TRINO) return () => {};
  const directory = mkdtempSync(join(tmpdir(), "plumbline-trino-"));
  process.env.PLUMBLINE_TRINO = directory;
  return () => {
    try {
      if (existsSync(join(directory, "rig.json"))) process.kill(readServerInfo(directory).pid, "SIGKILL");
    } finally {
      rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
    }
  };
}

export async function getTrinoHarness(): Promise<TrinoHarness> {
  const directory = process.env.PLUMBLINE_TRINO;
  if (!directory) throw new Error("PLUMBLINE_TRINO is not set. Add test/harness/trino.ts to the suite's globalSetup.");
  const isFirst = mkdirSync(join(directory, "claimed"), { recursive: true }) !== undefined;
  if (isFirst) await launchTrino(directory);
  const { port, tlsPort } = await retryUntilSuccess(() => readServerInfo(directory));
  await retryUntilSuccess(() => runStatement(port, "select count(*) from tpch.tiny.region"));
  return {
    port,
    tlsPort,
    getKeyPath: (name) => join(directory, "etc", name),
    runSql: (statement) => runStatement(port, statement),
    createTarget: (catalog, schema, overrides) => ({
      ...{ type: "trino", method: "none", host: "127.0.0.1", port, user: "tester", catalog, schema },
      ...overrides,
    }),
  };
}

/** Appends a random suffix to `prefix`. Suites share the server, so each needs unique schema names. */
export function createUniqueName(prefix: string): string {
  return `${prefix}_${randomBytes(4).toString("hex")}`;
}

function readServerInfo(directory: string): { port: number; tlsPort: number; pid: number } {
  return JSON.parse(readFileSync(join(directory, "rig.json"), "utf8"));
}

async function runStatement(port: number, statement: string): Promise<unknown[][]> {
  const headers = { "X-Trino-User": "rig" };
  const rows: unknown[][] = [];
  let response = await fetch(`http://127.0.0.1:${port}/v1/statement`, { method: "POST", body: statement, headers });
  for (;;) {
    const page = await response.json();
    if (page.error) throw new Error(`${page.error.message}\n${statement}`);
    rows.push(...(page.data ?? []));
    if (!page.nextUri) return rows;
    response = await fetch(page.nextUri, { headers });
  }
}
