import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { plumblineCommand, runProgram } from "../../test/support/cli.ts";
import { createSpy } from "../../test/support/spy.ts";
import { createTempDirectory } from "../../test/support/temp.ts";
import { type BenchmarkProject, loadBenchmarkProject } from "./benchmark-project.ts";
import { EditableRange, withServer } from "./editing.ts";
import { generateProject } from "./generate.ts";
import { timeFirstCompletion } from "./latency.ts";
import { measureCommand, measureMedianUsage, type ResourceUsage, readMemoryUsage } from "./processes.ts";
import {
  type BenchmarkContext,
  formatCount,
  formatDuration,
  formatMegabytes,
  formatRatio,
  formatUsage,
  type ReportLine,
} from "./report.ts";

const SCALE = { small: 2000, large: 20_000, maxRatio: 12 };
const WORKSPACE_PROJECTS = 100;

function measureLs(root: string, runs: number): Promise<ResourceUsage> {
  return measureMedianUsage(runs, () => measureCommand([process.execPath, plumblineCommand, "ls", "--json"], root));
}

/** Uses an empty target directory, so that dbt cannot parse partially. */
function measureDbtParse(dbt: string, root: string): Promise<ResourceUsage> {
  const directory = createTempDirectory();
  return measureCommand(
    [dbt, "parse", "--no-version-check", "--target-path", directory, "--log-path", directory],
    root,
  );
}

export async function benchmarkGraph({
  project: { root },
  runs,
  dbtExecutables,
}: BenchmarkContext): Promise<ReportLine[]> {
  const plumblineUsage = await measureLs(root, runs);
  const lines: ReportLine[] = [];
  const measure = "Whole graph, cold (`plumbline ls`)";
  for (const dbt of dbtExecutables) {
    const version = /\d+\.\d+\.\S+/.exec((await runProgram(dbt, ["--version"], root)).stdout)?.[0] ?? "";
    const dbtUsage = await measureDbtParse(dbt, root);
    const ratio = dbtUsage.milliseconds / plumblineUsage.milliseconds;
    const targetRatio = version.startsWith("1.") ? 60 : 10;
    lines.push({
      measure,
      plumbline: `${formatUsage(plumblineUsage)}: ${formatRatio(ratio)} as fast`,
      others: [`\`${basename(dbt)} parse\` ${version}: ${formatUsage(dbtUsage)}`],
      target: { text: `${targetRatio}× as fast`, isMet: ratio >= targetRatio },
    });
  }
  return lines.length > 0 ? lines : [{ measure, plumbline: formatUsage(plumblineUsage) }];
}

function measureIndexing(project: BenchmarkProject): Promise<ResourceUsage> {
  const start = performance.now();
  return withServer(project.root, {}, async (server) => {
    new EditableRange(server, project.models[0]);
    await server.waitForIndex();
    return { milliseconds: performance.now() - start, megabytes: readMemoryUsage(server.child.pid).peak };
  });
}

/** Always uses generated projects, because the comparison needs the same project in two sizes. */
export async function benchmarkScaling(): Promise<ReportLine[]> {
  const measureProjectSize = async (
    models: number,
    runs: number,
  ): Promise<{ ls: ResourceUsage; server: ResourceUsage }> => {
    const root = createTempDirectory();
    generateProject(root, models);
    const project = loadBenchmarkProject(root);
    const usages = {
      ls: await measureLs(root, runs),
      server: await measureMedianUsage(runs, () => measureIndexing(project)),
    };
    rmSync(root, { recursive: true });
    return usages;
  };
  const small = await measureProjectSize(SCALE.small, 3);
  const large = await measureProjectSize(SCALE.large, 1);
  const createLine = (label: string, from: ResourceUsage, to: ResourceUsage): ReportLine => {
    const [timeRatio, memoryRatio] = [to.milliseconds / from.milliseconds, to.megabytes / from.megabytes];
    return {
      measure: `${formatCount(SCALE.small)} to ${formatCount(SCALE.large)} generated models: ${label}`,
      plumbline: `${formatUsage(from)} to ${formatUsage(to)}: ${formatRatio(timeRatio)} the time, ${formatRatio(memoryRatio)} the memory`,
      target: {
        text: `${SCALE.maxRatio}× at most`,
        isMet: timeRatio <= SCALE.maxRatio && memoryRatio <= SCALE.maxRatio,
      },
    };
  };
  return [
    createLine("`plumbline ls`", small.ls, large.ls),
    createLine("server start to indexed", small.server, large.server),
  ];
}

export async function benchmarkProjects(): Promise<ReportLine[]> {
  const workspace = createTempDirectory();
  const names = Array.from({ length: WORKSPACE_PROJECTS }, (_, index) => `team_${index}`);
  for (const name of names) generateProject(join(workspace, name), 50, name);
  const project = loadBenchmarkProject(join(workspace, "team_50"));
  const first = await timeFirstCompletion({ ...project, root: workspace }, undefined);
  const spy = createSpy();
  const { found, peak } = await withServer(workspace, { env: spy.env }, async (server) => {
    new EditableRange(server, project.models[0]);
    await server.waitForIndex();
    const projectList: unknown[] = await server.request("plumbline/projects", {});
    return { found: projectList.length, peak: readMemoryUsage(server.child.pid).peak };
  });
  const readFiles = spy.listEvents("read");
  const evaluated = names.filter((name) => readFiles.some((file) => file.startsWith(join(workspace, name, "models/"))));
  const processCount = spy.listEvents("start").length;
  return [
    {
      measure: `${WORKSPACE_PROJECTS} projects of 50 models, one in use`,
      plumbline: `${found} found, ${evaluated.length} read, ${processCount} child processes; first completion ${formatDuration(first)}; ${formatMegabytes(peak)}`,
      target: {
        text: "no child process; only the one is evaluated",
        isMet: found === WORKSPACE_PROJECTS && evaluated.length === 1 && processCount === 0,
      },
    },
  ];
}
