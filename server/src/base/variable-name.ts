/** Returns the key of an environment variable. Windows ignores case, and there Python upper-cases every name. */
export function normalizeVariableName(name: string): string {
  return process.platform === "win32" ? name.toUpperCase() : name;
}
