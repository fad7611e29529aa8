import { setImmediate } from "node:timers/promises";
import type { ExitGuard } from "../service/types.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/**
 * Handles SIGINT and SIGTERM. A JavaScript handler cannot run during synchronous evaluation, so by default none is installed
 * and the process exits immediately. One is installed only while a query, child process or file write needs cleanup.
 */
export class Interruption implements ExitGuard {
  private readonly controller = new AbortController();
  private deferralCount = 0;

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Until the returned function is called, Ctrl+C aborts `signal` instead of ending the process. */
  deferExit(): () => Promise<void> {
    if (this.deferralCount++ === 0) for (const name of SIGNALS) process.once(name, this.abort);
    return async () => {
      await this.receivePendingSignals();
      if (--this.deferralCount === 0) for (const name of SIGNALS) process.off(name, this.abort);
    };
  }

  /** Throws if `signal` is aborted, including by a signal that arrived during synchronous work and is still pending. */
  async throwIfInterrupted(): Promise<void> {
    await this.receivePendingSignals();
    this.signal.throwIfAborted();
  }

  private readonly abort = (): void => this.controller.abort();

  /** Signals are delivered in the event loop's poll phase, one of which lies between any two immediates. */
  private async receivePendingSignals(): Promise<void> {
    await setImmediate();
    await setImmediate();
  }
}
