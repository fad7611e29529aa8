import { posix } from "node:path";
import * as vscode from "vscode";
import { type DbtInvocation, PROJECT_COMMANDS, SELECTING_COMMANDS } from "../../../server/src/protocol/query.ts";
import { projectsRequest } from "../../../server/src/protocol/workspace.ts";
import type { App } from "../app.ts";
import { DbtTerminals } from "./terminal.ts";

export const TASK_TYPE = "plumbline";

/** A task in tasks.json. `project` is relative to the workspace folder. */
type DbtTaskDefinition = vscode.TaskDefinition & DbtInvocation & { readonly project?: string };

export class DbtTasks implements vscode.TaskProvider {
  private readonly app: App;
  private readonly terminals: DbtTerminals;

  constructor(app: App) {
    this.app = app;
    this.terminals = new DbtTerminals(app);
  }

  async provideTasks(): Promise<vscode.Task[]> {
    const projects = await this.app.request(projectsRequest, {});
    return projects.flatMap(({ uri, name }) =>
      [...SELECTING_COMMANDS, ...PROJECT_COMMANDS].map((command) =>
        this.createProjectTask(uri, { command }, projects.length > 1 ? name : ""),
      ),
    );
  }

  resolveTask({ definition, scope, name }: vscode.Task): vscode.Task | undefined {
    const workspaceFolder = typeof scope === "object" ? scope : vscode.workspace.workspaceFolders?.[0];
    return workspaceFolder && this.create(definition as DbtTaskDefinition, workspaceFolder, name);
  }

  async start(project: string, invocation: DbtInvocation, nameSuffix = ""): Promise<void> {
    await vscode.tasks.executeTask(this.createProjectTask(project, invocation, nameSuffix));
  }

  private createProjectTask(project: string, invocation: DbtInvocation, nameSuffix: string): vscode.Task {
    const uri = vscode.Uri.parse(project);
    const workspaceFolder = vscode.workspace.getWorkspaceFolder(uri);
    if (!workspaceFolder)
      throw new Error(vscode.l10n.t("The project is outside the workspace. Add its directory as a workspace folder."));
    const definition = {
      type: TASK_TYPE,
      ...invocation,
      project: posix.relative(workspaceFolder.uri.path, uri.path) || ".",
    };
    return this.create(definition, workspaceFolder, `${invocation.command} ${nameSuffix}`.trim());
  }

  private create(definition: DbtTaskDefinition, workspaceFolder: vscode.WorkspaceFolder, name: string): vscode.Task {
    const execution = new vscode.CustomExecution(async (resolved) => {
      const { command, select, exclude, fullRefresh, defer, args, project = "." } = resolved as DbtTaskDefinition;
      const uri = vscode.Uri.joinPath(workspaceFolder.uri, project).toString();
      return this.terminals.create(uri, { command, select, exclude, fullRefresh, defer, args });
    });
    const task = new vscode.Task(definition, workspaceFolder, name, "dbt", execution, []);
    if (definition.command === "build") task.group = vscode.TaskGroup.Build;
    if (definition.command === "test") task.group = vscode.TaskGroup.Test;
    task.presentationOptions = { clear: true, showReuseMessage: false };
    return task;
  }
}
