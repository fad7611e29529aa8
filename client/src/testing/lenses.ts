import * as vscode from "vscode";
import { type TestLens, type TestState, testLensesRequest } from "../../../server/src/protocol/testing.ts";
import type { App } from "../app.ts";
import { getUnbuiltDependencies } from "./missing.ts";
import { hasFailingRows } from "./run-view.ts";
import type { TestService } from "./service.ts";
import { countStatuses, isTestId } from "./store.ts";
import { getDetails, getStatusIcon, getTestedKindLabel, summarizeCounts, summarizeTestState } from "./summary.ts";

const MAX_REASON_LENGTH = 140;
/** Code lenses drop a regular space after an icon. */
const NO_BREAK_SPACE = "\u00a0";

export function registerTestLenses(app: App, service: TestService): void {
  const changeEmitter = new vscode.EventEmitter<void>();
  const provider: vscode.CodeLensProvider = {
    onDidChangeCodeLenses: changeEmitter.event,
    async provideCodeLenses(document, token) {
      const response = await app.request(testLensesRequest, { uri: document.uri.toString() }, token);
      if (!response) return [];
      const statesById = service.getProjectStates(response.project);
      return response.lenses.flatMap((lens) => {
        const range = app.client.protocol2CodeConverter.asRange(lens.range);
        const states = lens.tests.map(({ id }) => statesById.get(id));
        const commands =
          lens.kind === "node"
            ? [
                ...getNodeCommands(response.project, lens, states),
                ...getDraftCommands(response.project, lens, statesById),
              ]
            : states.flatMap((state) => getResultCommands(response.project, document.getText(range), state));
        return commands.map((command) => new vscode.CodeLens(range, command));
      });
    },
  };
  app.context.subscriptions.push(
    changeEmitter,
    service.onDidChange(() => changeEmitter.fire()),
    app.onChanged(() => changeEmitter.fire()),
    vscode.languages.registerCodeLensProvider({ scheme: "file", pattern: "**/*.{sql,py,yml,yaml}" }, provider),
  );
}

function getNodeCommands(uri: string, lens: TestLens, states: readonly (TestState | undefined)[]): vscode.Command[] {
  const tests = lens.tests.map(({ id }) => id);
  const createRunCommand = (title: string, draft: boolean): vscode.Command => ({
    title,
    command: "plumbline.runTests",
    arguments: [uri, { tests }, { draft }],
  });
  const title = tests.length === 1 ? vscode.l10n.t("Run test") : vscode.l10n.t("Run {0} tests", tests.length);
  const commands = [
    createRunCommand(title, false),
    ...(lens.canDraft ? [createRunCommand(vscode.l10n.t("Test draft"), true)] : []),
  ];
  const [singleState] = states;
  if (states.length === 1 && singleState) {
    const otherActions = getActionCommands(uri, singleState).filter(
      (action) => !commands.some(({ title }) => title === action.title),
    );
    return [...commands, createStatusCommand(uri, "", singleState), ...otherActions];
  }
  if (!states.some(Boolean)) return commands;
  const counts = countStatuses(states);
  const testedKinds = new Set(states.flatMap((state) => (isCompleted(state) ? [state.judged] : [])));
  const kindLabels = [...testedKinds].map(getTestedKindLabel);
  const summary = [summarizeCounts(counts), ...kindLabels].join(" · ");
  return [
    ...commands,
    { title: `${getStatusIcon(counts)}${NO_BREAK_SPACE}${summary}`, command: "workbench.view.testing.focus" },
  ];
}

/** Returns a status command for each tested draft that did not pass verification. */
function getDraftCommands(uri: string, lens: TestLens, statesById: ReadonlyMap<string, TestState>): vscode.Command[] {
  const runArguments = [uri, { tests: lens.tests.map(({ id }) => id) }, { draft: true }];
  return [...new Set(lens.tests.map(({ ownerId }) => ownerId))].flatMap((id) => {
    const state = isTestId(id) ? undefined : statesById.get(id);
    if (!state || state.status === "running" || state.status === "pass") return [];
    return { ...createStatusCommand(uri, `${id.split(".").slice(2).join(".")}: `, state), arguments: runArguments };
  });
}

function isCompleted(state: TestState | undefined): state is Exclude<TestState, { status: "running" }> {
  return state !== undefined && state.status !== "running" && state.status !== "skipped";
}

/** Returns the status and actions of a completed test. Returns none for a pass, which the gutter icon shows. */
function getResultCommands(uri: string, name: string, state: TestState | undefined): vscode.Command[] {
  if (!state || state.status === "running" || state.status === "pass") return [];
  return [createStatusCommand(uri, `${name}: `, state), ...getActionCommands(uri, state)];
}

function createStatusCommand(uri: string, prefix: string, state: TestState): vscode.Command {
  const title = `${getStatusIcon(countStatuses([state]))}${NO_BREAK_SPACE}${prefix}${summarizeTestState(state, { brief: prefix !== "" })}`;
  if (state.status === "running") return { title, command: "" };
  const reason = state.status === "skipped" ? `. ${state.message.slice(0, MAX_REASON_LENGTH)}` : "";
  return {
    title: title + reason.replace(/\s+/g, " "),
    tooltip: [state.message, ...getDetails(state)].filter(Boolean).join("\n"),
    command: "plumbline.runTests",
    arguments: [uri, { tests: [state.id] }, state.status === "skipped" ? {} : { draftOf: state.drafts }],
  };
}

function getActionCommands(uri: string, state: TestState): vscode.Command[] {
  if (state.status === "running") return [];
  const test = { uri, id: state.id };
  const unbuilt = getUnbuiltDependencies(uri, [state]);
  const candidates: [unknown, string, string, object][] = [
    [hasFailingRows(state), vscode.l10n.t("Failing rows"), "plumbline.showFailingRows", test],
    [state.sql && !state.missing, vscode.l10n.t("SQL"), "plumbline.showTestSql", test],
    [state.missing, vscode.l10n.t("Build"), "plumbline.buildMissing", unbuilt],
    [state.missing?.canDraft, vscode.l10n.t("Test draft"), "plumbline.testUnbuiltDrafts", unbuilt],
  ];
  return candidates
    .filter(([applies]) => applies)
    .map(([, title, command, target]) => ({ title, command, arguments: [target] }));
}
