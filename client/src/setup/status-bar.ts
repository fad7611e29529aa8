import * as vscode from "vscode";
import { l10n } from "vscode";
import { type ProjectStatus, projectStatusRequest } from "../../../server/src/protocol/setup.ts";
import type { App } from "../app.ts";

export type CurrentUriGetter = () => Promise<string | undefined>;

/** Shows the project and target of the most recently active project file in the status bar. */
export function showStatusBar(app: App): CurrentUriGetter {
  const item = vscode.window.createStatusBarItem("plumbline.target", vscode.StatusBarAlignment.Left, 10);
  item.name = l10n.t("dbt target");
  item.command = "plumbline.switchTarget";
  let displayedUri: string | undefined;
  let lastRequestId = 0;
  const lastLogLines = new Map<string, string>();

  const updateStatus = async (): Promise<void> => {
    const requestId = ++lastRequestId;
    const active = vscode.window.activeTextEditor?.document.uri;
    const isFile = active?.scheme === "file";
    const activeStatus = isFile ? await app.request(projectStatusRequest, { uri: active.toString() }) : null;
    const status = activeStatus ?? (await app.request(projectStatusRequest, { uri: displayedUri }));
    if (requestId !== lastRequestId) return;
    // `plumbline.inProject` enables menus and keybindings for models. It keeps its value while a panel has focus, so
    // that keybindings work immediately on return, without a server round trip.
    if (isFile) void vscode.commands.executeCommand("setContext", "plumbline.inProject", activeStatus !== null);
    displayedUri = status?.uri;
    if (!status) return item.hide();
    updateStatusBarItem(item, status);
    const line = `${status.name}: target ${status.target}, on ${status.adapter}. ${status.errorMessage ?? ""}`.trim();
    if (lastLogLines.get(status.uri) !== line) app.log[status.errorMessage ? "warn" : "info"](line);
    lastLogLines.set(status.uri, line);
  };
  const refreshStatus = (): void => void updateStatus().catch((error) => app.log.warn(String(error)));

  app.context.subscriptions.push(
    item,
    vscode.window.onDidChangeActiveTextEditor(refreshStatus),
    app.onChanged(refreshStatus),
  );
  refreshStatus();
  return async () => displayedUri ?? app.getCurrentUri();
}

function updateStatusBarItem(item: vscode.StatusBarItem, status: ProjectStatus): void {
  const label = `${status.name}: ${status.target}`;
  item.text = `$(${status.errorMessage ? "warning" : "database"}) ${escapeIcons(label)}`;
  item.backgroundColor = status.errorMessage ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  const accessibleLabel = l10n.t("dbt project {0}, target {1}", status.name, status.target);
  item.accessibilityInformation = { label: [accessibleLabel, status.errorMessage ?? []].flat().join(". ") };
  item.tooltip = [
    status.errorMessage ?? l10n.t("Target {0}, on {1}", status.target, status.adapter),
    status.metadataTarget ? l10n.t("Metadata is read from {0}", status.metadataTarget) : [],
    l10n.t("Click to switch the target or check the setup"),
  ]
    .flat()
    .join("\n");
  item.show();
}

/** Escapes `$(name)`, which VS Code renders as an icon in labels. */
export function escapeIcons(text: string): string {
  return text.replaceAll("$(", "\\$(");
}
