import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { getColumnDiagnostics } from "../../server/src/ide/diagnostics/columns.ts";
import type { Project, ProjectNode } from "../../server/src/project/api.ts";
import { getColumns } from "../../server/src/semantic/columns/index.ts";
import { formatFileAndLine } from "../../server/src/semantic/locations.ts";
import { measureLatency } from "./latency.ts";
import { getSqlModels, openProjectDirectory } from "./project.ts";
import { compareWithSqlglot } from "./sqlglot.ts";
import { compareWithWarehouse } from "./warehouse.ts";

// Checks inferred columns on any dbt project.

const USAGE = `Usage: npm run column-check -- CHECK DIRECTORY [--target NAME] [--sample N] [--cpu]
  warehouse  names of complete models against their built tables (run dbt first)
  sqlglot    names and origins against Python's sqlglot
  findings   every column diagnostic, for manual review
  latency    hover and completion, each just after an edit`;

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { target: { type: "string" }, sample: { type: "string" }, cpu: { type: "boolean", default: false } },
});
const [check, directory] = positionals;
if (!directory) throw new Error(USAGE);
const { session, project } = openProjectDirectory(resolve(directory), values.target);

/** Returns a deterministic, evenly spaced sample of `nodes`. */
function sampleNodes(nodes: readonly ProjectNode[]): ProjectNode[] {
  const step = Math.max(1, nodes.length / Number(values.sample ?? nodes.length));
  return nodes.filter((_, index) => Math.floor(index / step) !== Math.floor((index - 1) / step));
}

async function collectDiagnostics(
  checkedProject: Project,
): Promise<{ differences: string[]; [figure: string]: unknown }> {
  const models = getSqlModels(checkedProject);
  const files = new Set(
    checkedProject.listNodes().flatMap((node) => [node.file, node.yamlLocation?.file ?? node.file]),
  );
  const differences: string[] = [];
  for (const file of files) {
    for (const { code, message, location } of await getColumnDiagnostics(checkedProject, file)) {
      differences.push(`${code} ${formatFileAndLine(checkedProject, location)} ${message}`);
    }
  }
  const complete = models.filter((model) => getColumns(checkedProject, model).complete).length;
  return { differences, models: models.length, complete, findings: differences.length };
}

const checks = {
  warehouse: () => compareWithWarehouse(session, project),
  sqlglot: async () => compareWithSqlglot(project, sampleNodes(getSqlModels(project))),
  findings: () => collectDiagnostics(project),
  latency: () => measureLatency(session, project, sampleNodes(getSqlModels(project)), values.cpu),
};
const runCheck = Object.entries(checks).find(([name]) => name === check)?.[1];
if (!runCheck) throw new Error(USAGE);

void runCheck()
  .then(({ differences, ...metrics }) => {
    for (const line of differences) console.log(line);
    console.log(JSON.stringify(metrics));
    process.exitCode = differences.length > 0 ? 1 : 0;
  })
  .finally(() => session.close());
