import { joinPath, resolvePath } from "../../base/paths.ts";
import { isVersionAtLeast } from "../../base/version.ts";
import type { YamlPath } from "../../yaml/values.ts";
import type { ProjectDiagnostic, ProjectSetup } from "../api.ts";
import { BaseContext } from "../context/base-context.ts";
import { type Fields, isFields, toFields, toList, toText } from "../fields.ts";
import type { FileStore } from "../files.ts";
import { getUnsetVariableDiagnostics } from "../parse-diagnostic.ts";
import { findUnrenderedValue } from "../uncertainty.ts";
import { createYamlDiagnostic, readYaml, renderYaml, resolveYamlLocation } from "../yaml-file.ts";
import { getProjectName, Package, PROJECT_FILE } from "./package.ts";

export interface Packages {
  readonly root: Package;
  /** The root project, followed by its installed packages. */
  readonly projectPackages: readonly Package[];
  /** dbt's macro projects, the adapter's first. */
  readonly library: readonly Package[];
  /** Set if packages.yml declares a package that is not installed. */
  readonly notInstalledDiagnostic: ProjectDiagnostic | undefined;
  /** Set when dbt rejects the number of installed packages, even if every package could be read. */
  readonly installMismatch: ProjectDiagnostic | undefined;
}

export const DEPENDENCY_FILES = ["packages.yml", "dependencies.yml"];
export const LOCK_FILE = "package-lock.yml";
const MAPPING_KEYS = ["vars", "flags", "quoting", "models", "seeds", "snapshots", "sources", "tests", "data_tests"];
const HOOK_KEY = /^[+ ]*(pre|post)[-_]hook$/;

export function loadPackages(files: FileStore, rootDirectory: string, setup: ProjectSetup): Packages {
  // From dbt 1.12, vars may be declared in vars.yml, and dbt_project.yml can read them.
  const { vars } = readYaml(files, joinPath(rootDirectory, "vars.yml")).fields;
  const context = new BaseContext(setup, { ...toFields(vars), ...setup.vars });
  const loadDirectory = (directory: string): Package => loadPackage(files, directory, context);
  const isPackage = (directory: string): boolean => files.getText(joinPath(directory, PROJECT_FILE)) !== undefined;

  const root = loadPackage(files, rootDirectory, context, vars);
  const installDirectory = resolvePath(rootDirectory, getInstallPath(root.definition));
  const installed = files.listDirectory(installDirectory).map(({ name }) => joinPath(installDirectory, name));
  const declared = readDeclaredPackages(files, rootDirectory, context);
  // Read a local package from its source directory, whether `dbt deps` linked it, copied it or has not run.
  const local = declared.entries
    .flatMap((entry) => toText(entry.local) ?? [])
    .map((path) => resolvePath(rootDirectory, path));

  const byName = new Map([[root.name, root]]);
  for (const candidate of [...local, ...installed].filter(isPackage).map(loadDirectory)) {
    if (!byName.has(candidate.name)) byName.set(candidate.name, candidate);
  }
  const projectPackages = [...byName.values()];
  const hasPendingDependencies = (pkg: Package): boolean =>
    local.includes(pkg.root) &&
    installed.length === 0 &&
    readDeclaredPackages(files, pkg.root, context).entries.length > 0;
  // The lock file also lists transitive dependencies.
  const locked = toList(readYaml(files, joinPath(rootDirectory, LOCK_FILE)).fields.packages);
  const expectedCount = declared.entries.length === 0 ? 0 : Math.max(declared.entries.length, locked.length);
  const isComplete = expectedCount < projectPackages.length && !projectPackages.some(hasPendingDependencies);
  const message = "Not all of these packages are installed. Run `dbt deps`.";
  const installedCount = files
    .listDirectory(installDirectory)
    .filter((entry) => entry.isDirectory && !entry.name.startsWith("__")).length;
  const declaredCount = locked.length || declared.entries.length;
  const isMismatch = installedCount < declaredCount || (installedCount > declaredCount && rejectsSurplus(setup));
  const mismatch = `${getInstallPath(root.definition)} has ${installedCount} package(s), but the project declares ${declaredCount}. Run \`dbt deps\`, or \`dbt clean\` if it declares none.`;
  const declaration = declared.file
    ? { file: declared.file, path: ["packages"] }
    : { file: root.projectFile, path: [] };
  return {
    root,
    projectPackages,
    installMismatch: isMismatch
      ? createYamlDiagnostic(files, declaration, "packages-not-installed", mismatch)
      : undefined,
    library: setup.libraryDirectories.map(loadDirectory),
    notInstalledDiagnostic: isComplete
      ? undefined
      : createYamlDiagnostic(
          files,
          { file: declared.file, path: ["packages"] },
          "packages-not-installed",
          message,
          "warning",
        ),
  };
}

/** From 1.12, dbt-core also rejects an installed package that is not declared. */
function rejectsSurplus({ dbtVersion = "" }: ProjectSetup): boolean {
  return dbtVersion.startsWith("1.") && isVersionAtLeast(dbtVersion, "1.12");
}

export function getInstallPath(definition: Fields): string {
  return toText(definition["packages-install-path"]) ?? "dbt_packages";
}

function loadPackage(files: FileStore, directory: string, context: BaseContext, vars?: unknown): Package {
  const file = joinPath(directory, PROJECT_FILE);
  const { fields, diagnostics } = readYaml(files, file);
  const unsetVariables: ProjectDiagnostic[] = [];
  const definition = renderYaml(
    fields,
    context,
    isRenderedLater,
    (path, error) => diagnostics.push(createYamlDiagnostic(files, { file, path }, "evaluation", error.message)),
    (path, { uncertainty }) =>
      unsetVariables.push(
        ...getUnsetVariableDiagnostics(uncertainty, () => resolveYamlLocation(files, { file, path })),
      ),
  );
  if (diagnostics.length === 0 && !getProjectName(definition) && !findUnrenderedValue(definition.name)) {
    diagnostics.push(
      createYamlDiagnostic(
        files,
        { file, path: ["name"] },
        "invalid-project",
        "The project `name` must consist of letters, digits and underscores.",
      ),
    );
  }
  for (const [key, value] of Object.entries(definition)) {
    const shape = value === null || findUnrenderedValue(value) ? undefined : findShapeMismatch(key, value);
    if (shape)
      diagnostics.push(
        createYamlDiagnostic(files, { file, path: [key] }, "invalid-project", `\`${key}\` must be ${shape}.`),
      );
  }
  return new Package(
    files,
    directory,
    vars && !definition.vars ? { ...definition, vars } : definition,
    diagnostics,
    unsetVariables,
  );
}

function findShapeMismatch(key: string, value: unknown): string | undefined {
  if (key.endsWith("-paths") || key === "dispatch") return Array.isArray(value) ? undefined : "a list";
  return MAPPING_KEYS.includes(key) && !isFields(value) ? "a mapping" : undefined;
}

function isRenderedLater(path: YamlPath): boolean {
  return (
    ["on-run-start", "on-run-end", "query-comment", "vars"].includes(String(path[0])) ||
    path.some((key) => HOOK_KEY.test(String(key)))
  );
}

function readDeclaredPackages(
  files: FileStore,
  directory: string,
  context: BaseContext,
): { file: string; entries: Fields[] } {
  for (const file of DEPENDENCY_FILES.map((name) => joinPath(directory, name))) {
    // Only local paths are rendered, since the other values may contain secrets.
    const { packages } = renderYaml(readYaml(files, file).fields, context, (path) => path.at(-1) !== "local");
    if (toList(packages).length > 0) return { file, entries: toList(packages).map(toFields) };
  }
  return { file: "", entries: [] };
}
