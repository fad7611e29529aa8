import type { Span } from "../../base/span.ts";
import { filterAndRank } from "../../semantic/symbols/ranking.ts";
import type { Completion, Completions } from "./types.ts";

export const MAX_ITEMS = 2500;
/** The limit for a non-empty prefix. It is lower because items are ranked, and each keystroke sends a new request. */
const MAX_MATCHES = 500;
const MAX_DETAILED_ITEMS = 25;

/** Filters and ranks `candidates` by the typed prefix, and truncates the list to the item limit. */
export function createCompletionList(
  candidates: readonly Completion[],
  prefix: string,
  span: Span,
  finalizeItem: (item: Completion) => Completion = (item) => item,
): Completions {
  const matches = filterAndRank(prefix, candidates, ({ label }) => label);
  const items = matches
    .slice(0, prefix === "" ? MAX_ITEMS : MAX_MATCHES)
    .map((item, index) =>
      finalizeItem(item.resolveDetails && index < MAX_DETAILED_ITEMS ? { ...item, ...item.resolveDetails() } : item),
    );
  const lacksDetails = items.some((item, index) => item.resolveDetails && index >= MAX_DETAILED_ITEMS);
  return { span, items, isIncomplete: matches.length > items.length || lacksDetails };
}
