import * as vscode from "vscode";
import {
  findTestsRequest,
  type RunMode,
  type SelectedTests,
  type TestRef,
  type TestResult,
  testLensesRequest,
} from "../../../server/src/protocol/testing.ts";
import { projectsRequest } from "../../../server/src/protocol/workspace.ts";
import type { App } from "../app.ts";
import { updateDescriptions } from "./descriptions.ts";
import { promptToBuild } from "./missing.ts";
import { createResultReporter, showPending } from "./run-view.ts";
import type { RunView, RunViewer, TestService } from "./service.ts";
import { isFailure, isTestId } from "./store.ts";
import { ProjectTree } from "./tree.ts";

const REFRESH_MILLISECONDS = 600;

/** Integrates with VS Code's testing API: Test Explorer and gutter icons. */
export class TestExplorer implements RunViewer {
  private readonly app: App;
  private readonly service: TestService;
  private readonly controller = vscode.tests.createTestController("plumbline", "dbt");
  private readonly trees = new Map<string, ProjectTree>();
  private readonly profiles: Readonly<Record<"table" | "draft", vscode.TestRunProfile>>;
  /** Every test that has been run, by project URI and test ID, so that its item can be reloaded. */
  private readonly startedTests = new Map<string, Map<string, TestRef>>();
  /** The items for which VS Code's latest result is a failure. */
  private readonly failedItems = new WeakSet<vscode.TestItem>();
  private timer: NodeJS.Timeout | undefined;
  private resolveTimer: NodeJS.Timeout | undefined;

  constructor(app: App, service: TestService) {
    this.app = app;
    this.service = service;
    const { controller } = this;
    const createProfile = (label: string, draft: boolean): vscode.TestRunProfile =>
      controller.createRunProfile(
        label,
        vscode.TestRunProfileKind.Run,
        (request, token) => this.run(request, { draft }, token).catch((error) => app.showError(error)),
        !draft,
      );
    this.profiles = {
      table: createProfile(vscode.l10n.t("Test tables"), false),
      draft: createProfile(vscode.l10n.t("Test drafts"), true),
    };
    controller.resolveHandler = async (item) => {
      await (item ? this.findTree(item)?.expand(item) : this.listProjects());
      // Debounced, because filtering by tag resolves every model at once.
      clearTimeout(this.resolveTimer);
      this.resolveTimer = setTimeout(() => this.showStoredResults());
    };
    controller.refreshHandler = () => this.refresh();
    app.context.subscriptions.push(
      controller,
      app.onChanged(() => this.scheduleRefresh()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.scheduleRefresh()),
      service.onDidChange(() => this.showStoredResults()),
      { dispose: () => clearTimeout(this.timer) },
      { dispose: () => clearTimeout(this.resolveTimer) },
    );
    this.scheduleRefresh();
  }

  /** Returns the project URI and test ID of `item`. */
  identifyTest(item: vscode.TestItem): { uri: string; id: string } | undefined {
    const tree = this.findTree(item);
    const test = tree?.getTest(item);
    return tree && test && { uri: tree.uri, id: test.id };
  }

  async begin(selection: SelectedTests, mode: RunMode, explorerRequest?: vscode.TestRunRequest): Promise<RunView> {
    const startedTests = this.startedTests.get(selection.project) ?? new Map<string, TestRef>();
    this.startedTests.set(selection.project, startedTests);
    for (const test of selection.tests) startedTests.set(test.id, test);
    if (!this.trees.has(selection.project)) await this.listProjects();
    const tree = this.trees.get(selection.project);
    await tree?.ensureItems(selection.tests, explorerRequest === undefined);
    const items = selection.tests.flatMap(({ id }) => tree?.getItem(id) ?? []);
    const profile = this.profiles[mode.draft || mode.draftOf?.length ? "draft" : "table"];
    const request = explorerRequest ?? new vscode.TestRunRequest(items, undefined, profile, false, true);
    // Not persisted: after a window reload, stale results could not be detected.
    const run = this.controller.createTestRun(
      request,
      mode.isAutomatic ? vscode.l10n.t("On save") : profile.label,
      false,
    );
    showPending(run, items);
    const { app, service } = this;
    const report = this.createReporter(run);
    const missing: TestResult[] = [];
    return {
      token: run.token,
      report: (result) => {
        const item = tree?.getItem(result.id);
        if (item) report(item, result);
        if (result.missing && !result.outdated && isTestId(result.id)) missing.push(result);
      },
      end: () => {
        run.end();
        if (!mode.isAutomatic)
          promptToBuild(service, selection.project, missing).catch((error) => app.showError(error));
      },
    };
  }

  markOutdated(project: string, ids: readonly string[]): void {
    const getItems = (testIds: readonly string[]): vscode.TestItem[] =>
      testIds.flatMap((id) => this.trees.get(project)?.getItem(id) ?? []);
    const states = this.service.getProjectStates(project);
    const passed = getItems(ids.filter((id) => states.get(id)?.status === "pass"));
    if (passed.length > 0) {
      // VS Code only dims an outdated passed icon. Reporting the test as skipped removes it.
      const request = new vscode.TestRunRequest(passed, undefined, this.profiles.table, false, true);
      const run = this.controller.createTestRun(request, vscode.l10n.t("Outdated by a change"), false);
      for (const item of passed) run.skipped(item);
      run.end();
    }
    const items = getItems(ids);
    if (items.length > 0) this.controller.invalidateTestResults(items);
  }

  private createReporter(run: vscode.TestRun): (item: vscode.TestItem, result: TestResult) => void {
    const report = createResultReporter(this.app, run);
    return (item, result) => {
      report(item, result);
      if (isFailure(result)) this.failedItems.add(item);
      else this.failedItems.delete(item);
      if (result.outdated) this.controller.invalidateTestResults(item);
    };
  }

  private async run(request: vscode.TestRunRequest, mode: RunMode, token: vscode.CancellationToken): Promise<void> {
    const included = request.include ?? [...this.trees.values()].map((tree) => tree.root);
    const runs = [...this.trees.values()].map(async (tree) => {
      const items = included.filter((item) => this.findTree(item) === tree);
      let tests = items.length > 0 ? await tree.collectTests(items, new Set(request.exclude)) : [];
      if (items.includes(tree.root)) {
        // Running the project root applies the default selector, as `dbt test` does.
        const selected = await this.app.request(findTestsRequest, { uri: tree.uri, all: true }, token);
        const selectedIds = new Set(selected.tests.map(({ id }) => id));
        tests = tests.filter(({ id }) => selectedIds.has(id));
      }
      if (tests.length > 0) await this.service.runSelectedTests({ project: tree.uri, tests }, mode, token, request);
      return tests.length;
    });
    if ((await Promise.all(runs)).every((count) => count === 0)) this.service.warnNoTestsMatched();
  }

  private findTree(item: vscode.TestItem): ProjectTree | undefined {
    return item.parent ? this.findTree(item.parent) : this.trees.get(item.id);
  }

  private async listProjects(): Promise<void> {
    const projects = await this.app.request(projectsRequest, {});
    for (const uri of this.trees.keys()) {
      if (projects.some((project) => project.uri === uri)) continue;
      this.trees.delete(uri);
      this.controller.items.delete(uri);
    }
    for (const { uri, name } of projects.filter((project) => !this.trees.has(project.uri))) {
      const tree = new ProjectTree(this.app, this.controller, uri, name);
      this.trees.set(uri, tree);
      this.controller.items.add(tree.root);
    }
  }

  private scheduleRefresh(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.refresh().catch((error) => this.app.log.error(error)), REFRESH_MILLISECONDS);
  }

  private async refresh(): Promise<void> {
    await this.listProjects();
    await Promise.all([...this.trees.values()].map((tree) => tree.refresh()));
    // The gutter shows only tests that have items.
    for (const { document } of vscode.window.visibleTextEditors) {
      if (document.uri.scheme !== "file") continue;
      const lensResponse = await this.app.request(testLensesRequest, { uri: document.uri.toString() });
      if (lensResponse)
        await this.trees.get(lensResponse.project)?.ensureItems(lensResponse.lenses.flatMap((lens) => lens.tests));
    }
    for (const tree of this.trees.values()) {
      const states = this.service.getProjectStates(tree.uri);
      const startedTests = [...(this.startedTests.get(tree.uri)?.values() ?? [])];
      await tree.ensureItems(startedTests.filter(({ id }) => isFailure(states.get(id))));
    }
    this.showStoredResults();
  }

  private showStoredResults(): void {
    for (const tree of this.trees.values()) {
      const states = this.service.getProjectStates(tree.uri);
      this.restoreFailures(tree, [...states.values()].filter(isFailure));
      updateDescriptions(tree, states);
    }
  }

  /** VS Code keys a result by the item's path in the tree, so a test whose file or model moved would lose its failure. */
  private restoreFailures(tree: ProjectTree, failures: readonly TestResult[]): void {
    const resultsByItem = new Map<vscode.TestItem, TestResult>();
    for (const failure of failures) {
      const item = tree.getItem(failure.id);
      if (item && !this.failedItems.has(item)) resultsByItem.set(item, failure);
    }
    if (resultsByItem.size === 0) return;
    const request = new vscode.TestRunRequest([...resultsByItem.keys()], undefined, this.profiles.table, false, true);
    const run = this.controller.createTestRun(request, vscode.l10n.t("Earlier failures"), false);
    const report = this.createReporter(run);
    for (const [item, result] of resultsByItem) report(item, result);
    run.end();
  }
}
