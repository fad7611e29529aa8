import {
  type CodeAction,
  CodeActionKind,
  CodeActionRequest,
  DiagnosticSeverity,
  type Diagnostic as ProtocolDiagnostic,
} from "vscode-languageserver";
import type { Diagnostic } from "../../../ide/diagnostics/index.ts";
import type { ServerContext } from "../../server-context.ts";
import { resolveFile } from "./resolve-document.ts";

export function registerDiagnostics(context: ServerContext): void {
  const { service, converter, connection } = context;

  const lastSentByFile = new Map<string, { readonly text: string | undefined; readonly serialized: string }>();
  service.diagnostics.watchOpenFiles((file, sourceDiagnostics, isOpen) => {
    const diagnostics = sourceDiagnostics.map((diagnostic) => toLspDiagnostic(context, diagnostic));
    const current = { text: service.workspace.readText(file), serialized: JSON.stringify(diagnostics) };
    const previous = lastSentByFile.get(file);
    if (isOpen) lastSentByFile.set(file, current);
    else lastSentByFile.delete(file);
    if (previous?.serialized === current.serialized && previous.text === current.text) return;
    const version = converter.getDocumentVersion(file);
    void connection.sendDiagnostics({ uri: converter.toUri(file), version, diagnostics });
  });

  context.handleRequest(CodeActionRequest.type, async ({ textDocument, range }, signal) => {
    const file = resolveFile(context, textDocument);
    if (!file) return null;
    const fixes = await service.diagnostics.listQuickFixes({ file, span: converter.toSpan(file, range) }, signal);
    if (!fixes) return null;
    return fixes.map(
      ({ title, diagnostic, isPreferred, changes }): CodeAction => ({
        title,
        kind: CodeActionKind.QuickFix,
        diagnostics: [toLspDiagnostic(context, diagnostic)],
        isPreferred,
        edit: converter.toWorkspaceEdit(changes),
      }),
    );
  });
}

function toLspDiagnostic(
  { converter }: ServerContext,
  { code, severity, message, location, callChain }: Diagnostic,
): ProtocolDiagnostic {
  return {
    range: converter.toRange(location),
    severity: severity === "error" ? DiagnosticSeverity.Error : DiagnosticSeverity.Warning,
    source: "Plumbline",
    code,
    message,
    relatedInformation: callChain?.map((call) => ({
      location: converter.toLocation(call.location),
      message: `In the macro ${call.name}`,
    })),
  };
}
