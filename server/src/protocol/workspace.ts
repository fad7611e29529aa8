import { NotificationType, RequestType, type WorkspaceEdit } from "vscode-languageserver-protocol";

export interface FolderConfiguration {
  readonly uri: string;
  /** Values by their full name, such as `dbt.queryLimit`. */
  readonly settings: Readonly<Record<string, unknown>>;
  /** The editor's terminal environment variables. A null value unsets the variable. */
  readonly env?: Readonly<Record<string, string | null>>;
  readonly editorPython?: string;
}

export interface InitializationOptions {
  /** Default: true. */
  readonly trusted?: boolean;
  /** Overrides LSP's workspace folders, for a client that has per-folder settings. */
  readonly folders?: readonly FolderConfiguration[];
  /** Settings for all workspace folders, by full name or nested. */
  readonly settings?: Readonly<Record<string, unknown>>;
  /** Target names by dbt_project.yml URI. Sent at initialization, so that no request runs against the wrong target. */
  readonly targets?: Readonly<Record<string, string>>;
}

export const foldersNotification = new NotificationType<{ folders: readonly FolderConfiguration[] }>(
  "plumbline/folders",
);

/** Sent by the server when earlier responses may be stale. */
export const changedNotification = new NotificationType<{ readonly isIndexing: boolean }>("plumbline/changed");

/** Returns every project in the workspace with its directory URI, without loading any. */
export const projectsRequest = new RequestType<object, readonly { uri: string; name: string }[], unknown>(
  "plumbline/projects",
);

/** Returns the directory URI of the project that contains `uri`. */
export const owningProjectRequest = new RequestType<{ readonly uri: string }, string | null, unknown>(
  "plumbline/projectOf",
);

/** An edit that the client applies and saves. The client rejects it if a file's text differs from `originalTexts`. */
export interface CheckedEdit extends WorkspaceEdit {
  /** By URI, the text from which the edits of each existing file were computed. */
  readonly originalTexts?: Readonly<Record<string, string>>;
}
