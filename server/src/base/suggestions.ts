import { distance } from "fastest-levenshtein";

const MAX_SUGGESTIONS = 3;

/** Returns the `names` within a small edit distance of `input`, closest first. */
export function findSimilarNames(input: string, names: Iterable<string>): string[] {
  const lowerCaseInput = input.toLowerCase();
  // Allow two edits, since a transposition has a Levenshtein distance of 2.
  const maxDistance = lowerCaseInput.length < 4 ? 1 : Math.max(2, Math.floor(lowerCaseInput.length / 4));
  return [...new Set(names)]
    .filter((name) => name !== input && Math.abs(name.length - input.length) <= maxDistance)
    .map((name) => ({ name, edits: distance(lowerCaseInput, name.toLowerCase()) }))
    .filter(({ edits }) => edits <= maxDistance)
    .sort((a, b) => a.edits - b.edits)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ name }) => name);
}

/** Returns a "Did you mean" suffix for a message, or "" if there is no suggestion. */
export function formatSuggestion([best]: readonly string[]): string {
  return best === undefined ? "" : ` Did you mean "${best}"?`;
}
