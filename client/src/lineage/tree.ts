import * as vscode from "vscode";
import {
  type LineageDirection,
  type LineageNode,
  lineageAdjacentNodesRequest,
} from "../../../server/src/protocol/lineage.ts";
import type { App } from "../app.ts";
import { getNodeCodicon, getNodeKind } from "../webviews/shared/node-icon.ts";
import type { ActiveNode } from "./active-node.ts";

interface LineageTreeItem {
  readonly node: LineageNode;
  /** The path of node IDs from the active node. Unique even when several paths reach `node`. */
  readonly id: string;
}

export function registerTree(app: App, active: ActiveNode, direction: LineageDirection): void {
  const changeEmitter = new vscode.EventEmitter<void>();
  const view: vscode.TreeView<LineageTreeItem> = vscode.window.createTreeView<LineageTreeItem>(
    `plumbline.${direction}`,
    {
      showCollapseAll: true,
      treeDataProvider: {
        onDidChangeTreeData: changeEmitter.event,
        getTreeItem: (item) => createTreeItem(item, direction),
        async getChildren(parent) {
          const root = active.node;
          if (!root) return [];
          const { node, id } = parent ?? { node: root, id: root.id };
          const adjacentNodes = await app.request(lineageAdjacentNodesRequest, {
            uri: root.location.uri,
            id: node.id,
            direction,
          });
          if (!parent) {
            view.description = root.label;
            const emptyMessage = direction === "parents" ? vscode.l10n.t("No parents.") : vscode.l10n.t("No children.");
            view.message = adjacentNodes.length === 0 ? emptyMessage : undefined;
          }
          return adjacentNodes.map((adjacentNode) => ({ node: adjacentNode, id: `${id} ${adjacentNode.id}` }));
        },
      },
    },
  );
  view.message = vscode.l10n.t("Open a model, seed or snapshot, or put the cursor on a source table.");
  active.setViewVisibility(view, view.visible);
  app.context.subscriptions.push(
    changeEmitter,
    view,
    view.onDidChangeVisibility(({ visible }) => active.setViewVisibility(view, visible)),
    active.onMoved(() => changeEmitter.fire()),
    app.onChanged(() => changeEmitter.fire()),
  );
}

function createTreeItem({ node, id }: LineageTreeItem, direction: LineageDirection): vscode.TreeItem {
  const { Collapsed, None } = vscode.TreeItemCollapsibleState;
  return {
    id,
    label: node.label,
    description: getNodeKind(node),
    tooltip: node.id,
    iconPath: new vscode.ThemeIcon(getNodeCodicon(node)),
    collapsibleState: (direction === "parents" ? node.parentCount : node.childCount) > 0 ? Collapsed : None,
    command: { command: "plumbline.openLineageNode", title: vscode.l10n.t("Open"), arguments: [node.location] },
  };
}
