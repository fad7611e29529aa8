import * as vscode from "vscode";
import { previewableCtesRequest } from "../../../server/src/protocol/query.ts";
import type { App } from "../app.ts";
import { getResultsView, RESULTS_VIEW } from "./view.ts";

export function registerResults(app: App): void {
  const view = getResultsView(app);
  app.registerCommand("plumbline.preview", (argument?: unknown) => {
    const editor = vscode.window.activeTextEditor;
    const uri = argument instanceof vscode.Uri ? argument : editor?.document.uri;
    if (!uri) throw new Error(vscode.l10n.t("Open a model to preview it."));
    const selection = editor?.document.uri.toString() === uri.toString() ? editor.selection : undefined;
    return view.preview(uri, { range: selection?.isEmpty ? undefined : selection });
  });
  app.registerCommand("plumbline.previewPart", (uri: vscode.Uri, cte?: string) => view.preview(uri, { cte }));
  app.registerCommand("plumbline.previewCte", async () => {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const ctes = uri && (await app.request(previewableCtesRequest, { uri: uri.toString() }));
    if (!uri || !ctes?.length) throw new Error(vscode.l10n.t("Open a model that has CTEs."));
    const names = ctes.map(({ name }) => name);
    const cte = await vscode.window.showQuickPick(names, { title: vscode.l10n.t("Preview a CTE") });
    if (cte) await view.preview(uri, { cte });
  });
  app.context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(RESULTS_VIEW, view, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    vscode.languages.registerCodeLensProvider(
      { scheme: "file", pattern: "**/*.sql" },
      { provideCodeLenses: (document, token) => getPreviewLenses(app, document.uri, token) },
    ),
  );
}

async function getPreviewLenses(
  app: App,
  uri: vscode.Uri,
  token: vscode.CancellationToken,
): Promise<vscode.CodeLens[]> {
  const ctes = await app.request(previewableCtesRequest, { uri: uri.toString() }, token);
  if (!ctes) return [];
  const createLens = (range: vscode.Range, title: string, cte?: string): vscode.CodeLens =>
    new vscode.CodeLens(range, { title, command: "plumbline.previewPart", arguments: [uri, cte] });
  const visibleCtes = vscode.workspace.getConfiguration("plumbline", uri).get("preview.cteLenses") ? ctes : [];
  return [
    createLens(new vscode.Range(0, 0, 0, 0), vscode.l10n.t("Preview")),
    ...visibleCtes.map(({ name, range }) =>
      createLens(app.client.protocol2CodeConverter.asRange(range), vscode.l10n.t("Preview CTE {0}", name), name),
    ),
  ];
}
