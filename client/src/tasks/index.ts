import * as vscode from "vscode";
import {
  type DbtCommandName,
  type DbtInvocation,
  DEFER_COMMANDS,
  FULL_REFRESH_COMMANDS,
  fileSelectorsRequest,
  missingSelectorsRequest,
  PROJECT_COMMANDS,
  SELECTING_COMMANDS,
} from "../../../server/src/protocol/query.ts";
import { owningProjectRequest } from "../../../server/src/protocol/workspace.ts";
import type { App } from "../app.ts";
import { type PromptSequence, runPrompts } from "../prompts.ts";
import { DbtTasks, TASK_TYPE } from "./provider.ts";

type SelectionScope = "self" | "parents" | "children" | "project";

interface ScopedInvocation extends DbtInvocation {
  readonly scope: SelectionScope;
}

const COMMANDS: Readonly<Record<string, ScopedInvocation>> = {
  "plumbline.dbt.runModel": { command: "run", scope: "self" },
  "plumbline.dbt.runModelFullRefresh": { command: "run", scope: "self", fullRefresh: true },
  "plumbline.dbt.runParents": { command: "run", scope: "parents" },
  "plumbline.dbt.runChildren": { command: "run", scope: "children" },
  "plumbline.dbt.runProject": { command: "run", scope: "project" },
  "plumbline.dbt.buildModel": { command: "build", scope: "self" },
  "plumbline.dbt.buildParents": { command: "build", scope: "parents" },
  "plumbline.dbt.buildChildren": { command: "build", scope: "children" },
  "plumbline.dbt.buildProject": { command: "build", scope: "project" },
  "plumbline.dbt.testModel": { command: "test", scope: "self" },
  "plumbline.dbt.testProject": { command: "test", scope: "project" },
  "plumbline.dbt.compileModel": { command: "compile", scope: "self" },
  "plumbline.dbt.seed": { command: "seed", scope: "project" },
  "plumbline.dbt.snapshot": { command: "snapshot", scope: "project" },
  "plumbline.dbt.deps": { command: "deps", scope: "project" },
  "plumbline.dbt.clean": { command: "clean", scope: "project" },
  "plumbline.dbt.docsGenerate": { command: "docs generate", scope: "project" },
};

/** The command for each resource type that `dbt run` silently skips. */
const COMMANDS_BY_RESOURCE_TYPE: Readonly<Record<string, DbtCommandName>> = {
  seed: "seed",
  snapshot: "snapshot",
  test: "test",
  unit_test: "test",
};

export function registerTasks(app: App): void {
  const tasks = new DbtTasks(app);
  app.context.subscriptions.push(vscode.tasks.registerTaskProvider(TASK_TYPE, tasks));
  for (const [id, scopedInvocation] of Object.entries(COMMANDS)) {
    app.registerCommand(id, (file?: unknown) => startTask(app, tasks, scopedInvocation, file));
  }
  app.registerCommand("plumbline.dbt.choose", async (file?: unknown) => {
    const scopedInvocation = await pickCommand();
    if (scopedInvocation) await startTask(app, tasks, scopedInvocation, file);
  });
  app.registerCommand("plumbline.buildMissing", async ({ uri, nodes }: { uri: string; nodes: readonly string[] }) => {
    const select = await app.request(missingSelectorsRequest, { uri, nodes });
    const project = await app.request(owningProjectRequest, { uri });
    // With no selector, dbt would build the whole project.
    if (!project || select.length === 0) throw new Error(vscode.l10n.t("The project no longer has these models."));
    const invocation = { command: "build", select, args: ["--indirect-selection", "empty"] } as const;
    await tasks.start(project, invocation, nodes.map((id) => id.split(".").slice(2).join(".")).join(" "));
  });
}

async function startTask(
  app: App,
  tasks: DbtTasks,
  { scope, ...invocation }: ScopedInvocation,
  file: unknown,
): Promise<void> {
  const uri = file instanceof vscode.Uri ? file.toString() : await app.getCurrentUri();
  if (!uri) return;
  const editor = vscode.window.activeTextEditor;
  const line = editor?.document.uri.toString() === uri ? editor.selection.active.line : undefined;
  const { project, nodes } = await app.request(fileSelectorsRequest, { uri, line });
  if (scope === "project") return tasks.start(project, invocation);
  const [first] = nodes;
  if (!first) throw new Error(vscode.l10n.t("Open an enabled model, seed, snapshot or test first."));
  const addGraphOperator = (text: string): string =>
    scope === "parents" ? `+${text}` : scope === "children" ? `${text}+` : text;
  const isOneKind = scope === "self" && nodes.every(({ kind }) => kind === first.kind);
  const command =
    (invocation.command === "run" && isOneKind && COMMANDS_BY_RESOURCE_TYPE[first.kind]) || invocation.command;
  const select = nodes.map(({ selector }) => addGraphOperator(selector));
  await tasks.start(
    project,
    { ...invocation, command, select },
    addGraphOperator(first.name) + (nodes.length > 1 ? " …" : ""),
  );
}

function pickCommand(): Promise<ScopedInvocation | undefined> {
  return runPrompts(vscode.l10n.t("Run a dbt command"), promptForCommand);
}

async function promptForCommand(prompts: PromptSequence): Promise<ScopedInvocation | undefined> {
  const commands = [...SELECTING_COMMANDS, ...PROJECT_COMMANDS].map((command) => ({
    label: `dbt ${command}`,
    command,
  }));
  const picked = await prompts.pickOne(commands);
  if (!picked) return undefined;
  const { command, label } = picked;
  if (PROJECT_COMMANDS.some((projectCommand) => projectCommand === command)) return { command, scope: "project" };
  const scopeItems: { label: string; reach: SelectionScope }[] = [
    { label: vscode.l10n.t("This model"), reach: "self" },
    { label: vscode.l10n.t("This model and its parents"), reach: "parents" },
    { label: vscode.l10n.t("This model and its children"), reach: "children" },
    { label: vscode.l10n.t("The whole project"), reach: "project" },
  ];
  const scope = (await prompts.pickOne(scopeItems, label))?.reach;
  if (!scope) return undefined;
  const fullRefresh = { label: vscode.l10n.t("Full refresh"), description: "--full-refresh" };
  const defer = { label: vscode.l10n.t("Defer unbuilt parents to another environment"), description: "--defer" };
  const optionItems = [
    ...(FULL_REFRESH_COMMANDS.includes(command) ? [fullRefresh] : []),
    ...(DEFER_COMMANDS.includes(command) ? [defer] : []),
  ];
  const placeHolder = vscode.l10n.t("Select options, then press Enter");
  const options = await prompts.pickMany(optionItems, placeHolder);
  return options && { command, scope, fullRefresh: options.includes(fullRefresh), defer: options.includes(defer) };
}
