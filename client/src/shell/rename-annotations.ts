import * as vscode from "vscode";
import {
  type Middleware,
  RenameRequest,
  TextDocumentEdit,
  WillRenameFilesRequest,
  type WorkspaceEdit,
} from "vscode-languageclient/node";

/** Sorts before `file`, so the annotations come first in the refactor preview, which is ordered by URI. */
const SCHEME = "dbt-rename-remarks";
const RENAME_METHODS: readonly string[] = [RenameRequest.method, WillRenameFilesRequest.method];

/**
 * The server sends rename notes as empty edits with a change annotation. By default the refactor preview shows each
 * edit's line but not its label, so this middleware moves the edits to a read-only document with one label per line.
 */
export function createRenameAnnotationMiddleware(subscriptions: vscode.Disposable[]): Middleware {
  subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, { provideTextDocumentContent: ({ query }) => query }),
  );
  return {
    async sendRequest(type, params, token, next) {
      const response = await next(type, params, token);
      const isRename = RENAME_METHODS.includes(typeof type === "string" ? type : type.method);
      return isRename && response ? (moveAnnotationsToDocument(response) as typeof response) : response;
    },
  };
}

function moveAnnotationsToDocument(edit: WorkspaceEdit): WorkspaceEdit {
  const { documentChanges = [], changeAnnotations = {} } = edit;
  const annotations = documentChanges.filter(TextDocumentEdit.is).flatMap((change) => {
    const [first] = change.edits;
    const annotationId = first && "annotationId" in first ? first.annotationId : undefined;
    const annotation = changeAnnotations[annotationId ?? ""];
    if (!first || !annotation?.needsConfirmation) return [];
    const file = vscode.workspace.asRelativePath(vscode.Uri.parse(change.textDocument.uri));
    return [{ change, annotationId, text: `${annotation.label} (${file}:${first.range.start.line + 1})` }];
  });
  if (annotations.length === 0) return edit;
  const path = vscode.l10n.t("Notes (no file changes)");
  const uri = vscode.Uri.from({
    scheme: SCHEME,
    path,
    query: annotations.map(({ text }) => text).join("\n"),
  }).toString();
  const edits = annotations.map(({ annotationId }, line) => {
    const start = { line, character: 0 };
    return { range: { start, end: start }, newText: "", annotationId };
  });
  const moved = new Set<unknown>(annotations.map(({ change }) => change));
  const fileChanges = documentChanges.filter((change) => !moved.has(change));
  return { ...edit, documentChanges: [{ textDocument: { uri, version: null }, edits }, ...fileChanges] };
}
