import * as vscode from "vscode";
import type { RunMode, TestQuery, TestResult } from "../../../server/src/protocol/testing.ts";
import type { App } from "../app.ts";
import { getResultsView } from "../results/view.ts";
import { TestExplorer } from "./explorer.ts";
import { getLastSelector, setLastSelector } from "./last-selector.ts";
import { registerTestLenses } from "./lenses.ts";
import { testUnbuiltDrafts, type UnbuiltDependencies } from "./missing.ts";
import { TestsOnSave } from "./on-save.ts";
import { hasFailingRows } from "./run-view.ts";
import { getTestService, type TestService } from "./service.ts";

/** The command argument from a code lens, a test item's menu or a test message's button, respectively. */
type TestCommandArgument = { uri: string; id: string } | vscode.TestItem | { test: vscode.TestItem };

export function registerTesting(app: App): void {
  const service = getTestService(app);
  const explorer = new TestExplorer(app, service);
  service.viewer = explorer;
  registerTestLenses(app, service);
  new TestsOnSave(app, service);

  const getResult = async (target: TestCommandArgument): Promise<{ uri: string; result?: TestResult } | undefined> => {
    const item = "test" in target ? target.test : target;
    const test = "children" in item ? explorer.identifyTest(item) : item;
    const state = test && (await service.getStates(test.uri)).get(test.id);
    return test && { uri: test.uri, result: state?.status === "running" ? undefined : state };
  };

  app.registerCommand("plumbline.runTests", (uri: string, query: TestQuery, mode: RunMode) =>
    service.run(uri, query, mode),
  );
  app.registerCommand("plumbline.testUnbuiltDrafts", (unbuilt: UnbuiltDependencies) =>
    testUnbuiltDrafts(service, unbuilt),
  );
  app.registerCommand("plumbline.cancelTests", () => service.cancelRun());
  app.registerCommand("plumbline.testBySelector", () => runSelector(app, service, false));
  app.registerCommand("plumbline.testDraftsBySelector", () => runSelector(app, service, true));
  app.registerCommand("plumbline.showFailingRows", async (target: TestCommandArgument) => {
    const { uri, result } = (await getResult(target)) ?? {};
    if (uri && result && hasFailingRows(result)) return getResultsView(app).showFailingRows(uri, result);
    void vscode.window.showInformationMessage(vscode.l10n.t("Choose a data test that has failed or warned."));
  });
  app.registerCommand("plumbline.showTestSql", async (target: TestCommandArgument) => {
    const sql = (await getResult(target))?.result?.sql;
    if (sql) return getResultsView(app).openSql(sql);
    void vscode.window.showInformationMessage(
      vscode.l10n.t("SQL is available only for data tests that ran and did not pass."),
    );
  });
}

async function runSelector(app: App, service: TestService, draft: boolean): Promise<void> {
  const uri = await app.getCurrentUri();
  if (!uri) return;
  const selector = await vscode.window.showInputBox({
    title: draft ? vscode.l10n.t("Test drafts by selector") : vscode.l10n.t("Run tests by selector"),
    prompt: vscode.l10n.t("Selector, as for dbt test --select"),
    placeHolder: "staging  tag:daily  source:*  orders+  test_type:generic",
    value: getLastSelector(app.context.workspaceState),
  });
  if (!selector?.trim()) return;
  await setLastSelector(app.context.workspaceState, selector);
  await vscode.commands.executeCommand("workbench.view.testing.focus");
  await service.run(uri, { selector }, { draft });
}
