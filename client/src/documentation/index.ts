import * as vscode from "vscode";
import { documentationRequest } from "../../../server/src/protocol/documentation.ts";
import type { App } from "../app.ts";
import { getCurrentCursor } from "../cursor.ts";
import { escapeLinks } from "../messages.ts";
import { ContractChecker } from "./contract.ts";
import { DocumentationPanel } from "./panel.ts";
import { PendingEditStore } from "./pending-edit-store.ts";

const VIEW_TYPE = "plumbline.documentation";

export function registerDocumentation(app: App): void {
  const editStore = new PendingEditStore(app.context.workspaceState);
  const contractChecker = new ContractChecker(app);
  let openPanel: DocumentationPanel | undefined;

  // Only one panel may be open, so that pending edits have a single writer.
  const attachPanel = (panel: vscode.WebviewPanel): void => {
    openPanel?.panel.dispose();
    openPanel = new DocumentationPanel(app, panel, editStore, contractChecker);
    panel.onDidDispose(() => {
      openPanel = undefined;
    });
  };

  app.context.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      deserializeWebviewPanel: async (panel) => attachPanel(panel),
    }),
  );

  app.registerCommand("plumbline.openDocumentation", async () => {
    if (openPanel) {
      const followPromise = openPanel.followCursor();
      openPanel.panel.reveal();
      return followPromise;
    }
    const title = vscode.l10n.t("Documentation");
    const options = { retainContextWhenHidden: true };
    attachPanel(vscode.window.createWebviewPanel(VIEW_TYPE, title, vscode.ViewColumn.Beside, options));
  });

  app.registerCommand("plumbline.checkContract", async () => {
    const cursor = getCurrentCursor();
    const model = cursor && (await app.request(documentationRequest, cursor));
    if (model?.resourceType !== "model") {
      throw new Error(vscode.l10n.t("Open a model, or put the cursor in its YAML entry, to check its contract."));
    }
    const title = vscode.l10n.t("Checking the contract of {0}…", model.label);
    const { isSatisfied, summary } = await app.withProgress(title, (token) => contractChecker.check(model, token));
    if (!isSatisfied) await vscode.commands.executeCommand("workbench.actions.view.problems");
    void (isSatisfied ? vscode.window.showInformationMessage : vscode.window.showErrorMessage)(escapeLinks(summary));
  });
}
