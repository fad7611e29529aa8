import { dequal } from "dequal/lite";
import * as vscode from "vscode";
import type { RequestType } from "vscode-languageclient/node";
import {
  columnPathRequest,
  type LineageNode,
  lineageAdjacentNodesRequest,
  lineageColumnsRequest,
  lineageNodeRequest,
} from "../../../server/src/protocol/lineage.ts";
import type { App } from "../app.ts";
import { revealLocation } from "../cursor.ts";
import { getErrorMessage } from "../messages.ts";
import { getTestService } from "../testing/service.ts";
import { loadWebview } from "../webview-host.ts";
import type { FromLineage, LineageState, VisibleGraph } from "../webviews/lineage/messages.ts";
import type { ActiveNode } from "./active-node.ts";
import { computeBadges } from "./badges.ts";
import { GraphExpansion } from "./graph-expansion.ts";

/** The lineage graph around the active node. */
export class LineagePanel {
  private readonly app: App;
  private readonly view: vscode.WebviewView;
  private readonly active: ActiveNode;
  private expansion: GraphExpansion | undefined;
  private graph: VisibleGraph | undefined;
  /** ID of the node whose file is being opened from the graph. Activating that node does not change the root. */
  private openingId: string | undefined;
  /** Server responses by method and parameters. Cleared when the project changes. */
  private readonly responseCache = new Map<string, Promise<unknown>>();
  private lastRequestId = 0;

  constructor(app: App, view: vscode.WebviewView, active: ActiveNode) {
    this.app = app;
    this.view = view;
    this.active = active;
    const listeners = vscode.Disposable.from(
      view.webview.onDidReceiveMessage((message: FromLineage) => this.handleMessage(message)),
      view.onDidChangeVisibility(() => {
        active.setViewVisibility(view, view.visible);
        void this.update();
      }),
      active.onSearchingChanged(() => this.sendLoadingState()),
      active.onMoved((node) => this.handleActiveNode(node)),
      app.onChanged(() => {
        this.responseCache.clear();
        void this.update();
      }),
      getTestService(app).onDidChange(() => this.sendBadges().catch((error) => app.log.error(error))),
    );
    view.onDidDispose(() => {
      active.setViewVisibility(view, false);
      listeners.dispose();
    });
    loadWebview(view.webview, app.context, "lineage");
    active.setViewVisibility(view, true);
  }

  private handleActiveNode(node: LineageNode): void {
    if (this.expansion && node.id === this.openingId) this.expansion.listedId = node.id;
    else this.expansion = new GraphExpansion(node);
    this.openingId = undefined;
    void this.update(true);
  }

  private handleMessage(message: FromLineage): void {
    if (message.type === "ready") {
      this.graph = undefined;
      this.expansion ??= this.active.node && new GraphExpansion(this.active.node);
      this.sendLoadingState();
    }
    const { expansion } = this;
    if (!expansion) return;
    const getNode = (id: string): LineageNode => this.graph?.nodes.find((node) => node.id === id) ?? expansion.root;
    if (message.type === "toggle" || message.type === "showAll") expansion[message.type](message);
    else if (message.type === "listColumns") expansion.listedId = message.id;
    else if (message.type === "center") this.expansion = new GraphExpansion(getNode(message.id));
    else if (message.type === "open") {
      this.openingId = message.id;
      revealLocation(this.app, getNode(message.id).location).catch((error) => this.app.showError(error));
    } else if (message.type === "chooseColumn") {
      // Makes the column's node the root: only ancestors and descendants of the root can be laid out.
      const owner = getNode(message.column?.id ?? expansion.root.id);
      this.expansion = owner.id === expansion.root.id ? expansion : new GraphExpansion(owner);
      this.expansion.selectedColumn = message.column;
    }
    void this.update(true);
  }

  private async update(isUserInitiated = false): Promise<void> {
    const { expansion } = this;
    if (!expansion || !this.view.visible) return;
    const requestId = ++this.lastRequestId;
    if (isUserInitiated) this.post({ isLoading: true });
    try {
      const graph = await this.load(expansion);
      if (requestId !== this.lastRequestId) return;
      const graphUpdate = dequal(graph, this.graph) ? {} : { graph };
      this.graph = graph;
      this.view.description = expansion.root.label;
      this.post({ ...graphUpdate, isLoading: false, error: null });
      await this.sendBadges();
    } catch (error) {
      this.responseCache.clear();
      if (requestId === this.lastRequestId) this.post({ isLoading: false, error: getErrorMessage(error) });
    }
  }

  private async load(exploration: GraphExpansion): Promise<VisibleGraph> {
    const { uri, range } = exploration.root.location;
    const current = await this.requestCached(lineageNodeRequest, { uri, position: range.start });
    if (current?.id === exploration.root.id) exploration.root = current;
    return exploration.load({
      getAdjacentNodes: ({ id, direction }) => this.requestCached(lineageAdjacentNodesRequest, { uri, id, direction }),
      getColumns: (id) => this.requestCached(lineageColumnsRequest, { uri, id }),
      getColumnPath: (column) => this.requestCached(columnPathRequest, { uri, ...column }),
    });
  }

  private requestCached<Params, Result>(type: RequestType<Params, Result, unknown>, params: Params): Promise<Result> {
    const key = JSON.stringify([type.method, params]);
    const response = this.responseCache.get(key) ?? this.app.request(type, params);
    this.responseCache.set(key, response);
    return response as Promise<Result>;
  }

  private sendLoadingState(): void {
    if (!this.expansion) this.post({ isLoading: this.active.isSearching });
  }

  private async sendBadges(): Promise<void> {
    const { expansion, graph } = this;
    if (!expansion || !graph || !this.view.visible) return;
    this.post({ badges: await computeBadges(this.app, expansion.root.location.uri, graph.nodes) });
  }

  private post(state: LineageState): void {
    void this.view.webview.postMessage(state);
  }
}
