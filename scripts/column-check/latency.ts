import { getSqlCompletions } from "../../server/src/ide/completion/sql.ts";
import { getColumnDiagnostics } from "../../server/src/ide/diagnostics/columns.ts";
import { getSqlHover } from "../../server/src/ide/hover/sql.ts";
import type { Project, ProjectNode } from "../../server/src/project/api.ts";
import type { Session } from "../../server/src/semantic/session.ts";

/**
 * Opens each model, then makes four edits after its last `select`, with a request after each.
 * `first` is a hover on a file whose ancestors may not be analyzed yet. Times are wall-clock milliseconds, or process
 * CPU milliseconds if `cpu` is set, which is more stable on a loaded machine.
 */
export async function measureLatency(
  { workspace }: Session,
  project: Project,
  models: readonly ProjectNode[],
  cpu: boolean,
): Promise<{ differences: string[]; [figure: string]: unknown }> {
  const times = { first: [] as number[], completion: [] as number[], hover: [] as number[], findings: [] as number[] };
  const readClock = (): number =>
    cpu ? (process.cpuUsage().user + process.cpuUsage().system) / 1000 : performance.now();
  const measureRequest = async (list: number[], request: () => Promise<unknown>): Promise<void> => {
    const start = readClock();
    await request();
    list.push(readClock() - start);
  };
  for (const { file } of models) {
    const text = project.readText(file) ?? "";
    const select = [...text.matchAll(/\bselect\s/gi)].at(-1);
    if (!select) continue;
    const offset = select.index + select[0].length;
    await measureRequest(times.first, () => getSqlHover(project, file, offset + 1));
    await getColumnDiagnostics(project, file);
    const requests = [
      [times.completion, "t.", (end: number) => getSqlCompletions(project, file, end)],
      [times.completion, "sum(b", (end: number) => getSqlCompletions(project, file, end)],
      [times.hover, "block_time,", (end: number) => getSqlHover(project, file, end - 3)],
      [times.findings, "1 as one,", () => getColumnDiagnostics(project, file)],
    ] as const;
    for (const [list, inserted, request] of requests) {
      workspace.setText(file, `${text.slice(0, offset)}${inserted} ${text.slice(offset)}`);
      await measureRequest(list, () => request(offset + inserted.length));
    }
    workspace.setText(file, undefined);
  }
  const summaries = Object.entries(times).map(([name, list]) => {
    const sorted = list.toSorted((a, b) => a - b);
    const getQuantile = (fraction: number): number =>
      Number(sorted[Math.floor((sorted.length - 1) * fraction)]?.toFixed(1));
    return [name, { count: sorted.length, p50: getQuantile(0.5), p95: getQuantile(0.95), max: getQuantile(1) }];
  });
  return {
    differences: [],
    ...Object.fromEntries(summaries),
    heapMegabytes: Math.round(process.memoryUsage().heapUsed / 1e6),
  };
}
