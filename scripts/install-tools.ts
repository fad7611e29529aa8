import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { getCodeServerCommand } from "./code-server.ts";
import {
  type CachedTool,
  type CondaTool,
  findOnPath,
  getProgramPath,
  getReceiptPath,
  getToolDirectory,
  type PythonTool,
  wineEnvironment,
} from "./tools.ts";

type Command = readonly [program: string, ...args: string[]];

interface Recipe {
  /** Names the interpreter and the packages. The tool is reinstalled when it changes. */
  readonly receipt: string;
  readonly installCommands: readonly Command[];
  /** Exits with 0 only if the tool can start. */
  readonly startCommand: Command;
}

const PYTHON_VERSION = readFileSync(new URL("../.python-version", import.meta.url), "utf8").trim();
const WINDOWS_PYTHON_VERSION = "3.14";
// The lock files are complete. dbt-core's metricflow is pure Python and runs on 3.15, but its metadata stops at 3.14.
const PIP_OPTIONS = ["--no-deps", "--ignore-requires-python", "--disable-pip-version-check"];
const run = execaSync({ stdout: "ignore", env: { DO_NOT_TRACK: "1", DBT_SEND_ANONYMOUS_USAGE_STATS: "false" } });

function findPython(): { path: string; version: string } {
  const python = findOnPath(`python${PYTHON_VERSION}`, "python3", "python");
  const version = python && execaSync(python, ["--version"], { reject: false }).stdout;
  if (!python || !version?.startsWith(`Python ${PYTHON_VERSION}.`)) {
    throw new Error(`Python ${PYTHON_VERSION} is required on PATH; found ${version || "none"}.`);
  }
  return { path: python, version };
}

function createPythonRecipe(tool: PythonTool, modules: readonly string[]): Recipe {
  const { path: python, version } = findPython();
  const lockFile = join(import.meta.dirname, "requirements", `${tool}.txt`);
  const venvPython = getProgramPath(tool, "python");
  return {
    receipt: `${version}\n${readFileSync(lockFile, "utf8")}`,
    installCommands: [
      [python, "-m", "venv", getToolDirectory(tool)],
      [venvPython, "-m", "pip", "install", ...PIP_OPTIONS, "--requirement", lockFile],
    ],
    startCommand: [venvPython, "-c", `import ${modules.join(", ")}`],
  };
}

function createCondaCommand(tool: CachedTool, args: readonly string[]): Command {
  const conda = findOnPath("micromamba", "mamba", "conda");
  if (!conda) throw new Error("micromamba is required on PATH.");
  const options = ["--yes", "--prefix", getToolDirectory(tool), "--override-channels", "--channel", "conda-forge"];
  return [conda, "create", ...options, ...args];
}

function createCondaRecipe(tool: CondaTool, packages: readonly string[], startCommand: Command): Recipe {
  return { receipt: packages.join("\n"), installCommands: [createCondaCommand(tool, packages)], startCommand };
}

/** The Windows builds of Node, Python and dbt, and a Wine prefix to run them in. */
function createWindowsRecipe(): Recipe {
  if (!findOnPath("wine")) throw new Error("wine is required on PATH.");
  const directory = getToolDirectory("windows");
  const lockFile = join(import.meta.dirname, "requirements", "windows.txt");
  // VS Code runs the server on Node 22.
  const packages = ["nodejs=22", `python=${WINDOWS_PYTHON_VERSION}`];
  const inWine = ["env", ...Object.entries(wineEnvironment).map(([name, value]) => `${name}=${value}`)] as const;
  const pipTarget = ["--platform", "win_amd64", "--python-version", WINDOWS_PYTHON_VERSION, "--no-compile"];
  const definitionFile = join(import.meta.dirname, "bcryptprimitives.def");
  const startPython = `require("child_process").execFileSync(process.execPath + "/../python.exe", process.argv.slice(1), { stdio: "pipe" })`;
  const imports = `import ${listDbtModules("duckdb", "trino").join(", ")}`;
  return {
    receipt: [...packages, readFileSync(lockFile, "utf8")].join("\n"),
    installCommands: [
      createCondaCommand("windows", ["--platform", "win-64", ...packages]),
      [
        findPython().path,
        ...["-m", "pip", "install", ...PIP_OPTIONS, ...pipTarget],
        ...["--target", join(directory, "Lib", "site-packages"), "--requirement", lockFile],
      ],
      ["ld", "-m", "i386pep", "--shared", "--entry=0", "-o", join(directory, "bcryptprimitives.dll"), definitionFile],
      // Python's `platform` module uses WMI where it can, and Wine 8 aborts on its query.
      ["rm", join(directory, "DLLs", "_wmi.pyd")],
      [...inWine, "wine", "winecfg", "-v", "win10"],
    ],
    // Python needs Windows pipes for its standard streams, so Node starts it.
    startCommand: [...inWine, "wine", join(directory, "node.exe"), "-e", startPython, "--", "-c", imports],
  };
}

function listDbtModules(...adapters: string[]): string[] {
  return ["dbt.cli.main", ...adapters.map((adapter) => `dbt.adapters.${adapter}`)];
}

function createRecipe(tool: CachedTool): Recipe {
  switch (tool) {
    case "dbt-duckdb":
      return createPythonRecipe(tool, listDbtModules("duckdb"));
    case "dbt":
      return createPythonRecipe(
        tool,
        listDbtModules("athena", "bigquery", "duckdb", "postgres", "redshift", "snowflake", "trino"),
      );
    case "fakesnow":
      return createPythonRecipe(tool, ["fakesnow.server"]);
    case "trino":
      return createCondaRecipe(tool, ["trino-server=434", "openjdk=17"], [getProgramPath(tool, "java"), "--version"]);
    case "postgres":
      return createCondaRecipe(tool, ["postgresql=18"], [getProgramPath(tool, "postgres"), "--version"]);
    case "windows":
      return createWindowsRecipe();
    case "code-server":
      return createCondaRecipe(tool, ["code-server=4.114.0"], [...getCodeServerCommand(), "--version"]);
  }
}

function canStart({ startCommand: [program, ...args] }: Recipe): boolean {
  return !run(program, args, { reject: false }).failed;
}

/** Installs `tool` into the cache unless a working copy is there. On failure, prints the cause and returns false. */
export function installTool(tool: CachedTool): boolean {
  const receiptPath = getReceiptPath(tool);
  try {
    const recipe = createRecipe(tool);
    if (existsSync(receiptPath) && readFileSync(receiptPath, "utf8") === recipe.receipt && canStart(recipe))
      return true;

    console.log(`Installing ${tool} into ${getToolDirectory(tool)}`);
    rmSync(getToolDirectory(tool), { recursive: true, force: true });
    for (const [program, ...args] of [...recipe.installCommands, recipe.startCommand]) run(program, args);
    writeFileSync(receiptPath, recipe.receipt);
    return true;
  } catch (error) {
    rmSync(receiptPath, { force: true });
    console.warn(`Cannot install ${tool}: ${(error as Error).message}`);
    return false;
  }
}
