import { dequal } from "dequal/lite";
import * as vscode from "vscode";
import {
  documentationCatalogRequest,
  documentationRequest,
  type NodeDocumentation,
  type NodeRequestParams,
} from "../../../server/src/protocol/documentation.ts";
import type { App } from "../app.ts";
import type { Cursor } from "../cursor.ts";
import type { EditedNode, EditorContext, ToEditor } from "../webviews/documentation/messages.ts";
import type { PendingEditsPatch } from "../webviews/documentation/state/pending-edits.ts";
import { getProjectRoot, getRelativePath } from "../yaml-file.ts";
import type { PendingEditStore } from "./pending-edit-store.ts";
import { getDisplayResults } from "./test-results.ts";

/** Keeps the node displayed in the webview in sync with the server. */
export class DocumentationView {
  private readonly app: App;
  private readonly panel: vscode.WebviewPanel;
  private readonly editStore: PendingEditStore;
  displayed: NodeDocumentation | undefined;
  private sentContext: Partial<EditorContext> = {};
  private lastFollowId = 0;
  private lastRefreshId = 0;

  constructor(app: App, panel: vscode.WebviewPanel, editStore: PendingEditStore) {
    this.app = app;
    this.panel = panel;
    this.editStore = editStore;
  }

  /** Clears the record of sent state. Called when the webview loads or reloads. */
  reset(): void {
    this.displayed = undefined;
    this.sentContext = {};
  }

  post(message: ToEditor): void {
    void this.panel.webview.postMessage(message);
  }

  /** Sends the entries of `values` that differ from those already sent. */
  updateContext(values: Partial<EditorContext>): void {
    const changedEntries = Object.entries(values).filter(
      ([key, value]) => !dequal(this.sentContext[key as keyof EditorContext], value),
    );
    this.sentContext = { ...this.sentContext, ...values };
    if (changedEntries.length > 0) this.post({ type: "context", values: Object.fromEntries(changedEntries) });
  }

  /** Displays the node at `target`. If there is none, keeps the current node and returns false. */
  async showNodeAt(target: Cursor | NodeRequestParams): Promise<boolean> {
    const requestId = ++this.lastFollowId;
    const documentation = await this.app.request(documentationRequest, target);
    if (documentation && requestId === this.lastFollowId && !this.isDisplayed(documentation))
      await this.show(documentation);
    return documentation !== null;
  }

  async show(documentation: NodeDocumentation): Promise<void> {
    this.displayed = documentation;
    this.panel.title = vscode.l10n.t("Docs: {0}", documentation.label);
    this.updateContext({ notice: null, results: {} });
    this.sendSaveLocation();
    this.post({ type: "show", documentation, pendingEdits: [...this.editStore.getEdits(documentation)] });
    await Promise.all([this.sendResults(), this.sendCatalog()]);
  }

  /** Sends `saved` in the same message as the reloaded documentation, so that the webview applies both atomically. */
  async refresh(saved?: PendingEditsPatch): Promise<void> {
    const previous = this.displayed;
    if (!previous) return;
    const requestId = ++this.lastRefreshId;
    const { uri, nodeId } = previous;
    const current = await this.app.request(documentationRequest, { uri, nodeId });
    const documentation = current ?? { ...previous, readOnly: createMissingNode(previous).readOnly };
    if (!this.isDisplayed(documentation) || (!saved && requestId !== this.lastRefreshId)) return;
    if (!saved && dequal(documentation, this.displayed)) return;
    this.displayed = documentation;
    this.post({ type: "refresh", nodeId, documentation, saved });
    this.sendSaveLocation();
    await this.sendResults();
  }

  isDisplayed(node: Pick<NodeDocumentation, "nodeId" | "projectUri">): boolean {
    return this.displayed?.nodeId === node.nodeId && this.displayed.projectUri === node.projectUri;
  }

  sendSaveLocation(): void {
    if (!this.displayed) return;
    const { entry, fileChoices } = this.displayed;
    const file = entry?.uri ?? this.editStore.getFile(this.displayed) ?? fileChoices[0];
    const otherEditedNodeCount = this.editStore.listOtherNodes(this.displayed).length;
    this.updateContext({
      file: file ? getRelativePath(getProjectRoot(this.displayed), file) : "",
      otherEditedNodeCount,
    });
  }

  async sendResults(): Promise<void> {
    const { displayed } = this;
    if (!displayed) return;
    const results = await getDisplayResults(this.app, displayed);
    if (this.displayed === displayed) this.updateContext({ results });
  }

  async sendCatalog(): Promise<void> {
    const { displayed } = this;
    if (!displayed) return;
    const catalog = await this.app.request(documentationCatalogRequest, { uri: displayed.uri });
    if (this.isDisplayed(displayed)) this.updateContext({ catalog });
  }
}

/** Creates a read-only placeholder for a renamed or deleted node, so that its pending edits stay accessible. */
export function createMissingNode({ uri, nodeId, projectUri, label }: EditedNode): NodeDocumentation {
  return {
    uri,
    nodeId,
    projectUri,
    label,
    resourceType: "model",
    readOnly: vscode.l10n.t(
      "{0} is no longer in the project. Its unsaved changes are retained until it is restored.",
      label,
    ),
    description: "",
    tags: [],
    constraints: [],
    tests: [],
    columns: [],
    otherTests: [],
    fileChoices: [],
    contractEnforced: false,
    platform: "",
    constraintSupport: {},
  };
}
