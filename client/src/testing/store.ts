import type { TestResult, TestState } from "../../../server/src/protocol/testing.ts";

/** Distinguishes test IDs from the model and seed IDs that a draft run also reports. */
export function isTestId(id: string): boolean {
  return /^(unit_)?test\./.test(id);
}

/** Returns whether Test Explorer displays `state` as a failure, which includes warnings. */
export function isFailure(state: TestState | undefined): state is TestResult {
  return state?.status === "fail" || state?.status === "error" || state?.status === "warn";
}

/** The latest state of each test in a project. Shared by all views. */
export class ResultStore {
  private readonly byId = new Map<string, TestState>();
  private readonly latestRun = new Map<string, number>();
  private readonly lastFailures = new Map<string, TestResult>();

  get states(): ReadonlyMap<string, TestState> {
    return this.byId;
  }

  start(runId: number, ids: readonly string[]): void {
    for (const id of ids) {
      if (runId < (this.latestRun.get(id) ?? runId)) continue;
      this.latestRun.set(id, runId);
      this.byId.set(id, { id, status: "running" });
    }
  }

  /**
   * Returns the result to display, or undefined if a newer run has started the test, so that a late result cannot
   * overwrite a newer one. After a skip or an outdated pass, an earlier failure is retained and marked outdated.
   */
  finish(runId: number, result: TestResult): TestResult | undefined {
    const { id, status } = result;
    if (this.latestRun.get(id) !== runId) return undefined;
    const lastFailure = this.lastFailures.get(id);
    const isUnverified = status === "skipped" || (status === "pass" && result.outdated);
    if (lastFailure && isUnverified) {
      const skipReason = status === "skipped" && result.message ? [result.message] : [];
      const retained = { ...lastFailure, outdated: true, notes: [...lastFailure.notes, ...skipReason] };
      this.byId.set(id, retained);
      return retained;
    }
    this.byId.set(id, result);
    if (isFailure(result)) this.lastFailures.set(id, result);
    else this.lastFailures.delete(id);
    return result;
  }

  /** Marks the results of `ids` as outdated, and returns the IDs whose state changed. */
  markOutdated(ids: Iterable<string> = this.byId.keys()): string[] {
    const outdated: string[] = [];
    for (const id of ids) {
      const state = this.byId.get(id);
      if (!state || state.status === "running" || state.outdated) continue;
      this.byId.set(id, { ...state, outdated: true });
      outdated.push(id);
    }
    return outdated;
  }
}

export interface StatusCounts extends Record<TestState["status"], number> {
  outdatedPass: number;
  outdatedWarning: number;
  outdatedFailure: number;
  notRun: number;
}

const OUTDATED_COUNTERS = {
  pass: "outdatedPass",
  warn: "outdatedWarning",
  fail: "outdatedFailure",
  error: "outdatedFailure",
  skipped: "skipped",
} as const;

/** Counts `states` by status. Outdated results are counted separately from current ones. */
export function countStatuses(states: Iterable<TestState | undefined>): StatusCounts {
  const counts: StatusCounts = {
    pass: 0,
    warn: 0,
    fail: 0,
    error: 0,
    skipped: 0,
    running: 0,
    outdatedPass: 0,
    outdatedWarning: 0,
    outdatedFailure: 0,
    notRun: 0,
  };
  for (const state of states) {
    if (!state) counts.notRun++;
    else counts[state.status !== "running" && state.outdated ? OUTDATED_COUNTERS[state.status] : state.status]++;
  }
  return counts;
}
