import { dequal } from "dequal";
import type { Connection, InitializeParams } from "vscode-languageserver";
import { isInside } from "../base/paths.ts";
import { type FolderConfiguration, foldersNotification, type InitializationOptions } from "../protocol/workspace.ts";
import type { WorkspaceApi } from "../service/project-service.ts";
import type { WorkspaceFolder } from "../service/workspace-state.ts";
import type { Converter } from "./convert.ts";

/** Tracks workspace folders and settings, from Plumbline's notification or from the standard LSP messages. */
export class WorkspaceFolderTracker {
  private readonly params: InitializeParams;
  private readonly converter: Converter;
  private readonly onChange: (folders: readonly WorkspaceFolder[]) => void;
  private readonly isPlumblineClient: boolean;
  private readonly isFolderless: boolean;
  private configurations: readonly FolderConfiguration[];
  private sharedSettings: unknown;

  constructor(params: InitializeParams, converter: Converter, onChange: (folders: readonly WorkspaceFolder[]) => void) {
    this.params = params;
    this.converter = converter;
    this.onChange = onChange;
    const options: InitializationOptions = params.initializationOptions ?? {};
    const root = params.rootUri ?? (params.rootPath ? converter.toUri(params.rootPath) : undefined);
    const lspFolders = params.workspaceFolders?.length ? params.workspaceFolders : root ? [{ uri: root }] : [];
    this.isPlumblineClient = options.folders !== undefined;
    this.isFolderless = !this.isPlumblineClient && lspFolders.length === 0;
    this.configurations = options.folders ?? lspFolders.map(({ uri }) => ({ uri, settings: {} }));
    this.sharedSettings = options.settings;
    this.emitChange();
  }

  /** Registers the change listeners. LSP allows this only after the `initialized` notification. */
  registerListeners(connection: Connection): void {
    connection.onNotification(foldersNotification, ({ folders }) => {
      this.configurations = folders;
      this.emitChange();
    });
    if (this.isPlumblineClient) return;
    const supportsConfigurationPull = this.params.capabilities.workspace?.configuration === true;
    connection.onDidChangeConfiguration(({ settings }) => {
      if (!this.updateSharedSettings(settings) && supportsConfigurationPull) void this.pullConfiguration(connection);
    });
    if (supportsConfigurationPull) void this.pullConfiguration(connection);
    if (!this.params.capabilities.workspace?.workspaceFolders) return;
    connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
      const retained = this.configurations.filter(({ uri }) => !removed.some((folder) => folder.uri === uri));
      this.configurations = [...retained, ...added.map(({ uri }) => ({ uri, settings: {} }))];
      this.emitChange();
    });
  }

  /** If the client has no workspace folder, adds the root of the project that contains `file` as one. */
  addImplicitFolder(file: string, workspace: WorkspaceApi): void {
    if (!this.isFolderless || this.configurations.some(({ uri }) => isInside(this.converter.toPath(uri), file))) return;
    const root = workspace.findProjectDirectory(file);
    if (root === undefined) return;
    this.configurations = [...this.configurations, { uri: this.converter.toUri(root), settings: {} }];
    this.emitChange();
  }

  /** Pulls the settings, since some clients send `didChangeConfiguration` without values. */
  private async pullConfiguration(connection: Connection): Promise<void> {
    const [plumbline, dbt] = await connection.workspace.getConfiguration([
      { section: "plumbline" },
      { section: "dbt" },
    ]);
    this.updateSharedSettings({ plumbline: plumbline ?? {}, dbt: dbt ?? {} });
  }

  /** Applies `settings` to all workspace folders, unless they are unchanged. Returns false if `settings` is empty. */
  private updateSharedSettings(settings: unknown): boolean {
    const values = flattenSettings(settings);
    if (Object.keys(values).length === 0) return false;
    if (dequal(values, flattenSettings(this.sharedSettings))) return true;
    this.sharedSettings = values;
    this.emitChange();
    return true;
  }

  private emitChange(): void {
    this.onChange(
      this.configurations
        .filter(({ uri }) => uri.startsWith("file:"))
        .map(({ uri, settings, env = {}, editorPython }) => ({
          path: this.converter.toPath(uri),
          settings: { ...flattenSettings(this.sharedSettings), ...settings },
          env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value ?? undefined])),
          editorPython,
        })),
    );
  }
}

function flattenSettings(settings: unknown, prefix = ""): Record<string, unknown> {
  const isSection = typeof settings === "object" && settings !== null && !Array.isArray(settings);
  if (!isSection) return prefix ? { [prefix]: settings } : {};
  const sections = Object.entries(settings).map(([key, value]) =>
    flattenSettings(value, prefix ? `${prefix}.${key}` : key),
  );
  return Object.assign({}, ...sections);
}
