import type { ProjectNode } from "../../../project/api.ts";
import type { WarehouseCompiler } from "../../../semantic/compilation/warehouse-compiler.ts";
import { isEphemeral, isSqlModel } from "../../../semantic/nodes.ts";
import { differsFromTable, type EvidenceOptions } from "./evidence.ts";
import { AncestorWalker } from "./order.ts";

export interface DraftRequest extends EvidenceOptions {
  readonly selected: readonly ProjectNode[];
  readonly tests: readonly ProjectNode[];
  /** Simulate `dbt build`, which does not rebuild the table of an unselected descendant. */
  readonly simulatesBuild: boolean;
}

/**
 * Returns, by ID, the nodes that a run reads as drafts: the selected nodes, ancestors that differ from their tables,
 * the nodes on paths from those, and the unbuilt parents of all of them.
 */
export async function planDrafts(
  compiler: WarehouseCompiler,
  request: DraftRequest,
): Promise<Map<string, ProjectNode>> {
  const { selected, tests, simulatesBuild } = request;
  const walker = new AncestorWalker(compiler.project);
  const selectedIds = new Set(selected.map(({ id }) => id));
  const isTraversed = ({ id, resourceType }: ProjectNode): boolean =>
    resourceType === "model" || resourceType === "seed" || selectedIds.has(id);
  const getAncestry = (roots: readonly ProjectNode[]): ProjectNode[] => walker.sortTopologically(roots, isTraversed);
  const getTestInputs = (nodes: readonly ProjectNode[]): ProjectNode[] =>
    nodes.flatMap((test) => walker.getParents(test));
  const hasParentIn = (nodes: ReadonlyMap<string, ProjectNode>, node: ProjectNode): boolean =>
    walker.getParents(node).some(({ id }) => nodes.has(id));

  const ancestry = getAncestry(selected);
  const ancestryIds = new Set(ancestry.map(({ id }) => id));
  const reachable = getAncestry([...selected, ...getTestInputs(tests)]);
  const followsParents = (node: ProjectNode): boolean =>
    ancestryIds.has(node.id) ||
    (isSqlModel(node) && (!simulatesBuild || isEphemeral(node) || node.materialized === "view"));
  const drafts = new Map(selected.filter((node) => node.resourceType !== "seed").map((node) => [node.id, node]));
  const addPaths = (): void => {
    for (const node of reachable) if (hasParentIn(drafts, node) && followsParents(node)) drafts.set(node.id, node);
  };
  addPaths();

  // A failed lookup is not evidence of a difference. If the warehouse is unreachable, each query reports the error.
  const addIfDifferent = async (node: ProjectNode): Promise<void> => {
    if (await differsFromTable(compiler, node, request).catch(() => selectedIds.has(node.id)))
      drafts.set(node.id, node);
  };
  await Promise.all(ancestry.filter(({ id }) => !drafts.has(id)).map(addIfDifferent));
  addPaths();

  const visited = new Set<string>();
  const addUnbuilt = async (node: ProjectNode): Promise<void> => {
    if (visited.has(node.id) || !(isSqlModel(node) || node.resourceType === "seed")) return;
    visited.add(node.id);
    if (drafts.has(node.id)) return;
    const isUnbuilt = !isEphemeral(node) && (await compiler.isMissing(node).catch(() => false));
    if (isUnbuilt) drafts.set(node.id, node);
    if (isUnbuilt || isEphemeral(node)) await Promise.all(walker.getParents(node).map(addUnbuilt));
  };
  const readers = [...drafts.values(), ...tests.filter((test) => hasParentIn(drafts, test))];
  await Promise.all(readers.flatMap((reader) => walker.getParents(reader)).map(addUnbuilt));
  const unbuiltSeeds = selected.filter((node) => node.resourceType === "seed");
  await Promise.all(unbuiltSeeds.map(addUnbuilt));
  return drafts;
}
