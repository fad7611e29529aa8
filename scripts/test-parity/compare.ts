import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { resolveCliPath } from "../command.ts";

/** A project, and the programs to run on it. */
export interface ProjectUnderTest {
  readonly root: string;
  readonly dbt: string;
  /** The built `plumbline` command. */
  readonly plumbline: string;
  /** Flags passed to both dbt and Plumbline, such as `--target`. */
  readonly flags?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

export interface RunResult {
  readonly unique_id: string;
  readonly status: string;
  readonly failures: number | null;
  readonly message: string | null;
  readonly via?: string;
}

export interface Difference {
  readonly id: string;
  readonly dbt: RunResult | undefined;
  readonly plumbline: RunResult | undefined;
}

/** Prepends the directory of `dbt` to PATH, so that Plumbline uses the same installation. */
export function createProjectUnderTest(
  directory: string,
  dbt: string,
  env: ProjectUnderTest["env"] = {},
): ProjectUnderTest {
  return {
    root: resolveCliPath(directory),
    dbt,
    plumbline: resolve("dist/plumbline.cjs"),
    env: { PATH: `${dirname(dbt)}${delimiter}${process.env.PATH}`, ...env },
  };
}

export async function runInProject(
  { root, env, flags = [] }: ProjectUnderTest,
  command: string,
  args: readonly string[],
): Promise<{ status: number; stdout: string; stderr: string }> {
  const noTelemetry = { DBT_SEND_ANONYMOUS_USAGE_STATS: "false", DO_NOT_TRACK: "1" };
  const child = spawn(command, [...args, ...flags], { cwd: root, env: { ...process.env, ...noTelemetry, ...env } });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status, stdout, stderr };
}

/** Runs dbt and returns the entries of run_results.json. Artifacts are written to a temporary directory. */
export async function getDbtResults(project: ProjectUnderTest, args: readonly string[]): Promise<RunResult[]> {
  const directory = mkdtempSync(join(tmpdir(), "plumbline-test-parity-"));
  try {
    return readResults(
      directory,
      await runInProject(project, project.dbt, [...args, "--target-path", directory, "--log-path", directory]),
    );
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

export function readResults(directory: string, { stdout, stderr }: { stdout: string; stderr: string }): RunResult[] {
  const file = join(directory, "run_results.json");
  if (!existsSync(file)) throw new Error(`dbt did not write ${file}:\n${stdout}${stderr}`);
  const { results }: { results: RunResult[] } = JSON.parse(readFileSync(file, "utf8"));
  return results.filter(({ unique_id }) => !unique_id.startsWith("operation."));
}

export async function getPlumblineResults(
  project: ProjectUnderTest,
  args: readonly string[] = [],
): Promise<RunResult[]> {
  const { stdout, stderr } = await runInProject(project, process.execPath, [
    project.plumbline,
    "test",
    "--json",
    ...args,
  ]);
  if (!stdout) throw new Error(`plumbline test wrote nothing to stdout:\n${stderr}`);
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function findDifferences(dbt: readonly RunResult[], plumbline: readonly RunResult[]): Difference[] {
  const indexById = (results: readonly RunResult[]): Map<string, RunResult> =>
    new Map(results.map((result) => [result.unique_id, result]));
  const [dbtResults, plumblineResults] = [indexById(dbt), indexById(plumbline)];
  return [...new Set([...dbtResults.keys(), ...plumblineResults.keys()])]
    .map((id) => ({ id, dbt: dbtResults.get(id), plumbline: plumblineResults.get(id) }))
    .filter((pair) => pair.dbt?.status !== pair.plumbline?.status || pair.dbt?.failures !== pair.plumbline?.failures);
}
