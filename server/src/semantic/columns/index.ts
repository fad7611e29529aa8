import type { Project, ProjectNode } from "../../project/api.ts";
import type { WarehouseColumn } from "../../warehouse/warehouse.ts";
import { createPartialColumns } from "./declared.ts";
import { ColumnStore } from "./store.ts";
import {
  findNearestDescription,
  getColumnKey,
  getColumnOrigins,
  iterateDownstreamEdges,
  type NodeAndColumn,
  type ResolvedDescription,
} from "./trace.ts";
import type { NodeColumns } from "./types.ts";

export { getCteOutline } from "./cte-outline.ts";
export type * from "./types.ts";

/** Infers the columns of `node` and its ancestors synchronously. In the server, prefer `loadColumns`. */
export function getColumns(project: Project, node: ProjectNode): NodeColumns {
  return (
    ColumnStore.forProject(project).get(node.id) ?? createPartialColumns([], `The node ${node.id} no longer exists.`)
  );
}

/** Like `getColumns`, but yields to the event loop between time slices. */
export async function loadColumns(project: Project, node: ProjectNode, signal?: AbortSignal): Promise<NodeColumns> {
  await ColumnStore.forProject(project).load([node.id], signal);
  return getColumns(project, node);
}

/** Caches the `columns` that the warehouse reported, for the lifetime of `project`. */
export function cacheWarehouseColumns(project: Project, nodeId: string, columns: readonly WarehouseColumn[]): void {
  const node = project.findNode(nodeId);
  if (node) ColumnStore.forProject(project).cacheWarehouseColumns(node, columns);
}

/** Finds the nearest upstream description of `column`, through renames and casts. Ignores the description on `node`. */
export function findInheritedDescription(
  project: Project,
  node: ProjectNode,
  column: string,
): ResolvedDescription | undefined {
  return findNearestDescription(
    project,
    ColumnStore.forProject(project).get,
    getColumnOrigins(getColumns(project, node), column),
  );
}

/** Finds the downstream columns that copy the value of `column`, under any name. */
export async function findDownstreamCopies(
  project: Project,
  node: ProjectNode,
  column: string,
  signal?: AbortSignal,
): Promise<NodeAndColumn[]> {
  const copies = new Map<string, NodeAndColumn>();
  for await (const { to } of iterateDownstreamEdges(project, { node, column }, ({ copied }) => copied, signal)) {
    copies.set(getColumnKey(to.node.id, to.column), to);
  }
  return [...copies.values()];
}

/** Returns the columns of `node` with low latency. The result is partial while many ancestors are still unanalyzed. */
export async function loadPartialColumns(project: Project, node: ProjectNode): Promise<NodeColumns> {
  return (
    (await ColumnStore.forProject(project).loadPartial(node.id))(node.id) ??
    createPartialColumns([], `The node ${node.id} no longer exists.`)
  );
}
