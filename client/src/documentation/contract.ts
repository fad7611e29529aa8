import * as vscode from "vscode";
import {
  type ContractCheck,
  checkContractRequest,
  type NodeRequestParams,
} from "../../../server/src/protocol/documentation.ts";
import type { App } from "../app.ts";

export interface ContractCheckResult {
  readonly isSatisfied: boolean;
  readonly summary: string;
  readonly differences: readonly string[];
}

/** Checks a contract against the warehouse. Publishes differences as diagnostics until a checked file is edited. */
export class ContractChecker {
  private readonly app: App;
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("plumbline-contract");
  private checkedUris: readonly string[] = [];

  constructor(app: App) {
    this.app = app;
    app.context.subscriptions.push(
      this.diagnostics,
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        const isChecked = this.diagnostics.has(document.uri) || this.checkedUris.includes(document.uri.toString());
        if (isChecked && contentChanges.length > 0) this.diagnostics.clear();
      }),
    );
  }

  async check({ uri, nodeId }: NodeRequestParams, token: vscode.CancellationToken): Promise<ContractCheckResult> {
    const result = await this.app.request(checkContractRequest, { uri, nodeId }, token);
    const severity = result.enforced ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning;
    this.checkedUris = [vscode.Uri.parse(uri).toString()];
    this.diagnostics.clear();
    this.diagnostics.set(
      result.differences.map(({ location, message }) => {
        const { uri, range } = this.app.client.protocol2CodeConverter.asLocation(location);
        const diagnostic = Object.assign(new vscode.Diagnostic(range, message, severity), {
          source: "plumbline",
          code: "contract",
        });
        return [uri, [diagnostic]];
      }),
    );
    const differences = result.differences.map((difference) => difference.message);
    return { isSatisfied: differences.length === 0, summary: summarizeContractCheck(result), differences };
  }
}

function summarizeContractCheck({ label, enforced, differences, columnCount }: ContractCheck): string {
  const summary =
    differences.length > 0
      ? vscode.l10n.t("The SQL of {0} does not match its contract.", label)
      : vscode.l10n.t("The SQL of {0} matches its contract. Columns checked: {1}.", label, columnCount);
  return enforced ? summary : `${summary} ${vscode.l10n.t("The contract is not enforced.")}`;
}
