import { NotificationType, RequestType } from "vscode-languageserver-protocol";

export interface ProjectStatus {
  readonly name: string;
  readonly adapter: string;
  readonly target: string;
  readonly targets: readonly string[];
  /** Set when Sync and Generate model read from another target. */
  readonly metadataTarget?: string;
  /** Why dbt_project.yml or the profile could not be read. */
  readonly errorMessage?: string;
}

export interface SetupCheck {
  readonly check: string;
  readonly status: "ok" | "warning" | "error";
  readonly detail: string;
}

/** Returns null when `uri` is not in a project. Without `uri`, returns the workspace's first project. */
export const projectStatusRequest = new RequestType<
  { readonly uri?: string },
  (ProjectStatus & { /** The URI of the project's dbt_project.yml. */ readonly uri: string }) | null,
  unknown
>("plumbline/projectStatus");

export const chooseTargetRequest = new RequestType<{ readonly uri: string; readonly target: string }, null, unknown>(
  "plumbline/chooseTarget",
);

export const checkSetupRequest = new RequestType<
  { readonly uri: string; readonly runId?: number },
  readonly SetupCheck[],
  unknown
>("plumbline/checkSetup");

/** Sent as each check begins, for a request that has a `runId`. */
export const setupProgressNotification = new NotificationType<{
  readonly runId: number;
  readonly done: readonly SetupCheck[];
  readonly current: string;
}>("plumbline/setupProgress");

const STATUS_SYMBOLS = { ok: "✓", warning: "!", error: "✗" } as const;

/** Formats a check for both the editor and the CLI. */
export function formatSetupCheck({ check, status, detail }: SetupCheck): string {
  return `${STATUS_SYMBOLS[status]} ${check.padEnd(11)} ${detail.replaceAll("\n", `\n${" ".repeat(14)}`)}`;
}
