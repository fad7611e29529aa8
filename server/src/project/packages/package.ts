import { uniqueBy } from "../../base/collections.ts";
import { getRelativePath, joinPath, resolvePath } from "../../base/paths.ts";
import type { ProjectDiagnostic } from "../api.ts";
import { type Fields, toFields, toTexts } from "../fields.ts";
import type { FileStore } from "../files.ts";
import { areItemsEqual, Memo } from "../memo.ts";
import { createIgnoreMatcher, IGNORE_FILE } from "./dbtignore.ts";

export const PROJECT_FILE = "dbt_project.yml";

export type PathKind = "model" | "seed" | "snapshot" | "test" | "macro" | "analysis" | "function";

/** For each kind: its key in dbt_project.yml, the default directory, and the key's deprecated name. */
const PATH_KEYS: Readonly<Record<PathKind, readonly [key: string, byDefault: string, formerKey?: string]>> = {
  model: ["model-paths", "models", "source-paths"],
  seed: ["seed-paths", "seeds", "data-paths"],
  snapshot: ["snapshot-paths", "snapshots"],
  analysis: ["analysis-paths", "analyses"],
  macro: ["macro-paths", "macros"],
  test: ["test-paths", "tests"],
  function: ["function-paths", "functions"],
};
export const PATH_KINDS = Object.keys(PATH_KEYS) as readonly PathKind[];

/** Returns the project's `name`, or undefined if dbt would reject it. */
export function getProjectName({ name }: Fields): string | undefined {
  return typeof name === "string" && /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : undefined;
}

export function getDeclaredPaths(definition: Fields, kind: PathKind): string[] {
  const [key, defaultDirectory, formerKey = key] = PATH_KEYS[kind];
  return toTexts(definition[key] ?? definition[formerKey] ?? defaultDirectory);
}

export interface PackageFile {
  readonly file: string;
  /** The path segments between the resource directory and the file. */
  readonly directories: readonly string[];
  readonly stem: string;
  /** Lower case, without the dot or a Jinja suffix. */
  readonly extension: string;
}

export type FileRole = Exclude<PathKind, "test"> | "singularTest" | "genericTest" | "properties" | "docs";

const FILE_ROLES: readonly FileRole[] = [
  "model",
  "seed",
  "snapshot",
  "analysis",
  "function",
  "singularTest",
  "genericTest",
  "macro",
  "properties",
  "docs",
];

const pathSets = new WeakMap<readonly PackageFile[], ReadonlySet<string>>();

const FILE_NAME = /^([^.#~].*)\.(sql|py|js|csv|md|ya?ml)$/i;
const JINJA_FILE_NAME = /^([^.#~].*)\.(sql|md)\.(?:j2|jinja2?)$/i;

/** The root project, an installed package, or one of dbt's macro projects. */
export class Package {
  private readonly files: FileStore;
  readonly root: string;
  readonly definition: Fields;
  /** Errors in dbt_project.yml. */
  readonly diagnostics: readonly ProjectDiagnostic[];
  readonly name: string;
  readonly paths: Readonly<Record<PathKind, readonly string[]>>;
  /** Diagnostics for the unset environment variables that dbt_project.yml requires. */
  readonly unsetVariables: readonly ProjectDiagnostic[];
  private readonly searches = new Map<string, Memo<readonly PackageFile[]>>();
  private readonly roles = new Map<FileRole, Memo<readonly PackageFile[]>>();

  constructor(
    files: FileStore,
    root: string,
    definition: Fields,
    diagnostics: readonly ProjectDiagnostic[],
    unsetVariables: readonly ProjectDiagnostic[] = [],
  ) {
    this.files = files;
    this.root = root;
    this.definition = definition;
    this.diagnostics = diagnostics;
    this.unsetVariables = unsetVariables;
    this.name = getProjectName(definition) ?? root.slice(root.lastIndexOf("/") + 1).replaceAll(".", "_");
    const entries = PATH_KINDS.map((kind) => [kind, this.resolvePaths(getDeclaredPaths(definition, kind))]);
    this.paths = Object.fromEntries(entries);
  }

  get projectFile(): string {
    return joinPath(this.root, PROJECT_FILE);
  }

  getFlag(name: string): unknown {
    return toFields(this.definition.flags)[name];
  }

  /** dbt's `original_file_path`. */
  getRelativePath(file: string): string {
    return getRelativePath(this.root, file);
  }

  listAllPaths(): string[] {
    return [...new Set(Object.values(this.paths).flat())];
  }

  listDocsPaths(): string[] {
    const declared = this.definition["docs-paths"];
    return declared === undefined ? this.listAllPaths() : this.resolvePaths(toTexts(declared));
  }

  getFilesByRole(role: FileRole): readonly PackageFile[] {
    let memo = this.roles.get(role);
    if (!memo) {
      // Resource directories may be duplicated or nested.
      const listUniqueFiles = (): PackageFile[] => uniqueBy(this.findFiles(role), getFilePath);
      memo = new Memo<readonly PackageFile[]>(this.files.memos, listUniqueFiles, (a, b) =>
        areItemsEqual(a.map(getFilePath), b.map(getFilePath)),
      );
      this.roles.set(role, memo);
    }
    return memo.get();
  }

  /** Lists the files of all roles, without duplicates. */
  listFiles(): string[] {
    return [...new Set(FILE_ROLES.flatMap((role) => this.getFilesByRole(role).map(getFilePath)))];
  }

  hasFile(role: FileRole, file: string): boolean {
    const files = this.getFilesByRole(role);
    const paths = pathSets.get(files) ?? new Set(files.map(getFilePath));
    pathSets.set(files, paths);
    return paths.has(file);
  }

  private resolvePaths(paths: readonly string[]): string[] {
    return paths.map((path) => resolvePath(this.root, path));
  }

  private findFiles(role: FileRole): PackageFile[] {
    const listByExtension = (directories: readonly string[], ...extensions: string[]): PackageFile[] =>
      directories.flatMap((directory) =>
        this.searchDirectory(directory).filter((file) => extensions.includes(file.extension)),
      );
    switch (role) {
      case "model":
        return listByExtension(this.paths.model, "sql", "py");
      case "function":
        return listByExtension(this.paths.function, "sql", "py", "js");
      case "seed":
        return listByExtension(this.paths.seed, "csv");
      case "singularTest":
        return listByExtension(this.paths.test, "sql").filter(
          ({ directories }) => !["generic", "fixtures"].includes(directories[0] ?? ""),
        );
      case "genericTest":
        return listByExtension(this.paths.test, "sql").filter(({ directories }) => directories[0] === "generic");
      case "properties":
        return listByExtension(this.listAllPaths(), "yml", "yaml").filter(({ file }) => file !== this.projectFile);
      case "docs":
        return listByExtension(this.listDocsPaths(), "md");
      default:
        return listByExtension(this.paths[role], "sql");
    }
  }

  private searchDirectory(directory: string): readonly PackageFile[] {
    let search = this.searches.get(directory);
    if (!search) {
      search = new Memo(this.files.memos, () => this.omitIgnored(this.walkDirectory(directory, [], [])));
      this.searches.set(directory, search);
    }
    return search.get();
  }

  /** Like dbt, lists a directory's files before its subdirectories and skips symlinked subdirectories. */
  private walkDirectory(directory: string, directories: readonly string[], packageFiles: PackageFile[]): PackageFile[] {
    const entries = this.files.listDirectory(directory);
    const allowsJinjaSuffix = this.getFlag("allow_jinja_file_extensions") === true;
    for (const { name, isDirectory } of entries) {
      if (isDirectory) continue;
      const [, stem, extension] = FILE_NAME.exec(name) ?? (allowsJinjaSuffix ? JINJA_FILE_NAME.exec(name) : null) ?? [];
      if (stem && extension)
        packageFiles.push({ file: joinPath(directory, name), directories, stem, extension: extension.toLowerCase() });
    }
    for (const { name, isDirectory, isLink } of entries) {
      if (isDirectory && !isLink) this.walkDirectory(joinPath(directory, name), [...directories, name], packageFiles);
    }
    return packageFiles;
  }

  private omitIgnored(packageFiles: PackageFile[]): PackageFile[] {
    const patterns = this.files.getText(joinPath(this.root, IGNORE_FILE));
    if (!patterns) return packageFiles;
    const isIgnored = createIgnoreMatcher(patterns);
    return packageFiles.filter(({ file }) => !isIgnored(this.getRelativePath(file)));
  }
}

export function getFilePath({ file }: PackageFile): string {
  return file;
}
