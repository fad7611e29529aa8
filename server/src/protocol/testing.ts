import { type Location, NotificationType, type Range, RequestType } from "vscode-languageserver-protocol";

export type TestStatus = "pass" | "warn" | "fail" | "error" | "skipped";

interface NodeName {
  readonly id: string;
  readonly name: string;
}

export interface TestResult<LocationType = Location> {
  /** dbt's `unique_id`. */
  readonly id: string;
  readonly status: TestStatus;
  /** dbt's failure count: 0 for a pass, undefined for an error or a skip. */
  readonly failures?: number;
  readonly via: "native" | "dbt";
  /** What was tested: the tables as last built, or the current SQL of `drafts`. */
  readonly judged: "table" | "draft";
  readonly drafts: readonly string[];
  /** The tables and views that its query reads, directly or through drafts. `relation` is the name in SQL. */
  readonly tables?: readonly (NodeName & { readonly relation: string })[];
  readonly message: string;
  /** Additional information, such as why dbt ran the test and which steps were omitted. */
  readonly notes: readonly string[];
  readonly milliseconds?: number;
  readonly bytesScanned?: number;
  /** The query for the failing rows. Omitted for a pass. */
  readonly sql?: string;
  /** The source location of the error. */
  readonly errorAt?: LocationType;
  /** The unbuilt nodes that the test reads. */
  readonly missing?: { readonly nodes: readonly NodeName[]; readonly canDraft: boolean };
  /** True if the code changed after the test started. The result must not be displayed as current. */
  readonly outdated?: boolean;
}

/** A test with no state has not been run. */
export type TestState = TestResult | { readonly id: string; readonly status: "running" };

/** A model, seed, snapshot or source that has tests, or a singular test. */
export interface TestOwner extends NodeName {
  readonly kind: string;
  readonly directories: readonly string[];
  readonly uri: string;
  readonly tags: readonly string[];
  /** Changes whenever the owner's tests or their locations may have changed. */
  readonly fingerprint: string;
}

export interface TestInfo extends NodeName {
  readonly ownerId: string;
  /** A short label that distinguishes the test from its siblings. */
  readonly label: string;
  readonly column?: string;
  readonly tags: readonly string[];
  readonly location: Location;
}

export interface TestRef {
  readonly id: string;
  readonly ownerId: string;
}

/** `uri` is the project directory or any file in it. */
interface ProjectParams {
  readonly uri: string;
}

export const testOwnersRequest = new RequestType<ProjectParams, readonly TestOwner[], unknown>("plumbline/testOwners");

export const testsOfOwnersRequest = new RequestType<
  ProjectParams & { readonly owners: readonly string[] },
  readonly TestInfo[],
  unknown
>("plumbline/testsOfOwners");

export interface TestLens {
  readonly range: Range;
  /** `node` is displayed above a model or a singular test, and `test` above one YAML entry. */
  readonly kind: "node" | "test";
  readonly tests: readonly TestRef[];
  readonly canDraft: boolean;
}

export const testLensesRequest = new RequestType<
  ProjectParams,
  { readonly project: string; readonly lenses: readonly TestLens[] } | null,
  unknown
>("plumbline/testLenses");

/** Selects the union of the tests that each field matches. */
export interface TestQuery {
  readonly tests?: readonly string[];
  /** IDs of models, seeds, snapshots or sources. Selects all their tests. */
  readonly nodes?: readonly string[];
  /** dbt's selector syntax. */
  readonly selector?: string;
  /** Selects what `dbt test` runs without arguments: the default selector's tests, or else every test. */
  readonly all?: boolean;
}

export interface SelectedTests {
  readonly project: string;
  readonly tests: readonly TestRef[];
  /** IDs of the models whose current SQL a draft run tests. */
  readonly draftOf?: readonly string[];
}

export const findTestsRequest = new RequestType<ProjectParams & TestQuery, SelectedTests, unknown>(
  "plumbline/findTests",
);

/** Returns the tests to run when `uri` is saved. `before` is its text at the last manual save. */
export const testsForSaveRequest = new RequestType<
  ProjectParams & { readonly before?: string },
  SelectedTests | null,
  unknown
>("plumbline/testsForSave");

export interface RunMode {
  /** Test the current SQL of the model that each test is attached to. */
  readonly draft?: boolean;
  /** Use the current SQL of these models in the tests that read them. */
  readonly draftOf?: readonly string[];
  /** The run was not started by the user, so it must not write to the warehouse. */
  readonly isAutomatic?: boolean;
}

export interface RunTestsParams extends ProjectParams, RunMode {
  readonly runId: number;
  readonly tests: readonly string[];
}

/** Sends one result notification per test before the response. */
export const runTestsRequest = new RequestType<RunTestsParams, null, unknown>("plumbline/runTests");

export const testResultNotification = new NotificationType<{ readonly runId: number; readonly result: TestResult }>(
  "plumbline/testResult",
);

export const testsOutdatedNotification = new NotificationType<{
  readonly project: string;
  readonly tests: readonly string[];
}>("plumbline/testsOutdated");
