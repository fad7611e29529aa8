import type {
  ColumnPath,
  LineageColumnRef,
  LineageColumns,
  LineageNode,
} from "../../../server/src/protocol/lineage.ts";
import { buildAdjacencyMap, createEdge } from "../webviews/lineage/edges.ts";
import type { Branch, Edge, VisibleGraph } from "../webviews/lineage/messages.ts";

/** Number of adjacent nodes that a branch displays until `showAll` is called. */
export const DEFAULT_BRANCH_LIMIT = 12;

export interface LineageSource {
  getAdjacentNodes(branch: Branch): Promise<readonly LineageNode[]>;
  getColumns(id: string): Promise<LineageColumns>;
  getColumnPath(column: LineageColumnRef): Promise<ColumnPath>;
}

/** The expanded branches and the selected column of the graph around `root`. */
export class GraphExpansion {
  root: LineageNode;
  listedId: string;
  selectedColumn: LineageColumnRef | null = null;
  private readonly limits = new Map<string, number>();

  constructor(root: LineageNode) {
    this.root = root;
    this.listedId = root.id;
    for (const direction of ["parents", "children"] as const) this.toggle({ id: root.id, direction });
  }

  toggle(branch: Branch): void {
    if (!this.limits.delete(getBranchKey(branch))) this.limits.set(getBranchKey(branch), DEFAULT_BRANCH_LIMIT);
  }

  showAll(branch: Branch): void {
    this.limits.set(getBranchKey(branch), Number.POSITIVE_INFINITY);
  }

  async load(source: LineageSource): Promise<VisibleGraph> {
    const { root, selectedColumn } = this;
    const path = selectedColumn && (await source.getColumnPath(selectedColumn));
    const nodes = new Map([[root.id, root]]);
    const edges = new Map<string, Edge>();
    const branches: (Branch & { hidden: number })[] = [];
    const addEdge = (edge: Edge): unknown => edges.set(`${edge.from} ${edge.to}`, edge);
    const pathNodesById = new Map(path?.nodes.map((node) => [node.id, node]));
    const pathEdges = path?.edges.map(({ from, to }) => ({ from: from.id, to: to.id })) ?? [];

    // The layout supports only ancestors and descendants of the root, so the column path is traversed from the root.
    for (const direction of ["parents", "children"] as const) {
      const pathAdjacency = buildAdjacencyMap(pathEdges, direction);
      const visitedIds = new Set([root.id]);
      for (const id of visitedIds) {
        const branch = { id, direction };
        const limit = this.limits.get(getBranchKey(branch));
        const adjacentNodes = limit === undefined ? [] : await source.getAdjacentNodes(branch);
        const highlightedNodes = [...(pathAdjacency.get(id) ?? [])].flatMap(
          (adjacentId) => pathNodesById.get(adjacentId) ?? [],
        );
        const visibleNodes = adjacentNodes.filter(
          (node, index) => index < (limit ?? 0) || pathNodesById.has(node.id) || node.id === this.listedId,
        );
        if (limit !== undefined) branches.push({ ...branch, hidden: adjacentNodes.length - visibleNodes.length });
        for (const node of [...visibleNodes, ...highlightedNodes]) {
          nodes.set(node.id, nodes.get(node.id) ?? node);
          visitedIds.add(node.id);
          addEdge(createEdge(branch, node.id));
        }
      }
    }

    const listedId = nodes.has(this.listedId) ? this.listedId : root.id;
    const columnEdges = path?.edges.filter(({ from, to }) => nodes.has(from.id) && nodes.has(to.id)) ?? [];
    for (const { from, to } of columnEdges) addEdge({ from: from.id, to: to.id });
    const truncated = path?.truncated || columnEdges.length < pathEdges.length;
    return {
      rootId: root.id,
      nodes: [...nodes.values()],
      edges: [...edges.values()],
      branches,
      listed: { ...(await source.getColumns(listedId)), id: listedId },
      path:
        selectedColumn && nodes.has(selectedColumn.id) ? { selectedColumn, edges: columnEdges, truncated } : undefined,
    };
  }
}

function getBranchKey({ id, direction }: Branch): string {
  return `${direction} ${id}`;
}
