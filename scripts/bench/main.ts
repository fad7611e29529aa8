import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Command, Option } from "commander";
import { offlineEnvironment } from "../../test/harness/offline.ts";
import { plumblineCommand } from "../../test/support/cli.ts";
import { createTempDirectory } from "../../test/support/temp.ts";
import { reportFatalError, resolveCliPath } from "../command.ts";
import { formatMarkdownTable } from "../markdown-table.ts";
import { dbtCommand } from "../tools.ts";
import { loadBenchmarkProject } from "./benchmark-project.ts";
import { benchmarkMacroEdit, benchmarkMemory, benchmarkModelEdit } from "./edit-benchmarks.ts";
import { benchmarkCommands, benchmarkFeatures } from "./features.ts";
import { generateProject } from "./generate.ts";
import { benchmarkKeystrokes, benchmarkStartup } from "./latency.ts";
import { type Benchmark, formatCount, type ReportLine, toTableCells } from "./report.ts";
import { benchmarkGraph, benchmarkProjects, benchmarkScaling } from "./whole-project.ts";

const BENCHMARKS = {
  graph: benchmarkGraph,
  start: benchmarkStartup,
  keystrokes: benchmarkKeystrokes,
  edit: benchmarkModelEdit,
  macro: benchmarkMacroEdit,
  memory: benchmarkMemory,
  features: benchmarkFeatures,
  commands: benchmarkCommands,
  scale: benchmarkScaling,
  projects: benchmarkProjects,
} satisfies Record<string, Benchmark>;
type BenchmarkName = keyof typeof BENCHMARKS;
const BENCHMARK_NAMES = Object.keys(BENCHMARKS) as BenchmarkName[];

interface Options {
  readonly models: number;
  readonly keep?: string;
  readonly rows?: BenchmarkName[];
  readonly skip?: BenchmarkName[];
  readonly dbt?: string[] | false;
  readonly server?: string[];
  readonly runs: number;
  readonly edits: number;
}

const resolveExecutable = (name: string): string => (/[\\/]/.test(name) ? resolveCliPath(name) : name);

function createGeneratedProject({ models, keep }: Options): string {
  const root = keep ? resolveCliPath(keep) : join(createTempDirectory(), "generated");
  if (existsSync(root) && readdirSync(root).length > 0) {
    throw new Error(`${root} is not empty. Pass it as the directory argument, or pass another path to --keep.`);
  }
  generateProject(root, models);
  return root;
}

async function main(directory: string | undefined, options: Options): Promise<void> {
  if (!existsSync(plumblineCommand)) throw new Error("Build first: npm run build -- --release");
  const startState = { at: performance.now(), load: loadavg()[0] ?? 0 };
  const project = loadBenchmarkProject(directory ? resolveCliPath(directory) : createGeneratedProject(options));
  const dbtExecutables =
    options.dbt === false ? [] : (options.dbt?.map(resolveExecutable) ?? [dbtCommand].filter(existsSync));
  const peers = (options.server ?? []).map((line) =>
    line.split(" ").map((argument, index) => (index ? argument : resolveExecutable(argument))),
  );
  const lines: ReportLine[] = [];
  for (const name of (options.rows ?? BENCHMARK_NAMES).filter((row) => !options.skip?.includes(row))) {
    console.error(`Measuring ${name}...`);
    try {
      lines.push(
        ...(await BENCHMARKS[name]({ project, dbtExecutables, peers, runs: options.runs, edits: options.edits })),
      );
    } catch (error) {
      reportFatalError(error);
      lines.push({ measure: name, plumbline: "could not be measured" });
    }
  }
  console.log(
    `${basename(project.root)}: ${formatCount(project.modelCount)} model files. Wall time; cold starts are the median of`,
    `${options.runs}, dbt runs once. Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model},`,
    `load ${startState.load.toFixed(1)} at the start, ${formatCount((performance.now() - startState.at) / 1000)} s in all.\n`,
  );
  console.log(formatMarkdownTable([["Measure", "Plumbline", "Others", "Target", "Met"], ...lines.map(toTableCells)]));
}

const tempDirectory = mkdtempSync(join(tmpdir(), "plumbline-bench-"));
Object.assign(process.env, offlineEnvironment, { PLUMBLINE_SCRATCH: tempDirectory });
process.on("exit", () => rmSync(tempDirectory, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(2));

new Command("bench")
  .description("Benchmarks the built CLI and server against their targets. Does not modify the project.")
  .argument("[directory]", "a dbt project (default: a generated one)")
  .option("--models <count>", "the size of the generated project", Number, 2000)
  .option("--keep <directory>", "generate the project in this directory, and keep it")
  .addOption(new Option("--rows <names...>", "benchmarks to run (default: all)").choices(BENCHMARK_NAMES))
  .addOption(new Option("--skip <names...>", "benchmarks to skip").choices(BENCHMARK_NAMES))
  .option("--dbt <programs...>", "dbt executables to time on `parse` (default: the test suite's dbt)")
  .option("--no-dbt", "skip the comparison with dbt")
  .option("--server <commands...>", "other language servers, each as one quoted command line")
  .option("--runs <count>", "number of cold starts for the median", Number, 5)
  .option("--edits <count>", "number of edits in the memory benchmark", Number, 10_000)
  .action(main)
  .parseAsync()
  .catch(reportFatalError);
