import { parse, stringify } from "lossless-json";
import { type Cell, type QueryOptions, type QueryResult, type WarehouseColumn, WarehouseError } from "../warehouse.ts";
import { classifyErrorName, createQueryError } from "./errors.ts";
import { CookieJar } from "./http-library.ts";
import type { TrinoSession } from "./session.ts";
import { type TrinoRequest, TrinoTransport } from "./transport.ts";

/** Numbers are `LosslessNumber`s. */
interface ResultPage {
  readonly id?: string;
  readonly nextUri?: string;
  readonly columns?: readonly WarehouseColumn[];
  readonly data?: readonly (readonly unknown[])[];
  readonly stats?: { readonly state: string; readonly physicalInputBytes?: object };
  readonly error?: { readonly message?: string; readonly errorName: string };
}

/** Implements Trino's client protocol: submits a statement and follows `nextUri` until the last page or the limit. */
export class TrinoClient {
  private readonly server: string;
  private readonly transport: TrinoTransport;
  /** A running query owns its jar: a sticky load balancer can assign concurrent queries to different coordinators. */
  private readonly idleCookieJars: CookieJar[] = [];

  constructor(session: TrinoSession, timeoutMs: number) {
    this.server = session.server;
    this.transport = new TrinoTransport(session, timeoutMs);
  }

  async query(sql: string, { limit, signal, onProgress }: QueryOptions): Promise<QueryResult> {
    const cookieJar = this.idleCookieJars.pop() ?? new CookieJar();
    const rows: Cell[][] = [];
    let columns: readonly WarehouseColumn[] = [];
    // Trino starts a query only when its first page is requested, so an aborted POST leaves no query running.
    const url = `${this.server}/v1/statement`;
    let page = await this.fetchPage({ method: "POST", url, body: sql, cookieJar, signal });
    try {
      for (;;) {
        const { error, stats } = page;
        if (error) throw createQueryError(classifyErrorName(error.errorName), error.message ?? error.errorName, sql);
        columns = page.columns ?? columns;
        for (const row of page.data?.slice(0, limit + 1 - rows.length) ?? []) rows.push(row.map(toCell));
        const bytesScanned = Number(stats?.physicalInputBytes ?? 0);
        onProgress?.({ state: stats?.state ?? "QUEUED", bytesScanned });
        if (!page.nextUri || rows.length > limit) {
          const resultColumns = columns.map(({ name, type }) => ({ name, type }));
          return { columns: resultColumns, rows: rows.slice(0, limit), truncated: rows.length > limit, bytesScanned };
        }
        page = await this.fetchPage({ method: "GET", url: page.nextUri, cookieJar, signal });
      }
    } finally {
      if (page.nextUri) await this.transport.cancelQuery(page.nextUri, cookieJar);
      this.idleCookieJars.push(cookieJar);
    }
  }

  close(): void {
    this.transport.close();
  }

  private async fetchPage(request: TrinoRequest): Promise<ResultPage> {
    const page = parsePage(await this.transport.fetchBody(request));
    if (page?.id) return page;
    throw new WarehouseError("connection", `${this.server} sent an invalid Trino response. Check the host and port.`);
  }
}

function parsePage(body: string): ResultPage | undefined {
  try {
    return parse(body) as ResultPage;
  } catch {
    return undefined;
  }
}

function toCell(value: unknown): Cell {
  return value === null || typeof value === "string" ? value : (stringify(value) ?? null);
}
