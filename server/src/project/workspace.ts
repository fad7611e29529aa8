import { getAncestorDirectories, isInside, joinPath } from "../base/paths.ts";
import type { Project, Workspace, WorkspaceOptions } from "./api.ts";
import type { Engine } from "./engine.ts";
import { FileStore } from "./files.ts";
import { areItemsEqual, Memo, MemoRuntime } from "./memo.ts";
import { PROJECT_FILE } from "./packages/package.ts";
import { OpenProject } from "./project.ts";

/** Directories that contain third-party projects. Hidden directories and Python environments are also skipped. */
const VENDORED_DIRECTORIES = new Set([
  "dbt_packages",
  "dbt_modules",
  "dbt_internal_packages",
  "node_modules",
  "site-packages",
]);

export function createWorkspace(options: WorkspaceOptions): Workspace {
  return new ProjectFinder(options);
}

class ProjectFinder implements Workspace {
  private readonly options: WorkspaceOptions;
  private readonly memos = new MemoRuntime();
  private readonly files: FileStore;
  private readonly byRoot = new Map<string, OpenProject>();
  private scopeInput: { directories: readonly string[]; allowList: readonly string[] } = {
    directories: [],
    allowList: [],
  };
  private readonly scope = new Memo(this.memos, () => this.scopeInput);
  private readonly discoveredProjects = new Memo<readonly OpenProject[]>(
    this.memos,
    () => this.discoverProjects(),
    areItemsEqual,
  );

  constructor(options: WorkspaceOptions) {
    this.options = options;
    this.files = new FileStore(this.memos, options.fileSystem);
  }

  setDirectories(directories: readonly string[], allowList: readonly string[] = []): void {
    this.scopeInput = { directories, allowList };
    this.scope.invalidate();
  }

  listProjects(): readonly OpenProject[] {
    return this.discoveredProjects.get();
  }

  /** Checks the ancestors of `file` first, so that the first request usually avoids project discovery. */
  findProject(file: string): Project | undefined {
    const nearest = this.findNearestProject(file);
    if (nearest && (nearest.outline.containsPath(file) || file === joinPath(nearest.root, PROJECT_FILE)))
      return nearest;
    const candidates = this.listProjects().filter(({ outline }) => outline.containsPath(file));
    const usesAsPackage = ({ engineInUse }: OpenProject): boolean =>
      [...(engineInUse?.packages.projectPackages ?? []), ...(engineInUse?.packages.library ?? [])].some(({ root }) =>
        isInside(root, file),
      );
    return (
      candidates.find((project) => project.engineInUse) ??
      candidates[0] ??
      nearest ??
      this.listProjects().find(usesAsPackage)
    );
  }

  readText(file: string): string | undefined {
    return this.files.readCurrentText(file);
  }

  setText(file: string, text: string | undefined): void {
    this.files.setText(file, text);
  }

  invalidatePaths(files: readonly string[]): void {
    this.files.invalidatePaths(files);
  }

  reload(root: string): void {
    this.byRoot.get(root)?.reload();
  }

  private getOrCreateProject(root: string): OpenProject {
    let project = this.byRoot.get(root);
    if (!project) {
      const findSiblingEngine = (name: string): Engine | undefined =>
        this.listProjects().find(({ outline }) => outline.name === name)?.engine;
      project = new OpenProject(this.files, root, this.options.getSetup, findSiblingEngine);
      this.byRoot.set(root, project);
    }
    return project;
  }

  private isRoot(directory: string): boolean {
    const { allowList } = this.scope.get();
    const isAllowed = allowList.length === 0 || allowList.some((allowed) => isInside(allowed, directory));
    return isAllowed && this.hasEntry(directory, PROJECT_FILE);
  }

  private hasEntry(directory: string, name: string): boolean {
    return this.files.listDirectory(directory).some((entry) => entry.name === name);
  }

  private isExcluded(directory: string, enclosingProjects: readonly OpenProject[]): boolean {
    const name = directory.slice(directory.lastIndexOf("/") + 1);
    if (
      name.startsWith(".") ||
      VENDORED_DIRECTORIES.has(name) ||
      enclosingProjects.some(({ outline }) => outline.isGeneratedDirectory(directory))
    )
      return true;
    return this.hasEntry(directory, "pyvenv.cfg");
  }

  /** A workspace folder may be inside a project, as when only `models` is opened. */
  private findEnclosingProject(directory: string): OpenProject[] {
    if (this.isRoot(directory)) return [];
    const root = getAncestorDirectories(directory).find(
      (ancestor) => this.files.getText(joinPath(ancestor, PROJECT_FILE)) !== undefined,
    );
    return root && this.isRoot(root) && this.getOrCreateProject(root).outline.containsPath(directory)
      ? [this.getOrCreateProject(root)]
      : [];
  }

  private findNearestProject(file: string): OpenProject | undefined {
    const [scopeRoot] = this.scope
      .get()
      .directories.filter((directory) => isInside(directory, file))
      .sort((a, b) => b.length - a.length);
    if (scopeRoot === undefined) return undefined;
    const enclosingProjects = this.findEnclosingProject(scopeRoot);
    for (const directory of [...getAncestorDirectories(file).reverse(), file].filter((ancestor) =>
      isInside(scopeRoot, ancestor),
    )) {
      if (directory === file && !this.byRoot.has(file) && file !== scopeRoot) break;
      if (directory !== scopeRoot && this.isExcluded(directory, enclosingProjects)) break;
      if (this.isRoot(directory)) enclosingProjects.push(this.getOrCreateProject(directory));
    }
    return enclosingProjects.at(-1);
  }

  private discoverProjects(): OpenProject[] {
    const discovered = new Set<OpenProject>();
    // Follow at most one symbolic link per path, since mutually linked directories yield exponentially many paths.
    const searchDirectory = (directory: string, outer: readonly OpenProject[], isLinked = false): void => {
      const enclosingProjects = this.isRoot(directory) ? [...outer, this.getOrCreateProject(directory)] : outer;
      for (const project of enclosingProjects) discovered.add(project);
      for (const { name, isDirectory, isLink = false } of this.files.listDirectory(directory)) {
        if (!isDirectory || (isLink && isLinked)) continue;
        const child = joinPath(directory, name);
        if (!this.isExcluded(child, enclosingProjects)) searchDirectory(child, enclosingProjects, isLinked || isLink);
      }
    };
    for (const directory of this.scope.get().directories)
      searchDirectory(directory, this.findEnclosingProject(directory));
    return [...discovered].sort((a, b) => (a.root < b.root ? -1 : 1));
  }
}
