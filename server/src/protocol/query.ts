import { type Location, NotificationType, type Range, RequestType } from "vscode-languageserver-protocol";

interface QueryColumn {
  readonly name: string;
  readonly type: string;
  readonly isNumeric: boolean;
}

/** Numbers are also strings, to preserve their precision. */
export type QueryRow = readonly (string | null)[];

export interface QueryRows {
  readonly kind: "rows";
  readonly sql: string;
  readonly notes: readonly string[];
  readonly columns: readonly QueryColumn[];
  readonly rows: readonly QueryRow[];
  readonly limit: number;
  /** True if the query has more than `limit` rows. */
  readonly truncated: boolean;
  readonly milliseconds: number;
  readonly bytesScanned?: number;
}

export type QueryResponse<LocationType = Location> =
  QueryRows | { readonly kind: "error"; readonly message: string; readonly sql?: string; readonly at?: LocationType };

export interface QueryProgress {
  readonly state: string;
  readonly bytesScanned?: number;
}

interface QueryParams {
  readonly uri: string;
  /** Identifies the query in progress notifications. */
  readonly queryId: number;
  /** Overrides `dbt.queryLimit`. */
  readonly limit?: number;
}

export const previewRequest = new RequestType<
  QueryParams & { readonly range?: Range; readonly cte?: string },
  QueryResponse,
  unknown
>("plumbline/preview");

export const failingRowsRequest = new RequestType<
  QueryParams & { readonly id: string; readonly draftOf: readonly string[] },
  QueryResponse,
  unknown
>("plumbline/failingRows");

export const queryProgressNotification = new NotificationType<QueryProgress & { readonly queryId: number }>(
  "plumbline/queryProgress",
);

export interface PreviewableCte {
  readonly name: string;
  readonly range: Range;
}

/** Null for a file that cannot be previewed. */
export const previewableCtesRequest = new RequestType<
  { readonly uri: string },
  readonly PreviewableCte[] | null,
  unknown
>("plumbline/previewableCtes");

export const SELECTING_COMMANDS = ["run", "build", "test", "seed", "snapshot", "compile"] as const;
export const PROJECT_COMMANDS = ["deps", "clean", "docs generate"] as const;
export type DbtCommandName = (typeof SELECTING_COMMANDS)[number] | (typeof PROJECT_COMMANDS)[number];
export const FULL_REFRESH_COMMANDS: readonly DbtCommandName[] = ["run", "build", "seed", "compile"];
export const DEFER_COMMANDS: readonly DbtCommandName[] = [
  "run",
  "build",
  "test",
  "snapshot",
  "compile",
  "docs generate",
];

/** The dbt command and arguments of a task. */
export interface DbtInvocation {
  readonly command: DbtCommandName;
  /** dbt's selector syntax. */
  readonly select?: readonly string[];
  readonly exclude?: readonly string[];
  readonly fullRefresh?: boolean;
  readonly defer?: boolean;
  readonly args?: readonly string[];
}

/** Returns the selectors for the nodes of the file `uri`, or in YAML for the entry at `line`. */
export const fileSelectorsRequest = new RequestType<
  { readonly uri: string; readonly line?: number },
  { readonly project: string; readonly nodes: readonly { name: string; kind: string; selector: string }[] },
  unknown
>("plumbline/fileSelectors");

/** Returns the selectors for `nodes` and their unbuilt parents. */
export const missingSelectorsRequest = new RequestType<
  { readonly uri: string; readonly nodes: readonly string[] },
  readonly string[],
  unknown
>("plumbline/missingSelectors");

/** Returns dbt's exit code. dbt is a child process of the server, so its environment and secrets never reach the client. */
export const runDbtRequest = new RequestType<
  DbtInvocation & { readonly uri: string; readonly taskId: number },
  number,
  unknown
>("plumbline/runDbt");

export interface DbtOutput {
  readonly taskId: number;
  readonly text: string;
  readonly level: string;
  /** Set on the line that reports a node's completion. */
  readonly progress?: { readonly done: number; readonly total: number };
}

export const dbtOutputNotification = new NotificationType<DbtOutput>("plumbline/dbtOutput");
