import type {
  ColumnEdge,
  LineageColumnRef,
  LineageColumns,
  LineageDirection,
  LineageNode,
} from "../../../../server/src/protocol/lineage.ts";
import type { DisplayStatus } from "../shared/display-status.ts";

export interface Edge {
  readonly from: string;
  readonly to: string;
}

export interface Branch {
  readonly id: string;
  readonly direction: LineageDirection;
}

/** The displayed subgraph. */
export interface VisibleGraph {
  readonly rootId: string;
  readonly nodes: readonly LineageNode[];
  readonly edges: readonly Edge[];
  /** The expanded branches. `hidden` counts the adjacent nodes over the branch's limit. */
  readonly branches: readonly (Branch & { readonly hidden: number })[];
  /** The node whose columns are listed. */
  readonly listed: LineageColumns & { readonly id: string };
  readonly path?: {
    readonly selectedColumn: LineageColumnRef;
    readonly edges: readonly ColumnEdge[];
    readonly truncated: boolean;
  };
}

export interface Badge {
  readonly status: DisplayStatus;
  /** `3`, or `1/3` if one of three tests has `status`. */
  readonly count: string;
  readonly summary: string;
}

export interface LineageState {
  readonly graph?: VisibleGraph;
  /** Keyed by node ID. Omits nodes without tests. */
  readonly badges?: Readonly<Record<string, Badge>>;
  readonly isLoading?: boolean;
  readonly error?: string | null;
}

export type FromLineage =
  | { readonly type: "ready" }
  | ({ readonly type: "toggle" | "showAll" } & Branch)
  | { readonly type: "open" | "center" | "listColumns"; readonly id: string }
  | { readonly type: "chooseColumn"; readonly column: LineageColumnRef | null };
