import { getAncestorDirectories, joinPath, normalizePath } from "../base/paths.ts";
import { normalizeVariableName } from "../base/variable-name.ts";
import type { DbtOptions } from "./api.ts";
import { evaluateDotenv } from "./dotenv.ts";
import { applyEditorProxy } from "./proxy-variables.ts";

export type Variables = Readonly<Record<string, string>>;

/**
 * Returns the paths at which a `.env` file has an effect, in ascending precedence: the workspace folder's, and those
 * that dbt searches, from `root` upward to the first file that exists.
 */
export function getEnvFiles(root: string, options: DbtOptions): string[] {
  const searched: string[] = [];
  for (const directory of [root, ...getAncestorDirectories(root)]) {
    const file = joinPath(directory, ".env");
    searched.unshift(file);
    if (readEnvFile(file, options) !== undefined) break;
  }
  const workspaceFile = joinPath(options.workspaceFolder, ".env");
  return searched.includes(workspaceFile) ? searched : [workspaceFile, ...searched];
}

/** As in dbt, the process environment overrides `.env` files. Keys are normalized with `normalizeVariableName`. */
export function readVariables(root: string, options: DbtOptions): Variables {
  if (!options.trusted) return {};
  const environment = new Map<string, string>();
  for (const [name, value] of Object.entries(options.env)) {
    if (value === undefined) environment.delete(normalizeVariableName(name));
    else environment.set(normalizeVariableName(name), value);
  }
  const isDisabled = /^(1|t|true|y|yes)$/i.test(environment.get("PYTHON_DOTENV_DISABLED") ?? "");
  const fromFiles = new Map<string, string>();
  for (const file of isDisabled ? [] : getEnvFiles(root, options)) {
    const assignments = evaluateDotenv(readEnvFile(file, options) ?? "", environment, fromFiles);
    // Of two names that differ only in case, python-dotenv sets the first on Windows.
    for (const [name, value] of [...assignments].reverse()) fromFiles.set(normalizeVariableName(name), value);
  }
  return applyEditorProxy(Object.fromEntries([...fromFiles, ...environment]));
}

/** Returns undefined if `file` is absent or is a directory, such as a virtual environment. */
function readEnvFile(file: string, { fileSystem }: DbtOptions): string | undefined {
  try {
    return fileSystem.readText(file);
  } catch {
    // An unreadable file still ends the search, as it does for dbt.
    return "";
  }
}

/** Reads the dbt variable `name`, such as `TARGET`, with the prefix `DBT_ENGINE_` or `DBT_`. */
export function getDbtVariable(variables: Variables, name: string): string | undefined {
  return variables[`DBT_ENGINE_${name}`] || variables[`DBT_${name}`] || undefined;
}

/** Applies `changes` to the dbt variables, overriding both prefixes. An undefined value removes the variable. */
export function overrideDbtVariables(variables: Variables, changes: Record<string, string | undefined>): Variables {
  const changed = { ...variables };
  for (const [name, value] of Object.entries(changes)) {
    delete changed[`DBT_ENGINE_${name}`];
    if (value === undefined) delete changed[`DBT_${name}`];
    else changed[`DBT_${name}`] = value;
  }
  return changed;
}

export function getHomeDirectory(variables: Variables): string | undefined {
  const home = process.platform === "win32" ? variables.USERPROFILE : variables.HOME;
  return home ? normalizePath(home) : undefined;
}

/** Expands `~`, `${workspaceFolder}`, `${userHome}` and `${env:NAME}` in the path setting `text`. */
export function expandSetting(text: string, workspaceFolder: string, variables: Variables): string {
  return text.replace(
    /^~(?=$|[\\/])|\$\{(workspaceFolder|userHome|env:(\w+))\}/g,
    (placeholder, key, name?: string) => {
      if (name) return variables[normalizeVariableName(name)] ?? "";
      return key === "workspaceFolder" ? workspaceFolder : (getHomeDirectory(variables) ?? placeholder);
    },
  );
}
