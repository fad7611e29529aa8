import type { NamedTestResult } from "../../service/commands/test-nodes.ts";
import type { ExitStatus } from "../../service/types.ts";
import type { CommandRegistry, Invocation } from "../command-registry.ts";
import type { CommonOptions } from "../invocation.ts";

const STATUSES = ["pass", "warn", "fail", "error", "skipped"] as const;

interface TestOptions extends CommonOptions {
  readonly draft?: boolean;
  readonly fullRefresh?: boolean;
  readonly ignoreHooks?: boolean;
}

export function registerTest(registry: CommandRegistry): void {
  registry
    .addCommand("test", "run tests", runTest)
    .option("--draft", "simulate dbt build on the current code of the selection, with read-only queries")
    .option("--full-refresh", "with --draft, simulate a full refresh of incremental models and seeds")
    .option("--ignore-hooks", "assume that hooks succeed and change nothing that a test reads");
}

async function runTest(invocation: Invocation<TestOptions>): Promise<ExitStatus> {
  const { service, request, signal, printRecord, logMessage } = invocation;
  const { draft, fullRefresh, ignoreHooks: ignoresHooks } = invocation.options;
  const onResult = (result: NamedTestResult): void => {
    const { id, status, failures = null, via, message, judged, drafts, notes } = result;
    const tables = result.tables?.map(({ relation }) => relation) ?? [];
    printRecord(
      { unique_id: id, status, failures, via, message, judged, drafts, tables, notes },
      formatTestResult(result),
    );
  };
  const summary = await service.testing.runSelection(
    { ...request, draft, fullRefresh, ignoresHooks, onResult },
    signal,
  );

  const { results, verifiedCount } = summary;
  if (verifiedCount !== undefined) logMessage(`${verifiedCount} ${verifiedCount === 1 ? "node" : "nodes"} would build`);
  if (results) {
    const resultsByStatus = Object.groupBy(results, ({ status }) => status);
    logMessage(STATUSES.map((status) => `${resultsByStatus[status]?.length ?? 0} ${status}`).join(", "));
  }
  return summary.status;
}

function formatTestResult(result: NamedTestResult): string {
  const { name, status, judged, via, milliseconds, bytesScanned, message, errorFileAndLine, notes, missing } = result;
  const attributes = status === "skipped" ? [] : [judged, via];
  const details = [message, ...notes];
  const metrics = [
    milliseconds === undefined ? [] : `${Math.round(milliseconds)} ms`,
    bytesScanned === undefined ? [] : `${bytesScanned} bytes scanned`,
  ].flat();
  if (result.tables?.length) details.push(`Read: ${result.tables.map(({ relation }) => relation).join(", ")}`);
  else if (judged === "draft" && status !== "skipped") details.push("Read: no table");
  if (errorFileAndLine) details.push(`at ${errorFileAndLine}`);
  if (missing) details.push(missing.canDraft ? "Build it with dbt, or pass --draft." : "Build it with dbt.");
  const summary = [...attributes, ...metrics].join(", ");
  const heading = `${status.toUpperCase().padEnd(7)} ${name}${summary && ` (${summary})`}`;
  return [heading, ...details.filter(Boolean)].join("\n").replaceAll("\n", "\n        ");
}
