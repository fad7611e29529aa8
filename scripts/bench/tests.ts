import { spawn } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { Command } from "commander";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";
import {
  runTestsRequest,
  type TestResult,
  testResultNotification,
  testsForSaveRequest,
} from "../../server/src/protocol/testing.ts";
import { reportFatalError } from "../command.ts";
import {
  createProjectUnderTest,
  findDifferences,
  getPlumblineResults,
  type ProjectUnderTest,
  type RunResult,
  readResults,
  runInProject,
} from "../test-parity/compare.ts";
import { getToolDirectory } from "../tools.ts";

interface Timing {
  readonly milliseconds: readonly number[];
  readonly results: readonly RunResult[];
}

/** Runs `action` once untimed as a warm-up, then times it `runs` times. */
async function timeRuns(runs: number, action: (round: number) => Promise<RunResult[]>): Promise<Timing> {
  let results = await action(0);
  const milliseconds: number[] = [];
  for (let round = 1; round <= runs; round++) {
    const start = performance.now();
    results = await action(round);
    milliseconds.push(performance.now() - start);
  }
  return { milliseconds: milliseconds.sort((a, b) => a - b), results };
}

/** Times dbt's best case: its partial-parse file is current, and no file has changed. */
async function timeDbt(project: ProjectUnderTest, model: string, runs: number): Promise<Timing> {
  const directory = mkdtempSync(join(tmpdir(), "plumbline-bench-"));
  try {
    return await timeRuns(runs, async () =>
      readResults(
        directory,
        await runInProject(project, project.dbt, [
          "test",
          "-s",
          model,
          "--target-path",
          directory,
          "--log-path",
          directory,
        ]),
      ),
    );
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** Times from an edit and save to the last draft test result. Edits are sent over LSP; no file is modified. */
async function timeSave({ root, plumbline, env }: ProjectUnderTest, file: string, runs: number): Promise<Timing> {
  const server = spawn(process.execPath, [plumbline, "lsp", "--stdio"], {
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const connection = createProtocolConnection(server.stdout, server.stdin);
  const results: TestResult[] = [];
  connection.onNotification(testResultNotification, ({ result }) => void results.push(result));
  connection.listen();
  try {
    const workspaceFolders = [{ uri: pathToFileURL(root).toString(), name: "project" }];
    await connection.sendRequest("initialize", { processId: process.pid, capabilities: {}, workspaceFolders });
    await connection.sendNotification("initialized", {});
    const uri = pathToFileURL(file).toString();
    const text = readFileSync(file, "utf8");
    await connection.sendNotification("textDocument/didOpen", {
      textDocument: { uri, languageId: "sql", version: 0, text },
    });
    return await timeRuns(runs, async (round) => {
      const contentChanges = [{ text: `${text}\n-- edit ${round}\n` }];
      await connection.sendNotification("textDocument/didChange", {
        textDocument: { uri, version: round + 1 },
        contentChanges,
      });
      await connection.sendNotification("textDocument/didSave", { textDocument: { uri } });
      const selection = await connection.sendRequest(testsForSaveRequest, { uri });
      const tests = selection?.tests.map(({ id }) => id) ?? [];
      await connection.sendRequest(runTestsRequest, {
        uri,
        runId: round,
        tests,
        draftOf: selection?.draftOf,
        isAutomatic: true,
      });
      return results
        .splice(0)
        .map(({ id, status, failures = null, message }) => ({ unique_id: id, status, failures, message }));
    });
  } finally {
    await connection.sendRequest("shutdown");
    await connection.sendNotification("exit");
  }
}

function findModelFile(project: ProjectUnderTest, model: string): string {
  const files = readdirSync(project.root, { recursive: true, encoding: "utf8" });
  const modelFile = files.find((file) => basename(file) === `${model}.sql` && !/^(target|dbt_packages)\b/.test(file));
  if (!modelFile) throw new Error(`Cannot find ${model}.sql under ${project.root}.`);
  return join(project.root, modelFile);
}

async function main(directory: string, model: string, { dbt, runs }: { dbt: string; runs: number }): Promise<void> {
  const project = createProjectUnderTest(directory, dbt);
  const file = findModelFile(project, model);
  const reference = await timeDbt(project, model, runs);
  if (reference.results.length === 0) throw new Error(`${model} has no tests.`);
  const timings: [string, Timing][] = [
    [`dbt test -s ${model}`, reference],
    [`plumbline test -s ${model}, cold`, await timeRuns(runs, () => getPlumblineResults(project, ["-s", model]))],
    ["save to test results, warm", await timeSave(project, file, runs)],
  ];
  const getMedian = ({ milliseconds }: Timing): number => milliseconds[milliseconds.length >> 1] ?? Number.NaN;
  console.log(`${reference.results.length} tests; median of ${runs} runs; ${cpus().length} × ${cpus()[0]?.model}`);
  for (const [title, timing] of timings) {
    const [minimum, maximum] = [timing.milliseconds[0], timing.milliseconds.at(-1)].map((time) => time?.toFixed(0));
    const speedup = (getMedian(reference) / getMedian(timing)).toFixed(1);
    console.log(
      `${title.padEnd(44)} ${getMedian(timing).toFixed(0).padStart(7)} ms (${minimum} to ${maximum})  ${speedup}×`,
    );
    for (const { id, dbt, plumbline } of findDifferences(reference.results, timing.results)) {
      console.log(
        `  results differ: ${id} is ${dbt?.status} in dbt and ${plumbline?.status} in Plumbline. ${plumbline?.message}`,
      );
      process.exitCode = 1;
    }
  }
}

new Command("bench-tests")
  .description("Times a model's tests against `dbt test`. Build first. Exits 1 when the results differ.")
  .argument("<directory>", "a dbt project that dbt has built; DBT_TARGET and DBT_PROFILES_DIR apply")
  .argument("<model>", "a model with tests")
  .option("--dbt <path>", "the dbt command", join(getToolDirectory("dbt"), "bin", "dbt"))
  .option("--runs <count>", "number of timed runs per command", Number, 5)
  .action(main)
  .parseAsync()
  .catch(reportFatalError);
