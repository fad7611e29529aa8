import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { reportFatalError } from "../command.ts";
import { getToolDirectory } from "../tools.ts";
import {
  createProjectUnderTest,
  findDifferences,
  getDbtResults,
  getPlumblineResults,
  type ProjectUnderTest,
  type RunResult,
} from "./compare.ts";

interface Options {
  readonly dbt: string;
  readonly target?: string;
  readonly build?: boolean;
  readonly spoil?: boolean;
}

async function compareResults(title: string, project: ProjectUnderTest): Promise<boolean> {
  const dbtResults = await getDbtResults(project, ["test"]);
  const plumblineResults = await getPlumblineResults(project);
  const differing = findDifferences(dbtResults, plumblineResults);
  const formatResult = (result: RunResult | undefined): string =>
    result ? `${result.status} ${result.failures ?? "-"} ${result.message ?? ""}` : "not reported";
  for (const { id, dbt, plumbline } of differing) {
    console.log(`${id}\n  dbt:       ${formatResult(dbt)}\n  plumbline: ${formatResult(plumbline)}`);
  }
  const statuses = [...new Set(dbtResults.map(({ status }) => status))].sort();
  const counts = statuses.map(
    (status) => `${dbtResults.filter((result) => result.status === status).length} ${status}`,
  );
  const nativeCount = plumblineResults.filter(({ via }) => via === "native").length;
  console.log(
    `${title}: ${dbtResults.length} tests (${counts.join(", ")}), ${differing.length} differences, ` +
      `${nativeCount} run natively (${((100 * nativeCount) / plumblineResults.length).toFixed(1)}%)`,
  );
  return differing.length === 0;
}

async function main(directory: string, { dbt, target, build, spoil }: Options): Promise<void> {
  const project: ProjectUnderTest = {
    ...createProjectUnderTest(directory, dbt),
    flags: target ? ["--target", target] : [],
  };
  if (build) {
    const built = await getDbtResults(project, [
      "build",
      "--full-refresh",
      "--exclude-resource-types",
      "test",
      "unit_test",
    ]);
    console.log(`Built ${built.filter(({ status }) => status === "success").length} of ${built.length} nodes.`);
  }
  let isMatch = await compareResults("As built", project);
  if (spoil) {
    await getDbtResults(project, [
      "compile",
      "--inline",
      readFileSync("scripts/test-parity/corrupt-data.jinja", "utf8"),
    ]);
    isMatch = (await compareResults("With corrupted data", project)) && isMatch;
  }
  process.exitCode = isMatch ? 0 : 1;
}

new Command("test-parity")
  .description("Compares each test's status and failure count with `dbt test`. Build first. Exits 1 on a difference.")
  .argument("<directory>", "a dbt project with its packages installed")
  .option("--dbt <path>", "the dbt command", join(getToolDirectory("dbt"), "bin", "dbt"))
  .option("--target <name>", "as in dbt")
  .option("--build", "run `dbt build` first")
  .option("--spoil", "then CORRUPT the data in the project's tables, and compare again")
  .action(main)
  .parseAsync()
  .catch(reportFatalError);
