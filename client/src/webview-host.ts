import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

/** Loads the bundle of `webviews/<name>/main.ts`. The HTML contains no project data, which is sent as messages. */
export function loadWebview(webview: vscode.Webview, context: vscode.ExtensionContext, name: string): void {
  const directory = vscode.Uri.joinPath(context.extensionUri, "dist", "webviews");
  const getAssetUri = (file: string): vscode.Uri => webview.asWebviewUri(vscode.Uri.joinPath(directory, file));
  const nonce = randomUUID();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}`;
  const translations = encodeURIComponent(JSON.stringify(vscode.l10n.bundle ?? {}));
  webview.options = { enableScripts: true, localResourceRoots: [directory] };
  webview.html = `<!DOCTYPE html>
<html lang="${vscode.env.language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="translations" content="${translations}">
<link rel="stylesheet" href="${getAssetUri("codicon.css")}" id="vscode-codicon-stylesheet">
<link rel="stylesheet" href="${getAssetUri("page.css")}">
</head>
<body><script type="module" nonce="${nonce}" src="${getAssetUri(`${name}.js`)}"></script></body>
</html>`;
}
