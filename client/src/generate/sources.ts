import * as vscode from "vscode";
import {
  generateSourcesRequest,
  type SchemaTables,
  schemaTablesRequest,
} from "../../../server/src/protocol/generate.ts";
import { owningProjectRequest } from "../../../server/src/protocol/workspace.ts";
import type { App } from "../app.ts";
import { revealLocation } from "../cursor.ts";
import { type PromptSequence, runPrompts } from "../prompts.ts";
import { findFirstChange } from "../workspace-edits.ts";
import { pickYamlFile } from "../yaml-file.ts";

/** Prompts for a schema, tables, a source name and a YAML file, then merges the tables into that file. */
export async function generateSources(app: App): Promise<void> {
  const uri = await app.getCurrentUri();
  const projectUri = uri && (await app.request(owningProjectRequest, { uri }));
  if (!uri) return;
  if (!projectUri) throw new Error(vscode.l10n.t("Open a file of a dbt project, then try again."));

  const params = await runPrompts(vscode.l10n.t("Generate sources"), (prompts) =>
    promptForSources(app, prompts, uri, projectUri),
  );
  if (!params) return;
  const title = getProgressTitle(params.schema);
  const { edit } = await app.withProgress(title, (token) => app.request(generateSourcesRequest, params, token));
  await app.applyAndSave(edit);
  await revealLocation(app, findFirstChange(edit) ?? { uri: params.fileUri });
}

function getProgressTitle(schema: string): string {
  return vscode.l10n.t("Reading the tables of {0}…", schema);
}

async function promptForSources(app: App, prompts: PromptSequence, uri: string, projectUri: string) {
  const inputText = await prompts.promptText({
    prompt: vscode.l10n.t("The schema to read, as schema or database.schema"),
    validate: (text) =>
      /^[^.]+(\.[^.]+)?$/.test(text.trim()) ? undefined : vscode.l10n.t("Expected schema or database.schema."),
  });
  const [schema, database] = inputText?.trim().split(".").reverse() ?? [];
  if (!schema) return undefined;
  const address = { uri, database, schema };
  const schemaTables = await app.withProgress(getProgressTitle(schema), (token) =>
    app.request(schemaTablesRequest, address, token),
  );
  if (schemaTables.tables.length === 0) {
    throw new Error(
      vscode.l10n.t("No tables found in schema {0}. Check the name, the target and your permissions.", schema),
    );
  }

  const tableNames = await pickTables(prompts, schemaTables);
  if (!tableNames?.length) return undefined;
  const prompt = vscode.l10n.t("The source's name");
  const sourceName = (await prompts.promptText({ prompt, value: schemaTables.sourceName }))?.trim();
  const fileUri = sourceName && (await pickYamlFile(prompts, vscode.Uri.parse(projectUri), [schemaTables.fileUri]));
  return sourceName && fileUri ? { ...address, sourceName, tableNames, fileUri } : undefined;
}

async function pickTables(prompts: PromptSequence, { tables }: SchemaTables): Promise<readonly string[] | undefined> {
  const items = tables.map(({ name, columnCount, declared }) => ({
    label: name,
    description: declared ? vscode.l10n.t("declared already") : vscode.l10n.t("Columns: {0}", columnCount),
  }));
  const placeHolder = vscode.l10n.t("Select the tables to declare");
  const picked = await prompts.pickMany(items, placeHolder);
  return picked?.map((item) => item.label);
}
