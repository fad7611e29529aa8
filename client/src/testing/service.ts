import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import {
  findTestsRequest,
  type RunMode,
  runTestsRequest,
  type SelectedTests,
  type TestQuery,
  type TestResult,
  type TestState,
  testResultNotification,
  testsOutdatedNotification,
} from "../../../server/src/protocol/testing.ts";
import { owningProjectRequest } from "../../../server/src/protocol/workspace.ts";
import { type App, createLazySingleton } from "../app.ts";
import { isTestId, ResultStore } from "./store.ts";

/** Displays one test run. `report` is called once per test and per verified draft before `end`. */
export interface RunView {
  readonly token: vscode.CancellationToken;
  report(result: TestResult): void;
  end(): void;
}

export interface RunViewer {
  /** `request` is set if the run was started in Test Explorer. */
  begin(selection: SelectedTests, mode: RunMode, request?: vscode.TestRunRequest): Promise<RunView>;
  markOutdated(project: string, ids: readonly string[]): void;
}

interface ActiveRun {
  readonly isAutomatic: boolean;
  readonly pending: ReadonlySet<string>;
  report(result: TestResult): void;
  cancel(): void;
}

export const getTestService: (app: App) => TestService = createLazySingleton((app) => new TestService(app));

const BATCH_MILLISECONDS = 50;

/** Runs tests and stores their results for Test Explorer, the gutter, code lenses and webviews. */
export class TestService {
  private readonly app: App;
  viewer: RunViewer | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange: vscode.Event<void> = this.changed.event;
  private readonly stores = new Map<string, ResultStore>();
  private readonly runs = new Map<number, ActiveRun>();
  private lastRunId = 0;
  private lastBeginPromise: Promise<unknown> = Promise.resolve();
  private notifyTimer: NodeJS.Timeout | undefined;

  constructor(app: App) {
    this.app = app;
    const { client } = app;
    app.context.subscriptions.push(
      this.changed,
      client.onNotification(testResultNotification, ({ runId, result }) => this.runs.get(runId)?.report(result)),
      client.onNotification(testsOutdatedNotification, ({ project, tests }) => this.markOutdated(project, tests)),
      // A restarted server has no fingerprints for earlier results, so it could never mark them outdated.
      client.onDidChangeState(({ newState }) => {
        if (newState === State.Stopped) for (const project of this.stores.keys()) this.markOutdated(project);
      }),
    );
  }

  /** `uri` is any file of the project. */
  async run(
    uri: string,
    query: TestQuery,
    mode: RunMode = {},
    token?: vscode.CancellationToken,
  ): Promise<readonly TestResult[]> {
    const selection = await this.app.request(findTestsRequest, { uri, ...query }, token);
    const draftOf = mode.draft ? selection.draftOf : mode.draftOf;
    if (selection.tests.length > 0) return this.runSelectedTests(selection, { ...mode, draftOf }, token);
    this.warnNoTestsMatched();
    return [];
  }

  warnNoTestsMatched(): void {
    void vscode.window.showWarningMessage(vscode.l10n.t("No enabled test matches, so nothing was run."));
  }

  async runSelectedTests(
    selection: SelectedTests,
    mode: RunMode,
    token?: vscode.CancellationToken,
    request?: vscode.TestRunRequest,
  ): Promise<TestResult[]> {
    const runId = ++this.lastRunId;
    const store = this.getStore(selection.project);
    const tests = selection.tests.map((test) => test.id);
    const pending = new Set(tests);
    const results: TestResult[] = [];
    const cancellation = new vscode.CancellationTokenSource();
    const cancelRun = (): void => cancellation.cancel();
    const listeners = [token?.onCancellationRequested(cancelRun)];
    if (token?.isCancellationRequested) cancelRun();
    let view: RunView | undefined;
    const reportResult = (result: TestResult): void => {
      if (!isTestId(result.id)) store.start(runId, [result.id]);
      else if (pending.delete(result.id)) results.push(result);
      else return;
      view?.report(
        store.finish(runId, result) ?? createSkippedResult(result.id, vscode.l10n.t("Superseded by a newer run.")),
      );
      this.scheduleChangeEvent();
    };

    this.runs.set(runId, { report: reportResult, cancel: cancelRun, pending, isAutomatic: mode.isAutomatic === true });
    store.start(runId, tests);
    this.scheduleChangeEvent();
    try {
      // VS Code displays the last reported state, so older runs must report these tests as skipped first.
      const beginPromise = this.lastBeginPromise.then(async () => {
        for (const [olderId, older] of this.runs) {
          if (olderId < runId) for (const id of tests) older.report(createSkippedResult(id, ""));
        }
        view = await this.viewer?.begin(selection, mode, request);
      });
      this.lastBeginPromise = beginPromise.catch(() => {});
      await beginPromise;
      listeners.push(view?.token.onCancellationRequested(cancelRun));
      await this.app.request(runTestsRequest, { ...mode, uri: selection.project, runId, tests }, cancellation.token);
    } catch (error) {
      if (!cancellation.token.isCancellationRequested) throw error;
    } finally {
      const reason = cancellation.token.isCancellationRequested
        ? vscode.l10n.t("Cancelled.")
        : vscode.l10n.t("The run ended without a result for this test.");
      for (const id of [...pending]) reportResult(createSkippedResult(id, reason));
      this.runs.delete(runId);
      for (const listener of listeners) listener?.dispose();
      view?.end();
    }
    return results;
  }

  /** Returns whether a manually started run has not yet reported test `id`. */
  isPendingInManualRun(id: string): boolean {
    return [...this.runs.values()].some((run) => !run.isAutomatic && run.pending.has(id));
  }

  cancelRun(): void {
    for (const run of this.runs.values()) run.cancel();
  }

  async getStates(uri: string): Promise<ReadonlyMap<string, TestState>> {
    const project = await this.app.request(owningProjectRequest, { uri });
    return project === null ? new Map() : this.getProjectStates(project);
  }

  getProjectStates(project: string): ReadonlyMap<string, TestState> {
    return this.getStore(project).states;
  }

  /** Marks the results of `ids` as outdated, or all results of `project` if `ids` is omitted. */
  markOutdated(project: string, ids?: readonly string[]): void {
    this.viewer?.markOutdated(project, this.getStore(project).markOutdated(ids));
    this.scheduleChangeEvent();
  }

  private getStore(project: string): ResultStore {
    const store = this.stores.get(project) ?? new ResultStore();
    this.stores.set(project, store);
    return store;
  }

  private scheduleChangeEvent(): void {
    this.notifyTimer ??= setTimeout(() => {
      this.notifyTimer = undefined;
      this.changed.fire();
    }, BATCH_MILLISECONDS);
  }
}

function createSkippedResult(id: string, message: string): TestResult {
  return { id, status: "skipped", via: "native", judged: "table", drafts: [], message, notes: [] };
}
