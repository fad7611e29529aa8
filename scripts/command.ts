import { resolve } from "node:path";
import { getErrorMessage } from "../server/src/base/user-error.ts";

/** Resolves `path` against the directory where npm was invoked; npm runs scripts in the package directory. */
export function resolveCliPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? "", path);
}

/** Prints `error` and sets exit code 2. Exit code 1 is reserved for differences that a check found. */
export function reportFatalError(error: unknown): void {
  console.error(getErrorMessage(error));
  process.exitCode = 2;
}
