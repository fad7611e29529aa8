import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import which from "which";

export type PythonTool = "dbt" | "dbt-duckdb" | "fakesnow";
export type CondaTool = "trino" | "postgres" | "code-server";
export type CachedTool = PythonTool | CondaTool | "windows";
export type ToolName = CachedTool | "chromium";

export const cacheDirectory: string =
  process.env.PLUMBLINE_TOOLS ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "plumbline");

export function getToolDirectory(tool: CachedTool): string {
  return join(cacheDirectory, tool);
}

/** The file that lists the installed packages. It is written only after the tool has started successfully. */
export function getReceiptPath(tool: CachedTool): string {
  return join(getToolDirectory(tool), "verified.txt");
}

export function isInstalled(tool: ToolName): boolean {
  return tool === "chromium" ? findChromium() !== undefined : existsSync(getReceiptPath(tool));
}

export function findChromium(): string | undefined {
  return findOnPath("chromium", "chromium-browser", "google-chrome");
}

export function findOnPath(...programs: string[]): string | undefined {
  return programs.flatMap((program) => which.sync(program, { nothrow: true }) ?? [])[0];
}

export function getProgramPath(tool: CachedTool, program: string): string {
  return join(getToolDirectory(tool), process.platform === "win32" ? "Scripts" : "bin", program);
}

export const dbtCommand: string = getProgramPath("dbt", "dbt");
export const dbtPython: string = getProgramPath("dbt", "python");

/** The prefix is private to the tests, and so is its wineserver. The overrides keep Wine from offering downloads. */
export const wineEnvironment = {
  WINEPREFIX: join(getToolDirectory("windows"), "prefix"),
  WINEDEBUG: "-all",
  // Without cached bytecode, each start of dbt compiles thousands of modules.
  PYTHONDONTWRITEBYTECODE: "",
  WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe=",
};

/** Returns `PATH` with the directory of `program` first. */
export function prependToPath(program: string): string {
  return `${dirname(program)}${delimiter}${process.env.PATH}`;
}
