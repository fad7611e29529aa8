import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { dbtCommand, prependToPath } from "../../scripts/tools.ts";

export const plumblineCommand = resolve("dist/plumbline.cjs");

/** Returns `process.env` with the cached dbt first on PATH, and `overrides` applied. */
export function createEnvironmentWithDbt(overrides: Record<string, string | undefined> = {}) {
  return { ...process.env, PATH: prependToPath(dbtCommand), ...overrides };
}

export interface ProcessResult {
  status: number;
  stdout: string;
  stderr: string;
  /** The parsed lines of `--json` output. */
  readonly records: ReturnType<typeof JSON.parse>[];
}

export function runProgram(command: string, args: string[], cwd: string, env = {}): Promise<ProcessResult> {
  return new Promise((resolveResult) => {
    execFile(command, args, { cwd, env: createEnvironmentWithDbt(env), maxBuffer: 2 ** 30 }, (error, stdout, stderr) =>
      resolveResult({
        status: error ? Number(error.code ?? -1) : 0,
        stdout,
        stderr,
        get records() {
          return stdout
            .split("\n")
            .filter(Boolean)
            .map((line) => JSON.parse(line));
        },
      }),
    );
  });
}

export function runPlumbline(cwd: string, ...args: string[]): Promise<ProcessResult> {
  return runProgram(process.execPath, [plumblineCommand, ...args], cwd);
}

/** Runs real dbt, and throws if it fails. */
export async function runDbt(cwd: string, ...args: string[]): Promise<ProcessResult> {
  const result = await runProgram(dbtCommand, args, cwd);
  if (result.status !== 0) throw new Error(`dbt ${args.join(" ")} failed:\n${result.stdout}${result.stderr}`);
  return result;
}
