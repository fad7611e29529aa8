import type { Project, ProjectNode } from "../../project/api.ts";
import type { ColumnEdge, LineageColumnRef, LineageColumns } from "../../protocol/lineage.ts";
import { loadColumns } from "../../semantic/columns/index.ts";
import { ColumnStore } from "../../semantic/columns/store.ts";
import {
  findColumn,
  findColumnDescription,
  getColumnKey,
  getColumnOrigins,
  iterateDownstreamEdges,
} from "../../semantic/columns/trace.ts";
import { describeNodes, type GraphNode } from "./graph.ts";

/** Maximum number of edges in each direction. */
const MAX_EDGES = 2000;

export async function loadLineageColumns(
  project: Project,
  node: ProjectNode,
  signal?: AbortSignal,
): Promise<LineageColumns> {
  const { columns, incompleteBecause } = await loadColumns(project, node, signal);
  const lookupColumns = ColumnStore.forProject(project).get;
  return {
    incompleteBecause,
    columns: columns.map(({ name, dataType }) => ({
      name,
      dataType,
      description: findColumnDescription(project, lookupColumns, node.id, name)?.description ?? "",
    })),
  };
}

export async function traceColumnPath(
  project: Project,
  node: ProjectNode,
  column: string,
  signal?: AbortSignal,
): Promise<{ nodes: GraphNode[]; edges: ColumnEdge[]; truncated: boolean }> {
  const store = ColumnStore.forProject(project);
  await store.load([node.id], signal);
  const createAddress = (id: string, name: string): LineageColumnRef => ({
    id,
    column: findColumn(store.get(id), name)?.name ?? name,
  });
  const start = createAddress(node.id, column);

  const upstream: ColumnEdge[] = [];
  const queue = new Map([[getColumnKey(start.id, start.column), start]]);
  for (const to of queue.values()) {
    if (upstream.length > MAX_EDGES) break;
    for (const origin of getColumnOrigins(store.get(to.id), to.column)) {
      const key = getColumnKey(origin.nodeId, origin.column);
      const from = queue.get(key) ?? createAddress(origin.nodeId, origin.column);
      queue.set(key, from);
      upstream.push({ from, to, copied: origin.copied });
    }
  }

  const downstream: ColumnEdge[] = [];
  for await (const { from, to, copied } of iterateDownstreamEdges(
    project,
    { node, column: start.column },
    () => true,
    signal,
  )) {
    const edge = { from: createAddress(from.node.id, from.column), to: createAddress(to.node.id, to.column), copied };
    if (downstream.push(edge) > MAX_EDGES) break;
  }

  const edges = [...upstream.slice(0, MAX_EDGES), ...downstream.slice(0, MAX_EDGES)];
  const ids = new Set([node.id, ...edges.flatMap(({ from, to }) => [from.id, to.id])]);
  const nodes = describeNodes(
    project,
    [...ids].flatMap((id) => project.findNode(id) ?? []),
  );
  return { nodes, edges, truncated: edges.length < upstream.length + downstream.length };
}
