import pLimit, { type LimitFunction } from "p-limit";
import type { NodeRelation, Project } from "../../project/api.ts";
import {
  type CallOptions,
  type QueryOptions,
  type QueryResult,
  type SchemaName,
  type Warehouse,
  type WarehouseColumn,
  WarehouseError,
  type WarehouseTable,
} from "../../warehouse/warehouse.ts";
import type { Session } from "../session.ts";

/** One concurrency limiter per project, shared by overlapping runs. */
const limits = new WeakMap<Project, LimitFunction>();

/** Warehouse access for one run: connects lazily, limits concurrency, and fails fast after a connection error. */
export class QueuedWarehouse implements Warehouse {
  private readonly session: Session;
  private readonly project: Project;
  private readonly signal: AbortSignal;
  /** The connection or credentials error that every later call rethrows. */
  connectionError: unknown;
  private readonly limit: LimitFunction;
  private readonly abortCallbacks = new Set<() => void>();

  constructor(session: Session, project: Project, signal: AbortSignal) {
    this.session = session;
    this.project = project;
    this.signal = signal;
    this.limit = limits.get(project) ?? pLimit(1);
    limits.set(project, this.limit);
    this.limit.concurrency = Math.max(1, Math.trunc(session.getSettings(project).get("plumbline.tests.concurrency")));
    signal.addEventListener("abort", () => {
      for (const abortCall of this.abortCallbacks) abortCall();
    });
  }

  getTable(relation: NodeRelation, options?: CallOptions): Promise<WarehouseTable> {
    return this.enqueueCall((warehouse) => warehouse.getTable(relation, options));
  }

  listTables(schema: SchemaName, options?: CallOptions): Promise<readonly WarehouseTable[]> {
    return this.enqueueCall((warehouse) => warehouse.listTables(schema, options));
  }

  describe(sql: string, options?: CallOptions): Promise<readonly WarehouseColumn[]> {
    return this.enqueueCall((warehouse) => warehouse.describe(sql, options));
  }

  /** `milliseconds` excludes the time spent in the queue. */
  query(sql: string, options: QueryOptions): Promise<QueryResult & { readonly milliseconds: number }> {
    return this.enqueueCall(async (warehouse) => {
      const start = performance.now();
      return { ...(await warehouse.query(sql, options)), milliseconds: performance.now() - start };
    });
  }

  /** No-op: the session owns the connection, which outlives the run. */
  async close(): Promise<void> {}

  private enqueueCall<Result>(call: (warehouse: Warehouse) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      const abortCall = (): void => reject(this.signal.reason);
      this.abortCallbacks.add(abortCall);
      this.limit(() => {
        this.abortCallbacks.delete(abortCall);
        return this.executeCall(call);
      }).then(resolve, reject);
    });
  }

  private async executeCall<Result>(call: (warehouse: Warehouse) => Promise<Result>): Promise<Result> {
    this.signal.throwIfAborted();
    if (this.connectionError) throw this.connectionError;
    let warehouse: Warehouse | undefined;
    try {
      warehouse = await this.session.getWarehouse(this.project);
      return await call(warehouse);
    } catch (error) {
      const isUnreachable = error instanceof WarehouseError && ["connection", "credentials"].includes(error.kind);
      if (!warehouse || isUnreachable) this.connectionError ??= error;
      throw error;
    }
  }
}
