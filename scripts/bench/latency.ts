import { setTimeout as sleep } from "node:timers/promises";
import type { TextDocumentPositionParams } from "vscode-languageserver-protocol";
import type { TestServer } from "../../test/support/lsp-client.ts";
import type { BenchmarkProject } from "./benchmark-project.ts";
import { EditableRange, getServerName, type ServerCommand, withServer } from "./editing.ts";
import { computePercentile } from "./processes.ts";
import { type BenchmarkContext, formatDuration, type ReportLine } from "./report.ts";

const TARGETS = { firstCompletion: 400, keystroke: 20 };
const RETRY_MILLISECONDS = 10;
const TIMEOUT_MILLISECONDS = 60_000;
/** Delay between a response and the next keystroke; simulates very fast typing. */
const KEYSTROKE_DELAY_MILLISECONDS = 50;
const KEYS_PER_KIND = 40;
/** Caps the samples taken during indexing, which is slow on a very large project. */
const MAX_SAMPLES_WHILE_INDEXING = 400;

/** A `ref` in a SQL comment: dbt evaluates it, and the SQL statement is unchanged. */
export const formatRefLine = (name: string): string => `-- {{ ref('${name}') }}`;

async function waitForTargetCompletion(
  server: TestServer,
  { models, target }: BenchmarkProject,
): Promise<EditableRange> {
  const initialText = formatRefLine("$0");
  const range = new EditableRange(server, models[0], { initialText });
  // A server that loads in the background initially returns no items.
  for (const start = performance.now(); performance.now() - start < TIMEOUT_MILLISECONDS;) {
    const response = await server.request("textDocument/completion", range.getCursorParams(initialText));
    const items: { label: string }[] = response?.items ?? response ?? [];
    if (items.some(({ label }) => label === target) || (response?.isIncomplete && items.length > 0)) return range;
    await sleep(RETRY_MILLISECONDS);
  }
  throw new Error(`ref completion did not include ${target} within ${TIMEOUT_MILLISECONDS} ms.`);
}

export function timeFirstCompletion(project: BenchmarkProject, command: ServerCommand): Promise<number> {
  const start = performance.now();
  return withServer(project.root, { command }, async (server) => {
    await waitForTargetCompletion(server, project);
    return performance.now() - start;
  });
}

/** Measures each peer server. A failure is logged and does not abort the run. */
async function measurePeers<Result>(
  { peers }: BenchmarkContext,
  measure: (command: ServerCommand) => Promise<Result>,
): Promise<{ name: string; result: Result | undefined }[]> {
  const results = [];
  for (const command of peers) {
    const name = getServerName(command);
    const result = await measure(command).catch((error) => void console.error(`${name}: ${error.message}`));
    results.push({ name, result });
  }
  return results;
}

export async function benchmarkStartup(bench: BenchmarkContext): Promise<ReportLine[]> {
  const measureMedian = async (command: ServerCommand): Promise<number> => {
    const durations: number[] = [];
    while (durations.length < bench.runs) durations.push(await timeFirstCompletion(bench.project, command));
    return computePercentile(durations, 0.5);
  };
  const plumblineResult = await measureMedian(undefined);
  const peers = await measurePeers(bench, measureMedian);
  const measure = "Process start to first `ref` completion";
  const lines: ReportLine[] = [
    {
      measure,
      plumbline: formatDuration(plumblineResult),
      target: { text: "400 ms", isMet: plumblineResult <= TARGETS.firstCompletion },
    },
  ];
  if (peers.length === 0) return lines;
  const fastestPeer = Math.min(...peers.map(({ result }) => result ?? Number.POSITIVE_INFINITY));
  const others = peers.map(
    ({ name, result }) => `${name}: ${result === undefined ? "failed" : formatDuration(result)}`,
  );
  const target = { text: "half the quickest", isMet: plumblineResult <= fastestPeer / 2 };
  return [
    ...lines,
    { measure: `${measure}, against other servers`, plumbline: formatDuration(plumblineResult), others, target },
  ];
}

interface RequestKind {
  readonly title: string;
  readonly method: string;
  /** Applies the edit and returns the position for the request. */
  applyEdit(range: EditableRange, target: string, round: number): TextDocumentPositionParams | undefined;
}

const editRef: RequestKind["applyEdit"] = (range, target, round) =>
  range.write(`${formatRefLine(`${target[0]}$0${target.slice(1)}`)} ${round}`);
const REQUEST_KINDS: readonly RequestKind[] = [
  {
    title: "`ref` completion",
    method: "completion",
    applyEdit: (range, target, round) => range.write(formatRefLine(`${target.slice(0, round % 4)}$0`)),
  },
  { title: "hover", method: "hover", applyEdit: editRef },
  { title: "definition", method: "definition", applyEdit: editRef },
  {
    title: "column completion",
    method: "completion",
    applyEdit(range, _target, round) {
      range.write(`-- ${round}`);
      return range.findLastMatch(/\bselect\s+/gi);
    },
  },
];

interface Sample {
  readonly kind: RequestKind;
  readonly milliseconds: number;
  readonly hasResult: boolean;
  readonly whileIndexing: boolean;
}

function measureKeystrokes(project: BenchmarkProject, command: ServerCommand): Promise<Sample[]> {
  return withServer(project.root, { command }, async (server) => {
    const ranges = [await waitForTargetCompletion(server, project)];
    ranges.push(...project.models.slice(1).map((file) => new EditableRange(server, file)));
    let whileIndexing = command === undefined;
    const indexed = whileIndexing && server.waitForIndex().then(() => (whileIndexing = false));
    const samples: Sample[] = [];
    const runRound = async (round: number): Promise<void> => {
      const range = ranges[Math.floor(round / 4) % ranges.length] as EditableRange;
      for (const kind of REQUEST_KINDS) {
        await sleep(KEYSTROKE_DELAY_MILLISECONDS);
        const sample = { kind, whileIndexing };
        const start = performance.now();
        const params = kind.applyEdit(range, project.target, round);
        if (!params) continue;
        const response = await server.request(`textDocument/${kind.method}`, params).catch(() => null);
        const milliseconds = performance.now() - start;
        const content = response?.items ?? response?.contents?.value ?? response?.contents ?? response?.uri ?? response;
        samples.push({ ...sample, milliseconds, hasResult: content?.length > 0 });
      }
    };
    for (let round = 0; whileIndexing && samples.length < MAX_SAMPLES_WHILE_INDEXING; round++) await runRound(round);
    await indexed;
    for (let round = 0; round < KEYS_PER_KIND; round++) await runRound(round);
    return samples;
  });
}

function computeP95(samples: readonly Sample[]): number {
  return computePercentile(
    samples.map(({ milliseconds }) => milliseconds),
    0.95,
  );
}

function summarizeSamples(samples: readonly Sample[]): string {
  const resultCount = samples.filter(({ hasResult }) => hasResult).length;
  if (resultCount === 0) return "no results";
  const worst = Math.max(...samples.map(({ milliseconds }) => milliseconds));
  return `${formatDuration(computeP95(samples))} (worst ${formatDuration(worst)}, ${resultCount} of ${samples.length} with results)`;
}

export async function benchmarkKeystrokes(bench: BenchmarkContext): Promise<ReportLine[]> {
  const plumblineResult = await measureKeystrokes(bench.project, undefined);
  const peers = await measurePeers(bench, (command) => measureKeystrokes(bench.project, command));
  const createLine = (title: string, predicate: (sample: Sample) => boolean, comparedPeers = peers): ReportLine[] => {
    const samples = plumblineResult.filter(predicate);
    if (samples.length === 0) return [];
    const isMet = computeP95(samples) <= TARGETS.keystroke && samples.some(({ hasResult }) => hasResult);
    const others = comparedPeers.map(
      ({ name, result }) => `${name}: ${result ? summarizeSamples(result.filter(predicate)) : "failed"}`,
    );
    return [
      {
        measure: `Keystroke to ${title}, p95`,
        plumbline: summarizeSamples(samples),
        others,
        target: { text: "20 ms", isMet },
      },
    ];
  };
  return [
    ...REQUEST_KINDS.flatMap((kind) =>
      createLine(kind.title, (sample) => sample.kind === kind && !sample.whileIndexing),
    ),
    ...createLine("any of these while indexing", (sample) => sample.whileIndexing, []),
  ];
}
