import {
  type Command,
  type CompletionItem,
  CompletionItemKind,
  CompletionRequest,
  InsertTextFormat,
  SignatureHelpRequest,
} from "vscode-languageserver";
import type { Completion, CompletionKind } from "../../../ide/completion/index.ts";
import type { ServerContext } from "../../server-context.ts";
import { resolveCursor, toMarkupContent } from "./resolve-document.ts";

const COMPLETION_ITEM_KINDS: Readonly<Record<CompletionKind, CompletionItemKind>> = {
  model: CompletionItemKind.Class,
  source: CompletionItemKind.Struct,
  package: CompletionItemKind.Module,
  macro: CompletionItemKind.Function,
  test: CompletionItemKind.Method,
  variable: CompletionItemKind.Variable,
  doc: CompletionItemKind.Reference,
  key: CompletionItemKind.Property,
  value: CompletionItemKind.EnumMember,
  keyword: CompletionItemKind.Keyword,
  column: CompletionItemKind.Field,
  cte: CompletionItemKind.Interface,
  alias: CompletionItemKind.Variable,
};

/** Only VS Code and its forks implement these commands. */
const FOLLOW_UP_COMMANDS: Readonly<Record<NonNullable<Completion["followUp"]>, Command>> = {
  completion: { title: "Suggest", command: "editor.action.triggerSuggest" },
  signature: { title: "Show parameters", command: "editor.action.triggerParameterHints" },
};

export function registerCompletion(context: ServerContext): void {
  const { language } = context.service;
  const { textDocument } = context.client.capabilities;
  const hasSnippets = textDocument?.completion?.completionItem?.snippetSupport === true;
  const supportsDefaultEditRange =
    textDocument?.completion?.completionList?.itemDefaults?.includes("editRange") === true;
  const hasCommands = /code|cursor|windsurf/i.test(context.client.clientInfo?.name ?? "");

  context.handleRequest(CompletionRequest.type, async (params, signal) => {
    const cursor = resolveCursor(context, params);
    const completionList = cursor && (await language.getCompletions(cursor, params.context?.triggerCharacter, signal));
    if (!cursor || !completionList) return null;
    const range = context.converter.toRange({ file: cursor.file, span: completionList.span });
    const items = completionList.items.map((item, index): CompletionItem => {
      const snippet = hasSnippets ? item.snippet : undefined;
      const newText = snippet ?? item.insertText ?? item.label;
      return {
        label: item.label,
        kind: COMPLETION_ITEM_KINDS[item.kind],
        detail: item.detail,
        documentation: toMarkupContent(item.documentation),
        sortText: String(index).padStart(5, "0"),
        textEdit: supportsDefaultEditRange ? undefined : { range, newText },
        textEditText: supportsDefaultEditRange && newText !== item.label ? newText : undefined,
        insertTextFormat: snippet ? InsertTextFormat.Snippet : undefined,
        command: hasCommands && item.followUp ? FOLLOW_UP_COMMANDS[item.followUp] : undefined,
      };
    });
    return {
      items,
      isIncomplete: completionList.isIncomplete,
      itemDefaults: supportsDefaultEditRange ? { editRange: range } : undefined,
    };
  });

  context.handleRequest(SignatureHelpRequest.type, async (params, signal) => {
    const cursor = resolveCursor(context, params);
    const help = cursor && (await language.getSignatureHelp(cursor, signal));
    if (!help) return null;
    let end = help.name.length - 1;
    // Labels are offset pairs, since one parameter's name may be a substring of another's.
    const parameters = help.parameters.map(({ label }) => {
      const start = end + 2;
      end = start + label.length;
      return { label: [start, end] as [number, number] };
    });
    const signature = { label: help.label, documentation: toMarkupContent(help.documentation), parameters };
    return { signatures: [signature], activeSignature: 0, activeParameter: help.active };
  });
}
