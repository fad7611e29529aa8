import type { Location } from "../../base/span.ts";
import type { ProjectNode } from "../../project/api.ts";
import type { TestResult } from "../../protocol/testing.ts";
import type { TestEvaluation } from "./evaluation.ts";
import type { InputFingerprints } from "./staleness.ts";

export type TestRunResult = TestResult<Location>;

/** The mutable state of one test during a run. */
export interface TestExecution {
  readonly test: ProjectNode;
  /** The selected nodes among `inlined`, and the selected ephemeral models that `test` reads. */
  drafts: readonly ProjectNode[];
  readonly notes: string[];
  inlined: readonly ProjectNode[];
  fingerprints?: InputFingerprints;
  sql?: string;
}

export type TestOutcome = TestEvaluation & Partial<TestRunResult>;

/** A sentence that explains why a test cannot run natively and requires dbt. */
export type UnsupportedReason = string;
