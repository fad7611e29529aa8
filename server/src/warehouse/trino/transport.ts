import { setTimeout as sleep } from "node:timers/promises";
import { createHttpAgents, type HttpAgents } from "../http-agents.ts";
import { WarehouseError } from "../warehouse.ts";
import { createHttpError, createNetworkError, getNetworkFailure } from "./errors.ts";
import { type CookieJar, got, type Response } from "./http-library.ts";
import type { TrinoSession } from "./session.ts";

/** The statuses that the Trino Python client retries. 520 to 524 are Cloudflare's. */
const TRANSIENT_STATUSES = new Set([429, 502, 503, 504, 520, 521, 522, 523, 524]);
/** Attempt limits for a profile without `retries`. The second is dbt-trino's default. */
const DEFAULT_MAX_ATTEMPTS = 7;
const DEFAULT_MAX_CONNECT_ATTEMPTS = 3;
const INITIAL_BACKOFF_MS = 50;
const MAX_BACKOFF_MS = 60_000;
const CANCEL_TIMEOUT_MS = 3000;

export interface TrinoRequest {
  readonly method: "GET" | "POST" | "DELETE";
  readonly url: string;
  readonly body?: string;
  readonly cookieJar: CookieJar;
  readonly signal?: AbortSignal;
}

/** Sends HTTP requests with a session's headers, proxy, TLS options and retry policy. */
export class TrinoTransport {
  private readonly session: TrinoSession;
  private readonly timeoutMs: number;
  private readonly agents: HttpAgents;

  constructor(session: TrinoSession, timeoutMs: number) {
    this.session = session;
    this.timeoutMs = timeoutMs;
    this.agents = createHttpAgents(session.agentOptions);
  }

  /** Returns the non-empty body of a successful response. */
  async fetchBody(request: TrinoRequest): Promise<string> {
    const { server, maxAttempts, redact } = this.session;
    for (let attempt = 1; ; attempt++) {
      let delayMs = INITIAL_BACKOFF_MS * 2 ** (attempt - 1);
      const response = await this.sendRequest(request, this.timeoutMs).catch((error: Error) => {
        request.signal?.throwIfAborted();
        if (error.cause instanceof WarehouseError) throw error.cause;
        const failure = getNetworkFailure(error);
        const defaultLimit = failure === "reset" ? DEFAULT_MAX_ATTEMPTS : DEFAULT_MAX_CONNECT_ATTEMPTS;
        const isTransient = failure !== "certificate" && failure !== "other";
        if (!isTransient || attempt >= (maxAttempts ?? defaultLimit)) throw createNetworkError(server, error);
      });
      if (response) {
        const { statusCode, body, headers } = response;
        if (statusCode < 300 && body.trim()) return body;
        const isTransient = statusCode === 200 || TRANSIENT_STATUSES.has(statusCode);
        if (!isTransient || attempt >= (maxAttempts ?? DEFAULT_MAX_ATTEMPTS)) {
          throw createHttpError(server, statusCode, redact(body));
        }
        delayMs = Math.max(delayMs, parseRetryAfter(headers["retry-after"] ?? ""));
      }
      await sleep(Math.min(delayMs, MAX_BACKOFF_MS), undefined, { signal: request.signal });
    }
  }

  /** Best effort: Trino also abandons a query whose client stops polling. */
  async cancelQuery(url: string, cookieJar: CookieJar): Promise<void> {
    for (let attempt = 1; attempt <= (this.session.maxAttempts ?? DEFAULT_MAX_CONNECT_ATTEMPTS); attempt++) {
      const response = await this.sendRequest({ method: "DELETE", url, cookieJar }, CANCEL_TIMEOUT_MS).catch(() => {});
      if (!response || !TRANSIENT_STATUSES.has(response.statusCode)) return;
      await sleep(INITIAL_BACKOFF_MS);
    }
  }

  close(): void {
    for (const agent of Object.values(this.agents)) agent.destroy();
  }

  private async sendRequest(
    { url, cookieJar, ...request }: TrinoRequest,
    timeoutMs: number,
  ): Promise<Response<string>> {
    const { headers } = this.session;
    return got(url, {
      ...request,
      headers,
      // As in `requests`, a Cookie in `http_headers` replaces the server's cookies.
      cookieJar: headers.cookie ? undefined : cookieJar,
      ignoreInvalidCookies: true,
      agent: this.agents as never,
      timeout: { request: timeoutMs },
      retry: { limit: 0 },
      throwHttpErrors: false,
    });
  }
}

/** Converts a Retry-After value, in seconds or as an HTTP date, to milliseconds. */
function parseRetryAfter(value: string): number {
  return Number(value) * 1000 || Date.parse(value) - Date.now() || 0;
}
