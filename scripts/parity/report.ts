import { formatMarkdownTable } from "../markdown-table.ts";
import { type Comparison, type ComparisonResult, listDifferences, OUTCOMES } from "./compare.ts";

/** Outcomes for which dbt has no stable result to compare with. */
const NOT_COMPARABLE = ["extra", "changes each run", "needs warehouse", "guessed", "dbt fails"];

/** Rounds down, so that 100% is printed only when `part` equals `total`. */
function formatPercentage(part: number, total: number): string {
  return total === 0 ? "" : `${(Math.floor((part * 1000) / total) / 10).toFixed(1)}%`;
}

function formatTable(title: string, outcomes: readonly string[], results: readonly ComparisonResult[]): string {
  const kinds = [...new Set(results.map((result) => result.kind))].sort();
  const rows = kinds.map((kind) => {
    const kindResults = results.filter((result) => result.kind === kind);
    const countOutcomes = (...countedOutcomes: string[]): number =>
      kindResults.filter((result) => result.outcomes.some((outcome) => countedOutcomes.includes(outcome))).length;
    const compared = kindResults.length - countOutcomes(...NOT_COMPARABLE);
    return [
      kind,
      String(compared),
      formatPercentage(countOutcomes("same"), compared),
      ...outcomes.map((outcome) => String(countOutcomes(outcome))),
    ];
  });
  return formatMarkdownTable([[title, "compared", "agree", ...outcomes], ...rows]);
}

/** Formats up to `limit` differences per section, followed by the summary tables. */
export function formatReport(comparison: Comparison, limit: number): string {
  const sections = ["nodes", "sql", "selectors"] as const;
  const lists = sections.flatMap((section) => {
    const differences = listDifferences(comparison[section]);
    if (differences.length === 0) return [];
    const lines = differences.slice(0, limit);
    if (lines.length < differences.length) lines.push(`and ${differences.length - lines.length} more`);
    return [[`Differences in ${section}:`, ...lines].join("\n  ")];
  });
  return [...lists, ...sections.map((section) => formatTable(section, OUTCOMES[section], comparison[section]))].join(
    "\n\n",
  );
}
