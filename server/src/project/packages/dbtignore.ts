import ignore from "ignore";

export const IGNORE_FILE = ".dbtignore";

/** Returns a predicate for whether `patterns`, the text of a `.dbtignore`, match a path relative to its directory. */
export function createIgnoreMatcher(patterns: string): (relativePath: string) => boolean {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  return (relativePath) => rules.ignores(relativePath);
}
