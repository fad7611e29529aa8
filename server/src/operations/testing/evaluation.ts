import type { DataMap } from "../../project/api.ts";
import type { TestStatus } from "../../protocol/testing.ts";
import { parseBoolean } from "../../semantic/compilation/cells.ts";
import type { Cell, QueryResult } from "../../warehouse/warehouse.ts";

export interface TestEvaluation {
  readonly status: TestStatus;
  readonly failures?: number;
  readonly message: string;
}

/** Appends the test's `limit` config, if any, to `sql`. */
export function applyLimit(sql: string, config: DataMap): string {
  return config.limit === null || config.limit === undefined ? sql : `${sql}\nlimit ${config.limit}`;
}

/** The warehouse evaluates `fail_calc`, `warn_if` and `error_if`, since they are SQL. `offset` is where `sql` starts. */
export function buildTestQuery(sql: string, config: DataMap): { readonly sql: string; readonly offset: number } {
  const { count, warnIf, errorIf } = getThresholds(config);
  // A custom `fail_calc` may reference the subquery, so it has the same alias as in dbt.
  const prefix = `select ${count} as failures,\n${count} ${warnIf} as should_warn,\n${count} ${errorIf} as should_error\nfrom (\n`;
  return { sql: `${prefix}${applyLimit(sql, config)}\n) dbt_internal_test`, offset: prefix.length };
}

export function evaluateTestResult(
  { rows }: Pick<QueryResult, "rows">,
  config: DataMap,
  warnError: boolean,
): TestEvaluation {
  const { count, warnIf, errorIf } = getThresholds(config);
  const [row] = rows;
  if (row?.length !== 3 || rows.length > 1) {
    return { status: "error", message: `fail_calc must return one value in one row, but \`${count}\` does not.` };
  }
  const [failureCell = null, warnCell = null, errorCell = null] = row;
  if (
    failureCell === null ||
    !/^-?\d+(\.0*)?$|^\d(\.\d+)?e\+?\d+$/i.test(failureCell) ||
    !Number.isInteger(Number(failureCell))
  ) {
    return { status: "error", message: `fail_calc must return an integer, but \`${count}\` returned ${failureCell}.` };
  }
  const [shouldWarn, shouldError] = [parseCondition(warnCell), parseCondition(errorCell)];
  if (shouldWarn === undefined || shouldError === undefined) {
    return {
      status: "error",
      message: `warn_if and error_if must evaluate to booleans, but returned ${warnCell} and ${errorCell}.`,
    };
  }
  const failures = Number(failureCell);
  const summary = `Got ${failures} ${failures === 1 ? "result" : "results"}`;
  if (shouldError && String(config.severity ?? "error").toLowerCase() === "error") {
    return { status: "fail", failures, message: `${summary}, and the test fails if ${errorIf}.` };
  }
  if (shouldWarn) {
    return warnError
      ? { status: "fail", failures, message: `${summary}, the test warns if ${warnIf}, and warnings count as errors.` }
      : { status: "warn", failures, message: `${summary}, and the test warns if ${warnIf}.` };
  }
  return {
    status: "pass",
    failures: 0,
    message: failures === 0 ? "" : `${summary}, which the test's thresholds allow.`,
  };
}

/** Whether the test's status depends only on whether its query returns rows. */
export function hasDefaultThresholds(config: DataMap): boolean {
  const { count, warnIf, errorIf } = getThresholds(config);
  return count === "count(*)" && warnIf === "!= 0" && errorIf === "!= 0";
}

function getThresholds(config: DataMap): { count: string; warnIf: string; errorIf: string } {
  return {
    count: String(config.fail_calc ?? "count(*)"),
    warnIf: String(config.warn_if ?? "!= 0"),
    errorIf: String(config.error_if ?? "!= 0"),
  };
}

function parseCondition(cell: Cell): boolean | undefined {
  if (cell === null) return false;
  return /^-?\d+(\.\d+)?$/.test(cell) ? Number(cell) !== 0 : parseBoolean(cell);
}
