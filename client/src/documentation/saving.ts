import * as vscode from "vscode";
import type { WorkspaceEdit } from "vscode-languageclient/node";
import { type SaveDocumentationParams, saveDocumentationRequest } from "../../../server/src/protocol/documentation.ts";
import type { App } from "../app.ts";
import { revealLocation } from "../cursor.ts";
import { editAndSave } from "../shell/document-writer.ts";
import { getTextEdits } from "../workspace-edits.ts";

const MAX_LISTED_NAMES = 20;

/** The text of each file after a save, by URI. */
export type SavedTexts = ReadonlyMap<string, string>;

/**
 * Returns undefined if the user declines to change other nodes that share the YAML. Throws if the server rejects the
 * save, or if `findConflicts` returns a value that the save would overwrite.
 */
export async function saveChanges(
  app: App,
  params: SaveDocumentationParams,
  findConflicts: () => Promise<readonly string[]>,
  token: vscode.CancellationToken,
): Promise<SavedTexts | undefined> {
  const result = await app.request(saveDocumentationRequest, params, token);
  // Must run after the edit is computed: any later change fails the comparison with the edit's original text.
  const conflicts = await findConflicts();
  if (conflicts.length > 0) {
    const names = conflicts.join(", ");
    throw new Error(
      vscode.l10n.t("Not saved: the file has other changes to {0}. Review them, then save again.", names),
    );
  }
  if (result.status === "refused") throw new Error(result.reason);
  if (result.status === "confirm") {
    const confirmed = result.alsoChanges;
    return (await confirmSharedChange(confirmed))
      ? saveChanges(app, { ...params, confirmed }, findConflicts, token)
      : undefined;
  }
  if (token.isCancellationRequested) return undefined;
  await app.applyAndSave(result.edit);
  const texts = getEditedUris(result.edit).map(async (uri) => [uri, (await openDocument(uri)).getText()] as const);
  return new Map(await Promise.all(texts));
}

async function confirmSharedChange(names: readonly string[]): Promise<boolean> {
  const omittedCount = names.length - MAX_LISTED_NAMES;
  const lines = [
    ...names.slice(0, MAX_LISTED_NAMES),
    ...(omittedCount > 0 ? [vscode.l10n.t("and {0} more", omittedCount)] : []),
  ];
  const selection = await vscode.window.showWarningMessage(
    vscode.l10n.t(
      "The edited values are shared through a YAML anchor or between model versions. Saving also changes these entries.",
    ),
    { modal: true, detail: lines.join("\n") },
    vscode.l10n.t("Change Them All"),
  );
  return selection !== undefined;
}

/** Reverts the save with VS Code's `undo` command. Returns false if the user cancelled it. */
export async function undoSave(app: App, savedTexts: SavedTexts): Promise<boolean> {
  const documents = await Promise.all([...savedTexts.keys()].map(openDocument));
  const isUnchangedSinceSave = (document: vscode.TextDocument): boolean =>
    !document.isClosed && document.getText() === savedTexts.get(document.uri.toString());
  const [first] = documents;
  if (!first || !documents.every(isUnchangedSinceSave)) {
    throw new Error(vscode.l10n.t("The file has changed since that save. Open it and use Undo there."));
  }
  await revealLocation(app, { uri: first.uri.toString() });
  const files = documents.map((document) => ({ document, text: savedTexts.get(document.uri.toString()) }));
  await editAndSave(files, async () => {
    await vscode.commands.executeCommand("undo");
    return [];
  });
  return !documents.some(isUnchangedSinceSave);
}

function getEditedUris(edit: WorkspaceEdit): readonly string[] {
  return getTextEdits(edit).map(({ textDocument }) => vscode.Uri.parse(textDocument.uri).toString());
}

function openDocument(uri: string): Thenable<vscode.TextDocument> {
  return vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
}
