import * as vscode from "vscode";
import type { NodeDocumentation } from "../../../server/src/protocol/documentation.ts";
import type { TestState } from "../../../server/src/protocol/testing.ts";
import type { App } from "../app.ts";
import { buildMissingNodes, getUnbuiltDependencies } from "../testing/missing.ts";
import { getTestService } from "../testing/service.ts";
import { describeTablesRead, summarizeTestState } from "../testing/summary.ts";
import type { DisplayResult, TestAction } from "../webviews/documentation/messages.ts";
import { getDisplayStatus } from "../webviews/shared/display-status.ts";

export function getTestIds(documentation: NodeDocumentation): readonly string[] {
  const { tests, columns, otherTests } = documentation;
  return [...tests, ...columns.flatMap((column) => column.tests), ...otherTests].flatMap((test) => test.id ?? []);
}

export async function getDisplayResults(
  app: App,
  documentation: NodeDocumentation,
): Promise<Record<string, DisplayResult>> {
  const states = await getTestService(app).getStates(documentation.uri);
  const nodeStates = getTestIds(documentation).flatMap((id) => states.get(id) ?? []);
  return Object.fromEntries(nodeStates.map((state) => [state.id, toDisplayResult(state)]));
}

function toDisplayResult(state: TestState): DisplayResult {
  const result = { status: getDisplayStatus(state), summary: summarizeTestState(state) };
  if (state.status === "running") return { ...result, actions: [] };
  const tablesRead = describeTablesRead(state);
  if (state.status === "pass") return { ...result, tablesRead, actions: [] };
  const actions: TestAction[] = [];
  if (state.missing) actions.push("build");
  if (state.missing?.canDraft) actions.push("runDraft");
  if (state.sql && state.status !== "error") actions.push("failingRows");
  if (state.sql) actions.push("sql");
  // When `failures` is set, `message` only repeats the count that is already in the summary.
  return { ...result, tablesRead, actions, message: state.failures === undefined ? state.message : undefined };
}

export async function runTestAction(app: App, uri: string, id: string, action: TestAction): Promise<unknown> {
  const tests = getTestService(app);
  switch (action) {
    case "run":
    case "runDraft":
      return tests.run(uri, { tests: [id] }, { draft: action === "runDraft" });
    case "failingRows":
      return vscode.commands.executeCommand("plumbline.showFailingRows", { uri, id });
    case "sql":
      return vscode.commands.executeCommand("plumbline.showTestSql", { uri, id });
    case "build": {
      const state = (await tests.getStates(uri)).get(id);
      return state?.status !== "running" && state?.missing && buildMissingNodes(getUnbuiltDependencies(uri, [state]));
    }
  }
}
