import { type Location, type Position, RequestType } from "vscode-languageserver-protocol";

/** A model, seed, snapshot, source or other node that stores or reads data. Excludes generic and unit tests. */
export interface LineageNode {
  /** dbt's `unique_id`. */
  readonly id: string;
  /** `orders`, `orders.v2`, or `shop.orders` for a source table. */
  readonly label: string;
  readonly resourceType: string;
  readonly packageName: string;
  readonly materialized: string | undefined;
  /** The node's file, or its YAML entry if it is defined only in YAML. */
  readonly location: Location;
  readonly parentCount: number;
  readonly childCount: number;
  /** IDs of the node's tests, for looking up their results. */
  readonly testIds: readonly string[];
}

export type LineageDirection = "parents" | "children";

export interface LineageNodeParams {
  /** Any file of the project. */
  readonly uri: string;
  readonly id: string;
}

interface LineageColumn {
  readonly name: string;
  readonly dataType: string | undefined;
  /** Declared or inherited, with `doc()` resolved. */
  readonly description: string;
}

export interface LineageColumns {
  readonly columns: readonly LineageColumn[];
  /** The reason why `columns` may be incomplete. Undefined when it is complete. */
  readonly incompleteBecause: string | undefined;
}

/** `column` has the same case as in the node's `LineageColumns`, if it is listed there. */
export interface LineageColumnRef {
  readonly id: string;
  readonly column: string;
}

export interface ColumnEdge {
  readonly from: LineageColumnRef;
  readonly to: LineageColumnRef;
  /** True if the value is copied, at most renamed or cast. False if it is an operand of an expression. */
  readonly copied: boolean;
}

export interface ColumnPath {
  /** The endpoints of all `edges`, and the requested node. */
  readonly nodes: readonly LineageNode[];
  readonly edges: readonly ColumnEdge[];
  /** True if the path exceeds the edge limit. Only the nearest edges are returned. */
  readonly truncated: boolean;
}

/** Returns the node that the file `uri` defines, or whose YAML entry contains `position`. */
export const lineageNodeRequest = new RequestType<{ uri: string; position?: Position }, LineageNode | null, unknown>(
  "plumbline/lineageNode",
);

/** Sorted by label. */
export const lineageAdjacentNodesRequest = new RequestType<
  LineageNodeParams & { readonly direction: LineageDirection },
  readonly LineageNode[],
  unknown
>("plumbline/lineageNeighbours");

export const lineageColumnsRequest = new RequestType<LineageNodeParams, LineageColumns, unknown>(
  "plumbline/lineageColumns",
);

/** Returns the transitive upstream and downstream lineage of `column`. */
export const columnPathRequest = new RequestType<LineageNodeParams & { readonly column: string }, ColumnPath, unknown>(
  "plumbline/columnPath",
);
