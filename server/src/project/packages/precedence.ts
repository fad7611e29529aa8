import type { Package } from "./package.ts";

/** Returns the `candidates` in `packageName` if set; else those in `root`, else in `from`, else all. */
export function filterByPrecedence<T extends { readonly packageName: string }>(
  candidates: readonly T[],
  packageName: string | undefined,
  from: Package,
  root: Package,
): readonly T[] {
  if (packageName !== undefined) return candidates.filter((candidate) => candidate.packageName === packageName);
  if (candidates.length < 2) return candidates;
  for (const pkg of root.getFlag("require_ref_searches_node_package_before_root") ? [from, root] : [root, from]) {
    const packageCandidates = candidates.filter((candidate) => candidate.packageName === pkg.name);
    if (packageCandidates.length > 0) return packageCandidates;
  }
  return candidates;
}
