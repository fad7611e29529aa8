import type { Uncertainty } from "../../project/api.ts";

export interface ColumnOrigin {
  /** A direct parent, which may be ephemeral. */
  readonly nodeId: string;
  readonly column: string;
  /** True if the value is unchanged except for a rename or cast. False if it is an operand of an expression. */
  readonly copied: boolean;
}

export interface NodeColumn {
  /** The name from the source text, lowercased if the warehouse stores it in lower case. */
  readonly name: string;
  /** The name requires quotes, so its YAML entry needs `quote: true`. */
  readonly quoted: boolean;
  /** The normalized name, for comparison. */
  readonly key: string;
  /** The estimated type, for display only. */
  readonly dataType: string | undefined;
  /** The type of an explicit cast in this model or upstream. Unlike `dataType`, it is certain. */
  readonly castType: string | undefined;
  /** The column comment from the warehouse, if it has been fetched. */
  readonly comment?: string | undefined;
  readonly origins: readonly ColumnOrigin[];
}

/** Why the analysis of a query is unreliable, or its column list incomplete. */
export interface ColumnUncertainty extends Omit<Uncertainty, "code"> {
  /** `message` without table names and error details, so that models can be grouped by it. Defaults to `message`. */
  readonly summary?: string;
}

export interface NodeColumns {
  readonly columns: readonly NodeColumn[];
  /** Whether `columns` is exhaustive. Only then does it prove that a column is missing. */
  readonly complete: boolean;
  readonly incompleteBecause: string | undefined;
  /** The structured form of `incompleteBecause`. */
  readonly uncertainty?: ColumnUncertainty | undefined;
  /** The ids of the parents whose unlisted columns a `*` selects. */
  readonly wildcardParentIds: readonly string[];
}

/** Looks up a parent's columns. Returns undefined if `nodeId` is not in the project. */
export type ParentColumns = (nodeId: string) => NodeColumns | undefined;
