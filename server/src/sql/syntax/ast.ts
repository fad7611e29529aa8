import type { Span } from "../../base/span.ts";

/** An identifier. `text` is empty if the identifier is missing, as after `o.`. */
export interface Name extends Span {
  readonly text: string;
  readonly quoted: boolean;
}

/** Retains only what lineage needs. Operator precedence is ignored, since it does not affect dependencies. */
export type Expression =
  | { readonly kind: "column"; readonly parts: readonly Name[] }
  | Star
  | { readonly kind: "cast"; readonly operand: Expression; readonly type: string }
  | { readonly kind: "field"; readonly operand: Expression; readonly name: Name }
  | Call
  | { readonly kind: "lambda"; readonly parameters: readonly Name[]; readonly body: Expression }
  | { readonly kind: "subquery"; readonly query: Query }
  | { readonly kind: "literal"; readonly type?: string; readonly text?: string }
  | { readonly kind: "operation"; readonly operands: readonly Expression[]; readonly type?: string };

export interface Call {
  readonly kind: "call";
  /** In lower case. */
  readonly name: string;
  /** A schema, or the value that a method is called on. */
  readonly qualifier: readonly Name[];
  readonly args: readonly Expression[];
  /** Expressions in `over`, `filter`, `order by` and similar clauses. */
  readonly clauses: readonly Expression[];
}

export interface Star extends Span {
  readonly kind: "star";
  readonly qualifier: readonly Name[];
  readonly except: readonly (readonly Name[])[];
  readonly replace: readonly SelectItem[];
  readonly rename: readonly SelectItem[];
  /** True if the columns are unknown: they are filtered by a pattern, or are the fields of an expression. */
  readonly opaque: boolean;
}

export interface SelectItem {
  readonly expression: Expression;
  readonly alias: Name | undefined;
}

export interface Cte extends Span {
  readonly name: Name;
  readonly columns: readonly Name[];
  /** Between the parentheses. */
  readonly body: Span;
  readonly query: Query;
}

export interface Query extends Span {
  readonly kind: "query";
  readonly ctes: readonly Cte[];
  readonly recursive: boolean;
  /** More than one for a set operation. */
  readonly branches: readonly Branch[];
  readonly orderBy: readonly Expression[];
  /** The `limit` or `fetch` clause. */
  readonly limit?: RowLimit;
  readonly offset?: OffsetClause;
  /** The trailing clauses after the last branch. */
  readonly trailingClauses?: readonly TrailingClause[];
}

export interface OffsetClause {
  readonly start: number;
  /** True for the standard `offset n rows`, which pairs with `fetch` and not with `limit`. */
  readonly hasRowsKeyword: boolean;
}

export interface RowLimit {
  /** Absent for an expression or a percentage. `value` is Infinity for `all` and `null`. */
  readonly count: (Span & { readonly value: number }) | undefined;
}

/** A clause that follows the row limit: `for`, `lock`, `option`, `settings` or `format`. */
export interface TrailingClause {
  readonly keyword: string;
  readonly start: number;
}

export interface Branch {
  /** The set operator between the preceding branches and this one. */
  readonly operator: "union" | "intersect" | "except";
  readonly byName: boolean;
  readonly isAll?: boolean;
  readonly body: Select | Values | Query | { readonly kind: "unknown" };
}

export interface Select {
  readonly kind: "select";
  readonly start: number;
  /** Extends to the next token, so that it includes a cursor in trailing whitespace. */
  readonly end: number;
  readonly items: readonly SelectItem[];
  readonly itemsSpan: Span;
  /** End offset of `select`, or of the `distinct` or `all` after it. */
  readonly quantifierEnd: number;
  readonly top: RowLimit | undefined;
  readonly from: readonly Join[];
  /** Expressions of every clause but `order by`. */
  readonly clauses: readonly Expression[];
}

export interface Values {
  readonly kind: "values";
  readonly rows: readonly (readonly Expression[])[];
}

export interface Join {
  readonly table: Table;
  /** `filter` is a semi or anti join, which adds no column. */
  readonly side: "inner" | "left" | "right" | "full" | "filter";
  readonly natural: boolean;
  readonly using: readonly Name[];
  readonly conditions: readonly Expression[];
}

interface Aliased {
  readonly alias: Name | undefined;
  readonly columns: readonly Name[];
}

export type TableBody =
  /** `slot` spans the table name, or the position of a missing one, and the preceding whitespace. */
  | { readonly kind: "named"; readonly parts: readonly Name[]; readonly slot: Span }
  | { readonly kind: "derived"; readonly query: Query; readonly lateral: boolean }
  | { readonly kind: "nested"; readonly joins: readonly Join[] }
  | { readonly kind: "function"; readonly call: Call; readonly ordinal: Name | undefined }
  | Pivot
  | Unpivot
  | { readonly kind: "reshaped"; readonly input: Table };

export type Table = TableBody & Aliased;

export interface Pivot {
  readonly kind: "pivot";
  readonly input: Table;
  readonly aggregates: readonly SelectItem[];
  readonly keys: readonly Expression[];
  readonly values: readonly SelectItem[];
}

export interface Unpivot {
  readonly kind: "unpivot";
  readonly input: Table;
  readonly valueNames: readonly Name[];
  readonly keyName: Name;
  /** Each group has one column for each of `valueNames`. */
  readonly groups: readonly (readonly Expression[])[];
}

export interface ParsedSql {
  readonly query: Query;
  /** Queries parsed during error recovery, after a syntax error ended `query`. */
  readonly recoveredQueries: readonly Query[];
  /** Spans of the syntax errors. */
  readonly errors: readonly Span[];
  /** Describes the exceeded limit, if one aborted parsing. */
  readonly limitMessage?: string;
}
