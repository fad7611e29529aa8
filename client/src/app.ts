import type * as vscode from "vscode";
import type { LanguageClient, RequestType, WorkspaceEdit } from "vscode-languageclient/node";
import type { SettingChangeQueue } from "./shell/setting-changes.ts";

/** Services shared by the client's features. Each feature exports one `register…(app)` function. */
export interface App {
  readonly context: vscode.ExtensionContext;
  readonly client: LanguageClient;
  readonly log: vscode.LogOutputChannel;
  /** Fires when server responses may be stale: after an edit, a change on disk or a target switch. */
  readonly onChanged: vscode.Event<void>;
  /** Serializes all writes to settings. */
  readonly settingChanges: SettingChangeQueue;
  /** Waits for server startup and pending setting changes. Rejects with the server's error message. */
  request<Params, Result>(
    type: RequestType<Params, Result, unknown>,
    params: Params,
    token?: vscode.CancellationToken,
  ): Promise<Result>;
  /** Registers a command whose failure is logged and shown. */
  registerCommand<Args extends unknown[]>(id: string, run: (...args: Args) => unknown): void;
  /** Logs `error` and shows its message as plain text. Ignores cancellation errors. */
  showError(error: unknown): void;
  /** Runs `task` under a cancellable progress notification. */
  withProgress<Result>(title: string, task: (token: vscode.CancellationToken) => Promise<Result>): Promise<Result>;
  /** Applies `edit` as one undo step and saves the affected files. Throws if a file is read-only or has changed. */
  applyAndSave(edit: WorkspaceEdit): Promise<void>;
  /** Returns the URI of the most recently active file. If there is none, prompts for a project. */
  getCurrentUri(): Promise<string | undefined>;
}

/** Returns a getter that calls `create` on first use and caches the instance. */
export function createLazySingleton<Instance>(create: (app: App) => Instance): (app: App) => Instance {
  let instance: Instance | undefined;
  return (app) => (instance ??= create(app));
}
