import { escapeJinja } from "../../jinja/index.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { createNameIndex, findColumnEntry } from "./declared.ts";
import { ColumnStore } from "./store.ts";
import type { ColumnOrigin, NodeColumn, NodeColumns, ParentColumns } from "./types.ts";

export interface NodeAndColumn {
  readonly node: ProjectNode;
  readonly column: string;
}

export interface ResolvedDescription {
  /** With `doc()` resolved. */
  readonly description: string;
  /** Unrendered, so that a `doc()` call can be copied as a call. */
  readonly rawDescription: string;
  readonly nodeId: string;
  readonly column: string;
}

const indexes = new WeakMap<NodeColumns, (name: string) => NodeColumn | undefined>();

export function findColumn(nodeColumns: NodeColumns | undefined, name: string): NodeColumn | undefined {
  if (!nodeColumns) return undefined;
  const find = indexes.get(nodeColumns) ?? createNameIndex(nodeColumns.columns, (column) => column.name);
  indexes.set(nodeColumns, find);
  return find(name);
}

/** Returns the origins of column `name`. An unlisted column is attributed to the parents that a `*` selects from. */
export function getColumnOrigins(nodeColumns: NodeColumns | undefined, name: string): readonly ColumnOrigin[] {
  return (
    findColumn(nodeColumns, name)?.origins ??
    nodeColumns?.wildcardParentIds.map((nodeId) => ({ nodeId, column: name, copied: true })) ??
    []
  );
}

export function getColumnKey(nodeId: string, column: string): string {
  return `${nodeId}\0${column.toLowerCase()}`;
}

/** Finds the nearest description, searching breadth-first from `start` through the columns that they copy. */
export function findNearestDescription(
  project: Project,
  lookupColumns: ParentColumns,
  start: readonly ColumnOrigin[],
): ResolvedDescription | undefined {
  const queue = new Map<string, ColumnOrigin>();
  const enqueueOrigins = (origins: readonly ColumnOrigin[]): void => {
    for (const origin of origins) if (origin.copied) queue.set(getColumnKey(origin.nodeId, origin.column), origin);
  };
  enqueueOrigins(start);
  for (const { nodeId, column } of queue.values()) {
    const node = project.findNode(nodeId);
    const entry = node && findColumnEntry(node, column);
    if (entry?.description.trim()) {
      return { description: entry.description, rawDescription: entry.rawDescription, nodeId, column: entry.name };
    }
    const nodeColumns = lookupColumns(nodeId);
    const comment = findColumn(nodeColumns, column)?.comment;
    if (comment) return { description: comment, rawDescription: escapeJinja(comment), nodeId, column };
    enqueueOrigins(getColumnOrigins(nodeColumns, column));
  }
  return undefined;
}

/** Finds the description of `column` on `nodeId`, else an inherited one. */
export function findColumnDescription(
  project: Project,
  lookupColumns: ParentColumns,
  nodeId: string,
  column: string,
): ResolvedDescription | undefined {
  return findNearestDescription(project, lookupColumns, [{ nodeId, column, copied: true }]);
}

export interface DownstreamEdge {
  readonly from: NodeAndColumn;
  readonly to: NodeAndColumn;
  readonly copied: boolean;
}

const COLUMN_RESOURCE_TYPES = new Set(["model", "snapshot", "analysis"]);

/** Yields the edges downstream of `start`, breadth-first. Follows only those that `shouldFollow` accepts. */
export async function* iterateDownstreamEdges(
  project: Project,
  start: NodeAndColumn,
  shouldFollow: (edge: DownstreamEdge) => boolean,
  signal?: AbortSignal,
): AsyncGenerator<DownstreamEdge> {
  const store = ColumnStore.forProject(project);
  const queue = new Map([[getColumnKey(start.node.id, start.column), start]]);
  for (const from of queue.values()) {
    const children = project.getChildren(from.node).filter((child) => COLUMN_RESOURCE_TYPES.has(child.resourceType));
    const ids = children.map((child) => child.id);
    await store.load(ids, signal);
    for (const child of children) {
      for (const edge of getIncomingEdges(child, store.get(child.id), from).filter(shouldFollow)) {
        const key = getColumnKey(child.id, edge.to.column);
        if (!queue.has(key)) queue.set(key, edge.to);
        yield edge;
      }
    }
  }
}

function getIncomingEdges(
  node: ProjectNode,
  nodeColumns: NodeColumns | undefined,
  from: NodeAndColumn,
): DownstreamEdge[] {
  const name = from.column.toLowerCase();
  const edges = (nodeColumns?.columns ?? []).flatMap(({ name: column, origins }) => {
    const origin = origins.find(
      (candidate) => candidate.nodeId === from.node.id && candidate.column.toLowerCase() === name,
    );
    return origin ? [{ from, to: { node, column }, copied: origin.copied }] : [];
  });
  const isUnlisted = nodeColumns?.wildcardParentIds.includes(from.node.id) && !findColumn(nodeColumns, from.column);
  return isUnlisted ? [...edges, { from, to: { node, column: from.column }, copied: true }] : edges;
}
