import * as vscode from "vscode";
import { l10n } from "vscode";
import { chooseTargetRequest, type ProjectStatus, projectStatusRequest } from "../../../server/src/protocol/setup.ts";
import type { App } from "../app.ts";
import { storeSelectedTarget } from "../shell/selected-targets.ts";
import { type CurrentUriGetter, escapeIcons } from "./status-bar.ts";

interface TargetPickItem extends vscode.QuickPickItem {
  readonly target?: string;
  readonly command?: string;
}

export function registerTargets(app: App, getCurrentUri: CurrentUriGetter): void {
  const getCurrentStatus = async (): Promise<(ProjectStatus & { uri: string }) | null> => {
    const uri = await getCurrentUri();
    return uri ? app.request(projectStatusRequest, { uri }) : null;
  };

  app.registerCommand("plumbline.switchTarget", async () => {
    const status = await getCurrentStatus();
    if (!status) return;
    const choice = await vscode.window.showQuickPick<TargetPickItem>(
      [
        ...createTargetItems(status.targets, status.target),
        { label: "", kind: vscode.QuickPickItemKind.Separator },
        {
          label: `$(table) ${l10n.t("Choose the metadata target…")}`,
          description: escapeIcons(status.metadataTarget ?? ""),
          command: "plumbline.chooseMetadataTarget",
        },
        {
          label: `$(pulse) ${l10n.t("Check setup")}`,
          detail: status.errorMessage && escapeIcons(status.errorMessage),
          command: "plumbline.checkSetup",
        },
      ],
      { placeHolder: l10n.t("The target that {0} is built and tested in", status.name) },
    );
    if (choice?.command) await vscode.commands.executeCommand(choice.command);
    if (!choice?.target) return;
    await Promise.all([
      storeSelectedTarget(app.context.workspaceState, status.uri, choice.target),
      app.request(chooseTargetRequest, { uri: status.uri, target: choice.target }),
    ]);
  });

  app.registerCommand("plumbline.chooseMetadataTarget", async () => {
    const status = await getCurrentStatus();
    if (!status) return;
    const settings = vscode.workspace.getConfiguration("plumbline", vscode.Uri.parse(status.uri));
    const current = settings.get("metadataTarget", "");
    const choice = await vscode.window.showQuickPick<TargetPickItem>(
      [
        { label: l10n.t("The target in the status bar"), description: current ? undefined : l10n.t("current") },
        ...createTargetItems(status.targets, current),
      ],
      { ignoreFocusOut: true, placeHolder: l10n.t("The target whose tables Sync and Generate model read") },
    );
    if (!choice) return;
    await app.settingChanges.enqueue(() =>
      settings.update("metadataTarget", choice.target ?? "", vscode.ConfigurationTarget.WorkspaceFolder),
    );
  });
}

function createTargetItems(targets: readonly string[], current: string): TargetPickItem[] {
  return targets.map((target) => ({
    label: `$(database) ${escapeIcons(target)}`,
    description: target === current ? l10n.t("current") : undefined,
    target,
  }));
}
