import {
  CreateFile,
  type Location,
  Range,
  TextDocumentEdit,
  TextEdit,
  type WorkspaceEdit,
} from "vscode-languageclient/node";

/** Returns one text edit per modified or created file. */
export function getTextEdits({ documentChanges = [] }: WorkspaceEdit): readonly TextDocumentEdit[] {
  return documentChanges.filter(TextDocumentEdit.is);
}

export function getCreatedUris({ documentChanges = [] }: WorkspaceEdit): readonly string[] {
  return documentChanges.filter(CreateFile.is).map(({ uri }) => uri);
}

/** Returns the location of the first non-blank inserted line, after `edit` is applied. */
export function findFirstChange(edit: WorkspaceEdit): Location | undefined {
  const [file] = getTextEdits(edit);
  const first = file?.edits.find(TextEdit.is);
  if (!file || !first) return undefined;
  const line = first.range.start.line + first.newText.slice(0, first.newText.search(/\S|$/)).split("\n").length - 1;
  return { uri: file.textDocument.uri, range: Range.create(line, 0, line, 0) };
}
