import type { LineageDirection } from "../../../../server/src/protocol/lineage.ts";
import type { Branch, Edge } from "./messages.ts";

export function createEdge({ id, direction }: Branch, adjacentId: string): Edge {
  return direction === "children" ? { from: id, to: adjacentId } : { from: adjacentId, to: id };
}

export function buildAdjacencyMap(
  edges: readonly Edge[],
  direction: LineageDirection,
): ReadonlyMap<string, ReadonlySet<string>> {
  const adjacency = new Map<string, Set<string>>();
  for (const { from, to } of edges) {
    const [sourceId, targetId] = direction === "children" ? [from, to] : [to, from];
    adjacency.set(sourceId, (adjacency.get(sourceId) ?? new Set<string>()).add(targetId));
  }
  return adjacency;
}
