import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { CommandLine } from "../../dbt/api.ts";
import { parseAdapterError } from "../adapter-errors.ts";
import { WarehouseError } from "../warehouse.ts";

const STARTUP_TIMEOUT_MS = 120_000;
/** Time allowed for the adapter to cancel a query before the process is terminated. */
const CANCEL_TIMEOUT_MS = 5000;
/** Characters of stderr retained. Far longer than any secret, so a partly received secret is never truncated. */
const STDERR_TAIL_LENGTH = 64_000;
const MAX_MESSAGE_LENGTH = 4000;

export interface BridgeRequest {
  readonly sql?: string;
  readonly ask?: { readonly sql?: string };
}

interface BridgeResponse {
  readonly id: number;
  readonly error?: string;
  readonly connecting?: boolean;
  /** What preceded the request's SQL in the statement that failed. Null when a dbt macro built the statement. */
  readonly sqlPrefix?: string | null;
}

/** One bridge.py process. It cannot be restarted after it exits. */
export class BridgeProcess {
  hasEnded = false;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly pendingRequests = new Map<number, (response: BridgeResponse | Error) => void>();
  private readonly ready: Promise<unknown>;
  private readonly exited: Promise<void>;
  private lastId = 0;
  private stderrTail = "";
  private stopReason: string | undefined;
  private isReady = false;

  constructor({ command, args, cwd, env }: CommandLine, startMessage: object, redact: (text: string) => string) {
    // Detached, so that it can cancel its queries if this process crashes. On Windows, detaching opens a console.
    this.child = spawn(command, args, { cwd, env, windowsHide: true, detached: process.platform !== "win32" });
    this.child.stdin.on("error", () => {});
    this.child.stderr.setEncoding("utf8").on("data", (text) => {
      this.stderrTail += text;
      // Masked first: a truncated secret would no longer match.
      if (this.stderrTail.length > 2 * STDERR_TAIL_LENGTH)
        this.stderrTail = redact(this.stderrTail).slice(-STDERR_TAIL_LENGTH);
    });
    createInterface({ input: this.child.stdout }).on("line", (line) => {
      const response = parseResponse(line);
      if (response) this.pendingRequests.get(response.id)?.(response);
    });
    this.exited = new Promise((resolve) => {
      const handleExit = (cause: string): void => {
        this.hasEnded = true;
        const detail = this.stopReason ?? redact(this.stderrTail).trim().split("\n").at(-1)?.slice(-MAX_MESSAGE_LENGTH);
        const error = new WarehouseError("connection", `dbt's Python (${command}) ${cause}. ${detail || "Try again."}`);
        for (const settle of [...this.pendingRequests.values()]) settle(error);
        resolve();
      };
      this.child.on("error", (error) => handleExit(`could not be started: ${error.message}`));
      this.child.on("close", (code, signal) => handleExit(`ended unexpectedly (${signal ?? `status ${code}`})`));
    });

    const startupTimer = setTimeout(
      () => this.kill(`Startup timed out after ${STARTUP_TIMEOUT_MS / 1000} s.`),
      STARTUP_TIMEOUT_MS,
    );
    this.ready = this.sendRequest(0, startMessage)
      .then((response) => {
        this.isReady = response.error === undefined;
        if (this.isReady) return;
        this.hasEnded = true;
        throw new WarehouseError("connection", `dbt could not load the profile's adapter: ${response.error?.trim()}`);
      })
      .finally(() => clearTimeout(startupTimer));
    this.ready.catch(() => {});
  }

  async call<Result>(request: BridgeRequest, signal: AbortSignal | undefined): Promise<Result> {
    const id = ++this.lastId;
    let killTimer: NodeJS.Timeout | undefined;
    let cancelCall = (): void => {};
    const onAbort = (): void => cancelCall();
    signal?.addEventListener("abort", onAbort, { once: true });
    try {
      await new Promise((resolve, reject) => {
        cancelCall = () => reject(signal?.reason);
        this.ready.then(resolve, reject);
      });
      signal?.throwIfAborted();
      cancelCall = () => {
        this.writeMessage({ cancel: id });
        killTimer = setTimeout(() => {
          // `stop` first cancels the other queries, which would otherwise keep running at the warehouse.
          this.stopReason = `Cancelling a query timed out after ${CANCEL_TIMEOUT_MS / 1000} s.`;
          void this.stop();
        }, CANCEL_TIMEOUT_MS);
      };
      const response = await this.sendRequest(id, { id, ...request });
      signal?.throwIfAborted();
      if (response.error === undefined) return response as Result;
      const { error, connecting, sqlPrefix } = response;
      const statement = typeof sqlPrefix === "string" ? { sql: (request.ask ?? request).sql, sqlPrefix } : {};
      throw parseAdapterError(error, { ...statement, connecting });
    } finally {
      clearTimeout(killTimer);
      signal?.removeEventListener("abort", onAbort);
    }
  }

  async stop(): Promise<void> {
    this.hasEnded = true;
    this.child.stdin.end();
    const killTimer = setTimeout(() => this.kill(""), this.isReady ? CANCEL_TIMEOUT_MS : 0);
    await this.exited;
    clearTimeout(killTimer);
  }

  private sendRequest(id: number, request: object): Promise<BridgeResponse> {
    return new Promise((resolve, reject) => {
      this.pendingRequests.set(id, (response) => {
        this.pendingRequests.delete(id);
        if (response instanceof Error) reject(response);
        else resolve(response);
      });
      this.writeMessage(request);
    });
  }

  private writeMessage(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  private kill(reason: string): void {
    this.hasEnded = true;
    this.stopReason ??= reason;
    this.child.kill("SIGKILL");
  }
}

/** Ignores other lines: a shim may print before bridge.py redirects stdout, and a killed process truncates one. */
function parseResponse(line: string): BridgeResponse | undefined {
  try {
    return line.startsWith('{"id"') ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
