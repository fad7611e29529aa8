import * as vscode from "vscode";
import { type LineageNode, lineageNodeRequest } from "../../../server/src/protocol/lineage.ts";
import type { App } from "../app.ts";
import { type Cursor, getCurrentCursor, onCursorMoved } from "../cursor.ts";

/** Tracks the most recent node under the cursor. Queries the server only while a lineage view is visible. */
export class ActiveNode {
  private readonly app: App;
  node: LineageNode | undefined;
  private readonly moveEmitter = new vscode.EventEmitter<LineageNode>();
  /** Fires when a different node becomes active, not when the same node is updated. */
  readonly onMoved: vscode.Event<LineageNode> = this.moveEmitter.event;
  /** True while a request is pending. The first request blocks until the project is indexed. */
  isSearching = false;
  private readonly searchEmitter = new vscode.EventEmitter<void>();
  readonly onSearchingChanged: vscode.Event<void> = this.searchEmitter.event;
  private readonly visibleViews = new Set<object>();
  private lastRequestId = 0;

  constructor(app: App) {
    this.app = app;
    app.context.subscriptions.push(
      this.moveEmitter,
      this.searchEmitter,
      onCursorMoved(() => this.update()),
      app.onChanged(() => this.update()),
    );
  }

  setViewVisibility(view: object, isVisible: boolean): void {
    this.visibleViews[isVisible ? "add" : "delete"](view);
    this.update();
  }

  private update(): void {
    const cursor = getCurrentCursor();
    if (cursor && this.visibleViews.size > 0) this.moveTo(cursor).catch((error) => this.app.log.error(error));
  }

  private setSearching(isSearching: boolean): void {
    this.isSearching = isSearching;
    this.searchEmitter.fire();
  }

  private async moveTo(cursor: Cursor): Promise<void> {
    const requestId = ++this.lastRequestId;
    this.setSearching(true);
    const node = await this.app.request(lineageNodeRequest, cursor).finally(() => {
      if (requestId === this.lastRequestId) this.setSearching(false);
    });
    if (!node || requestId !== this.lastRequestId) return;
    const isSame = node.id === this.node?.id && node.location.uri === this.node.location.uri;
    this.node = node;
    if (!isSame) this.moveEmitter.fire(node);
  }
}
