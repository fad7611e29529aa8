import pLimit from "p-limit";
import type { FileChange } from "../../base/edits.ts";
import { TimeSlicer } from "../../base/time-slicer.ts";
import { catchUserError, UserError } from "../../base/user-error.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import type { SyncNote, SyncProposal } from "../../protocol/documentation.ts";
import { getNodeOrThrow, hasColumns } from "../../semantic/nodes.ts";
import { MetadataReader } from "../../semantic/properties/metadata.ts";
import { PropertyFileLocator } from "../../semantic/properties/property-file-locator.ts";
import { toEntryChanges } from "../../semantic/properties/proposal.ts";
import { WriteConflictError } from "../../semantic/properties/write-conflict.ts";
import type { Session } from "../../semantic/session.ts";
import { collectEvidence, createSyncContext, type ResolvedColumns } from "./evidence.ts";
import { type SaveResult, saveDocumentation } from "./save.ts";
import { addOtherVersions, compareColumns, inferFallbackColumns } from "./sync.ts";

export interface SyncOptions {
  readonly signal: AbortSignal;
  readonly prune?: boolean;
  /** Falls back to inferred columns if the warehouse request fails. */
  readonly infer?: boolean;
  /** Absent for a dry run. */
  readonly write?: (changes: readonly FileChange[]) => Promise<void>;
  readonly onProgress?: (done: number, total: number) => void;
}

export interface NodeSync {
  readonly node: ProjectNode;
  /** The differences. They were also written, unless `error` is set or this was a dry run. */
  proposal?: SyncProposal;
  error?: string;
  /** The part of `error` that other nodes may share, such as an unset variable. */
  cause?: string;
}

/** Each conflict means that another writer has made progress, so a small limit is enough for concurrent syncs. */
const MAX_WRITE_ATTEMPTS = 20;
const MAX_CONCURRENT_NODES = 32;

/** Neither a missing description nor a stale table counts as drift. */
export function getSyncStatus({ proposal, error }: NodeSync): "failed" | "drifted" | "unverified" | "unchanged" {
  if (error || !proposal) return "failed";
  const { added, retyped, gone, notes } = proposal;
  const hasNote = (kind: SyncNote["kind"]): boolean => notes.some((note) => note.kind === kind);
  if (added.length + retyped.length + gone.length > 0 || hasNote("contract-mismatch")) return "drifted";
  return hasNote("unverified") ? "unverified" : "unchanged";
}

/** Syncs the `inputNodes` that belong to the root project. Throws if the warehouse is unreachable. */
export async function syncNodes(
  session: Session,
  project: Project,
  inputNodes: readonly ProjectNode[],
  options: SyncOptions,
): Promise<NodeSync[]> {
  const nodes = inputNodes.filter((node) => hasColumns(node) && node.packageName === project.name);
  const { signal, write } = options;
  const requested = addOtherVersions(project, nodes);
  const metadata = new MetadataReader(session, project, requested, signal);
  const columnsByNodeId = await fetchColumns(project, metadata, requested, options);
  const context = createSyncContext(project, metadata, signal);
  const limit = pLimit(MAX_CONCURRENT_NODES);
  const timeSlicer = new TimeSlicer();

  const compareNode = async ({ id }: ProjectNode): Promise<NodeSync> => {
    await checkCancellation(timeSlicer, signal);
    const node = getNodeOrThrow(project, id);
    const columns = columnsByNodeId.get(id) as ResolvedColumns | UserError;
    if (!(columns instanceof UserError)) return { node, proposal: await compareColumns(context, node, columns) };
    return { node, error: columns.message, cause: typeof columns.cause === "string" ? columns.cause : undefined };
  };
  const compareNodes = async (compared: readonly ProjectNode[]): Promise<NodeSync[]> => {
    const results = await limit.map(compared, compareNode);
    if (metadata.connectionError && !options.infer) throw metadata.connectionError;
    return results;
  };
  /** After a `WriteConflictError`, recomputes the changes from the current file contents. */
  const writeWithRetry = async (computeResults: () => Promise<NodeSync[]>): Promise<NodeSync[]> => {
    for (let attempt = 1; ; attempt++) {
      const results = await computeResults();
      if (!write) return results;
      const changes = await collectSavableChanges(project, results, options);
      await timeSlicer.pause();
      signal.throwIfAborted();
      try {
        await write(changes);
        return results;
      } catch (error) {
        if (!(error instanceof WriteConflictError) || attempt === MAX_WRITE_ATTEMPTS) throw error;
        session.onFilesChanged(changes.map(({ file }) => file));
      }
    }
  };

  for (const version of requested.slice(nodes.length)) {
    const columns = columnsByNodeId.get(version.id);
    if (columns && !(columns instanceof UserError)) await collectEvidence(context, version, columns);
  }
  const results = await writeWithRetry(() => compareNodes(nodes));
  if (!write || !results.some(({ proposal }) => proposal?.described.length)) return results;

  // Second pass: descriptions that were just written from warehouse comments can now be inherited downstream.
  const saved = results.flatMap(({ node, error }) => (error ? [] : node));
  let inheriting: NodeSync[] = [];
  const outcome = await catchUserError(
    writeWithRetry(async () => {
      inheriting = (await compareNodes(saved)).filter(({ proposal }) => proposal?.described.length);
      return inheriting;
    }),
  );
  const byId = new Map(inheriting.map((result) => [result.node.id, result]));
  return results.map((result) => {
    const secondPass = byId.get(result.node.id);
    if (!secondPass?.proposal || !result.proposal) return result;
    const described = [...result.proposal.described, ...secondPass.proposal.described];
    const error = outcome instanceof UserError ? `Inherited descriptions: ${outcome.message}` : secondPass.error;
    return { ...result, error, proposal: { ...result.proposal, described } };
  });
}

/** Yields if the time slice has expired, because `signal` can only be aborted between event-loop ticks. */
async function checkCancellation(timeSlicer: TimeSlicer, signal: AbortSignal): Promise<void> {
  if (timeSlicer.isSliceExpired) await timeSlicer.pause();
  signal.throwIfAborted();
}

async function fetchColumns(
  project: Project,
  metadata: MetadataReader,
  nodes: readonly ProjectNode[],
  { signal, infer, onProgress }: SyncOptions,
): Promise<Map<string, ResolvedColumns | UserError>> {
  const columnsByNodeId = new Map<string, ResolvedColumns | UserError>();
  const limit = pLimit(MAX_CONCURRENT_NODES);
  const timeSlicer = new TimeSlicer();
  await limit.map(nodes, async (node) => {
    await checkCancellation(timeSlicer, signal);
    columnsByNodeId.set(node.id, await catchUserError(metadata.getColumns(node)));
    onProgress?.(columnsByNodeId.size, nodes.length);
  });
  if (metadata.connectionError && !infer) throw metadata.connectionError;
  for (const node of infer ? nodes : []) {
    await checkCancellation(timeSlicer, signal);
    const failure = columnsByNodeId.get(node.id);
    if (failure instanceof UserError)
      columnsByNodeId.set(node.id, await catchUserError(inferFallbackColumns(project, node, failure, signal)));
  }
  return columnsByNodeId;
}

/** Sets `error` on each result that cannot be saved, and returns the changes for the others, even in the same file. */
async function collectSavableChanges(
  project: Project,
  results: readonly NodeSync[],
  { prune, signal }: SyncOptions,
): Promise<FileChange[]> {
  const timeSlicer = new TimeSlicer();
  const fileLocator = new PropertyFileLocator(project);
  const getNodeChanges = ({ node, proposal }: NodeSync): Parameters<typeof saveDocumentation>[1] =>
    proposal ? toEntryChanges(proposal, { prune }).map((change) => ({ ...change, nodeId: node.id })) : [];
  const saveGroup = (group: readonly NodeSync[]): SaveResult =>
    saveDocumentation(project, group.flatMap(getNodeChanges), {
      fileLocator,
      unsharedKeys: ["description"],
      mayChangeOtherVersions: true,
    });

  const changing = results.filter((result) => getNodeChanges(result).length > 0);
  const byFile = Map.groupBy(
    changing,
    ({ node }) => node.yamlLocation?.file ?? fileLocator.getCandidateFiles(node)[0] ?? "",
  );
  const allChanges: FileChange[] = [];
  for (const group of byFile.values()) {
    const accepted: NodeSync[] = [];
    let changes: readonly FileChange[] = [];
    const tryAddBatch = async (batch: readonly NodeSync[]): Promise<void> => {
      await checkCancellation(timeSlicer, signal);
      const saved = saveGroup([...accepted, ...batch]);
      if (saved.status === "edit") {
        accepted.push(...batch);
        changes = saved.changes;
      } else if (batch.length > 1) {
        await tryAddBatch(batch.slice(0, batch.length >> 1));
        await tryAddBatch(batch.slice(batch.length >> 1));
      } else for (const result of batch) result.error = formatSaveError(saved);
    };
    await tryAddBatch(group);
    // Retry: an anchor may be editable now that its aliases have local values.
    const rejected = accepted.length > 0 ? group.filter(({ error }) => error) : [];
    for (const result of rejected) {
      result.error = undefined;
      await tryAddBatch([result]);
    }
    allChanges.push(...changes);
  }
  return allChanges;
}

function formatSaveError(saved: Exclude<SaveResult, { status: "edit" }>): string {
  if (saved.status === "refused") return saved.reason;
  return `The entry shares a YAML anchor with ${saved.alsoChanges.join(", ")}, which would change too. Sync it in the editor.`;
}
