import * as vscode from "vscode";
import { registerCompiled } from "./compiled/index.ts";
import { registerDocumentation } from "./documentation/index.ts";
import { registerGenerate } from "./generate/index.ts";
import { registerLineage } from "./lineage/index.ts";
import { registerResults } from "./results/index.ts";
import { registerSetup } from "./setup/index.ts";
import { trackSavedTexts } from "./shell/document-writer.ts";
import { Shell } from "./shell/shell.ts";
import { registerTasks } from "./tasks/index.ts";
import { registerTesting } from "./testing/index.ts";

const featureRegistrations = [
  trackSavedTexts,
  registerSetup,
  registerCompiled,
  registerDocumentation,
  registerGenerate,
  registerLineage,
  registerResults,
  registerTasks,
  registerTesting,
];

let shell: Shell | undefined;

export function activate(context: vscode.ExtensionContext): void {
  // The views require this context key, so they stay hidden in windows without a dbt project.
  void vscode.commands.executeCommand("setContext", "plumbline.isActive", true);
  shell = new Shell(context);
  for (const register of featureRegistrations) register(shell);
}

export async function deactivate(): Promise<void> {
  await shell?.stop();
}
