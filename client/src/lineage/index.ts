import * as vscode from "vscode";
import type { Location } from "vscode-languageclient/node";
import type { App } from "../app.ts";
import { revealLocation } from "../cursor.ts";
import { ActiveNode } from "./active-node.ts";
import { LineagePanel } from "./panel.ts";
import { registerTree } from "./tree.ts";

export function registerLineage(app: App): void {
  const active = new ActiveNode(app);
  registerTree(app, active, "parents");
  registerTree(app, active, "children");
  app.context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(
      "plumbline.lineage",
      { resolveWebviewView: (view) => void new LineagePanel(app, view, active) },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
  );
  app.registerCommand("plumbline.showLineage", () => vscode.commands.executeCommand("plumbline.lineage.focus"));
  app.registerCommand("plumbline.openLineageNode", (location: Location) => revealLocation(app, location));
}
