import { DocumentFormattingRequest } from "vscode-languageserver";
import type { ServerContext } from "../../server-context.ts";
import { resolveFile } from "./resolve-document.ts";

export function registerFormatting(context: ServerContext): void {
  context.handleRequest(DocumentFormattingRequest.type, async ({ textDocument }, signal) => {
    const file = resolveFile(context, textDocument);
    const edits = file && (await context.service.language.formatFile(file, signal));
    if (!file || !edits) return null;
    return edits.map(({ span, text }) => ({ range: context.converter.toRange({ file, span }), newText: text }));
  });
}
