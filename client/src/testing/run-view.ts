import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import type { TestResult } from "../../../server/src/protocol/testing.ts";
import type { App } from "../app.ts";
import { isTestId } from "./store.ts";
import { getDetails, summarizeTestState } from "./summary.ts";

/** VS Code iterates over all tests of a run per message, so thousands of messages block the window for minutes. */
const MAX_FAILURES_WITH_MESSAGES = 100;
/** Larger runs mark tests as enqueued instead of started, because rendering many spinners delays the results. */
const MAX_SPINNERS = 50;

export function showPending(run: vscode.TestRun, items: readonly vscode.TestItem[]): void {
  for (const item of items) run[items.length > MAX_SPINNERS ? "enqueued" : "started"](item);
}

/** Reports results to `run`. VS Code has no such states, so a warning is failed and an outdated pass is skipped. */
export function createResultReporter(
  app: App,
  run: vscode.TestRun,
): (item: vscode.TestItem, result: TestResult) => void {
  let failureCount = 0;
  return (item, result) => {
    const { status, milliseconds, outdated } = result;
    const lines = [`${summarizeTestState(result)}: ${result.id}`, result.message, ...getDetails(result)].filter(
      Boolean,
    );
    run.appendOutput(
      `${stripVTControlCharacters(lines.join("\n")).replace(/\r?\n/g, "\r\n    ")}\r\n`,
      undefined,
      item,
    );
    // Reporting a model's draft as passed would show the passed icon regardless of its tests' results.
    if (status === "skipped" || (status === "pass" && (outdated || !isTestId(result.id)))) return run.skipped(item);
    if (status === "pass") return run.passed(item, milliseconds);
    const messages = ++failureCount > MAX_FAILURES_WITH_MESSAGES ? [] : createTestMessages(app, item, result);
    run[status === "error" ? "errored" : "failed"](item, messages, milliseconds);
  };
}

function createTestMessages(app: App, item: vscode.TestItem, result: TestResult): vscode.TestMessage[] {
  const { status, message, sql, errorAt } = result;
  // The editor displays the first line of the message inline.
  const head = status === "error" ? [message, summarizeTestState(result)] : [summarizeTestState(result), message];
  const text = [[...head, ...getDetails(result)].filter(Boolean).join("\n"), sql?.trim()].filter(Boolean).join("\n\n");
  const testLocation = item.uri && item.range && new vscode.Location(item.uri, item.range);
  const errorLocation = errorAt && app.client.protocol2CodeConverter.asLocation(errorAt);
  const isDifferentLocation =
    errorLocation &&
    (`${errorLocation.uri}` !== `${testLocation?.uri}` ||
      errorLocation.range.start.line !== testLocation?.range.start.line);
  return (isDifferentLocation ? [testLocation, errorLocation] : [testLocation]).map((location) => {
    const testMessage = new vscode.TestMessage(text);
    testMessage.location = location;
    testMessage.contextValue = hasFailingRows(result) ? "plumbline.rows" : undefined;
    return testMessage;
  });
}

export function hasFailingRows({ id, status }: TestResult): boolean {
  return (status === "fail" || status === "warn") && id.startsWith("test.");
}
