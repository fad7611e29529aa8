import { posix } from "node:path";
import {
  type ClientCapabilities,
  type Connection,
  DidChangeWatchedFilesNotification,
  type FileSystemWatcher,
  WatchKind,
} from "vscode-languageserver";
import { isInside } from "../base/paths.ts";
import type { ProjectInputs } from "../service/workspace-state.ts";
import type { Converter } from "./convert.ts";

const PROJECT_FILES = "**/{*.sql,*.py,*.js,*.csv,*.md,*.yml,*.yaml,*.j2,*.jinja,*.jinja2,.env,.dbtignore}";

/** Registers file watchers with the client. */
export class Watchers {
  private readonly connection: Connection;
  private readonly converter: Converter;
  private readonly watched = new Set<string>();
  private readonly watcherCapabilities: NonNullable<ClientCapabilities["workspace"]>["didChangeWatchedFiles"];

  constructor(connection: Connection, converter: Converter, capabilities: ClientCapabilities) {
    this.connection = connection;
    this.converter = converter;
    this.watcherCapabilities = capabilities.workspace?.didChangeWatchedFiles;
  }

  get isSupported(): boolean {
    return this.watcherCapabilities?.dynamicRegistration === true;
  }

  watchWorkspace(): void {
    // Moving or deleting a directory emits one event, whose path may have any extension.
    this.register([{ globPattern: PROJECT_FILES }, { globPattern: "**/*", kind: WatchKind.Create | WatchKind.Delete }]);
  }

  /** Watches profiles.yml and the project's source directories when they are outside the workspace folders. */
  watchExternalPaths({ files, directories }: ProjectInputs, folders: readonly string[]): void {
    if (!this.watcherCapabilities?.relativePatternSupport) return;
    const watchTargets = [
      ...files.map((file) => ({ path: file, base: posix.dirname(file), pattern: posix.basename(file) })),
      ...directories.map((path) => ({ path, base: path, pattern: "**/*" })),
    ].filter(({ path }) => !this.watched.has(path) && !folders.some((folder) => isInside(folder, path)));
    for (const { path } of watchTargets) this.watched.add(path);
    this.register(
      watchTargets.map(({ base, pattern }) => ({ globPattern: { baseUri: this.converter.toUri(base), pattern } })),
    );
  }

  private register(watchers: FileSystemWatcher[]): void {
    if (watchers.length === 0 || !this.isSupported) return;
    this.connection.client
      .register(DidChangeWatchedFilesNotification.type, { watchers })
      .catch(() =>
        this.connection.console.warn(
          "The client rejected the file watcher registration, so changes on disk may be missed.",
        ),
      );
  }
}
