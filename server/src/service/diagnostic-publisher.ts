import { setTimeout } from "node:timers/promises";
import { TimeSlicer, waitForTimeSlice } from "../base/time-slicer.ts";
import type { Diagnostic } from "../ide/diagnostics/index.ts";
import type { Project } from "../project/api.ts";
import type { WorkspaceState } from "./workspace-state.ts";

/** How long to wait for ancestry diagnostics before publishing a file's local diagnostics. Prevents flicker. */
const ANCESTRY_TIMEOUT_MS = 20;
/** Number of files checked immediately. The others are probably not visible, and are debounced by `DEBOUNCE_MS`. */
const IMMEDIATE_FILE_COUNT = 2;
const DEBOUNCE_MS = 200;

/** Receives the diagnostics for the current text of `file`. They are empty once the file is closed. */
export type DiagnosticsListener = (file: string, diagnostics: readonly Diagnostic[], isOpen: boolean) => void;

interface PublishedDiagnostics {
  readonly text: string | undefined;
  readonly fileDiagnostics: readonly Diagnostic[];
}

/** Keeps the diagnostics of open files up to date. A change aborts the pass in progress. */
export class DiagnosticPublisher {
  private readonly workspace: WorkspaceState;
  private readonly listener: DiagnosticsListener;
  private readonly publishedByFile = new Map<string, PublishedDiagnostics>();
  private passController = new AbortController();

  constructor(workspace: WorkspaceState, listener: DiagnosticsListener) {
    this.workspace = workspace;
    this.listener = listener;
  }

  /** Returns the published diagnostics of `file`, if its text has not changed since. */
  getCurrentDiagnostics(file: string): readonly Diagnostic[] | undefined {
    const published = this.publishedByFile.get(file);
    return published?.text === this.workspace.readText(file) ? published?.fileDiagnostics : undefined;
  }

  refresh(): void {
    this.passController.abort();
    this.passController = new AbortController();
    const open = this.workspace.getOpenFiles();
    for (const file of this.publishedByFile.keys()) {
      if (open.includes(file)) continue;
      this.publishedByFile.delete(file);
      this.listener(file, [], false);
    }
    const isEdited = (file: string): number => Number(this.getCurrentDiagnostics(file) === undefined);
    void this.checkFiles(
      open.toSorted((a, b) => isEdited(b) - isEdited(a)),
      this.passController.signal,
    );
  }

  private async checkFiles(files: readonly string[], signal: AbortSignal): Promise<void> {
    for (const [index, file] of files.entries()) {
      if (index === IMMEDIATE_FILE_COUNT) await setTimeout(DEBOUNCE_MS);
      const project = this.workspace.session.workspace.findProject(file);
      if (signal.aborted) return;
      if (project) await this.logRejection(this.checkFile(project, file, signal), signal);
      else if (this.publishedByFile.has(file)) this.publish(file, []);
      await waitForTimeSlice();
    }
  }

  /** Resolves once the local diagnostics of `file` are published. Ancestry diagnostics follow without blocking other files. */
  private async checkFile(project: Project, file: string, signal: AbortSignal): Promise<void> {
    const { getFileDiagnostics, getAncestryDiagnostics } = await import("../ide/diagnostics/index.ts");
    // The first import is slow, so yield to any request that arrived during it.
    const timeSlicer = new TimeSlicer();
    await timeSlicer.pause();
    for (const _ of project.iterateWarmUpSteps(file)) {
      if (timeSlicer.isSliceExpired) await timeSlicer.pause();
      if (signal.aborted) return;
    }
    const { revision } = project;
    const publishIfCurrent = (sourceDiagnostics: readonly Diagnostic[]): void => {
      if (!signal.aborted && project.revision === revision) this.publish(file, sourceDiagnostics);
    };
    const localDiagnostics = await getFileDiagnostics(project, file, signal);
    await waitForTimeSlice();
    const previousAncestryDiagnostics =
      this.getCurrentDiagnostics(file)?.filter((diagnostic) => diagnostic.isFromAncestry) ?? [];
    const ancestryTask = this.logRejection(
      getAncestryDiagnostics(project, file, signal).then((ancestryResults) =>
        publishIfCurrent([...localDiagnostics, ...ancestryResults]),
      ),
      signal,
    );
    if (await Promise.race([ancestryTask, setTimeout(ANCESTRY_TIMEOUT_MS, true)]))
      publishIfCurrent([...localDiagnostics, ...previousAncestryDiagnostics]);
  }

  private async logRejection(work: Promise<void>, signal: AbortSignal): Promise<void> {
    try {
      await work;
    } catch (error) {
      if (!signal.aborted) this.workspace.options.onError(error);
    }
  }

  private publish(file: string, fileDiagnostics: readonly Diagnostic[]): void {
    this.publishedByFile.set(file, { text: this.workspace.readText(file), fileDiagnostics });
    this.listener(file, fileDiagnostics, true);
  }
}
