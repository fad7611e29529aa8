// Runs a TypeScript script, after `npm ci` if the packages are absent or older than the lock file.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";

const getModifiedTime = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (getModifiedTime("node_modules/.package-lock.json") < getModifiedTime("package-lock.json")) {
  execSync("npm ci --include=dev --ignore-scripts", { stdio: "inherit" });
}
const [, , script = ""] = process.argv;
await import(pathToFileURL(script).href);
