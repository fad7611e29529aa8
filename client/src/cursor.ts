import * as vscode from "vscode";
import type { Location, Position } from "vscode-languageclient/node";
import type { App } from "./app.ts";

export interface Cursor {
  readonly uri: string;
  readonly position?: Position;
}

const DEBOUNCE_MILLISECONDS = 100;

/** Returns the cursor of the active file editor, or of the first visible one while a panel has focus. */
export function getCurrentCursor(): Cursor | undefined {
  const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(isFileEditor);
  if (!editor) return undefined;
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
}

/** Fires when the active file changes, or when the cursor moves in a YAML file, which can declare several nodes. */
export function onCursorMoved(listener: () => void): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor((editor) => isFileEditor(editor) && listener()),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
      // `kind` is undefined when an edit, such as a documentation save, moved the selection.
      if (kind === undefined || !/\.ya?ml$/i.test(textEditor.document.uri.path)) return;
      clearTimeout(timer);
      timer = setTimeout(listener, DEBOUNCE_MILLISECONDS);
    }),
    { dispose: () => clearTimeout(timer) },
  );
}

/** Opens `uri` in the editor group that shows source files, so that it does not cover a webview panel. */
export async function revealLocation(
  app: App,
  { uri, range }: Pick<Location, "uri"> & Partial<Location>,
): Promise<void> {
  const isStartOfFile = !range || (range.end.line === 0 && range.end.character === 0);
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), {
    viewColumn: getCodeColumn(),
    selection: isStartOfFile
      ? undefined
      : app.client.protocol2CodeConverter.asRange({ start: range.start, end: range.start }),
  });
}

/** Returns the editor group of the first visible file editor. */
export function getCodeColumn(): vscode.ViewColumn {
  return vscode.window.visibleTextEditors.find(isFileEditor)?.viewColumn ?? vscode.ViewColumn.One;
}

function isFileEditor(editor: vscode.TextEditor | undefined): boolean {
  return editor?.document.uri.scheme === "file";
}
