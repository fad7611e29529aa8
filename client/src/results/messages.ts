import type { QueryProgress, QueryRows } from "../../../server/src/protocol/query.ts";

/** State of the Query Results view. */
export type ResultsState = { readonly title: string } & (
  | { readonly kind: "empty" }
  | { readonly kind: "running"; readonly progress?: QueryProgress }
  | { readonly kind: "cancelled" }
  | { readonly kind: "error"; readonly message: string; readonly location?: string; readonly hasSql: boolean }
  | Omit<QueryRows, "sql">
);

/** Row and column indexes of a query result, in display order. */
export interface GridSelection {
  readonly rows: readonly number[];
  readonly columns: readonly number[];
}

export type FromResults =
  | { readonly kind: "ready" | "cancel" | "showSql" | "goToError" | "fetchMore" }
  | { readonly kind: "copy"; readonly selection: GridSelection; readonly withHeader: boolean }
  | { readonly kind: "export"; readonly selection: GridSelection };
