import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../base/user-error.ts";
import type { CommandLine, DbtEvent, DbtRunOptions } from "./api.ts";
import { runDbt } from "./run.ts";

/** Flags that Plumbline adds and that dbt's flag table marks unsupported on the dbt Cloud CLI. Each takes one value. */
const UNSUPPORTED_FLAGS = new Set(["--log-format", "--profiles-dir", "--indirect-selection", "--target"]);

/** An entry of `results` in run_results.json. */
interface RunResult {
  readonly unique_id: string;
  readonly status: string;
  readonly failures?: number | null;
  readonly execution_time?: number;
  readonly message?: string | null;
}

/**
 * `runDbt` for the dbt Cloud CLI, which has no JSON log: test results come from the run_results.json that it downloads.
 * `defaultTarget` is that of a local profile, if there is one. Any other target is an error.
 */
export async function runCloudCli(
  commandLine: CommandLine,
  redact: (text: string) => string,
  options: DbtRunOptions,
  defaultTarget: string | undefined,
): Promise<{ exitCode: number; events: DbtEvent[] }> {
  const target = commandLine.args.find((_, index) => commandLine.args[index - 1] === "--target");
  if (target !== undefined && target !== defaultTarget) {
    throw new UserError(
      `The dbt Cloud CLI does not support --target, so it cannot run on target ${target}. Select the default target.`,
    );
  }
  const args = commandLine.args.filter(
    (arg, index) => !UNSUPPORTED_FLAGS.has(arg) && !UNSUPPORTED_FLAGS.has(commandLine.args[index - 1] ?? ""),
  );
  const resultsFile = join(commandLine.cwd, "target", "run_results.json");
  const previousWriteTime = getWriteTime(resultsFile);
  // The variables that redirect logs and artifacts are unsupported too.
  const { exitCode, events } = await runDbt({ ...commandLine, args }, redact, { ...options, inProject: true });
  // An unmodified file has the results of an earlier invocation.
  if (getWriteTime(resultsFile) === previousWriteTime) return { exitCode, events };
  const testEvents = readResults(resultsFile)
    .filter(({ unique_id }) => /^(unit_)?test\./.test(unique_id))
    .flatMap((result) => createTestEvents(result, redact));
  for (const event of testEvents) options.onEvent?.(event);
  return { exitCode, events: [...events, ...testEvents] };
}

function getWriteTime(file: string): bigint | undefined {
  return statSync(file, { bigint: true, throwIfNoEntry: false })?.ctimeNs;
}

function readResults(file: string): RunResult[] {
  try {
    return [...JSON.parse(readFileSync(file, "utf8")).results];
  } catch {
    // `dbt clean` deletes the file, and an interrupted download truncates it. Each test then has no result.
    return [];
  }
}

/** The events have level `debug`, because the text log already contains these results. */
function createTestEvents(result: RunResult, redact: (text: string) => string): DbtEvent[] {
  const data = {
    node_info: { unique_id: result.unique_id },
    status: result.status,
    num_failures: result.failures ?? 0,
    execution_time: result.execution_time ?? 0,
  };
  const names = result.message ? ["LogTestResult", "RunResultError"] : ["LogTestResult"];
  return names.map((name) => ({ info: { name, code: "", level: "debug", msg: redact(result.message ?? "") }, data }));
}
