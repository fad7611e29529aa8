import type { TestState } from "../../../../server/src/protocol/testing.ts";

/** Ordered from highest to lowest display priority. */
const STATUSES_BY_PRIORITY = [
  "running",
  "error",
  "fail",
  "outdated-failure",
  "warn",
  "outdated-warning",
  "outdated",
  "none",
  "pass",
] as const;

export type DisplayStatus = (typeof STATUSES_BY_PRIORITY)[number];

const OUTDATED_STATUSES = {
  error: "outdated-failure",
  fail: "outdated-failure",
  warn: "outdated-warning",
  pass: "outdated",
} as const;

export function getDisplayStatus(state: TestState | undefined): DisplayStatus {
  if (!state || state.status === "skipped") return "none";
  return state.status !== "running" && state.outdated ? OUTDATED_STATUSES[state.status] : state.status;
}

/** Returns "pass" only if `statuses` is non-empty and every status is "pass". */
export function getWorstStatus(statuses: readonly DisplayStatus[]): DisplayStatus {
  return STATUSES_BY_PRIORITY.find((status) => statuses.includes(status)) ?? "none";
}
