import { dequal } from "dequal/lite";
import { isInside, resolvePath } from "../base/paths.ts";
import { UserError } from "../base/user-error.ts";
import type { DbtEnvironment, DbtOptions } from "../dbt/api.ts";
import { createDbtEnvironment } from "../dbt/environment.ts";
import type { DbtInvocation, FileSystem, Project, Workspace } from "../project/api.ts";
import { createWorkspace } from "../project/workspace.ts";
import type { Session } from "../semantic/session.ts";
import { Settings } from "../semantic/settings.ts";
import type { WarehouseOptions } from "../warehouse/open.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";

export interface WorkspaceFolderConfig {
  readonly path: string;
  readonly settings: Settings;
  /** The editor's terminal variables, and the Python extension's interpreter. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly editorPython?: string;
}

export interface SessionOptions extends Pick<DbtOptions, "trusted" | "env" | "profilesDir" | "target" | "vars"> {
  readonly fileSystem: FileSystem;
  /** Overridden by tests to inject a mock warehouse. */
  readonly openWarehouse?: (dbt: DbtEnvironment, target: string, options: WarehouseOptions) => Promise<Warehouse>;
}

/** Implements `Session`, and adds the lifecycle methods that only the service calls. */
export class WorkspaceSession implements Session {
  readonly options: SessionOptions;
  readonly workspace: Workspace;
  private folders: readonly WorkspaceFolderConfig[] = [];
  private readonly selectedTargets = new Map<string, string>();
  private readonly invocations = new Map<string, DbtInvocation | undefined>();
  private readonly environments = new Map<string, DbtEnvironment>();
  private readonly warehouses = new Map<string, Map<string, Promise<Warehouse>>>();

  constructor(options: SessionOptions) {
    this.options = options;
    this.workspace = createWorkspace({
      fileSystem: options.fileSystem,
      getSetup: (root) => ({ ...this.getDbtEnvironment({ root }).getSetup(), invocation: this.invocations.get(root) }),
    });
  }

  setFolders(folders: readonly WorkspaceFolderConfig[]): void {
    const previousOptions = [...this.environments.keys()].map((root) => ({ root, options: this.getDbtOptions(root) }));
    this.folders = folders.toSorted((a, b) => b.path.length - a.path.length);
    // A reload re-indexes the project and cancels its queries, so it is skipped unless the `DbtOptions` changed.
    for (const { root, options } of previousOptions) {
      const isOpen = folders.some(({ path }) => isInside(path, root) || isInside(root, path));
      if (!isOpen || !dequal(options, this.getDbtOptions(root))) this.reload(root);
    }
    const allowedDirectories = folders.flatMap(({ path, settings }) => {
      const allowList = settings.get("dbt.allowListFolders");
      return allowList.length === 0 ? [path] : allowList.map((folder) => resolvePath(path, folder));
    });
    this.workspace.setDirectories(
      folders.map((folder) => folder.path),
      allowedDirectories,
    );
  }

  onFilesChanged(files: readonly string[]): void {
    const changed = new Set(files);
    for (const [root, dbt] of [...this.environments]) {
      if ([`${root}/dbt_project.yml`, ...dbt.getWatchedFiles()].some((file) => changed.has(file))) this.reload(root);
    }
    this.workspace.invalidatePaths(files);
  }

  getProject(file: string): Project {
    const project = this.workspace.findProject(file);
    if (!project)
      throw new UserError(`${file} is not in a dbt project. Open a directory that contains a dbt_project.yml.`);
    return project;
  }

  getSettings({ root }: Pick<Project, "root">): Settings {
    return this.findWorkspaceFolder(root).settings;
  }

  selectTarget(root: string, target: string): void {
    this.selectedTargets.set(root, target);
    this.reload(root);
  }

  /** Evaluates the project as dbt would under `invocation`. Undefined restores the default. */
  setInvocation(root: string, invocation: DbtInvocation | undefined): void {
    this.invocations.set(root, invocation);
    this.workspace.reload(root);
  }

  getDbtEnvironment({ root }: Pick<Project, "root">): DbtEnvironment {
    const dbt = this.environments.get(root) ?? createDbtEnvironment(root, this.getDbtOptions(root));
    this.environments.set(root, dbt);
    return dbt;
  }

  getMetadataProject(project: Project): Project {
    const target = this.getSettings(project).get("plumbline.metadataTarget");
    if (!target || target === project.setup.target.name) return project;
    const workspace = createWorkspace({
      fileSystem: {
        readText: (file) => this.workspace.readText(file),
        listDirectory: (path) => this.options.fileSystem.listDirectory(path),
      },
      getSetup: (root) => createDbtEnvironment(root, { ...this.getDbtOptions(root), target }).getSetup(),
    });
    workspace.setDirectories([project.root]);
    return workspace.findProject(`${project.root}/dbt_project.yml`) ?? project;
  }

  async getWarehouse(project: Project): Promise<Warehouse> {
    if (!this.options.trusted) throw new UserError("Cannot connect to the warehouse: this workspace is not trusted.");
    const target = project.setup.target.name;
    const connections = this.warehouses.get(project.root) ?? new Map<string, Promise<Warehouse>>();
    this.warehouses.set(project.root, connections);
    let warehouse = connections.get(target);
    if (!warehouse) {
      warehouse = this.openWarehouse(this.getDbtEnvironment(project), target, { dialect: project.adapter.dialect });
      connections.set(target, warehouse);
      warehouse.catch(() => connections.delete(target));
    }
    return warehouse;
  }

  async close(): Promise<void> {
    await Promise.all([...this.warehouses.keys()].map((root) => this.closeWarehouses(root)));
  }

  private async openWarehouse(dbt: DbtEnvironment, target: string, options: WarehouseOptions): Promise<Warehouse> {
    const connect = this.options.openWarehouse ?? (await import("../warehouse/open.ts")).openWarehouse;
    return connect(dbt, target, options);
  }

  private reload(root: string): void {
    this.environments.delete(root);
    this.workspace.reload(root);
    void this.closeWarehouses(root);
  }

  private async closeWarehouses(root: string): Promise<void> {
    const connections = [...(this.warehouses.get(root)?.values() ?? [])];
    this.warehouses.delete(root);
    await Promise.allSettled(connections.map(async (warehouse) => (await warehouse).close()));
  }

  private findWorkspaceFolder(root: string): WorkspaceFolderConfig {
    return this.folders.find((folder) => isInside(folder.path, root)) ?? { path: root, settings: new Settings() };
  }

  private getDbtOptions(root: string): DbtOptions {
    const { path, settings, env, editorPython } = this.findWorkspaceFolder(root);
    const command = settings.get("plumbline.dbtCommand");
    return {
      fileSystem: this.options.fileSystem,
      trusted: this.options.trusted,
      env: this.options.trusted ? { ...this.options.env, ...env } : {},
      workspaceFolder: path,
      profilesDir: this.options.profilesDir ?? (settings.get("plumbline.profilesDir") || undefined),
      target: this.selectedTargets.get(root) ?? this.options.target,
      vars: this.options.vars,
      command: command.length > 0 ? command : undefined,
      python: settings.get("dbt.dbtPythonPathOverride") || undefined,
      editorPython,
    };
  }
}
