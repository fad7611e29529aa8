import type { Selection } from "../project/selection/select.ts";

/** 0: success. 1: errors, failures or drift were found. 2: the operation could not run or could not verify. */
export type ExitStatus = 0 | 1 | 2;

export interface FilePosition {
  readonly file: string;
  readonly offset: number;
}

export interface NodeReference {
  /** Any path in the node's project. */
  readonly file: string;
  readonly nodeId: string;
}

export type NodeSelection = Pick<Selection, "select" | "exclude" | "selector" | "indirect">;

export type ProgressListener = (completedCount: number, total: number) => void;

/** The common arguments of an operation on a selection of nodes. */
export interface SelectionRequest {
  /** Any path in the project. */
  readonly file: string;
  readonly selection: NodeSelection;
  /** Receives the warnings and errors that are not part of one node's result. */
  readonly onMessage: (text: string) => void;
}

/** Lets a process that exits on a signal finish or cancel the work that needs cleanup first. */
export interface ExitGuard {
  /** Until the returned function is called, a signal cancels the operation instead of ending the process. */
  deferExit(): () => Promise<void>;
  /** Throws if a signal has arrived, including one that is still pending. */
  throwIfInterrupted(): Promise<void>;
}
