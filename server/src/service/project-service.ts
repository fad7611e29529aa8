import { setTimeout as sleep } from "node:timers/promises";
import { diskFileSystem } from "../project/disk.ts";
import { DiagnosticOperations } from "./diagnostics.ts";
import { DocumentationOperations } from "./documentation.ts";
import { GenerateOperations } from "./generate.ts";
import { LanguageOperations } from "./language.ts";
import { LineageOperations } from "./lineage.ts";
import { NodeOperations } from "./nodes.ts";
import { OperationRunner } from "./operation-runner.ts";
import { QueryOperations } from "./query.ts";
import { RenameOperations } from "./rename.ts";
import { SetupOperations } from "./setup.ts";
import { TestingOperations } from "./testing.ts";
import type { ExitGuard } from "./types.ts";
import { type SessionOptions, WorkspaceSession } from "./workspace-session.ts";
import { WorkspaceState, type WorkspaceStateOptions } from "./workspace-state.ts";

/** Time allowed for cancelling warehouse queries. Editors wait about two seconds for a server to exit. */
export const CLOSE_TIMEOUT_MS = 1000;

export interface ServiceOptions
  extends Omit<SessionOptions, "fileSystem">,
    Partial<Pick<SessionOptions, "fileSystem">>,
    WorkspaceStateOptions {}

/** The part of `WorkspaceState` that front ends use. */
export type WorkspaceApi = Omit<
  WorkspaceState,
  "options" | "session" | "editCount" | "listUnsavedFiles" | "rescanFiles" | "waitUntilIndexed" | "notifyChanged"
>;

/**
 * The API of every front end. Arguments and results are plain data: paths, offsets and node ids. Each operation
 * declares its `Requirements`, imports its feature on first use, and rejects with CancelledError when it is cancelled.
 */
export class ProjectService {
  readonly workspace: WorkspaceApi;
  readonly diagnostics: DiagnosticOperations;
  readonly documentation: DocumentationOperations;
  readonly generate: GenerateOperations;
  readonly language: LanguageOperations;
  readonly lineage: LineageOperations;
  readonly nodes: NodeOperations;
  readonly query: QueryOperations;
  readonly rename: RenameOperations;
  readonly setup: SetupOperations;
  readonly testing: TestingOperations;
  private readonly runner: OperationRunner;

  constructor({ isBatch, exitGuard, onError, fileSystem = diskFileSystem, ...options }: ServiceOptions) {
    const openWarehouse = options.openWarehouse ?? (exitGuard && createGuardedOpener(exitGuard));
    const session = new WorkspaceSession({ ...options, fileSystem, openWarehouse });
    const workspace = new WorkspaceState(session, { isBatch, exitGuard, onError });
    const runner = new OperationRunner(workspace);
    this.runner = runner;
    this.workspace = workspace;
    this.diagnostics = new DiagnosticOperations(runner);
    this.documentation = new DocumentationOperations(runner);
    this.generate = new GenerateOperations(runner);
    this.language = new LanguageOperations(runner);
    this.lineage = new LineageOperations(runner);
    this.nodes = new NodeOperations(runner);
    this.query = new QueryOperations(runner);
    this.rename = new RenameOperations(runner);
    this.setup = new SetupOperations(runner);
    this.testing = new TestingOperations(runner);
  }

  /** Cancels running operations before closing the connections, so that abandoned queries stop incurring cost. */
  async close(): Promise<void> {
    const timeout = new AbortController();
    await Promise.race([this.runner.cancelAll(), sleep(CLOSE_TIMEOUT_MS, undefined, { signal: timeout.signal })]);
    timeout.abort();
    await this.runner.workspace.session.close();
  }
}

/** Defers exit from the first connection on, so that a signal cancels its queries. */
function createGuardedOpener(exitGuard: ExitGuard): SessionOptions["openWarehouse"] {
  return async (...parameters) => {
    const allowExit = exitGuard.deferExit();
    try {
      return await (await import("../warehouse/open.ts")).openWarehouse(...parameters);
    } catch (error) {
      await allowExit();
      throw error;
    }
  };
}
