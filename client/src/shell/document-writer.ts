import { access, constants, stat } from "node:fs/promises";
import * as vscode from "vscode";
import type { App } from "../app.ts";
import { getCodeColumn } from "../cursor.ts";

export interface ExpectedText {
  readonly document: vscode.TextDocument;
  /** The text that `document` must contain for the edit to be valid. */
  readonly text: string | undefined;
}

/** State of a document before the edit, for rollback. */
interface Snapshot {
  readonly document: vscode.TextDocument;
  readonly text: string;
  readonly isDirty: boolean;
  readonly diskText: string | undefined;
}

const WRITE_PERMISSION_BITS = 0o222;

/** The text of each YAML document when it was last loaded or saved. */
const savedTexts = new WeakMap<vscode.TextDocument, string>();

export function trackSavedTexts({ context: { subscriptions } }: App): void {
  const recordText = (document: vscode.TextDocument): void => {
    if (!document.isDirty && /\.ya?ml$/i.test(document.uri.path)) savedTexts.set(document, document.getText());
  };
  vscode.workspace.textDocuments.forEach(recordText);
  subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(recordText),
    vscode.workspace.onDidSaveTextDocument(recordText),
    // The first change event fires before `isDirty` is set, so `text` is recorded only if it matches the disk.
    vscode.workspace.onDidChangeTextDocument(async ({ document }) => {
      if (document.isDirty || !/\.ya?ml$/i.test(document.uri.path)) return;
      const text = document.getText();
      if (isSameText(text, await readDiskText(document))) savedTexts.set(document, text);
    }),
  );
}

/**
 * Runs `applyEdit`, which returns the documents that it created, then saves those and `files`. Throws before the edit
 * if a file is read-only or has changed. Rolls back any document that cannot be saved.
 * VS Code's conflict check is insufficient: it misses a change on disk that preserves the file size.
 */
export async function editAndSave(
  files: readonly ExpectedText[],
  applyEdit: () => Promise<readonly vscode.TextDocument[]>,
): Promise<void> {
  const snapshots: Snapshot[] = [];
  for (const { document } of files) snapshots.push(await takeSnapshot(document));
  const changedFile = files.find(({ document, text }) => !isSameText(document.getText(), text));
  if (changedFile) throw createChangedError(changedFile.document);

  for (const document of await applyEdit()) snapshots.push({ document, text: "", isDirty: false, diskText: "" });
  const results = await Promise.allSettled(snapshots.map(saveDocument));
  for (const [index, snapshot] of snapshots.entries()) {
    if (results[index]?.status === "rejected") await restoreSnapshot(snapshot);
  }
  const failure = results.find((result) => result.status === "rejected");
  if (failure) throw failure.reason;
}

async function takeSnapshot(document: vscode.TextDocument): Promise<Snapshot> {
  const diskText = await readDiskText(document);
  if (diskText !== undefined && !(await isWritable(document.uri.fsPath))) {
    throw new Error(vscode.l10n.t("{0} is read-only, so it was not changed.", getDisplayPath(document)));
  }
  const snapshot = { document, text: document.getText(), isDirty: document.isDirty, diskText };
  if (!snapshot.isDirty && !isSameText(snapshot.text, diskText)) {
    if (diskText !== undefined) await reloadDocument(document);
    throw createChangedError(document);
  }
  // A buffer restored from a previous window has no `savedTexts` entry, so only VS Code's conflict check applies.
  if (snapshot.isDirty && !isSameText(savedTexts.get(document) ?? diskText, diskText)) {
    const path = getDisplayPath(document);
    throw new Error(
      vscode.l10n.t("{0} has unsaved changes and has also changed on disk. Save or revert it first.", path),
    );
  }
  return snapshot;
}

async function saveDocument({ document, diskText }: Snapshot): Promise<void> {
  if (document.isClosed || !document.isDirty) return;
  if ((await readDiskText(document)) !== diskText) throw createChangedError(document);
  // Formatters run between `save` and the write. A listener cannot cancel the save, so it substitutes the disk text.
  let hasChangedOnDisk = false;
  const keepDiskText = async (): Promise<vscode.TextEdit[]> => {
    const currentText = await readDiskText(document);
    if (currentText === undefined || currentText === diskText) return [];
    hasChangedOnDisk = true;
    return [vscode.TextEdit.replace(getFullRange(document), currentText)];
  };
  const listener = vscode.workspace.onWillSaveTextDocument((event) => {
    if (event.document === document) event.waitUntil(keepDiskText());
  });
  const isSaved = await Promise.resolve(document.save()).finally(() => listener.dispose());
  if (hasChangedOnDisk) throw createChangedError(document);
  // `save` also returns false if auto save has already saved the document.
  if (!isSaved && document.isDirty) {
    throw new Error(vscode.l10n.t("{0} could not be saved, so it was not changed.", getDisplayPath(document)));
  }
}

async function restoreSnapshot({ document, text, isDirty }: Snapshot): Promise<void> {
  if (!isDirty) return reloadDocument(document);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, getFullRange(document), text);
  await vscode.workspace.applyEdit(edit);
}

/** VS Code can revert only the active editor. */
async function reloadDocument(document: vscode.TextDocument): Promise<void> {
  await vscode.window.showTextDocument(document, getCodeColumn());
  if (vscode.window.activeTextEditor?.document === document) {
    await vscode.commands.executeCommand("workbench.action.files.revert");
  }
}

/** Returns undefined if the file cannot be read. */
async function readDiskText({ uri, encoding }: vscode.TextDocument): Promise<string | undefined> {
  try {
    return await vscode.workspace.decode(await vscode.workspace.fs.readFile(uri), { encoding });
  } catch (error) {
    if (error instanceof vscode.FileSystemError) return undefined;
    throw error;
  }
}

/** Also checks the mode bits, because `access` always succeeds for root. */
async function isWritable(path: string): Promise<boolean> {
  const hasAccess = await access(path, constants.W_OK).then(
    () => true,
    () => false,
  );
  return hasAccess && ((await stat(path)).mode & WRITE_PERMISSION_BITS) !== 0;
}

/** Ignores line endings, because VS Code normalizes mixed ones on load. */
function isSameText(left: string | undefined, right: string | undefined): boolean {
  return left?.replace(/\r\n?/g, "\n") === right?.replace(/\r\n?/g, "\n");
}

function getFullRange(document: vscode.TextDocument): vscode.Range {
  return document.validateRange(new vscode.Range(0, 0, document.lineCount, 0));
}

function getDisplayPath({ uri }: vscode.TextDocument): string {
  return vscode.workspace.asRelativePath(uri);
}

function createChangedError(document: vscode.TextDocument): Error {
  const path = getDisplayPath(document);
  return new Error(vscode.l10n.t("{0} changed while saving, so the edit was not written to it. Try again.", path));
}
