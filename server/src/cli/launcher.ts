#!/usr/bin/env node
// A separate bundle from main.ts, because the compile cache applies only to modules loaded after it is enabled.
import { mkdirSync, statSync } from "node:fs";
import { enableCompileCache } from "node:module";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** Node executes cached code, and its default cache is in the shared temporary directory, so use a private one. */
function enablePrivateCompileCache(): void {
  const userCache = process.env.LOCALAPPDATA || process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  if (!isAbsolute(userCache)) return;
  const directory = join(userCache, "plumbline", "compile-cache");
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(directory);
  // Windows has no user ids; there the directory inherits the access list of the user's profile.
  if (!process.getuid || (uid === process.getuid() && (mode & 0o077) === 0)) enableCompileCache(directory);
}

try {
  enablePrivateCompileCache();
} catch {
  // The home directory may be missing or read-only. The cache affects only startup time.
}
void import("./main.ts").then(({ main }) => main(process.argv.slice(2)));
