import type { CommandLine } from "./api.ts";

/** Linux's limit for one argument, and below every other Unix limit for all arguments. */
const UNIX_MAX_LENGTH = 131_071;
const WINDOWS_MAX_LENGTH = 32_767;
const CMD_EXE_MAX_LENGTH = 8191;
/** Characters reserved for the interpreter and options that a launcher or wrapper script prepends. */
const WRAPPER_RESERVE = 500;

function usesCmdExe(command: string): boolean {
  return process.platform === "win32" && !/\.(exe|com)$/i.test(command);
}

/** Returns the maximum length of a command line that starts `command`. */
export function getMaxCommandLength(command: string): number {
  if (process.platform !== "win32") return UNIX_MAX_LENGTH;
  return usesCmdExe(command) ? CMD_EXE_MAX_LENGTH : WINDOWS_MAX_LENGTH;
}

/** Returns an upper bound for the length of `argument` once it is quoted, escaped and separated. */
function measureArgument(command: string, argument: string): number {
  if (process.platform !== "win32") return Buffer.byteLength(argument) + 1;
  // A quote is escaped, and the backslashes before a quote are doubled. For cmd.exe, `%` becomes `%%cd:~,%`.
  const escaped = argument.replace(/"|\\+(?="|$)/g, "$&$&");
  return (usesCmdExe(command) ? escaped.replaceAll("%", "%%cd:~,%") : escaped).length + 3;
}

/** Returns the number of characters that can still be added. It is negative if the command line is too long. */
export function getRemainingLength({ command, args }: Pick<CommandLine, "command" | "args">): number {
  const length = [command, ...args].reduce((sum, argument) => sum + measureArgument(command, argument), 0);
  return getMaxCommandLength(command) - WRAPPER_RESERVE - length;
}
