import { setTimeout as sleep } from "node:timers/promises";
import type { CompiledPreview } from "../../server/src/protocol/compiled.ts";
import type { TestServer } from "../../test/support/lsp-client.ts";
import { EditableRange, withServer } from "./editing.ts";
import { formatRefLine } from "./latency.ts";
import { computePercentile, readMemoryUsage } from "./processes.ts";
import { type BenchmarkContext, formatCount, formatDuration, formatMegabytes, type ReportLine } from "./report.ts";

const TARGETS = { model: 50, macro: 100, megabytes: 350, growth: 1.1 };
const MODEL_EDITS = 80;
const MACRO_EDITS = 5;
const DELAY_MILLISECONDS = 60;

function requestPreview(server: TestServer, { uri }: EditableRange): Promise<CompiledPreview> {
  return server.request("plumbline/compiled", { uri, fullRefresh: false });
}

/** Requests the preview after the server's change notification, as the editor does. */
async function assertPreviewContains(server: TestServer, range: EditableRange, marker: string): Promise<void> {
  await server.waitForChange();
  const response = await requestPreview(server, range);
  const previewText = response.status === "compiled" ? response.sql : response.message;
  if (!previewText.includes(marker))
    throw new Error(`The preview of ${range.file} is stale: it does not contain ${marker}.`);
}

export function benchmarkModelEdit({ project }: BenchmarkContext): Promise<ReportLine[]> {
  return withServer(project.root, {}, async (server) => {
    const ranges = project.models.map((file) => new EditableRange(server, file));
    await server.waitForIndex();
    const durations: number[] = [];
    // Edits alternately break and fix a ref, so that every edit changes both the diagnostics and the preview.
    for (let round = 0; round < MODEL_EDITS; round++) {
      await sleep(DELAY_MILLISECONDS);
      const range = ranges[Math.floor(round / 10) % ranges.length] as EditableRange;
      const [marker, breaksRef] = [`edit_number_${round}`, round % 2 === 0];
      const start = performance.now();
      range.write(breaksRef ? formatRefLine(marker) : `${formatRefLine(project.target)} ${marker}`);
      await Promise.all([
        assertPreviewContains(server, range, marker),
        server.waitForDiagnostics(range.file, (diagnostics) =>
          breaksRef
            ? JSON.stringify(diagnostics).includes(marker)
            : !JSON.stringify(diagnostics).includes("edit_number_"),
        ),
      ]);
      durations.push(performance.now() - start);
    }
    const p95 = computePercentile(durations, 0.95);
    return [
      {
        measure: "Edit of a model to fresh diagnostics and preview, p95",
        plumbline: `${formatDuration(p95)} (median ${formatDuration(computePercentile(durations, 0.5))}, ${durations.length} edits)`,
        target: { text: "50 ms", isMet: p95 <= TARGETS.model },
      },
    ];
  });
}

export async function benchmarkMacroEdit({
  project: { root, macro: shared, modelCount },
}: BenchmarkContext): Promise<ReportLine[]> {
  if (!shared) return [{ measure: "Edit of a macro", plumbline: "no project macro contributes SQL to a model" }];
  return withServer(root, {}, async (server) => {
    const caller = new EditableRange(server, shared.caller);
    const range = new EditableRange(server, shared.file, { offset: shared.offset });
    await server.waitForIndex();
    await requestPreview(server, caller);
    const previewDurations: number[] = [];
    const graphDurations: number[] = [];
    for (let round = 0; round < MACRO_EDITS; round++) {
      await sleep(5 * DELAY_MILLISECONDS);
      const marker = `/* edit ${round} */`;
      const start = performance.now();
      range.write(marker);
      await assertPreviewContains(server, caller, marker);
      previewDurations.push(performance.now() - start);
      // This request blocks until the complete graph is loaded.
      await server.request("plumbline/testOwners", { uri: caller.uri });
      graphDurations.push(performance.now() - start);
    }
    const worst = Math.max(...previewDurations);
    return [
      {
        measure: `Edit of \`${shared.name}\` (called in ${formatCount(shared.callerCount)} of ${formatCount(modelCount)} models) to the open model's preview`,
        plumbline: `${formatDuration(worst)} (worst of ${MACRO_EDITS}); the rest in ${formatDuration(computePercentile(graphDurations, 0.5))}`,
        target: { text: "100 ms", isMet: worst <= TARGETS.macro },
      },
    ];
  });
}

/** Every edit has unique text and is compiled. One in 50 edits a YAML file, and one in 500 the shared macro. */
export function benchmarkMemory({ project, edits }: BenchmarkContext): Promise<ReportLine[]> {
  return withServer(project.root, {}, async (server) => {
    const ranges = project.models.map((file) => new EditableRange(server, file));
    const yaml = project.yaml && new EditableRange(server, project.yaml);
    const shared = project.macro && new EditableRange(server, project.macro.file, project.macro);
    await server.waitForIndex();
    const indexed = readMemoryUsage(server.child.pid).peak;
    const resident: number[] = [];
    for (let round = 1; round <= edits; round++) {
      const range = ranges[Math.floor(round / 100) % ranges.length] as EditableRange;
      if (shared && round % 500 === 0) shared.write(`/* ${round} */`);
      else if (yaml && round % 50 === 0) yaml.write(`# ${round}`);
      else if (round % 2 === 0) range.write(`${formatRefLine(project.target)} ${round}`);
      else await server.request("textDocument/completion", range.write(formatRefLine(`name_${round}$0`)));
      await requestPreview(server, range);
      if (round % 10 === 0) resident.push(readMemoryUsage(server.child.pid).now);
    }
    const { peak } = readMemoryUsage(server.child.pid);
    // Garbage collection makes resident memory oscillate, so compare the mean of each quarter.
    const quarters = [0, 1, 2, 3].map((quarter) => {
      const part = resident.slice((quarter * resident.length) / 4, ((quarter + 1) * resident.length) / 4);
      return part.reduce((sum, megabytes) => sum + megabytes, 0) / part.length;
    });
    return [
      {
        measure: "Peak memory of the server",
        plumbline: `${formatMegabytes(peak)} (${formatMegabytes(indexed)} when indexed)`,
        target: { text: "350 MB", isMet: peak <= TARGETS.megabytes },
      },
      {
        measure: `Memory over ${formatCount(edits)} edits, by quarter`,
        plumbline: quarters.map(formatMegabytes).join(", "),
        target: {
          text: "last within 10% of second",
          isMet: Number(quarters[3]) <= Number(quarters[1]) * TARGETS.growth,
        },
      },
    ];
  });
}
