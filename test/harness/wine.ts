import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import { execa } from "execa";
import { getToolDirectory, wineEnvironment } from "../../scripts/tools.ts";
import { plumblineCommand } from "../support/cli.ts";
import { createTempDirectory } from "../support/temp.ts";
import { listenOnLoopback } from "./ports.ts";

const DRIVE_C = join(wineEnvironment.WINEPREFIX, "drive_c");

export function toWindowsPath(path: string): string {
  return (path.startsWith(DRIVE_C) ? `C:${path.slice(DRIVE_C.length)}` : `Z:${path}`).replaceAll("/", "\\");
}

export const windowsPython = toWindowsPath(join(getToolDirectory("windows"), "python.exe"));
export const windowsNode = toWindowsPath(join(getToolDirectory("windows"), "node.exe"));

export interface WindowsProcess {
  /** The process's stdin and stdout. */
  readonly socket: Socket;
  readonly exited: Promise<{ status: number; stderr: string }>;
}

export interface WindowsOptions {
  /** A Windows path. */
  readonly cwd: string;
  readonly env?: Readonly<Record<string, string>>;
}

/** Starts the wineserver of the tests' own prefix, and creates a directory on drive C with a space in its name. */
export async function startWine(): Promise<{ directory: string; stop: () => Promise<void> }> {
  const run = execa({ env: wineEnvironment, stdio: "ignore", reject: false });
  // Without --persistent, Wine boots again for each command.
  await run("wineserver", ["--persistent=60"]);
  mkdirSync(join(DRIVE_C, "users"), { recursive: true });
  const directory = mkdtempSync(join(DRIVE_C, "users", "My Name "));
  return {
    directory,
    async stop() {
      await run("wineserver", ["--kill"]);
      rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

async function spawnOnWindows(command: string, args: string[], options: WindowsOptions): Promise<WindowsProcess> {
  const server = createServer({ allowHalfOpen: true });
  const request = { port: await listenOnLoopback(server), command, args, ...options };
  const stderrFile = join(createTempDirectory(), `${basename(command)}.stderr`);
  const stderr = openSync(stderrFile, "w");
  const relay = toWindowsPath(join(import.meta.dirname, "wine-relay.cjs"));
  const child = spawn("wine", [windowsNode, relay, Buffer.from(JSON.stringify(request)).toString("base64url")], {
    env: { ...process.env, ...wineEnvironment, LC_ALL: "C.UTF-8" },
    stdio: ["ignore", stderr, stderr],
  });
  closeSync(stderr);
  const exited = once(child, "exit").then(([status]) => ({ status, stderr: readFileSync(stderrFile, "utf8") }));
  const socket = await Promise.race([once(server, "connection").then(([socket]) => socket), exited.then(() => {})]);
  server.close();
  if (!socket) throw new Error(`Wine did not start ${command}: ${(await exited).stderr}`);
  return { socket, exited };
}

export function spawnPlumbline(args: string[], options: WindowsOptions): Promise<WindowsProcess> {
  // libuv aborts on an empty console title, which is what Wine gives a hidden console.
  return spawnOnWindows(windowsNode, ["--title=plumbline", toWindowsPath(plumblineCommand), ...args], options);
}

export async function runPlumbline(
  args: string[],
  options: WindowsOptions,
): Promise<{ status: number; stdout: string; stderr: string }> {
  const { socket, exited } = await spawnPlumbline(args, options);
  const stdout = await text(socket);
  return { ...(await exited), stdout };
}
