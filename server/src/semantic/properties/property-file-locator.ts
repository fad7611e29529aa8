import { posix } from "node:path";
import { getRelativePath, isInside, isYamlFile } from "../../base/paths.ts";
import { UserError } from "../../base/user-error.ts";
import type { Project, ProjectNode, ResourceType } from "../../project/api.ts";
import { createIgnoreMatcher, IGNORE_FILE } from "../../project/packages/dbtignore.ts";
import { getYamlValue, isList, type LoadedYaml, loadYaml } from "../../yaml/index.ts";
import { resolveOsmosisFile } from "./osmosis.ts";

/** The fields of an existing or planned node that determine its properties file. */
export type NodeDescriptor = Pick<ProjectNode, "name" | "file" | "resourceType" | "config"> &
  Partial<Pick<ProjectNode, "fqn" | "tags" | "relation">>;

const SECTIONS: Partial<Record<ResourceType, string>> = {
  model: "models",
  seed: "seeds",
  snapshot: "snapshots",
  test: "data_tests",
};

export function getSectionKey({ resourceType }: Pick<NodeDescriptor, "resourceType">): string {
  return SECTIONS[resourceType] ?? "sources";
}

function getResourceDirectories(project: Project): string[] {
  return Object.values(project.paths).flat();
}

const ignoreMatchers = new WeakMap<
  Project,
  { readonly patterns: string; readonly matches: (path: string) => boolean }
>();

function isIgnored(project: Project, file: string): boolean {
  const patterns = project.readText(`${project.root}/${IGNORE_FILE}`) ?? "";
  const cached = ignoreMatchers.get(project);
  const matcher = cached?.patterns === patterns ? cached : { patterns, matches: createIgnoreMatcher(patterns) };
  ignoreMatchers.set(project, matcher);
  return matcher.matches(getRelativePath(project.root, file));
}

export function assertNotIgnored(project: Project, file: string): void {
  if (!isIgnored(project, file)) return;
  throw new UserError(`dbt would not read ${getRelativePath(project.root, file)}, because ${IGNORE_FILE} matches it.`);
}

/** Throws unless dbt would read properties from `file`. */
export function checkPropertiesFile(project: Project, file: string): void {
  if (isPropertiesFile(project, file)) return;
  assertNotIgnored(project, file);
  const directory = getRelativePath(project.root, project.paths.model[0] ?? project.root);
  throw new UserError(
    `dbt would not read ${getRelativePath(project.root, file)}. Choose a .yml file under ${directory}/.`,
  );
}

function isPropertiesFile(project: Project, file: string): boolean {
  const isRead = isYamlFile(file) && !/^[.#~]|^dbt_project\.yml$/.test(posix.basename(file));
  return (
    isRead &&
    getResourceDirectories(project).some((directory) => isInside(directory, file)) &&
    !isIgnored(project, file)
  );
}

interface SiblingLayout {
  /** Files that contain the entries of several nodes, by descending entry count. */
  readonly shared: readonly string[];
  /** If most nodes have a dedicated file: the parts of its path before and after the node name. */
  readonly pattern: readonly [before: string, after: string] | undefined;
}

/** Selects the properties file for a new entry. It caches file contents, so create one for each action. */
export class PropertyFileLocator {
  private readonly project: Project;
  private readonly filesByDirectory: ReadonlyMap<string, readonly string[]>;
  private readonly siblingLayouts = new Map<string, SiblingLayout>();
  private readonly loaded = new Map<string, LoadedYaml>();
  private unparsableFiles: readonly string[] | undefined;

  constructor(project: Project) {
    this.project = project;
    this.filesByDirectory = Map.groupBy(project.listFiles(), (file) => posix.dirname(file));
  }

  /** Returns the candidate files for `node`, the default first. They need not exist. */
  getCandidateFiles(node: NodeDescriptor): string[] {
    const directory = posix.dirname(node.file);
    const { shared, pattern } = this.getSiblingLayout(node);
    const ancestorFiles = this.getAncestorYamlFiles(directory);
    const withSection = ancestorFiles.filter((file) =>
      isList(getYamlValue(this.loadFile(file).value, [getSectionKey(node)])),
    );
    const candidates = [
      resolveOsmosisFile(this.project, node),
      pattern?.join(node.name),
      ...shared,
      ...withSection.filter((file) => posix.dirname(file) === directory || this.documentsOtherDirectories(file, node)),
      `${directory}/schema.yml`,
      ...ancestorFiles,
      `${directory}/_${node.name}.yml`,
    ];
    return [...new Set(candidates)].filter((file): file is string => !!file && isPropertiesFile(this.project, file));
  }

  /** Finds an unparsable file that contains `node.name`. It may already have the entry, and dbt rejects duplicates. */
  findUnparsableFile(node: NodeDescriptor): string | undefined {
    const { project } = this;
    this.unparsableFiles ??= project
      .getLoadDiagnostics()
      .flatMap(({ code, location }) => (code === "yaml-syntax" ? location.file : []));
    return this.unparsableFiles.find(
      (file) => isPropertiesFile(project, file) && project.readText(file)?.includes(node.name),
    );
  }

  private loadFile(file: string): LoadedYaml {
    const loaded = this.loaded.get(file) ?? loadYaml(this.project.readText(file) ?? "");
    this.loaded.set(file, loaded);
    return loaded;
  }

  /** Returns the YAML files in `directory` and its ancestors, nearest first. */
  private getAncestorYamlFiles(directory: string): string[] {
    const parent = posix.dirname(directory);
    if (parent === directory || !getResourceDirectories(this.project).some((root) => isInside(root, directory)))
      return [];
    return [...(this.filesByDirectory.get(directory) ?? []).filter(isYamlFile), ...this.getAncestorYamlFiles(parent)];
  }

  /** Whether `file` documents nodes of `resourceType` outside its own directory. */
  private documentsOtherDirectories(file: string, { resourceType }: NodeDescriptor): boolean {
    return this.project
      .getNodesInFile(file)
      .some((node) => node.resourceType === resourceType && posix.dirname(node.file) !== posix.dirname(file));
  }

  private getSiblingLayout({ file, resourceType }: NodeDescriptor): SiblingLayout {
    const directory = posix.dirname(file);
    const cached = this.siblingLayouts.get(`${resourceType} ${directory}`);
    if (cached) return cached;
    const namesByFile = new Map<string, Set<string>>();
    for (const sibling of (this.filesByDirectory.get(directory) ?? []).filter((path) => !isYamlFile(path))) {
      for (const { resourceType: type, yamlLocation, name } of this.project.getNodesInFile(sibling)) {
        if (type === resourceType && yamlLocation)
          namesByFile.set(yamlLocation.file, (namesByFile.get(yamlLocation.file) ?? new Set()).add(name));
      }
    }
    const patterns = new Map<string, readonly [string, string]>();
    for (const [yamlFile, [name = "", ...others]] of namesByFile) {
      const base = posix.basename(yamlFile);
      const nameIndex = base.indexOf(name);
      const after = base.slice(nameIndex + name.length);
      const isNamedAfterNode = nameIndex >= 0 && /^_*$/.test(base.slice(0, nameIndex)) && /^[._]/.test(after);
      if (others.length === 0 && isNamedAfterNode)
        patterns.set(yamlFile, [yamlFile.slice(0, nameIndex - base.length), after]);
    }
    const countEntries = (path: string | undefined): number => namesByFile.get(path ?? "")?.size ?? 0;
    const shared = [...namesByFile.keys()]
      .filter((path) => !patterns.has(path))
      .sort((a, b) => countEntries(b) - countEntries(a));
    const layout = { shared, pattern: patterns.size > countEntries(shared[0]) ? [...patterns.values()][0] : undefined };
    this.siblingLayouts.set(`${resourceType} ${directory}`, layout);
    return layout;
  }
}
