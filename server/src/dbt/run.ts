import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { execa, execaSync, type Subprocess } from "execa";
import { UserError } from "../base/user-error.ts";
import type { CommandLine, DbtEvent, DbtRunOptions } from "./api.ts";
import { getMaxCommandLength, getRemainingLength } from "./command-length.ts";
import { addInterruptSupport, CANCEL_TIMEOUT_MS, createCtrlCCommand } from "./interrupt.ts";
import { overrideDbtVariables, type Variables } from "./variables.ts";

const PARSE_FILE = "partial_parse.msgpack";
/** Callers match on the values of these keys, so they are not redacted even if a password is `test`. */
const IDENTITY_KEYS = new Set(["unique_id", "status", "node_status", "resource_type", "name", "level", "code"]);

/** Each running dbt process, with the interpreter of its Python environment. */
const runningProcesses = new Map<Subprocess, string | undefined>();
/** Temporary directories by project root, retained until exit so that later commands can use partial parsing. */
const artifactDirectories = new Map<string, string>();

process.once("exit", () => {
  // Synchronous, because Windows terminates child processes as soon as this process exits.
  for (const [child, python] of runningProcesses) interruptProcess(child, python, execaSync);
  for (const directory of artifactDirectories.values()) rmSync(directory, { recursive: true, force: true });
});

export async function runDbt(
  commandLine: CommandLine,
  redact: (text: string) => string,
  { signal, onEvent, inProject }: DbtRunOptions,
  python?: string,
): Promise<{ exitCode: number; events: DbtEvent[] }> {
  signal?.throwIfAborted();
  const excessLength = -getRemainingLength(commandLine);
  if (excessLength > 0) {
    throw new UserError(
      `The arguments for ${commandLine.command} exceed the command-line limit of ${getMaxCommandLength(commandLine.command)} ` +
        `characters by ${excessLength}. Shorten the selection, the query or the vars.`,
    );
  }
  const child = execa(commandLine.command, commandLine.args, {
    cwd: commandLine.cwd,
    env: addInterruptSupport(inProject ? commandLine.env : redirectArtifacts(commandLine)),
    extendEnv: false,
    stdin: "ignore",
    buffer: false,
    reject: false,
    // A wrapper script does not forward signals.
    killDescendants: true,
    cleanup: false,
  });

  const events: DbtEvent[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (text) => {
      if (!text.trim()) return;
      const event = toEvent(text, redact);
      events.push(event);
      onEvent?.(event);
    });
  }

  let killTimer: NodeJS.Timeout | undefined;
  const onAbort = (): void => {
    interruptProcess(child, python, execa);
    killTimer = setTimeout(() => child.kill("SIGKILL"), CANCEL_TIMEOUT_MS);
  };
  signal?.addEventListener("abort", onAbort, { once: true });
  runningProcesses.set(child, python);
  const result = await child;
  runningProcesses.delete(child);
  clearTimeout(killTimer);
  signal?.removeEventListener("abort", onAbort);

  signal?.throwIfAborted();
  if (result.exitCode !== undefined) return { exitCode: result.exitCode, events };
  if (result.signal) throw new UserError(`dbt was terminated by ${result.signal}.`);
  throw new UserError(`${commandLine.command} could not be started (${result.code}). Check plumbline.dbtCommand.`);
}

function redirectArtifacts(commandLine: CommandLine): Variables {
  const artifacts = artifactDirectories.get(commandLine.cwd) ?? createArtifactDirectory(commandLine.cwd);
  artifactDirectories.set(commandLine.cwd, artifacts);
  return overrideDbtVariables(commandLine.env, {
    TARGET_PATH: artifacts,
    LOG_PATH: artifacts,
    // The least verbose level that both dbt 1 and dbt 2 support.
    LOG_LEVEL_FILE: "error",
    LOG_LEVEL: "info",
    QUIET: "false",
    // With usage statistics enabled, dbt writes .user.yml to the profiles directory.
    SEND_ANONYMOUS_USAGE_STATS: "false",
  });
}

/** Copies in the project's partial parse file, which dbt validates, and which can save minutes of parsing. */
function createArtifactDirectory(root: string): string {
  const directory = mkdtempSync(join(tmpdir(), "plumbline-dbt-"));
  const partialParseFile = join(root, "target", PARSE_FILE);
  if (existsSync(partialParseFile)) copyFileSync(partialParseFile, join(directory, PARSE_FILE));
  return directory;
}

/** Extracts dbt's failure message from `events`: the first error, or else the last five lines. */
export function getFailureMessage(events: readonly DbtEvent[]): string {
  const errors = events.filter((event) => event.info.level === "error");
  const lines = (errors.length > 0 ? errors.slice(0, 1) : events.slice(-5)).map((event) => event.info.msg);
  return lines.join("\n").replace(/^Encountered an error:\s*/, "") || "dbt failed with no output.";
}

/** A line that is not a dbt JSON log entry, such as a wrapper's error message, becomes an event named `Output`. */
function toEvent(text: string, redact: (text: string) => string): DbtEvent {
  const sanitizeText = (value: string): string => redact(stripVTControlCharacters(value));
  try {
    const event = JSON.parse(text, (key, value) =>
      typeof value === "string" && !IDENTITY_KEYS.has(key) ? sanitizeText(value) : value,
    );
    if (typeof event.info.msg === "string") return { info: event.info, data: event.data ?? {} };
  } catch {
    // Falls through to plain text.
  }
  return { info: { name: "Output", code: "", level: "info", msg: sanitizeText(text) }, data: {} };
}

/** Signals dbt to cancel its queries and exit, as Ctrl+C in a terminal does. */
function interruptProcess(
  child: Subprocess,
  python: string | undefined,
  runCommand: (command: string, args: string[], options: { reject: false }) => unknown,
): void {
  if (process.platform !== "win32") child.kill("SIGINT");
  else if (child.pid) runCommand(...createCtrlCCommand(child.pid, python), { reject: false });
}
