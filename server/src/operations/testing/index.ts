export { createTestRef, createTestSelection, findTests, listLenses, listOwners, listTests } from "./catalog.ts";
export type { TestRunResult } from "./execution.ts";
export { SavePlanner } from "./on-save.ts";
export { getExitStatus, isBuildable } from "./outcome.ts";
export { runTests } from "./run.ts";
export { getResultTracker, type TestResultTracker } from "./staleness.ts";
