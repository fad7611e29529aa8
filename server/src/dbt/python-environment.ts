import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { posix } from "node:path";
import which from "which";
import { getAncestorDirectories, joinPath, normalizePath, resolvePath } from "../base/paths.ts";
import type { PythonEnvironment } from "./api.ts";
import { getHomeDirectory, type Variables } from "./variables.ts";

const { basename, dirname } = posix;

/** A larger file is a compiled executable, such as the dbt Cloud CLI, not a Python launcher. */
const MAX_LAUNCHER_BYTES = 1 << 20;
const INTERPRETERS = ["bin/python", "bin/python3", "Scripts/python.exe", "python.exe"];

/** Capture the interpreter path from a launcher: an `exec` line for paths with spaces, a Windows `.exe`, a shebang. */
const LAUNCHER_PATTERNS = [
  /^'''exec' (?:"(\/[^"\n]+)"|'(\/[^'\n]+)'|(\/\S+))/m,
  /#!"?((?:[A-Za-z]:)?[\\/][^\r\n"]*python\.exe)/i,
  /^#!\s*(?:\/usr\/bin\/env\s+)?(\S*python[\d.]*)\s/,
];

/** The project root and environment variables used to look up executables. */
export interface LookupContext {
  readonly root: string;
  readonly variables: Variables;
}

export function findOnPath(program: string, context: LookupContext): string | undefined {
  const path = context.variables.PATH;
  const matches = path ? (which.sync(program, { path, all: true, nothrow: true }) ?? []) : [];
  return matches
    .map((file) => resolvePyenvShim(resolvePath(context.root, file), context))
    .find((file) => file !== undefined);
}

/** `path` is an interpreter or the root directory of an environment. */
export function findPythonEnvironment(path: string, context: LookupContext): PythonEnvironment | undefined {
  const interpreter = [path, ...INTERPRETERS.map((name) => `${path}/${name}`)].find(isFile);
  return interpreter === undefined
    ? undefined
    : createPythonEnvironment(resolvePyenvShim(interpreter, context) ?? interpreter, context);
}

/**
 * Finds the environment of a `dbt` launcher installed by pip, pipx, uv or Homebrew. Undefined for any other `program`.
 */
export function findLauncherEnvironment(program: string, context: LookupContext): PythonEnvironment | undefined {
  const text = readSmallFile(program);
  if (!/\bdbt\.(cli\.)?main\b/.test(text)) return undefined;
  const interpreterName = LAUNCHER_PATTERNS.flatMap((pattern) => pattern.exec(text)?.slice(1) ?? []).find(Boolean);
  const directory = dirname(normalizePath(realpathSync(program)));
  const interpreter =
    interpreterName && !/[\\/]/.test(interpreterName) ? findOnPath(interpreterName, context) : interpreterName;
  const python =
    (interpreter && findPythonEnvironment(normalizePath(interpreter), context)) ||
    findPythonEnvironment(dirname(directory), context);
  return python && createPythonEnvironment(python.interpreter, context, directory);
}

export function findProgram(python: PythonEnvironment, name: string): string | undefined {
  return python.programDirectories
    .flatMap((directory) => [`${directory}/${name}.exe`, `${directory}/${name}`])
    .find(isFile);
}

export function findDbtVersion(python: PythonEnvironment): string | undefined {
  return python.sitePackagesDirectories
    .flatMap(listDirectory)
    .map((name) => /^dbt[_-]core-(\d[^-]*?)(?:-py.*)?\.(?:dist|egg)-info$/.exec(name)?.[1])
    .find(Boolean);
}

export function listAdapters(python: PythonEnvironment): string[] {
  const names = python.sitePackagesDirectories.flatMap((site) =>
    listDirectory(`${site}/dbt/include`).filter((name) => existsSync(`${site}/dbt/adapters/${name}/__init__.py`)),
  );
  return [...new Set(names)].sort();
}

/** Returns the macro directories of `adapter`, of its dependencies (Postgres for Redshift), and of dbt itself. */
export function getLibraryDirectories(python: PythonEnvironment, adapter: string): string[] {
  const findInSitePackages = (path: string): string | undefined =>
    python.sitePackagesDirectories.map((site) => `${site}/${path}`).find(existsSync);
  const names = new Set([adapter]);
  for (const name of names) {
    const plugin = readSmallFile(findInSitePackages(`dbt/adapters/${name}/__init__.py`) ?? "");
    for (const dependency of /dependencies\s*=\s*\[([^\]]*)\]/.exec(plugin)?.[1]?.match(/\w+/g) ?? [])
      names.add(dependency);
  }
  return [...names, "global_project"]
    .flatMap((name) => findInSitePackages(`dbt/include/${name}/dbt_project.yml`) ?? [])
    .map((file) => dirname(file));
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function createPythonEnvironment(
  interpreter: string,
  context: LookupContext,
  launcherDirectory?: string,
): PythonEnvironment {
  const directories = [dirname(interpreter), launcherDirectory ?? []].flat();
  const interpreterPrefix = getPrefix(dirname(interpreter));
  const prefixes = [...directories.map(getPrefix), ...getSharedPrefixes(interpreterPrefix, context)];
  const version = /^python\d+\.\d+/.exec(basename(realpathSync(interpreter)))?.[0];
  const sites = [...new Set(prefixes)].flatMap((prefix) => [
    // One prefix, such as /usr or ~/.local, may contain several Python versions.
    ...(version ? [version] : listDirectory(`${prefix}/lib`).filter((name) => /^python\d+\.\d+/.test(name))).flatMap(
      (name) => [`${prefix}/lib/${name}/site-packages`, `${prefix}/local/lib/${name}/dist-packages`],
    ),
    `${prefix}/Lib/site-packages`,
    `${prefix}/site-packages`,
  ]);
  return {
    interpreter,
    programDirectories: [...new Set([...directories, `${interpreterPrefix}/Scripts`])].filter(existsSync),
    sitePackagesDirectories: sites.filter((site) => existsSync(`${site}/dbt/include`)),
  };
}

function getPrefix(programDirectory: string): string {
  return /^(bin|scripts)$/i.test(basename(programDirectory)) ? dirname(programDirectory) : programDirectory;
}

/**
 * Returns the other prefixes on `sys.path`: the user site, and the base installation if system site packages are
 * enabled.
 */
function getSharedPrefixes(prefix: string, { variables }: LookupContext): string[] {
  const config = readSmallFile(`${prefix}/pyvenv.cfg`);
  if (config && !/^include-system-site-packages\s*=\s*true/m.test(config)) return [];
  const home = getHomeDirectory(variables);
  const base = /^home\s*=\s*(.*\S)/m.exec(config)?.[1];
  return [home ? `${home}/.local` : [], base ? getPrefix(normalizePath(base)) : []].flat();
}

/** Resolves a pyenv shim to its target executable, if any. Returns any other `program` unchanged. */
function resolvePyenvShim(program: string, { root, variables }: LookupContext): string | undefined {
  if (basename(dirname(program)) !== "shims" || !readSmallFile(program).includes("pyenv")) return program;
  const pyenv = dirname(dirname(program));
  const versionFiles = [
    ...[root, ...getAncestorDirectories(root)].map((directory) => joinPath(directory, ".python-version")),
    `${pyenv}/version`,
  ];
  const selectedVersions = variables.PYENV_VERSION || versionFiles.map(readSmallFile).find(Boolean) || "";
  const installed = listDirectory(`${pyenv}/versions`).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  // pyenv-win's shims are batch files, and it keeps python.exe in the version's root and other programs in Scripts.
  const programName = basename(program).replace(/\.(bat|cmd)$/i, "");
  const relativePaths = [`bin/${programName}`, `Scripts/${programName}.exe`, `${programName}.exe`];
  return selectedVersions
    .split(/[\s:;]+/)
    .flatMap(
      (requestedVersion) =>
        installed.find((name) => name === requestedVersion || name.startsWith(`${requestedVersion}.`)) ?? [],
    )
    .flatMap((name) => relativePaths.map((path) => `${pyenv}/versions/${name}/${path}`))
    .find(isFile);
}

function readSmallFile(file: string): string {
  try {
    return statSync(file).size <= MAX_LAUNCHER_BYTES ? readFileSync(file, "utf8") : "";
  } catch {
    return "";
  }
}

function listDirectory(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}
