import * as vscode from "vscode";
import { type TestRef, testsForSaveRequest } from "../../../server/src/protocol/testing.ts";
import type { App } from "../app.ts";
import { TASK_TYPE } from "../tasks/provider.ts";
import type { TestService } from "./service.ts";
import { countStatuses } from "./store.ts";
import { getStatusIcon, summarizeCounts } from "./summary.ts";

const SETTING = "plumbline.tests.runOnSave";

function getSetting<Value>(name: string, uri: vscode.Uri | undefined): Value | undefined {
  return vscode.workspace.getConfiguration(undefined, uri).get<Value>(name);
}

function isRunOnSaveEnabled(uri: vscode.Uri | undefined): boolean {
  return vscode.workspace.isTrusted && getSetting<boolean>(SETTING, uri) === true;
}

/** The tests selected by one save. `tests` is undefined until the server responds. */
interface SaveStatus {
  project?: string;
  tests?: readonly TestRef[];
  hasError?: boolean;
}

/** Runs tests after a manual save, and shows the feature's toggle in the status bar. */
export class TestsOnSave {
  private readonly app: App;
  private readonly service: TestService;
  private readonly item = vscode.window.createStatusBarItem("plumbline.testsOnSave", vscode.StatusBarAlignment.Left);
  /** The text of each file at its last manual save, by URI. Auto saves do not update it. */
  private readonly previousTexts = new Map<string, string | undefined>();
  private readonly manualSaves = new Set<string>();
  private readonly running = new Map<string, vscode.CancellationTokenSource>();
  /** The latest save and any that were still running when it started (as with Save All), by file URI. */
  private readonly latestSaves = new Map<string, SaveStatus>();

  constructor(app: App, service: TestService) {
    this.app = app;
    this.service = service;
    this.item.name = vscode.l10n.t("Plumbline: tests on save");
    this.item.command = "plumbline.toggleTestsOnSave";
    app.registerCommand(this.item.command, () => app.settingChanges.enqueue(() => this.toggle()));
    app.context.subscriptions.push(
      this.item,
      vscode.workspace.onWillSaveTextDocument((event) => this.willSave(event)),
      vscode.workspace.onDidSaveTextDocument((document) =>
        this.didSave(document).catch((error) => app.showError(error)),
      ),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.previousTexts.delete(uri.toString())),
      vscode.workspace.onDidChangeConfiguration(() => this.render()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.render()),
      vscode.window.onDidChangeActiveTextEditor(() => this.render()),
      // Starting a task saves all files. The tests that this triggers would contend with dbt for a database file lock.
      vscode.tasks.onDidStartTask(({ execution }) => execution.task.definition.type === TASK_TYPE && this.cancel()),
      service.onDidChange(() => this.render()),
    );
    this.render();
  }

  private get scope(): vscode.Uri | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    return (uri && vscode.workspace.getWorkspaceFolder(uri)?.uri) ?? vscode.workspace.workspaceFolders?.[0]?.uri;
  }

  /** Toggles the setting in the scope that defines it. Defaults to user scope, so that teammates incur no query costs. */
  private async toggle(): Promise<void> {
    const configuration = vscode.workspace.getConfiguration(undefined, this.scope);
    const { workspaceValue, workspaceFolderValue } = configuration.inspect(SETTING) ?? {};
    const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;
    const target =
      workspaceFolderValue !== undefined ? WorkspaceFolder : workspaceValue !== undefined ? Workspace : Global;
    const shouldEnable = !configuration.get(SETTING);
    if (!shouldEnable) this.cancel();
    await configuration.update(SETTING, shouldEnable, target);
  }

  private cancel(): void {
    for (const source of this.running.values()) source.cancel();
  }

  private render(): void {
    const { item } = this;
    if (!isRunOnSaveEnabled(this.scope)) {
      item.text = `$(beaker) ${vscode.l10n.t("Tests on save: off")}`;
      item.tooltip = vscode.l10n.t("Click to run dbt tests on each save. Every test is a query, which may cost money.");
    } else {
      item.text = `$(beaker) ${vscode.l10n.t("Tests on save: on")} ${this.summarizeLatestSaves()}`.trimEnd();
      item.tooltip = vscode.l10n.t("Click to stop running dbt tests on save.");
    }
    if (vscode.workspace.isTrusted) item.show();
  }

  private summarizeLatestSaves(): string {
    const saves = [...this.latestSaves.values()];
    if (saves.some((save) => save.hasError)) return `$(error) ${vscode.l10n.t("could not run")}`;
    if (saves.length === 0 || saves.some((save) => !save.tests)) return "";
    const entries = saves.flatMap(({ project = "", tests = [] }) =>
      tests.map(({ id }) => [`${project} ${id}`, this.service.getProjectStates(project).get(id)] as const),
    );
    const counts = countStatuses(new Map(entries).values());
    return `${getStatusIcon(counts)} ${summarizeCounts(counts) || vscode.l10n.t("no tests affected")}`;
  }

  private willSave(event: vscode.TextDocumentWillSaveEvent): void {
    const { uri } = event.document;
    if (uri.scheme !== "file" || !/\.(sql|py|ya?ml)$/i.test(uri.path)) return;
    // Recorded even while the setting is off: a toggle just before the save may be applied after this event.
    const key = uri.toString();
    if (event.reason === vscode.TextDocumentSaveReason.Manual) this.manualSaves.add(key);
    else this.manualSaves.delete(key);
    if (this.previousTexts.has(key)) return;
    const readPromise = vscode.workspace.fs.readFile(uri).then(
      (bytes) => new TextDecoder().decode(bytes),
      () => undefined,
    );
    event.waitUntil(readPromise.then((text) => void this.previousTexts.set(key, text)));
  }

  private async didSave(document: vscode.TextDocument): Promise<void> {
    const { uri } = document;
    const key = uri.toString();
    if (!this.manualSaves.delete(key)) return;
    const [previousText, savedText] = [this.previousTexts.get(key), document.getText()];
    await this.app.settingChanges.pending;
    for (const file of this.latestSaves.keys()) if (!this.running.has(file)) this.latestSaves.delete(file);
    const status: SaveStatus = {};
    if (isRunOnSaveEnabled(uri)) this.latestSaves.set(key, status);
    this.render();
    if (!isRunOnSaveEnabled(uri)) return void this.previousTexts.delete(key);
    this.running.get(key)?.cancel();
    const source = new vscode.CancellationTokenSource();
    this.running.set(key, source);
    try {
      await this.runAffectedTests(uri, previousText, status, source.token);
      // After a cancellation the previous text is retained, so that the next save also tests these changes.
      if (!source.token.isCancellationRequested) this.previousTexts.set(key, savedText);
    } catch (error) {
      if (source.token.isCancellationRequested) return;
      status.hasError = true;
      throw error;
    } finally {
      if (this.running.get(key) === source) this.running.delete(key);
      this.render();
    }
  }

  private async runAffectedTests(
    uri: vscode.Uri,
    previousText: string | undefined,
    status: SaveStatus,
    token: vscode.CancellationToken,
  ): Promise<void> {
    const selection = await this.app.request(testsForSaveRequest, { uri: uri.toString(), before: previousText }, token);
    status.project = selection?.project;
    status.tests = selection?.tests ?? [];
    if (!selection?.tests.length) return;
    if (selection.tests.length > (getSetting<number>("plumbline.tests.askAbove", uri) ?? 0)) {
      const question = vscode.l10n.t("This save affects {0} tests. Run them?", selection.tests.length);
      this.render();
      if (!(await vscode.window.showInformationMessage(question, vscode.l10n.t("Run tests")))) return;
    }
    // Starting a manual run saves first. Skips that run's tests, so that this run does not supersede it.
    const tests = selection.tests.filter(({ id }) => !this.service.isPendingInManualRun(id));
    if (token.isCancellationRequested || tests.length === 0) return;
    await this.service.runSelectedTests(
      { ...selection, tests },
      { isAutomatic: true, draftOf: selection.draftOf },
      token,
    );
  }
}
