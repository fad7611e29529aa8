import { existsSync } from "node:fs";
import type { FileChange } from "../base/edits.ts";
import { getAncestorDirectories, joinPath } from "../base/paths.ts";
import type { Project } from "../project/api.ts";
import { PROJECT_FILE } from "../project/packages/package.ts";
import { indexProject } from "../semantic/index-project.ts";
import { Settings } from "../semantic/settings.ts";
import { Indexer } from "./indexer.ts";
import { MissedChangeDetector } from "./missed-changes.ts";
import type { ExitGuard } from "./types.ts";
import type { WorkspaceFolderConfig, WorkspaceSession } from "./workspace-session.ts";

/** Long enough for the completion request triggered by a keystroke to run first. */
const CHANGE_DELAY_MS = 8;

export interface WorkspaceStateOptions {
  /** The process runs one command and exits, so it needs no rescans, background indexing or change events. */
  readonly isBatch?: boolean;
  readonly exitGuard?: ExitGuard;
  /** Receives the errors of background work. */
  readonly onError: (error: unknown) => void;
}

export interface WorkspaceFolder extends Omit<WorkspaceFolderConfig, "settings"> {
  /** Setting values by full name. */
  readonly settings?: Readonly<Record<string, unknown>>;
}

/** The inputs of a project that a file watcher must cover. */
export interface ProjectInputs {
  readonly files: readonly string[];
  readonly directories: readonly string[];
}

/** Keeps the session current with the open documents and the disk, and indexes the projects that are in use. */
export class WorkspaceState {
  readonly options: WorkspaceStateOptions;
  readonly session: WorkspaceSession;
  /** Increases whenever a document is opened, edited or closed. */
  editCount = 0;
  private readonly indexer: Indexer;
  private readonly missedChangeDetector = new MissedChangeDetector();
  private readonly openFiles = new Set<string>();
  private readonly listeners: (() => void)[] = [];
  private changeTimer: NodeJS.Timeout | undefined;

  constructor(session: WorkspaceSession, options: WorkspaceStateOptions) {
    this.session = session;
    this.options = options;
    this.indexer = new Indexer({ onBusyChanged: () => this.emitChange(), onError: options.onError });
  }

  get isIndexing(): boolean {
    return this.indexer.isBusy;
  }

  setFolders(folders: readonly WorkspaceFolder[]): void {
    this.session.setFolders(folders.map((folder) => ({ ...folder, settings: new Settings(folder.settings) })));
    if (this.listeners.length > 0) this.notifyChanged();
  }

  /** Returns the nearest ancestor directory of `file` that has a dbt_project.yml, even outside the workspace folders. */
  findProjectDirectory(file: string): string | undefined {
    return getAncestorDirectories(file).find((directory) => existsSync(joinPath(directory, PROJECT_FILE)));
  }

  /** Sets the text of an open document, which overrides the file on disk. Undefined closes the document. */
  setDocumentText(file: string, text: string | undefined): void {
    this.openFiles.delete(file);
    if (text !== undefined) this.openFiles.add(file);
    this.editCount++;
    this.session.workspace.setText(file, text);
    this.notifyChanged();
  }

  /** Returns the open files, most recently opened or edited first. */
  getOpenFiles(): readonly string[] {
    return [...this.openFiles].reverse();
  }

  /** Returns the open files of `project` that dbt would read with different text. */
  listUnsavedFiles(project: Project): string[] {
    return this.getOpenFiles().filter(
      (file) =>
        this.session.workspace.findProject(file) === project &&
        /\.(sql|py|csv|ya?ml)$/i.test(file) &&
        // Editors normalize mixed line endings.
        normalizeLineEndings(this.readText(file)) !==
          normalizeLineEndings(this.session.options.fileSystem.readText(file)),
    );
  }

  /** Returns the text that the offsets in arguments and results refer to. Undefined if `file` is unreadable. */
  readText(file: string): string | undefined {
    try {
      return this.session.workspace.readText(file);
    } catch {
      // The read error is a diagnostic of `file`, whose location must still be convertible.
      return undefined;
    }
  }

  /** Returns the text that an edit would apply to: the open document, or else the file on disk, bypassing the cache. */
  readUncachedText(file: string): string | undefined {
    const cachedText = this.readText(file);
    const text = this.openFiles.has(file) ? cachedText : this.session.options.fileSystem.readText(file);
    if (text !== cachedText) this.reportChangedFiles([file]);
    return text;
  }

  reportChangedFiles(files: readonly string[]): void {
    this.missedChangeDetector.recordReportedFiles(files);
    this.session.onFilesChanged(files);
    this.notifyChanged();
  }

  /** Writes all of `changes` or none. `signal` also aborts the wait for the write lock. */
  async applyChanges(changes: readonly FileChange[], signal: AbortSignal): Promise<void> {
    const { exitGuard } = this.options;
    const allowExit = exitGuard?.deferExit();
    try {
      await exitGuard?.throwIfInterrupted();
      const { writeChanges } = await import("./write-changes.ts");
      signal.throwIfAborted();
      await writeChanges(changes, signal);
    } finally {
      await allowExit?.();
    }
    this.reportChangedFiles(changes.flatMap((change) => ("to" in change ? [change.file, change.to] : change.file)));
  }

  /** Scans for changes on disk that no file watcher has reported. */
  async rescanFiles(project: Project): Promise<void> {
    if (this.options.isBatch) return;
    const externalFiles = this.session.getDbtEnvironment(project).getWatchedFiles();
    const files = await this.missedChangeDetector.findChangedFiles(project, externalFiles);
    if (files.length > 0) this.reportChangedFiles(files);
  }

  /** Starts a rescan of each project that has an open file. */
  rescanActiveProjects(): void {
    this.runWithErrorLogging(() => {
      for (const project of this.getActiveProjects()) this.rescanFiles(project).catch(this.options.onError);
    });
  }

  /** Resolves when every node of `project` is evaluated. */
  waitUntilIndexed(project: Project, signal: AbortSignal): Promise<void> {
    return this.options.isBatch ? indexProject(project, signal) : this.indexer.waitUntilIndexed(project, signal);
  }

  /** Delays background indexing, so that the work for a message that has just arrived runs first. */
  recordMessage(): void {
    this.indexer.recordMessage();
  }

  /** Returns the directories of models, macros and so on in the project of `file`. */
  listSourceDirectories(file: string): string[] {
    return Object.values(this.session.workspace.findProject(file)?.paths ?? {}).flat();
  }

  /** Returns the inputs of each project that has an open file. */
  listActiveInputs(): ProjectInputs[] {
    return [...this.getActiveProjects()].map((project) => ({
      files: this.session.getDbtEnvironment(project).getWatchedFiles(),
      directories: Object.values(project.paths).flat(),
    }));
  }

  /** Calls `listener` shortly after an edit, a file or settings change, and when `isIndexing` changes. */
  onChanged(listener: () => void): void {
    this.listeners.push(listener);
  }

  notifyChanged(): void {
    if (this.options.isBatch) return;
    this.changeTimer ??= setTimeout(() => {
      this.changeTimer = undefined;
      this.runWithErrorLogging(() => this.indexer.setActiveProjects(this.getActiveProjects()));
      this.emitChange();
    }, CHANGE_DELAY_MS);
  }

  private getActiveProjects(): Set<Project> {
    return new Set(this.getOpenFiles().flatMap((file) => this.session.workspace.findProject(file) ?? []));
  }

  private emitChange(): void {
    for (const listener of this.listeners) this.runWithErrorLogging(listener);
  }

  private runWithErrorLogging(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.options.onError(error);
    }
  }
}

function normalizeLineEndings(text: string | undefined): string | undefined {
  return text?.replace(/\r\n?/g, "\n");
}
