// On Windows, Node's SIGINT is TerminateProcess. Only a console Ctrl+C event lets dbt cancel its queries, and only a
// process attached to dbt's console can send one. dbt has a dedicated hidden console, so no other process receives it.

import { delimiter, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import type { Variables } from "./variables.ts";

export const CANCEL_TIMEOUT_MS = 5000;

const PROCESS_SYNCHRONIZE = 0x100000;

function createPythonScript(pid: number): string {
  return [
    "import ctypes, _winapi",
    "api = ctypes.windll.kernel32",
    `handle = _winapi.OpenProcess(${PROCESS_SYNCHRONIZE}, False, ${pid})`,
    "api.FreeConsole()",
    `api.AttachConsole(${pid}) and api.SetConsoleCtrlHandler(None, True) and api.GenerateConsoleCtrlEvent(0, 0)`,
    `_winapi.WaitForSingleObject(handle, ${CANCEL_TIMEOUT_MS})`,
  ].join("; ");
}

function createPowerShellScript(pid: number): string {
  const imports = [
    "FreeConsole()",
    "AttachConsole(uint pid)",
    "SetConsoleCtrlHandler(IntPtr handler, bool add)",
    "GenerateConsoleCtrlEvent(uint type, uint group)",
  ].map((signature) => `[DllImport("kernel32.dll")] public static extern bool ${signature};`);
  return [
    `$api = Add-Type -Name Kernel32 -PassThru -MemberDefinition '${imports.join(" ")}'`,
    `$dbt = Get-Process -Id ${pid}`,
    "$api::FreeConsole()",
    `$api::AttachConsole(${pid}) -and $api::SetConsoleCtrlHandler([IntPtr]::Zero, $true) -and $api::GenerateConsoleCtrlEvent(0, 0)`,
    `$dbt.WaitForExit(${CANCEL_TIMEOUT_MS})`,
  ].join("; ");
}

/** On Windows, adds sitecustomize.py to PYTHONPATH. Without it, dbt does not handle Ctrl+C while a query runs. */
export function addInterruptSupport(variables: Variables): Variables {
  if (process.platform !== "win32") return variables;
  const directory = dirname(fileURLToPath(new URL("./sitecustomize.py", import.meta.url)));
  return { ...variables, PYTHONPATH: [directory, variables.PYTHONPATH || []].flat().join(delimiter) };
}

/** Returns a Windows command that sends Ctrl+C to the console of `pid`, then waits for that process to exit. */
export function createCtrlCCommand(pid: number, python: string | undefined): [command: string, args: string[]] {
  if (python) return [python, ["-I", "-S", "-c", createPythonScript(pid)]];
  // Uses an absolute path, because Windows would search the working directory first.
  const powerShell = `${process.env.SystemRoot}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`;
  return [powerShell, ["-NoProfile", "-NonInteractive", "-Command", createPowerShellScript(pid)]];
}
