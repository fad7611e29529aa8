import { TimeSlicer } from "../base/time-slicer.ts";
import type { Project } from "../project/api.ts";
import { CancelledError, ContentModifiedError } from "./errors.ts";
import type { WorkspaceSession } from "./workspace-session.ts";
import type { WorkspaceState } from "./workspace-state.ts";

/** What an operation declares. The runner provides it, so that no front end has to. */
export interface Requirements {
  /** Scan for unreported changes on disk first. Required before writing files or running tests. */
  readonly rescan?: boolean;
  /** Wait until every node of the project is evaluated. */
  readonly index?: boolean;
  /**
   * The arguments or the result contain offsets. If `file` changes, the operation fails with ContentModifiedError. If
   * another document changes, it runs again, so it must have no side effects.
   */
  readonly stableText?: boolean;
  /** The operation reads the project once and changes nothing, so a batch process can skip dependency tracking. */
  readonly singlePass?: boolean;
}

export interface OperationRequest extends Requirements {
  /** Any path in the project. */
  readonly file: string;
  readonly signal: AbortSignal | undefined;
}

export interface OperationContext {
  readonly session: WorkspaceSession;
  readonly project: Project;
  /** Aborted by the caller's signal, and when the service closes. */
  readonly signal: AbortSignal;
  /**
   * Throws if the operation is cancelled. Whole-project loops call it between nodes. It yields to the event loop once
   * per time slice if `yields` is true, which is the default except in a batch process.
   */
  readonly checkCancellation: (yields?: boolean) => Promise<void>;
}

type Operation<Result> = (context: OperationContext) => Result | Promise<Result>;

/** Runs every operation of the service: provides its requirements, and handles cancellation and modified content. */
export class OperationRunner {
  readonly workspace: WorkspaceState;
  private readonly running = new Map<AbortController, Promise<unknown>>();

  constructor(workspace: WorkspaceState) {
    this.workspace = workspace;
  }

  /** Runs `operation` on the project of `request.file`. Throws a UserError if there is none. */
  run<Result>(request: OperationRequest, operation: Operation<Result>): Promise<Result> {
    return this.runCancellable(request.signal, (signal) => this.prepareAndRun(request, signal, operation));
  }

  /** Like `run`, but returns undefined if `request.file` is in no project. */
  async runIfInProject<Result>(request: OperationRequest, operation: Operation<Result>): Promise<Result | undefined> {
    return this.workspace.session.workspace.findProject(request.file) && this.run(request, operation);
  }

  /** Runs `action`, which needs no single project. Any failure after cancellation becomes a CancelledError. */
  async runCancellable<Result>(
    callerSignal: AbortSignal | undefined,
    action: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    if (callerSignal?.aborted) throw new CancelledError();
    const controller = new AbortController();
    const abortOperation = (): void => controller.abort();
    callerSignal?.addEventListener("abort", abortOperation);
    try {
      const result = action(controller.signal);
      this.running.set(controller, result);
      return await result;
    } catch (error) {
      throw controller.signal.aborted ? new CancelledError() : error;
    } finally {
      callerSignal?.removeEventListener("abort", abortOperation);
      this.running.delete(controller);
    }
  }

  /** Cancels the running operations, and resolves when they have ended. */
  async cancelAll(): Promise<void> {
    for (const controller of this.running.keys()) controller.abort();
    await Promise.allSettled(this.running.values());
  }

  private async prepareAndRun<Result>(
    { file, rescan, index, stableText, singlePass }: OperationRequest,
    signal: AbortSignal,
    operation: Operation<Result>,
  ): Promise<Result> {
    const { workspace } = this;
    const { session, options } = workspace;
    let project = session.getProject(file);
    const originalText = stableText ? workspace.readText(file) : undefined;
    const assertUnmodified = (): void => {
      if (stableText && workspace.readText(file) !== originalText) throw new ContentModifiedError(file);
    };
    const timeSlicer = new TimeSlicer();
    const checkCancellation = async (yields = !options.isBatch): Promise<void> => {
      if (yields && timeSlicer.isSliceExpired) await timeSlicer.pause();
      signal.throwIfAborted();
    };

    if (singlePass && options.isBatch) project.suspendDependencyTracking();
    if (rescan) {
      await workspace.rescanFiles(project);
      project = session.getProject(file);
    }
    for (;;) {
      if (index) await workspace.waitUntilIndexed(project, signal);
      signal.throwIfAborted();
      assertUnmodified();
      const { editCount } = workspace;
      try {
        const result = await operation({ session, project, signal, checkCancellation });
        if (!stableText || editCount === workspace.editCount) return result;
      } finally {
        // This also replaces an error, which the outdated offsets may have caused.
        assertUnmodified();
      }
    }
  }
}

/** The base class of each group of operations in `ProjectService`. */
export abstract class OperationGroup {
  protected readonly runner: OperationRunner;
  protected readonly workspace: WorkspaceState;

  constructor(runner: OperationRunner) {
    this.runner = runner;
    this.workspace = runner.workspace;
  }
}
