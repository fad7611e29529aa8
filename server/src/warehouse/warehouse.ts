import { UserError } from "../base/user-error.ts";
import type { NodeRelation } from "../project/api.ts";

export interface WarehouseColumn {
  readonly name: string;
  /** Normalized so that tables and queries report the same name, which is valid in the adapter's contracts. */
  readonly type: string;
  readonly comment?: string;
  readonly isPartitionKey?: boolean;
  /** Attributes of the adapter's `Column` object that templates receive, where they cannot be derived from `type`. */
  readonly adapterColumn?: {
    /** The catalog's unparsed type, such as Glue's `struct<id:int>`. */
    readonly dtype: string;
    /** dbt-athena's `table_type`, such as `iceberg_table`. */
    readonly tableType?: string;
  };
}

export interface WarehouseTable {
  readonly name: string;
  readonly isView?: boolean;
  readonly comment?: string;
  readonly columns: readonly WarehouseColumn[];
  /** The result of the adapter's `get_columns_in_relation`, where it lists other columns than a query returns. */
  readonly templateColumns?: readonly WarehouseColumn[];
}

/** Numbers are strings too, to preserve their precision. */
export type Cell = string | null;

export interface QueryResult {
  readonly columns: readonly WarehouseColumn[];
  readonly rows: readonly (readonly Cell[])[];
  /** True when the query has more than `limit` rows. */
  readonly truncated: boolean;
  readonly bytesScanned?: number;
}

export interface CallOptions {
  /** Aborting cancels the query at the warehouse, and the call rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

export interface QueryOptions extends CallOptions {
  readonly limit: number;
  readonly onProgress?: (progress: { readonly state: string; readonly bytesScanned?: number }) => void;
}

export type SchemaName = Pick<NodeRelation, "database" | "schema" | "quoting">;

export interface Warehouse {
  /** Throws a WarehouseError of kind `missing-relation` that names `relation` if it does not exist. */
  getTable(relation: NodeRelation, options?: CallOptions): Promise<WarehouseTable>;
  /** Returns every table of `schema` with its columns, in batched requests. Empty if `schema` does not exist. */
  listTables(schema: SchemaName, options?: CallOptions): Promise<readonly WarehouseTable[]>;
  /** Returns the result columns of `sql` without running it. */
  describe(sql: string, options?: CallOptions): Promise<readonly WarehouseColumn[]>;
  query(sql: string, options: QueryOptions): Promise<QueryResult>;
  /** Cancels running calls. The next call reconnects. */
  close(): Promise<void>;
}

export type WarehouseErrorKind = "missing-relation" | "permission" | "connection" | "credentials" | "sql";

export class WarehouseError extends UserError {
  readonly kind: WarehouseErrorKind;
  /** Offset in the caller's SQL, if the warehouse reports a position. */
  readonly offset: number | undefined;

  constructor(kind: WarehouseErrorKind, message: string, offset?: number) {
    super(message);
    this.kind = kind;
    this.offset = offset;
  }
}

/** Timeouts in milliseconds. A query's total duration is not limited. */
export interface WarehouseTimeouts {
  /** Timeout of one HTTP response. */
  readonly response: number;
  /** Idle time after which the bridge process is stopped. */
  readonly idle: number;
  /** Maximum wait for another process to release its lock on a DuckDB file. */
  readonly lock: number;
}

/** Runs one statement. Back ends send their metadata queries through it. */
export type RunQuery = (sql: string, options: QueryOptions) => Promise<QueryResult>;
