import type { SyncedNode } from "../../service/commands/sync-nodes.ts";
import type { ExitStatus } from "../../service/types.ts";
import type { CommandRegistry, Invocation } from "../command-registry.ts";
import { createProgressLogger } from "../progress.ts";

interface SyncCommandOptions {
  readonly check?: boolean;
  readonly prune?: boolean;
  readonly infer?: boolean;
  readonly json?: boolean;
}

const MAX_LISTED_NODES = 3;
const NOTE_LABELS = {
  disagreement: "differs",
  "contract-mismatch": "contract",
  kept: "kept",
  unverified: "unverified",
};

export function registerSync(registry: CommandRegistry): void {
  registry
    .addCommand("sync", "add the warehouse's columns to YAML, set their types and fill empty descriptions", runSync)
    .option("--check", "write nothing, and exit with 1 if columns or types differ")
    .option("--prune", "remove the columns that are confirmed to no longer exist")
    .option("--infer", "use the columns inferred from SQL when the warehouse has no metadata for a node");
}

async function runSync(invocation: Invocation<SyncCommandOptions>): Promise<ExitStatus> {
  const { service, request, signal } = invocation;
  const { check, prune, infer } = invocation.options;
  const onProgress = createProgressLogger(invocation.logMessage, "Nodes read");
  const { status, nodes: results } = await service.documentation.syncNodes(
    { ...request, check, prune, infer, onProgress },
    signal,
  );

  const removedLabel = prune && !check ? "removed" : "gone";
  const printed = invocation.options.json ? results : results.filter(({ error }) => !error);
  for (const result of printed) invocation.printRecord(toJsonRecord(result), formatSyncResult(result, removedLabel));
  if (!invocation.options.json) for (const line of formatErrors(results)) invocation.printRecord({}, line);

  const {
    failed = [],
    drifted = [],
    unverified = [],
    unchanged = [],
  } = Object.groupBy(results, (result) => result.status);
  invocation.logMessage(
    `${unchanged.length} in sync, ${drifted.length} ${check ? "with drift" : "synced"}, ${failed.length} failed` +
      (unverified.length > 0 ? `, ${unverified.length} not verified` : ""),
  );
  if (!prune && results.some(({ proposal }) => proposal?.gone.length))
    invocation.logMessage("Pass --prune to remove the columns that no longer exist.");
  return status;
}

/** Formats one line per cause, without repeating a parse blocker. */
function formatErrors(results: readonly SyncedNode[]): string[] {
  const failures = results.filter(({ error }) => error);
  return [...Map.groupBy(failures, ({ cause, error = "" }) => cause ?? error)].map(([cause, group]) => {
    const names = group.slice(0, MAX_LISTED_NODES).map(({ displayName }) => displayName);
    const remainder = group.length > names.length ? ` and ${group.length - names.length} more` : "";
    const message = group[0]?.isBlocked
      ? "not checked, because dbt cannot parse the project."
      : group.length > 1
        ? cause
        : group[0]?.error;
    return `${names.join(", ")}${remainder}: ${message}`;
  });
}

function toJsonRecord({ nodeId, proposal, error }: SyncedNode): object {
  const getNames = (columns: readonly { readonly name: string }[] = []): string[] => columns.map(({ name }) => name);
  return {
    unique_id: nodeId,
    added: getNames(proposal?.added),
    retyped: getNames(proposal?.retyped),
    gone: getNames(proposal?.gone),
    described: proposal?.described.flatMap(({ column }) => column ?? []) ?? [],
    notes: proposal?.notes ?? [],
    origin: proposal?.origin,
    error,
  };
}

function formatSyncResult({ name: nodeName, displayName, proposal, error }: SyncedNode, removedLabel: string): string {
  if (error || !proposal) return `${displayName}: ${error}`;
  const lines = [
    ...proposal.added.map(({ name, dataType = "" }) => `added      ${name} ${dataType}`.trimEnd()),
    ...proposal.retyped.map(({ name, from, to }) => `retyped    ${name} ${from || "(none)"} -> ${to}`),
    ...proposal.gone.map(({ name }) => `${removedLabel.padEnd(10)} ${name}`),
    ...proposal.described.map(
      ({ column = nodeName, inheritedFrom = "its comment" }) => `described  ${column} from ${inheritedFrom}`,
    ),
    ...proposal.notes.map(({ column, kind, message }) => `${NOTE_LABELS[kind].padEnd(10)} ${column}: ${message}`),
  ];
  const heading = displayName + (proposal.notice ? ` (inferred: ${proposal.notice})` : "");
  return lines.length === 0 ? `${heading}: in sync` : [heading, ...lines].join("\n  ");
}
