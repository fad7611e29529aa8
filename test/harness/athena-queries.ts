import { randomUUID } from "node:crypto";
import { parse } from "lossless-json";
import { type TrinoColumn, toColumnInfo, toDatum } from "./athena-values.ts";

export class AwsServiceError extends Error {
  readonly type: string;
  readonly status: number;

  constructor(type: string, message: string, status = 400) {
    super(message);
    this.type = type;
    this.status = status;
  }
}

interface TrinoPage {
  nextUri?: string;
  columns?: TrinoColumn[];
  data?: unknown[][];
  stats: { state: string; physicalInputBytes: unknown };
  error?: { errorName: string; message: string };
}

const ERROR_TYPES: Record<string, number> = { TABLE_NOT_FOUND: 1301, SCHEMA_NOT_FOUND: 1301, COLUMN_NOT_FOUND: 1006 };

/** An emulated Athena query execution that runs on Trino. */
export class EmulatedExecution {
  readonly sql: string;
  readonly id = randomUUID();
  state = "QUEUED";
  private columns: TrinoColumn[] = [];
  private rows: unknown[][] = [];
  private lastPage: TrinoPage | undefined;
  private readonly headers: Record<string, string>;

  constructor(sql: string, context: { Catalog?: string; Database?: string }, user: string) {
    this.sql = sql;
    this.headers = { "X-Trino-User": user, "X-Trino-Catalog": (context.Catalog ?? "awsdatacatalog").toLowerCase() };
    if (/^\w+$/.test(context.Database ?? "")) this.headers["X-Trino-Schema"] = context.Database ?? "";
  }

  /** Athena parses a query before it accepts it. */
  async start(trinoPort: number): Promise<void> {
    const body = this.sql.replace(/;\s*$/, "");
    await this.fetchPage(`http://127.0.0.1:${trinoPort}/v1/statement`, { method: "POST", body });
    while (this.lastPage?.nextUri?.includes("/queued/")) await this.fetchPage(this.lastPage.nextUri);
    if (this.lastPage?.error?.errorName === "SYNTAX_ERROR") {
      throw new AwsServiceError("InvalidRequestException", this.lastPage.error.message);
    }
    this.state = "RUNNING";
    this.fetchRemainingPages().catch(() => {
      if (this.state === "RUNNING") this.state = "FAILED";
    });
  }

  async stop(): Promise<void> {
    if (this.state !== "RUNNING") return;
    this.state = "CANCELLED";
    if (this.lastPage?.nextUri) await fetch(this.lastPage.nextUri, { method: "DELETE", headers: this.headers });
  }

  getStatus(): object {
    const error = this.state === "FAILED" ? this.lastPage?.error : undefined;
    const reason = error && `${error.errorName}: ${error.message}`;
    return {
      QueryExecutionId: this.id,
      Query: this.sql,
      StatementType: this.isQuery() ? "DML" : "DDL",
      SubstatementType: this.isQuery() ? "SELECT" : undefined,
      Statistics: { DataScannedInBytes: Number(this.lastPage?.stats.physicalInputBytes ?? 0) },
      Status: {
        State: this.state,
        StateChangeReason: reason,
        AthenaError: error && {
          ErrorCategory: 2,
          ErrorType: ERROR_TYPES[error.errorName] ?? 1000,
          Retryable: false,
          ErrorMessage: reason,
        },
      },
    };
  }

  /** Returns one result page. The header counts toward `pageSize`, and a full page always has a `NextToken`. */
  getResults(token = "0", pageSize = 1000): object {
    if (pageSize > 1000)
      throw new AwsServiceError("InvalidRequestException", "MaxResults is more than maximum allowed length 1000");
    const header = this.isQuery() ? [this.columns.map(({ name }) => ({ VarCharValue: name }))] : [];
    const data = this.rows.map((row) => this.columns.map((column, index) => toDatum(row[index], column.typeSignature)));
    const page = [...header, ...data].slice(Number(token), Number(token) + pageSize);
    return {
      UpdateCount: 0,
      NextToken: page.length === pageSize ? String(Number(token) + pageSize) : undefined,
      ResultSet: {
        Rows: page.map((Data) => ({ Data })),
        ResultSetMetadata: { ColumnInfo: this.columns.map(toColumnInfo) },
      },
    };
  }

  private isQuery(): boolean {
    return /^(select|with|values|table)\b/i.test(this.sql.replace(/^(\s|\(|--.*|\/\*[\s\S]*?\*\/)+/, ""));
  }

  private async fetchRemainingPages(): Promise<void> {
    while (this.state === "RUNNING" && this.lastPage?.nextUri) await this.fetchPage(this.lastPage.nextUri);
    if (this.state === "RUNNING") this.state = this.lastPage?.error ? "FAILED" : "SUCCEEDED";
  }

  private async fetchPage(url: string, request: RequestInit = {}): Promise<void> {
    this.lastPage = parse(
      await (await fetch(url, { ...request, headers: this.headers })).text(),
      null,
      String,
    ) as TrinoPage;
    this.columns = this.lastPage.columns ?? this.columns;
    this.rows = this.rows.concat(this.lastPage.data ?? []);
  }
}
