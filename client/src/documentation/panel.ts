import { posix } from "node:path";
import * as vscode from "vscode";
import {
  type DownstreamColumn,
  docCallsRequest,
  documentationRequest,
  downstreamColumnsRequest,
  type NodeDocumentation,
  type NodeRequestParams,
  syncDocumentationRequest,
} from "../../../server/src/protocol/documentation.ts";
import type { App } from "../app.ts";
import { getCurrentCursor, onCursorMoved, revealLocation } from "../cursor.ts";
import { getErrorMessage } from "../messages.ts";
import { runPrompts } from "../prompts.ts";
import { getTestService } from "../testing/service.ts";
import { loadWebview } from "../webview-host.ts";
import type { EditedNode, FromEditor, Notice, SavePayload } from "../webviews/documentation/messages.ts";
import { findDownstreamConflicts, findPendingEditConflicts } from "../webviews/documentation/state/conflicts.ts";
import {
  clearSavedEdits,
  type PendingEditsPatch,
  restoreSavedEdits,
} from "../webviews/documentation/state/pending-edits.ts";
import { getProjectRoot, pickYamlFile } from "../yaml-file.ts";
import type { ContractChecker } from "./contract.ts";
import type { PendingEditStore } from "./pending-edit-store.ts";
import { type SavedTexts, saveChanges, undoSave } from "./saving.ts";
import { getTestIds, runTestAction } from "./test-results.ts";
import { createMissingNode, DocumentationView } from "./view.ts";

/** Controller of the documentation editor: tracks the cursor and handles messages from the webview. */
export class DocumentationPanel {
  private readonly app: App;
  readonly panel: vscode.WebviewPanel;
  private readonly editStore: PendingEditStore;
  private readonly contractChecker: ContractChecker;
  private readonly view: DocumentationView;
  private cancellation: vscode.CancellationTokenSource | undefined;
  private lastSave:
    | { readonly node: EditedNode; readonly entries: PendingEditsPatch; readonly savedTexts: SavedTexts }
    | undefined;
  /** The columns listed in the latest downstream review. */
  private downstreamTargets: readonly DownstreamColumn[] = [];
  private isClosed = false;

  constructor(app: App, panel: vscode.WebviewPanel, editStore: PendingEditStore, contractChecker: ContractChecker) {
    this.app = app;
    this.panel = panel;
    this.editStore = editStore;
    this.contractChecker = contractChecker;
    this.view = new DocumentationView(app, panel, editStore);
    const createVisibleListener = (update: () => Promise<unknown>) => (): void => {
      if (panel.visible) update().catch((error) => this.reportError(error));
    };
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message: FromEditor) =>
        this.handleMessage(message).catch((error) => this.reportError(error)),
      ),
      onCursorMoved(createVisibleListener(() => this.followCursor())),
      app.onChanged(createVisibleListener(() => (this.view.displayed ? this.view.refresh() : this.followCursor()))),
      getTestService(app).onDidChange(createVisibleListener(() => this.view.sendResults())),
      panel.onDidChangeViewState(
        createVisibleListener(() =>
          Promise.all([this.view.refresh(), this.view.sendResults(), this.view.sendCatalog()]),
        ),
      ),
    );
    panel.onDidDispose(() => {
      this.isClosed = true;
      this.cancellation?.cancel();
      listeners.dispose();
    });
    loadWebview(panel.webview, app.context, "documentation");
  }

  async followCursor(): Promise<void> {
    const cursor = getCurrentCursor();
    if (cursor) await this.view.showNodeAt(cursor);
  }

  private async handleMessage(message: FromEditor): Promise<unknown> {
    if (message.type === "ready") return this.initializePage(message.restore);
    const { node } = message;
    const { app, view } = this;
    switch (message.type) {
      case "patch":
        this.editStore.patch(node, message.patch);
        return view.updateContext({ notice: null });
      case "parseDescription": {
        const { slot, text } = message;
        const calls = await app.request(docCallsRequest, { text });
        return view.post({ type: "parsedDescription", nodeId: node.nodeId, slot, parsed: { text, calls } });
      }
      case "save":
        return this.save(node, message.save);
      case "undo":
        return this.undo();
      case "discard":
        return this.discard(node);
      case "cancel":
        return this.cancellation ? this.cancellation.cancel() : getTestService(app).cancelRun();
      case "sync":
        return this.runExclusive(vscode.l10n.t("Reading the columns of {0}…", node.label), async (token) => {
          const proposal = await app.request(syncDocumentationRequest, node, token);
          if (view.isDisplayed(node)) view.post({ type: "sync", nodeId: node.nodeId, proposal });
        });
      case "downstream":
        return this.runExclusive(vscode.l10n.t("Tracing {0} downstream…", message.column), async (token) => {
          const { column } = message;
          const targets = await app.request(downstreamColumnsRequest, { ...node, column }, token);
          this.downstreamTargets = targets;
          if (view.isDisplayed(node)) view.post({ type: "downstream", nodeId: node.nodeId, column, targets });
        });
      case "checkContract":
        return this.checkContract(node);
      case "runTests":
        return this.runTests(node, message.save, message.excludedIds);
      case "test":
        return runTestAction(app, node.uri, message.id, message.action);
      case "chooseFile":
        return this.chooseFile(node);
      case "otherDrafts":
        return this.pickEditedNode(node);
      case "openYaml":
        return revealLocation(app, view.displayed?.entry ?? node);
      case "openNode":
        return revealLocation(app, view.displayed?.entry?.uri === node.uri ? view.displayed.entry : node);
    }
  }

  private async initializePage(restore: NodeRequestParams | undefined): Promise<void> {
    this.view.reset();
    // Locks the editor group, so that a file opened while the panel has focus goes to another group.
    const { activeTabGroup, all } = vscode.window.tabGroups;
    if (this.panel.active && activeTabGroup.tabs.length === 1 && all.length > 1) {
      void vscode.commands.executeCommand("workbench.action.lockEditorGroup");
    }
    if (!restore || !(await this.view.showNodeAt(restore))) await this.followCursor();
  }

  /** Runs `job` with a cancellable progress indicator in the webview. Returns undefined if another job is running. */
  private async runExclusive<Result>(
    activity: string,
    job: (token: vscode.CancellationToken) => Promise<Result>,
  ): Promise<Result | undefined> {
    if (this.cancellation) return undefined;
    const cancellation = new vscode.CancellationTokenSource();
    this.cancellation = cancellation;
    this.view.updateContext({ activity, notice: null });
    try {
      return await job(cancellation.token);
    } catch (error) {
      if (cancellation.token.isCancellationRequested) return undefined;
      throw error;
    } finally {
      this.cancellation = undefined;
      this.view.updateContext({ activity: null });
    }
  }

  /** Returns true if `changes` were saved. */
  private async save(node: EditedNode, { changes, entries }: SavePayload): Promise<boolean | undefined> {
    return this.runExclusive(vscode.l10n.t("Saving…"), async (token) => {
      const file = this.editStore.getFile(node);
      const files = file === undefined ? undefined : { [node.nodeId]: file };
      const displayed = this.view.isDisplayed(node) ? this.view.displayed : undefined;
      const findConflicts = (): Promise<string[]> => this.findConflicts(node, displayed, { changes, entries });
      const savedTexts = await saveChanges(this.app, { uri: node.uri, changes, files }, findConflicts, token);
      if (!savedTexts) return false;
      this.editStore.patch(node, clearSavedEdits(this.editStore.getEdits(node), entries));
      if (file && entries.length > 0) this.editStore.setFile(node, undefined);
      this.lastSave = { node, entries, savedTexts };
      if (this.view.isDisplayed(node)) await this.view.refresh(entries);
      const names = [...savedTexts.keys()].map((uri) => posix.basename(vscode.Uri.parse(uri).path));
      const text =
        names.length > 0
          ? vscode.l10n.t("Saved to {0}.", names.join(", "))
          : vscode.l10n.t("No changes to save: the file already has these values.");
      this.showNotice({ kind: "info", text, canUndo: names.length > 0 });
      return true;
    });
  }

  private async findConflicts(
    node: EditedNode,
    displayed: NodeDocumentation | undefined,
    save: SavePayload,
  ): Promise<string[]> {
    const conflicts: string[] = [];
    for (const nodeId of new Set(save.changes.map((change) => change.nodeId))) {
      const current = await this.app.request(documentationRequest, { uri: node.uri, nodeId });
      if (!current) continue;
      if (nodeId === node.nodeId) conflicts.push(...findPendingEditConflicts(current, displayed, save.entries));
      else {
        const changes = save.changes.filter((change) => change.nodeId === nodeId);
        conflicts.push(
          ...changes.flatMap((change) => findDownstreamConflicts(current, this.downstreamTargets, change)),
        );
      }
    }
    return conflicts;
  }

  /** Reverts the last save and restores its entries as pending edits. */
  private async undo(): Promise<void> {
    const { lastSave } = this;
    if (!lastSave || !(await undoSave(this.app, lastSave.savedTexts))) return;
    const { node, entries } = lastSave;
    this.lastSave = undefined;
    this.editStore.patch(node, restoreSavedEdits(this.editStore.getEdits(node), entries));
    await this.view.showNodeAt(node);
    await this.view.refresh();
    this.view.post({ type: "undone", nodeId: node.nodeId, saved: entries });
    this.view.updateContext({ notice: null });
  }

  private async discard(node: EditedNode): Promise<void> {
    const question = vscode.l10n.t("Discard the unsaved documentation of {0}?", node.label);
    if (!(await vscode.window.showWarningMessage(question, { modal: true }, vscode.l10n.t("Discard")))) return;
    this.editStore.discard(node);
    if (this.view.displayed) await this.view.show(this.view.displayed);
  }

  private async runTests(node: EditedNode, save: SavePayload, excludedIds: readonly string[]): Promise<void> {
    if (save.changes.length > 0 && !(await this.save(node, save))) return;
    const documentation = await this.app.request(documentationRequest, node);
    const tests = documentation ? getTestIds(documentation).filter((id) => !excludedIds.includes(id)) : [];
    if (tests.length > 0) await getTestService(this.app).run(node.uri, { tests });
    else
      this.showNotice({
        kind: "info",
        text: vscode.l10n.t("No tests were run. Select at least one on the Tests tab."),
      });
  }

  private async checkContract(node: EditedNode): Promise<void> {
    const activity = vscode.l10n.t("Checking the contract of {0}…", node.label);
    const checkResult = await this.runExclusive(activity, (token) => this.contractChecker.check(node, token));
    if (!checkResult) return;
    const caveat =
      this.editStore.getEdits(node).size > 0 ? [vscode.l10n.t("Unsaved documentation changes were not checked.")] : [];
    const text = [checkResult.summary, ...checkResult.differences, ...caveat].join("\n");
    this.showNotice({ kind: checkResult.isSatisfied ? "info" : "error", text });
  }

  private async chooseFile(node: EditedNode): Promise<void> {
    const title = vscode.l10n.t("The YAML file for {0}", node.label);
    const file = await runPrompts(title, (prompts) =>
      pickYamlFile(prompts, getProjectRoot(node), this.view.displayed?.fileChoices ?? []),
    );
    if (!file) return;
    this.editStore.setFile(node, file);
    this.view.sendSaveLocation();
  }

  private async pickEditedNode(node: EditedNode): Promise<void> {
    const items = this.editStore.listOtherNodes(node).map((owner) => ({
      label: owner.label,
      description: vscode.workspace.asRelativePath(vscode.Uri.parse(owner.uri)),
      owner,
    }));
    const picked = await vscode.window.showQuickPick(items, { title: vscode.l10n.t("Unsaved documentation") });
    if (picked && !(await this.view.showNodeAt(picked.owner))) await this.view.show(createMissingNode(picked.owner));
  }

  private showNotice(notice: Notice): void {
    this.view.updateContext({ notice });
  }

  private reportError(error: unknown): void {
    if (this.isClosed) return;
    if (!this.view.displayed) this.app.showError(error);
    else {
      const text = getErrorMessage(error);
      this.app.log.error(text);
      this.showNotice({ kind: "error", text });
    }
  }
}
