import * as vscode from "vscode";
import { type LanguageClient, TextEdit } from "vscode-languageclient/node";
import type { CheckedEdit } from "../../../server/src/protocol/workspace.ts";
import { getCreatedUris, getTextEdits } from "../workspace-edits.ts";
import { type ExpectedText, editAndSave } from "./document-writer.ts";

export async function applyAndSave(client: LanguageClient, edit: CheckedEdit): Promise<void> {
  const created = new Set(getCreatedUris(edit));
  const converted = new vscode.WorkspaceEdit();
  const existingFiles: ExpectedText[] = [];
  const newFiles: vscode.Uri[] = [];
  for (const { textDocument, edits } of getTextEdits(edit)) {
    const uri = vscode.Uri.parse(textDocument.uri);
    const changes = await client.protocol2CodeConverter.asTextEdits(edits.filter(TextEdit.is));
    // Creates SQL files with their contents, because VS Code opens a tab per edited file and a source may have
    // hundreds of tables. New YAML files are edited and saved instead, to trigger tests on save.
    if (created.has(textDocument.uri) && uri.path.endsWith(".sql")) {
      converted.createFile(uri, { contents: Buffer.from(changes.map(({ newText }) => newText).join("")) });
      continue;
    }
    if (created.has(textDocument.uri)) {
      converted.createFile(uri);
      newFiles.push(uri);
    } else {
      const document = await vscode.workspace.openTextDocument(uri);
      existingFiles.push({ document, text: edit.originalTexts?.[textDocument.uri] });
    }
    converted.set(uri, changes);
  }
  await editAndSave(existingFiles, async () => {
    if (!(await vscode.workspace.applyEdit(converted))) {
      throw new Error(vscode.l10n.t("Cannot apply the edit. A file may be read-only or may already exist."));
    }
    return Promise.all(newFiles.map((uri) => vscode.workspace.openTextDocument(uri)));
  });
}
