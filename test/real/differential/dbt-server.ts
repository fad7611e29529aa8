import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import { dbtPython } from "../../harness/tools.ts";

export interface DbtResponse {
  status: number;
  message: string;
  /** The result of each node, by unique ID. */
  results: Record<string, { status: string; message: string | null }>;
}

/** Starts one Python process that runs dbt commands sequentially, so that dbt is imported once. */
export function startDbtServer() {
  const server = spawn(dbtPython, [join(import.meta.dirname, "dbt-server.py")], { stdio: ["pipe", "pipe", "inherit"] });
  const responses = createInterface(server.stdout)[Symbol.asyncIterator]();
  const limit = pLimit(1);
  return {
    run: (directory: string, ...args: string[]): Promise<DbtResponse> =>
      limit(async () => {
        server.stdin.write(`${JSON.stringify({ directory, args })}\n`);
        return JSON.parse((await responses.next()).value);
      }),
    stop: () => server.stdin.end(),
  };
}
