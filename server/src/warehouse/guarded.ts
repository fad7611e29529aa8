import { getErrorMessage, UserError } from "../base/user-error.ts";
import type { NodeRelation } from "../project/api.ts";
import type { SqlDialect } from "../sql/dialect.ts";
import { getRowLimitEdits } from "../sql/row-limit.ts";
import { getStatementSpan } from "../sql/statement.ts";
import { tokenize } from "../sql/tokenizer.ts";
import { sendEditedSql } from "./sql-text.ts";
import { catchMissingRelation, createMissingRelationError } from "./tables.ts";
import {
  type CallOptions,
  type QueryOptions,
  type QueryResult,
  type SchemaName,
  type Warehouse,
  type WarehouseColumn,
  WarehouseError,
  type WarehouseTable,
} from "./warehouse.ts";

/** Wraps a back end: redacts secrets in errors, adds the row limit to the SQL, and cancels all calls on `close`. */
export class GuardedWarehouse implements Warehouse {
  private readonly backend: Warehouse;
  private readonly target: string;
  private readonly dialect: SqlDialect;
  private readonly redact: (text: string) => string;
  private closeController = new AbortController();
  private readonly pendingCalls = new Set<Promise<unknown>>();

  constructor(backend: Warehouse, target: string, dialect: SqlDialect, redact: (text: string) => string) {
    this.backend = backend;
    this.target = target;
    this.dialect = dialect;
    this.redact = redact;
  }

  getTable(relation: NodeRelation, options?: CallOptions): Promise<WarehouseTable> {
    return this.runCall(options, async (signal) => {
      const table = await this.backend.getTable(relation, { signal }).catch(catchMissingRelation(undefined));
      if (!table) throw createMissingRelationError(relation, this.target);
      return table;
    });
  }

  listTables(schema: SchemaName, options?: CallOptions): Promise<readonly WarehouseTable[]> {
    return this.runCall(options, async (signal) => {
      // `schema` may be a relation, whose `identifier` would restrict the listing to one table.
      const names = { database: schema.database, schema: schema.schema, quoting: schema.quoting };
      const tables = await this.backend.listTables(names, { signal }).catch(catchMissingRelation([]));
      return tables.toSorted((a, b) => (a.name < b.name ? -1 : 1));
    });
  }

  describe(sql: string, options?: CallOptions): Promise<readonly WarehouseColumn[]> {
    return this.runCall(options, (signal) => {
      const statement = this.extractStatement(sql);
      const separator = tokenize(statement, this.dialect).find((token) => token.value === ";");
      if (separator) throw new WarehouseError("sql", "Only one query can be described at a time.", separator.start);
      return this.backend.describe(statement, { signal });
    });
  }

  query(sql: string, options: QueryOptions): Promise<QueryResult> {
    return this.runCall(options, (signal) => {
      const statement = this.extractStatement(sql);
      // The extra row shows whether the result is truncated.
      const edits = getRowLimitEdits(statement, options.limit + 1, this.dialect);
      return sendEditedSql(statement, edits, (text) => this.backend.query(text, { ...options, signal }));
    });
  }

  async close(): Promise<void> {
    this.closeController.abort(
      new WarehouseError("connection", "The query was cancelled because its connection was closed."),
    );
    this.closeController = new AbortController();
    await Promise.allSettled(this.pendingCalls);
    // A call that started during the wait has reconnected and still needs the back end.
    if (this.pendingCalls.size === 0) await this.backend.close();
  }

  /** Removes the trailing semicolon, which Trino rejects. Leading text is retained, so offsets remain valid. */
  private extractStatement(sql: string): string {
    const { end } = getStatementSpan(sql, this.dialect);
    if (end === 0) throw new WarehouseError("sql", "There is no SQL to run.");
    return sql.slice(0, end);
  }

  private runCall<T>(options: CallOptions | undefined, operation: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const signal = AbortSignal.any([this.closeController.signal, ...(options?.signal ? [options.signal] : [])]);
    const call = (async () => {
      signal.throwIfAborted();
      return operation(signal);
    })()
      .catch((error: unknown) => {
        throw signal.aborted ? signal.reason : this.redactError(error);
      })
      .finally(() => this.pendingCalls.delete(call));
    this.pendingCalls.add(call);
    return call;
  }

  /** Creates a new error with a redacted message, because a library's error may hold the request and its password. */
  private redactError(error: unknown): Error {
    const message = this.redact(getErrorMessage(error));
    if (error instanceof WarehouseError) return new WarehouseError(error.kind, message, error.offset);
    return error instanceof UserError ? new UserError(message) : new Error(message);
  }
}
