import type { MarkupContent, TextDocumentIdentifier, TextDocumentPositionParams } from "vscode-languageserver";
import type { FilePosition } from "../../../service/types.ts";
import type { ServerContext } from "../../server-context.ts";

/** Returns undefined unless `uri` has the `file` scheme. */
export function resolveFile({ converter }: ServerContext, { uri }: TextDocumentIdentifier): string | undefined {
  return uri.startsWith("file:") ? converter.toPath(uri) : undefined;
}

/** Pass the result to the service before any `await`, since the offset is valid only until the next edit. */
export function resolveCursor(
  context: ServerContext,
  { textDocument, position }: TextDocumentPositionParams,
): FilePosition | undefined {
  const file = resolveFile(context, textDocument);
  return file === undefined ? undefined : { file, offset: context.converter.toOffset(file, position) };
}

export function toMarkupContent(value: string | undefined): MarkupContent | undefined {
  return value ? { kind: "markdown", value } : undefined;
}
