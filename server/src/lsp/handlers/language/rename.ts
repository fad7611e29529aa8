import {
  type ChangeAnnotation,
  MessageType,
  PrepareRenameRequest,
  RenameRequest,
  ShowMessageNotification,
  TextDocumentEdit,
  WillRenameFilesRequest,
  type WorkspaceEdit,
} from "vscode-languageserver";
import { getRelativePath } from "../../../base/paths.ts";
import type { ProjectRenamePlan } from "../../../service/rename.ts";
import type { ServerContext } from "../../server-context.ts";
import { resolveCursor, resolveFile } from "./resolve-document.ts";

const MAX_LISTED_LOCATIONS = 10;

export function registerRename(context: ServerContext): void {
  const { converter } = context;
  const { rename } = context.service;

  context.handleRequest(PrepareRenameRequest.type, async (params, signal) => {
    const cursor = resolveCursor(context, params);
    const target = cursor && (await rename.getTarget(cursor, signal));
    if (!cursor || !target) return null;
    return { range: converter.toRange({ file: cursor.file, span: target.span }), placeholder: target.name };
  });

  context.handleRequest(RenameRequest.type, async (params, signal) => {
    const cursor = resolveCursor(context, params);
    const plan = cursor && (await rename.planSymbolRename(cursor, params.newName, signal));
    return plan ? createRenameEdit(context, plan) : null;
  });

  context.handleRequest(WillRenameFilesRequest.type, async ({ files }, signal) => {
    const renames = files.flatMap(({ oldUri, newUri }) => {
      const file = resolveFile(context, { uri: oldUri });
      return file ? [{ file, to: converter.toPath(newUri) }] : [];
    });
    const onWarning = (message: string): void => showMessage(context, MessageType.Warning, message);
    const plan = await rename.planFileRenames(renames, onWarning, signal);
    return plan ? createRenameEdit(context, plan) : null;
  });
}

function showMessage({ connection }: ServerContext, type: MessageType, message: string): void {
  void connection.sendNotification(ShowMessageNotification.type, { type, message });
}

/** Converts a plan to a WorkspaceEdit. Each note becomes a no-op edit that needs confirmation, which opens the preview. */
function createRenameEdit(context: ServerContext, { root, changes, notes }: ProjectRenamePlan): WorkspaceEdit {
  const { converter } = context;
  const manualLocations = notes.filter(({ requiresManualEdit }) => requiresManualEdit).map(({ location }) => location);
  if (manualLocations.length > 0) {
    const locationLabels = manualLocations
      .slice(0, MAX_LISTED_LOCATIONS)
      .map((location) => `${getRelativePath(root, location.file)}:${converter.toRange(location).start.line + 1}`);
    const overflowSuffix =
      manualLocations.length > MAX_LISTED_LOCATIONS ? ` and ${manualLocations.length - MAX_LISTED_LOCATIONS} more` : "";
    showMessage(
      context,
      MessageType.Warning,
      `The rename cannot update every reference. Check these manually: ${locationLabels.join(", ")}${overflowSuffix}.`,
    );
  }
  const edit = converter.toWorkspaceEdit(changes);
  if (!context.client.capabilities.workspace?.workspaceEdit?.changeAnnotationSupport) {
    const [firstNote] = notes.filter(({ requiresManualEdit }) => !requiresManualEdit);
    if (firstNote) showMessage(context, MessageType.Info, `${firstNote.message}.`);
    return edit;
  }

  const changeAnnotations: Record<string, ChangeAnnotation> = { rename: { label: "Rename" } };
  const annotatedChanges = (edit.documentChanges ?? []).map((change) =>
    TextDocumentEdit.is(change)
      ? { ...change, edits: change.edits.map((textEdit) => ({ ...textEdit, annotationId: "rename" })) }
      : { ...change, annotationId: "rename" },
  );
  const noteEdits = notes.map(({ message, location }): TextDocumentEdit => {
    changeAnnotations[message] = { label: message, needsConfirmation: true };
    const { start } = converter.toRange(location);
    const edits = [{ range: { start, end: start }, newText: "", annotationId: message }];
    return { textDocument: { uri: converter.toUri(location.file), version: null }, edits };
  });
  return { documentChanges: [...noteEdits, ...annotatedChanges], changeAnnotations };
}
