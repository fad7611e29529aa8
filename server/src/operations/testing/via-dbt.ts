import { getErrorMessage } from "../../base/user-error.ts";
import type { DbtEvent } from "../../dbt/api.ts";
import { getFailureMessage } from "../../dbt/run.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import type { TestStatus } from "../../protocol/testing.ts";
import { createSelectorFormatter } from "../../semantic/exact-selector.ts";
import { getAncestors } from "../../semantic/nodes.ts";
import type { Session } from "../../semantic/session.ts";
import { getYamlString } from "../../yaml/index.ts";
import type { TestEvaluation } from "./evaluation.ts";

export interface DbtTestResult extends TestEvaluation {
  readonly milliseconds?: number;
}

const FINAL_STATUSES: readonly string[] = ["pass", "warn", "fail", "error"] satisfies TestStatus[];

/** Returns a file in `unsavedFiles` that could affect `test`. dbt reads from disk, so it would miss those changes. */
export function findUnsavedInput(
  project: Project,
  test: ProjectNode,
  unsavedFiles: readonly string[],
): string | undefined {
  if (unsavedFiles.length === 0) return undefined;
  const inputs = new Set([test, ...getAncestors(project, test)].map(({ id }) => id));
  return unsavedFiles.find((file) => {
    const nodes = project.getNodesInFile(file);
    const isOfOtherNodes = nodes.length > 0 && !nodes.some(({ id }) => inputs.has(id));
    return !isOfOtherNodes || file === `${project.root}/dbt_project.yml`;
  });
}

/**
 * Calls `report` once per test, matching events by ID: dbt may run extra tests whose names collide, and succeeds when a
 * selector matches nothing. Returns the error that prevented dbt from running, if any.
 */
export async function runWithDbt(
  session: Session,
  project: Project,
  tests: readonly ProjectNode[],
  signal: AbortSignal,
  report: (test: ProjectNode, result: DbtTestResult) => void,
): Promise<string | undefined> {
  const additionalArgs = session.getSettings(project).get("dbt.testModelCommandAdditionalParams");
  let failure: string | undefined;
  const formatSelector = createSelectorFormatter(project);
  const baseArgs = ["test", ...additionalArgs, "--indirect-selection", "empty", "--select"];
  let maxLength = Number.POSITIVE_INFINITY;
  try {
    maxLength = session.getDbtEnvironment(project).getRemainingCommandLength(baseArgs);
  } catch {
    // dbt was not found, which `run` reports for each test.
  }
  for (const batch of splitIntoBatches(tests, formatSelector, maxLength)) {
    const pending = new Map(batch.map((test) => [test.id, test]));
    const events: DbtEvent[] = [];
    const reportResult = (id: string, result: DbtTestResult): void => {
      const test = pending.get(id);
      if (pending.delete(id) && test) report(test, result);
    };
    const onEvent = (event: DbtEvent): void => {
      events.push(event);
      // The messages for the other statuses are emitted only at the end of the run.
      if (event.info.name === "LogTestResult" && event.data.status === "pass")
        reportResult(getNodeId(event), parseResultEvent(event));
    };
    try {
      const selectors = new Set(batch.map(formatSelector));
      const args = [...baseArgs, ...selectors];
      if (!failure) {
        const { exitCode } = await session.getDbtEnvironment(project).run(args, { signal, onEvent });
        if (exitCode !== 0 && !events.some(isFailureEvent)) failure = getFailureMessage(events);
      }
    } catch (error) {
      if (!signal.aborted) failure = getErrorMessage(error);
    }
    const reasons = new Map(events.filter(isMessageEvent).map((event) => [getNodeId(event), event.info.msg.trim()]));
    for (const errorEvent of events.filter(isQueryErrorEvent))
      reportResult(getNodeId(errorEvent), { status: "error", message: errorEvent.info.msg });
    for (const event of events.filter(isResultEvent))
      reportResult(getNodeId(event), parseResultEvent(event, reasons.get(getNodeId(event))));
    if (signal.aborted) break;
    const unreported: DbtTestResult = failure
      ? { status: "error", message: failure }
      : { status: "skipped", message: "dbt reported no result for this test." };
    for (const id of [...pending.keys()]) reportResult(id, unreported);
  }
  return failure;
}

function splitIntoBatches(
  tests: readonly ProjectNode[],
  formatSelector: (test: ProjectNode) => string,
  maxLength: number,
): ProjectNode[][] {
  const testBatches: ProjectNode[][] = [];
  let length = 0;
  for (const test of tests) {
    const selectorLength = Buffer.byteLength(formatSelector(test)) + 3;
    if (testBatches.length === 0 || length + selectorLength > maxLength) {
      testBatches.push([]);
      length = 0;
    }
    testBatches.at(-1)?.push(test);
    length += selectorLength;
  }
  return testBatches;
}

function isResultEvent({ info, data }: DbtEvent): boolean {
  return info.name === "LogTestResult" && FINAL_STATUSES.includes(String(data.status));
}

/** Without such an event, a non-zero exit code has another cause, such as an `on-run-end` hook. */
function isFailureEvent(event: DbtEvent): boolean {
  return isResultEvent(event) && (event.data.status === "fail" || event.data.status === "error");
}

function isMessageEvent({ info }: DbtEvent): boolean {
  return info.name === "RunResultError" || info.name === "RunResultWarningMessage";
}

/** dbt 2 reports a query error as a `Generic` event, and then counts it as one failure. */
function isQueryErrorEvent({ info }: DbtEvent): boolean {
  return info.name === "Generic" && info.level === "error";
}

function getNodeId({ data }: DbtEvent): string {
  return getYamlString(data, "node_info", "unique_id") ?? "";
}

function parseResultEvent({ data }: DbtEvent, reason = ""): DbtTestResult {
  const status = data.status as TestStatus;
  return {
    status,
    failures: status === "error" ? undefined : Number(data.num_failures ?? 0),
    message: reason,
    milliseconds: Number(data.execution_time ?? 0) * 1000,
  };
}
