import { l10n, type TestItem } from "vscode";
import type { TestState } from "../../../server/src/protocol/testing.ts";
import { countStatuses } from "./store.ts";
import { summarizeCounts, summarizeTestState } from "./summary.ts";
import type { ProjectTree } from "./tree.ts";

interface Subtree {
  readonly states: readonly (TestState | undefined)[];
  readonly hasUnloadedTests: boolean;
}

const describedStates = new WeakMap<TestItem, TestState | undefined>();

/**
 * Sets each test item's description to its result, and each parent's to the status counts. The counts are needed
 * because VS Code shows the passed icon on a parent whose other tests were not run, and the API cannot override it.
 */
export function updateDescriptions(tree: ProjectTree, statesById: ReadonlyMap<string, TestState>): void {
  const visitItem = (item: TestItem): Subtree => {
    const test = tree.getTest(item);
    if (test) {
      const state = statesById.get(test.id);
      // VS Code already displays the duration, and a spinner for a running test.
      const hasResult = state && state.status !== "running";
      if (describedStates.get(item) !== state) {
        describedStates.set(item, state);
        setDescription(item, hasResult ? summarizeTestState({ ...state, milliseconds: undefined }) : undefined);
      }
      return { states: [state], hasUnloadedTests: false };
    }
    const children = [...item.children].map(([, child]) => visitItem(child));
    // A model item's ID is the node ID. The result of verifying its draft is counted unless it passed.
    const draftState = statesById.get(item.id);
    const draftStates = draftState && draftState.status !== "pass" ? [draftState] : [];
    const subtree = {
      states: [...draftStates, ...children.flatMap((child) => child.states)],
      hasUnloadedTests: tree.isUnloadedOwner(item) || children.some((child) => child.hasUnloadedTests),
    };
    setDescription(item, summarizeSubtree(subtree));
    return subtree;
  };
  if (statesById.size > 0) visitItem(tree.root);
}

function summarizeSubtree({ states, hasUnloadedTests }: Subtree): string | undefined {
  const counts = countStatuses(states);
  if (counts.running > 0 || counts.notRun === states.length) return undefined;
  if (!hasUnloadedTests) return summarizeCounts(counts);
  const results = summarizeCounts({ ...counts, notRun: 0, skipped: 0 });
  return results ? l10n.t("{0}, others not run", results) : undefined;
}

/** Skips redundant assignments, because each one sends an IPC message to the renderer. */
function setDescription(item: TestItem, description: string | undefined): void {
  if (item.description !== description) item.description = description;
}
