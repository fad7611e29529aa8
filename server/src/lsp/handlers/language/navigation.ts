import {
  DefinitionRequest,
  type DocumentSymbol,
  DocumentSymbolRequest,
  HoverRequest,
  ReferencesRequest,
  SymbolKind,
  WorkspaceSymbolRequest,
} from "vscode-languageserver";
import type { OutlineSymbol } from "../../../ide/symbols/index.ts";
import type { ServerContext } from "../../server-context.ts";
import { resolveCursor, resolveFile } from "./resolve-document.ts";

const SYMBOL_KINDS: Readonly<Record<OutlineSymbol["kind"], SymbolKind>> = {
  section: SymbolKind.Namespace,
  model: SymbolKind.Class,
  source: SymbolKind.Struct,
  column: SymbolKind.Field,
  macro: SymbolKind.Function,
  doc: SymbolKind.String,
  cte: SymbolKind.Interface,
  variable: SymbolKind.Variable,
};

export function registerNavigation(context: ServerContext): void {
  const { converter } = context;
  const { language } = context.service;

  context.handleRequest(HoverRequest.type, async (params, signal) => {
    const cursor = resolveCursor(context, params);
    const hover = cursor && (await language.getHover(cursor, signal));
    if (!cursor || !hover) return null;
    const range = converter.toRange({ file: cursor.file, span: hover.span });
    return { range, contents: { kind: "markdown" as const, value: hover.markdown } };
  });

  context.handleRequest(DefinitionRequest.type, async (params, signal) => {
    const cursor = resolveCursor(context, params);
    const locations = cursor && (await language.findDefinition(cursor, signal));
    return locations?.map((location) => converter.toLocation(location)) ?? null;
  });

  context.handleRequest(ReferencesRequest.type, async (params, signal) => {
    const cursor = resolveCursor(context, params);
    const locations = cursor && (await language.findReferences(cursor, params.context, signal));
    return locations?.map((location) => converter.toLocation(location)) ?? null;
  });

  context.handleRequest(DocumentSymbolRequest.type, async ({ textDocument }, signal) => {
    const file = resolveFile(context, textDocument);
    if (!file) return null;
    const toProtocol = ({ name, kind, detail, span, nameSpan, children }: OutlineSymbol): DocumentSymbol => ({
      name,
      detail,
      kind: SYMBOL_KINDS[kind],
      range: converter.toRange({ file, span }),
      selectionRange: converter.toRange({ file, span: nameSpan }),
      children: children.map(toProtocol),
    });
    return (await language.getOutline(file, signal))?.map(toProtocol) ?? null;
  });

  context.handleRequest(WorkspaceSymbolRequest.type, async ({ query }, signal) => {
    const symbols = await language.searchSymbols(query, signal);
    return symbols.map(({ name, kind, packageName, location }) => ({
      name,
      kind: SYMBOL_KINDS[kind],
      containerName: packageName,
      location: converter.toLocation(location),
    }));
  });
}
