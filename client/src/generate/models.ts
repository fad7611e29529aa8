import * as vscode from "vscode";
import {
  type GeneratedModels,
  type GenerateModelsParams,
  generateModelsRequest,
  projectSourcesRequest,
  type SourceEntry,
  sourceLensesRequest,
} from "../../../server/src/protocol/generate.ts";
import type { App } from "../app.ts";
import { revealLocation } from "../cursor.ts";
import { escapeLinks } from "../messages.ts";
import { generateSources } from "./sources.ts";

function createGenerateParams(uri: string, { sourceName, tableName }: SourceEntry): GenerateModelsParams {
  return { uri, sourceName, tableNames: tableName === undefined ? undefined : [tableName] };
}

export async function getSourceLenses(
  app: App,
  document: vscode.TextDocument,
  token: vscode.CancellationToken,
): Promise<vscode.CodeLens[]> {
  const uri = document.uri.toString();
  const lenses = await app.request(sourceLensesRequest, { uri }, token);
  return lenses.map(
    (lens) =>
      new vscode.CodeLens(app.client.protocol2CodeConverter.asRange(lens.range), {
        title: lens.tableName === undefined ? vscode.l10n.t("Generate all models") : vscode.l10n.t("Generate model"),
        command: "plumbline.generateModel",
        arguments: [createGenerateParams(uri, lens)],
      }),
  );
}

/** Prompts for a source of the active file, or of the project if the file declares none. */
export async function pickSourceTables(app: App): Promise<GenerateModelsParams | undefined> {
  const uri = await app.getCurrentUri();
  if (!uri) return undefined;
  const fileEntries = await app.request(sourceLensesRequest, { uri });
  const entries = fileEntries.length > 0 ? fileEntries : await app.request(projectSourcesRequest, { uri });
  if (entries.length === 0) {
    const question = vscode.l10n.t("The project declares no sources yet.");
    if (await vscode.window.showInformationMessage(question, vscode.l10n.t("Generate sources"))) {
      await generateSources(app);
    }
    return undefined;
  }
  const items = entries.map((entry) => ({
    label: entry.tableName === undefined ? entry.sourceName : `${entry.sourceName}.${entry.tableName}`,
    description: entry.tableName === undefined ? vscode.l10n.t("every table") : undefined,
    params: createGenerateParams(uri, entry),
  }));
  return (await vscode.window.showQuickPick(items, { ignoreFocusOut: true, title: vscode.l10n.t("Generate model") }))
    ?.params;
}

export async function generateModels(app: App, params: GenerateModelsParams): Promise<void> {
  const name = [params.sourceName, ...(params.tableNames ?? [])].join(".");
  const title = vscode.l10n.t("Reading the columns of {0}…", name);
  const result = await app.withProgress(title, async (token) => {
    const generated = await app.request(generateModelsRequest, params, token);
    if (generated.created.length > 0) await app.applyAndSave(generated.edit);
    return generated;
  });
  const [first] = result.created;
  if (first) await revealLocation(app, first);
  reportGeneration(app, result).catch((error) => app.showError(error));
}

async function reportGeneration(app: App, { created, skipped }: GeneratedModels): Promise<void> {
  const warnings = [...skipped.map(({ reason }) => reason), ...created.flatMap(({ notice }) => notice ?? [])];
  for (const warning of warnings) app.log.warn(warning);
  const [warning] = warnings.map(escapeLinks);

  if (created.length + skipped.length !== 1) {
    const summary = vscode.l10n.t("Models generated: {0}. Tables skipped: {1}.", created.length, skipped.length);
    if (!warning) await vscode.window.showInformationMessage(summary);
    else if (await vscode.window.showWarningMessage(`${summary} ${warning}`, vscode.l10n.t("Show All Warnings")))
      app.log.show();
  } else if (warning) {
    const uri = skipped[0]?.uri;
    const selection = await vscode.window.showWarningMessage(warning, ...(uri ? [vscode.l10n.t("Open It")] : []));
    if (selection && uri) await revealLocation(app, { uri });
  }
}
