/** Returns 0 for an exact match, 1 for a prefix, 2 for a substring, 3 for a subsequence, else undefined. */
function computeRank(query: string, name: string): number | undefined {
  const matchIndex = name.indexOf(query);
  if (matchIndex >= 0) return matchIndex > 0 ? 2 : name.length > query.length ? 1 : 0;
  let searchStart = 0;
  for (let index = 0; index < query.length; index++) {
    searchStart = name.indexOf(query.charAt(index), searchStart) + 1;
    if (searchStart === 0) return undefined;
  }
  return 3;
}

/** Returns the `candidates` that match `query`, stably sorted by rank. */
export function filterAndRank<T>(query: string, candidates: Iterable<T>, getName: (candidate: T) => string): T[] {
  if (query === "") return [...candidates];
  const lowerCaseQuery = query.toLowerCase();
  const ranks: T[][] = [[], [], [], []];
  for (const candidate of candidates) {
    const rank = computeRank(lowerCaseQuery, getName(candidate).toLowerCase());
    if (rank !== undefined) ranks[rank]?.push(candidate);
  }
  // `concat` is many times faster than `flat` on long arrays.
  return ([] as T[]).concat(...ranks);
}
