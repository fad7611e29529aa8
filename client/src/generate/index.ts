import * as vscode from "vscode";
import type { GenerateModelsParams } from "../../../server/src/protocol/generate.ts";
import type { App } from "../app.ts";
import { generateModels, getSourceLenses, pickSourceTables } from "./models.ts";
import { generateSources } from "./sources.ts";

export function registerGenerate(app: App): void {
  app.context.subscriptions.push(
    vscode.languages.registerCodeLensProvider(
      { scheme: "file", pattern: "**/*.{yml,yaml}" },
      {
        onDidChangeCodeLenses: app.onChanged,
        provideCodeLenses: (document, token) => getSourceLenses(app, document, token),
      },
    ),
  );
  app.registerCommand("plumbline.generateModel", async (inputParams?: GenerateModelsParams) => {
    const params = inputParams?.sourceName === undefined ? await pickSourceTables(app) : inputParams;
    if (params) await generateModels(app, params);
  });
  app.registerCommand("plumbline.generateSources", () => generateSources(app));
}
