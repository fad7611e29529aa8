import * as vscode from "vscode";
import {
  LanguageClient,
  LSPErrorCodes,
  MessageType,
  type RequestType,
  ResponseError,
  RevealOutputChannelOn,
  ShowMessageNotification,
  State,
  type WorkspaceEdit,
} from "vscode-languageclient/node";
import {
  changedNotification,
  foldersNotification,
  type InitializationOptions,
  projectsRequest,
} from "../../../server/src/protocol/workspace.ts";
import type { App } from "../app.ts";
import { escapeLinks, getErrorMessage } from "../messages.ts";
import { applyAndSave } from "./apply-edit.ts";
import { IndexingProgress } from "./indexing-progress.ts";
import { createRenameAnnotationMiddleware } from "./rename-annotations.ts";
import { getSelectedTargets } from "./selected-targets.ts";
import { SettingChangeQueue } from "./setting-changes.ts";
import { getFolderConfigurations, onWorkspaceFoldersChanged } from "./workspace-folders.ts";

const LANGUAGES = ["sql", "jinja-sql", "yaml", "jinja-yaml", "markdown", "jinja-md", "python", "csv"];

/** Starts the language server and implements the services shared by the client's features. */
export class Shell implements App {
  readonly context: vscode.ExtensionContext;
  readonly log: vscode.LogOutputChannel = vscode.window.createOutputChannel("Plumbline", { log: true });
  readonly client: LanguageClient;
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onChanged: vscode.Event<void> = this.changes.event;
  readonly settingChanges: SettingChangeQueue = new SettingChangeQueue();
  private lastFile: vscode.Uri | undefined;

  constructor(context: vscode.ExtensionContext) {
    this.context = context;
    this.client = new LanguageClient(
      "plumbline",
      "Plumbline",
      {
        command: process.execPath,
        args: [context.asAbsolutePath("dist/plumbline.cjs"), "lsp", "--stdio"],
        options: { env: { ...process.env, ELECTRON_RUN_AS_NODE: "1" } },
      },
      {
        documentSelector: LANGUAGES.map((language) => ({ scheme: "file", language })),
        middleware: createRenameAnnotationMiddleware(context.subscriptions),
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationOptions: (): InitializationOptions => ({
          trusted: vscode.workspace.isTrusted,
          folders: getFolderConfigurations(),
          targets: getSelectedTargets(context.workspaceState),
        }),
      },
    );
    this.log.info(`Plumbline ${context.extension.packageJSON.version}, Node ${process.versions.node}`);
    this.subscribeToServer();
    this.subscribeToEditor();
    this.registerCommand("plumbline.showLog", () => this.log.show());
    this.registerCommand("plumbline.restart", () => this.client.restart());
    this.client.start().catch((error: unknown) => this.showError(error));
  }

  async stop(): Promise<void> {
    if (this.client.isRunning()) await this.client.stop();
  }

  async request<Params, Result>(
    type: RequestType<Params, Result, unknown>,
    params: Params,
    token?: vscode.CancellationToken,
  ): Promise<Result> {
    await this.settingChanges.pending;
    // An undefined token would be sent as a second parameter.
    return this.client.sendRequest<Result>(type.method, params, ...(token ? [token] : []));
  }

  registerCommand<Args extends unknown[]>(id: string, run: (...args: Args) => unknown): void {
    const runGuarded = async (...args: Args): Promise<unknown> => {
      try {
        return await run(...args);
      } catch (error) {
        return this.showError(error);
      }
    };
    this.context.subscriptions.push(vscode.commands.registerCommand(id, runGuarded));
  }

  showError(error: unknown): void {
    if (error instanceof vscode.CancellationError) return;
    if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled) return;
    this.showMessage(MessageType.Error, getErrorMessage(error));
  }

  async withProgress<Result>(
    title: string,
    task: (token: vscode.CancellationToken) => Promise<Result>,
  ): Promise<Result> {
    const options = { location: vscode.ProgressLocation.Notification, title: escapeLinks(title), cancellable: true };
    return vscode.window.withProgress(options, (_progress, token) => task(token));
  }

  applyAndSave(edit: WorkspaceEdit): Promise<void> {
    return applyAndSave(this.client, edit);
  }

  async getCurrentUri(): Promise<string | undefined> {
    if (this.lastFile) return this.lastFile.toString();
    const projects = await this.request(projectsRequest, {});
    const items = projects.map(({ name, uri }) => ({
      label: name,
      description: vscode.workspace.asRelativePath(vscode.Uri.parse(uri)),
      uri: `${uri}/dbt_project.yml`,
    }));
    if (items.length === 0) {
      throw new Error(vscode.l10n.t("No dbt project was found. Open a directory that contains dbt_project.yml."));
    }
    if (items.length === 1) return items[0]?.uri;
    return (await vscode.window.showQuickPick(items, { title: vscode.l10n.t("Choose a dbt project") }))?.uri;
  }

  private showMessage(type: MessageType, message: string): void {
    const level = type === MessageType.Error ? "error" : type === MessageType.Warning ? "warn" : "info";
    this.log[level](message);
    const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
    const show = { error: showErrorMessage, warn: showWarningMessage, info: showInformationMessage }[level];
    // VS Code truncates a notification without buttons to one line, hiding the suggested action at its end.
    void show(escapeLinks(message), vscode.l10n.t("Show Log")).then((choice) => choice && this.log.show());
  }

  private subscribeToServer(): void {
    const progress = new IndexingProgress();
    this.context.subscriptions.push(
      this.log,
      this.changes,
      this.client.onNotification(changedNotification, ({ isIndexing }) => {
        progress.setIndexing(isIndexing);
        this.changes.fire();
      }),
      this.client.onNotification(ShowMessageNotification.type, ({ type, message }) => this.showMessage(type, message)),
      this.client.onDidChangeState(({ newState }) => {
        progress.setIndexing(false);
        if (newState === State.Running) this.changes.fire();
      }),
    );
  }

  private subscribeToEditor(): void {
    const recordActiveFile = (editor: vscode.TextEditor | undefined): void => {
      if (editor?.document.uri.scheme === "file") this.lastFile = editor.document.uri;
    };
    recordActiveFile(vscode.window.activeTextEditor);
    this.context.subscriptions.push(
      vscode.window.onDidChangeActiveTextEditor(recordActiveFile),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.client.restart()),
    );
    const sendWorkspaceFolders = (): void =>
      void this.client.sendNotification(foldersNotification, { folders: getFolderConfigurations() });
    onWorkspaceFoldersChanged(sendWorkspaceFolders, this.context.subscriptions);
  }
}
