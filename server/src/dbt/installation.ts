import { existsSync, readdirSync } from "node:fs";
import { resolvePath } from "../base/paths.ts";
import { UserError } from "../base/user-error.ts";
import type { DbtInstallation, DbtOptions, PythonEnvironment } from "./api.ts";
import {
  findDbtVersion,
  findLauncherEnvironment,
  findOnPath,
  findProgram,
  findPythonEnvironment,
  isFile,
  type LookupContext,
  listAdapters,
} from "./python-environment.ts";
import { expandSetting, getHomeDirectory } from "./variables.ts";

const VIRTUAL_ENVIRONMENTS = [".venv", "venv", "env", ".env", "dbt-env"];

/** Only reads files and spawns no process, so a dbt that hangs on `--version` cannot block it. */
export function findInstallation(context: LookupContext, options: DbtOptions): DbtInstallation {
  if (!options.trusted) throw new UserError("Cannot run dbt: this workspace is not trusted.");
  const result = fromCommandSetting(context, options) ?? fromPython(context, options) ?? fromPath(context);
  if (result) return result;
  throw new UserError(
    "dbt was not found in the project's .venv, the selected Python environment or on PATH. " +
      "Install it, or set plumbline.dbtCommand or dbt.dbtPythonPathOverride.",
  );
}

function fromCommandSetting(context: LookupContext, options: DbtOptions): DbtInstallation | undefined {
  const argv = options.command?.map((argument) => expandSetting(argument, options.workspaceFolder, context.variables));
  const [first, ...rest] = argv ?? [];
  if (!first) return undefined;
  const program = resolveExecutablePath(first, context, options, isFile) ?? first;
  // `uv run dbt` does not name an interpreter, but runs in the project's environment.
  const launcherPython = findLauncherEnvironment(program, context);
  const python = launcherPython ?? fromPython(context, options)?.python;
  return {
    ...createInstallation("the setting plumbline.dbtCommand", [program, ...rest], python),
    ...(launcherPython ? {} : { isOpaque: true }),
  };
}

function fromPython(context: LookupContext, options: DbtOptions): DbtInstallation | undefined {
  if (options.python) {
    const rawPath = expandSetting(options.python, options.workspaceFolder, context.variables);
    const path = resolveExecutablePath(
      rawPath,
      context,
      options,
      (path) => findPythonEnvironment(path, context) !== undefined,
    );
    const python = path && findPythonEnvironment(path, context);
    if (python) return createPythonInstallation(python, "the setting dbt.dbtPythonPathOverride", context);
    throw new UserError(`dbt.dbtPythonPathOverride is set to ${rawPath}, which does not exist. Correct or clear it.`);
  }
  const candidates: (readonly [string, string | undefined])[] = [
    ["the Python extension's interpreter", options.editorPython],
    ...[context.root, options.workspaceFolder].flatMap((directory) =>
      VIRTUAL_ENVIRONMENTS.map((name) => [`the project's ${name}`, `${directory}/${name}`] as const),
    ),
    ["VIRTUAL_ENV", context.variables.VIRTUAL_ENV],
    ["CONDA_PREFIX", context.variables.CONDA_PREFIX],
  ];
  for (const [foundBy, path] of candidates) {
    const python = path ? findPythonEnvironment(resolvePath(options.workspaceFolder, path), context) : undefined;
    if (python && (findDbtVersion(python) || findProgram(python, "dbt")))
      return createPythonInstallation(python, foundBy, context);
  }
  return undefined;
}

function fromPath(context: LookupContext): DbtInstallation | undefined {
  const onPath = findOnPath("dbt", context);
  if (onPath) return createInstallation("PATH", [onPath], findLauncherEnvironment(onPath, context));
  // The PATH of an editor launched from the desktop often lacks the install directory of pipx and uv.
  const home = getHomeDirectory(context.variables);
  const userLauncher = home && [`${home}/.local/bin/dbt`, `${home}/.local/bin/dbt.exe`].find(isFile);
  return userLauncher
    ? createInstallation("~/.local/bin", [userLauncher], findLauncherEnvironment(userLauncher, context))
    : undefined;
}

function createPythonInstallation(python: PythonEnvironment, foundBy: string, context: LookupContext): DbtInstallation {
  const program = findProgram(python, "dbt");
  if (!program) return createInstallation(foundBy, [python.interpreter, "-m", "dbt.cli.main"], python);
  // pip also installs the dbt Cloud CLI, which is not a Python program.
  return createInstallation(
    foundBy,
    [program],
    findDbtVersion(python) ? python : findLauncherEnvironment(program, context),
  );
}

function createInstallation(
  foundBy: string,
  command: DbtInstallation["command"],
  environment: PythonEnvironment | undefined,
): DbtInstallation {
  const python = environment && !hasOnlyDbtV2(environment) ? environment : undefined;
  return {
    foundBy,
    command,
    python,
    isOpaque: !python,
    version: python && findDbtVersion(python),
    adapters: python ? listAdapters(python) : [],
  };
}

/** dbt v2 may have v1's launcher, but has no `dbt.adapters`. Adapters left from v1 do not work without dbt-core 1. */
function hasOnlyDbtV2(python: PythonEnvironment): boolean {
  if (/^[01]\./.test(findDbtVersion(python) ?? "")) return false;
  const listDirectory = (path: string): string[] => (existsSync(path) && !isFile(path) ? readdirSync(path) : []);
  // `python.sites` has only directories with v1's macros.
  const siteDirectories = python.programDirectories.flatMap((directory) => {
    const prefix = resolvePath(directory, "..");
    const libraries = listDirectory(`${prefix}/lib`).filter((name) => name.startsWith("python"));
    return [`${prefix}/Lib/site-packages`, ...libraries.map((name) => `${prefix}/lib/${name}/site-packages`)];
  });
  return [...python.sitePackagesDirectories, ...siteDirectories]
    .flatMap(listDirectory)
    .some((name) => /^dbt(_core)?-([2-9]|\d{2,})\..*\.dist-info$/.test(name));
}

/**
 * Looks up a name without a separator on PATH first. Resolves a relative path against the project root, then the
 * workspace folder.
 */
function resolveExecutablePath(
  rawPath: string,
  context: LookupContext,
  options: DbtOptions,
  isMatch: (path: string) => boolean,
): string | undefined {
  const onPath = /[\\/]/.test(rawPath) ? undefined : findOnPath(rawPath, context);
  return (
    onPath ?? [context.root, options.workspaceFolder].map((directory) => resolvePath(directory, rawPath)).find(isMatch)
  );
}
