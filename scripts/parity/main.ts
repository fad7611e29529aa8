import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { reportFatalError, resolveCliPath } from "../command.ts";
import { dbtPython } from "../tools.ts";
import { compareWithReference, listDifferences } from "./compare.ts";
import { collectPlumblineOutput } from "./plumbline-output.ts";
import type { ParityProject } from "./project.ts";
import { captureReference, hasReference, readReference } from "./reference.ts";
import { formatReport } from "./report.ts";

interface Options extends Omit<ParityProject, "root"> {
  readonly reference?: string;
  readonly limit?: number;
}

async function checkParity(requested: ParityProject, directory: string, limit: number): Promise<boolean> {
  if (!hasReference(directory)) await captureReference(requested, directory, true);
  const reference = readReference(directory);
  const { dbtVersion, adapter, parseSeconds, target, vars } = reference.run;
  if ((requested.target && requested.target !== target) || (requested.vars && requested.vars !== vars)) {
    throw new Error(
      `${directory} was captured with a different --target or --vars. Pass a new directory to --reference.`,
    );
  }
  const project = { ...requested, target: target ?? undefined, vars: vars ?? undefined };
  const queries = reference.selectors.map(({ query }) => query);
  const comparison = compareWithReference(reference, collectPlumblineOutput(project, queries));
  console.log(formatReport(comparison, limit));
  console.log(`\nCompared with dbt ${dbtVersion} (${adapter}), which parsed the project in ${parseSeconds} s.`);
  return listDifferences(Object.values(comparison).flat()).length === 0;
}

const command = new Command("parity")
  .description("Lists the differences between Plumbline's output and dbt's. Build first. Exits 1 on a difference.")
  .argument("<directory>", "a dbt project with its packages installed; it is not modified", resolveCliPath)
  .option("--reference <directory>", "read dbt's saved output from here, capturing it first if absent", resolveCliPath)
  .option("--python <path>", "a Python interpreter with dbt installed", resolveCliPath, dbtPython)
  .option("--profiles-dir <directory>", "as in dbt", resolveCliPath)
  .option("--target <name>", "as in dbt")
  .option("--vars <yaml>", "as in dbt")
  .option("--limit <count>", "maximum number of differences listed per section", Number)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse();

const { reference, limit = Number.POSITIVE_INFINITY, ...options } = command.opts<Options>();
const directory = reference ?? mkdtempSync(join(tmpdir(), "plumbline-parity-"));
checkParity({ ...options, root: command.processedArgs[0] }, directory, limit)
  .then((isMatch) => {
    process.exitCode = isMatch ? 0 : 1;
  })
  .catch(reportFatalError)
  .finally(() => {
    if (!reference) rmSync(directory, { recursive: true, force: true });
  });
