import { env, l10n } from "vscode";
import type { TestResult, TestState } from "../../../server/src/protocol/testing.ts";
import { formatBytes, formatDuration } from "../results/units.ts";
import type { StatusCounts } from "./store.ts";

/** Formats `state` on one line: status, tested kind (draft or table) and, unless `brief`, runner and cost. */
export function summarizeTestState(state: TestState, { brief = false } = {}): string {
  if (state.status === "running") return l10n.t("Running");
  const parts = [formatStatus(state)];
  if (state.status !== "skipped" && !state.missing)
    parts.push(getTestedKindLabel(state.judged), ...(brief ? [] : formatRunnerAndCost(state)));
  const line = parts.join(" · ");
  return state.outdated ? l10n.t("Outdated: {0}", line) : line;
}

/** Returns a line listing the tables that the test queried, followed by `result.notes`. */
export function getDetails(result: TestResult): string[] {
  return [describeTablesRead(result) ?? [], result.notes].flat();
}

export function describeTablesRead({ tables = [] }: TestResult): string | undefined {
  return tables.length > 0 ? l10n.t("Tables read: {0}", tables.map(({ relation }) => relation).join(", ")) : undefined;
}

export function getTestedKindLabel(testedKind: TestResult["judged"]): string {
  return testedKind === "draft" ? l10n.t("draft") : l10n.t("table");
}

function formatRunnerAndCost({ via, milliseconds, bytesScanned }: TestResult): string[] {
  return [
    via === "dbt" ? l10n.t("via dbt") : l10n.t("native"),
    milliseconds === undefined ? [] : formatDuration(milliseconds, env.language),
    bytesScanned === undefined ? [] : l10n.t("{0} scanned", formatBytes(bytesScanned, env.language)),
  ].flat();
}

function formatStatus({ status, failures = 0, missing }: TestResult): string {
  switch (status) {
    case "pass":
      return l10n.t("Passed");
    case "warn":
      return failures === 1 ? l10n.t("Warning: 1 failure") : l10n.t("Warning: {0} failures", failures);
    case "fail":
      return failures === 1 ? l10n.t("1 failure") : l10n.t("{0} failures", failures);
    case "error":
      return missing ? l10n.t("Not built yet") : l10n.t("Error");
    case "skipped":
      return l10n.t("Not run");
  }
}

export function summarizeCounts(counts: StatusCounts): string {
  const parts = [
    counts.running && l10n.t("{0} running", counts.running),
    counts.fail && l10n.t("{0} failed", counts.fail),
    counts.error && l10n.t("{0} errored", counts.error),
    counts.warn && l10n.t("{0} warned", counts.warn),
    counts.outdatedFailure && l10n.t("{0} failed (outdated)", counts.outdatedFailure),
    counts.outdatedWarning && l10n.t("{0} warned (outdated)", counts.outdatedWarning),
    counts.pass && l10n.t("{0} passed", counts.pass),
    counts.outdatedPass && l10n.t("{0} outdated", counts.outdatedPass),
    counts.skipped + counts.notRun && l10n.t("{0} not run", counts.skipped + counts.notRun),
  ];
  return parts.filter(Boolean).join(", ");
}

/** Returns the icon of the worst status in `counts`. The pass icon requires every result to be a current pass. */
export function getStatusIcon(counts: StatusCounts): string {
  if (counts.running) return "$(sync~spin)";
  if (counts.fail || counts.error || counts.outdatedFailure) return "$(error)";
  if (counts.warn || counts.outdatedWarning) return "$(warning)";
  if (counts.outdatedPass) return "$(history)";
  return counts.skipped || counts.notRun || !counts.pass ? "$(circle-large-outline)" : "$(pass)";
}
