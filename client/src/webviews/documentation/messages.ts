import type {
  DocumentationCatalog,
  DocumentationChange,
  DownstreamColumn,
  NodeDocumentation,
  NodeRequestParams,
  SyncProposal,
} from "../../../../server/src/protocol/documentation.ts";
import type { DisplayStatus } from "../shared/display-status.ts";
import type { ParsedDescription } from "./state/parsed-descriptions.ts";
import type { PendingEditsPatch } from "./state/pending-edits.ts";

export interface DisplayResult {
  readonly status: DisplayStatus;
  readonly summary: string;
  readonly message?: string;
  readonly tablesRead?: string;
  readonly actions: readonly TestAction[];
}

export type TestAction = "run" | "runDraft" | "failingRows" | "sql" | "build";

export interface Notice {
  readonly kind: "info" | "error";
  readonly text: string;
  readonly canUndo?: boolean;
}

/** State that the extension host owns and the webview only displays. */
export interface EditorContext {
  readonly catalog: DocumentationCatalog;
  readonly results: Readonly<Record<string, DisplayResult>>;
  /** Path of the YAML file that a save writes, relative to the project directory. */
  readonly file: string;
  readonly otherEditedNodeCount: number;
  /** Progress label of the running job, or null if idle. */
  readonly activity: string | null;
  readonly notice: Notice | null;
}

export type ToEditor =
  | { readonly type: "show"; readonly documentation: NodeDocumentation; readonly pendingEdits: PendingEditsPatch }
  | { readonly type: "context"; readonly values: Partial<EditorContext> }
  | ({ readonly nodeId: string } & (
      | { readonly type: "refresh"; readonly documentation: NodeDocumentation; readonly saved?: PendingEditsPatch }
      | { readonly type: "undone"; readonly saved: PendingEditsPatch }
      | { readonly type: "parsedDescription"; readonly slot: string; readonly parsed: ParsedDescription }
      | { readonly type: "sync"; readonly proposal: SyncProposal }
      | { readonly type: "downstream"; readonly column: string; readonly targets: readonly DownstreamColumn[] }
    ));

export interface SavePayload {
  readonly changes: readonly DocumentationChange[];
  /** The pending edits from which `changes` were computed. */
  readonly entries: PendingEditsPatch;
}

/** A user action on the displayed node, sent to the extension host. */
export type EditorCommand =
  | { readonly type: "patch"; readonly patch: PendingEditsPatch }
  | { readonly type: "parseDescription"; readonly slot: string; readonly text: string }
  | { readonly type: "save"; readonly save: SavePayload }
  | { readonly type: "runTests"; readonly save: SavePayload; readonly excludedIds: readonly string[] }
  | { readonly type: "test"; readonly action: TestAction; readonly id: string }
  | { readonly type: "downstream"; readonly column: string }
  | { readonly type: "sync" | "checkContract" | "chooseFile" | "openYaml" | "openNode" | "otherDrafts" }
  | { readonly type: "discard" | "undo" | "cancel" };

export type FromEditor =
  { readonly type: "ready"; readonly restore?: NodeRequestParams } | (EditorCommand & { readonly node: EditedNode });

export interface EditedNode extends NodeRequestParams {
  readonly projectUri: string;
  readonly label: string;
}
