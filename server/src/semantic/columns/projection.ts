import { toWordSet } from "../../base/collections.ts";
import { needsQuotes, type SqlDialect } from "../../sql/dialect.ts";
import { type Token, tokenize } from "../../sql/tokenizer.ts";

const ROW_CLAUSES = toWordSet("where having qualify limit");
const SET_OPERATORS = toWordSet("union intersect except minus select |");

/** Returns the tokens of `sql` without the clauses that only filter rows. */
function getProjectionTokens(sql: string, dialect: SqlDialect): Token[] {
  let depth = 0;
  let clauseDepth: number | undefined;
  return tokenize(sql, dialect).filter(({ value }, index, tokens) => {
    if (value === "(") depth++;
    else if (value === ")") depth--;
    if (clauseDepth !== undefined && (depth < clauseDepth || (depth === clauseDepth && SET_OPERATORS.has(value)))) {
      clauseDepth = undefined;
    }
    // Some dialects accept these keywords as names.
    const isName = [".", ",", "as", "select"].includes(tokens[index - 1]?.value ?? "");
    if (ROW_CLAUSES.has(value) && !isName) clauseDepth ??= depth;
    return clauseDepth === undefined;
  });
}

/** Returns a key that is equal for queries that differ only in row filters, and so have the same columns. */
export function getProjectionKey(sql: string, dialect: SqlDialect): string {
  return getProjectionTokens(sql, dialect)
    .map(({ start, end }) => sql.slice(start, end))
    .join(" ");
}

/** Whether a placeholder is adjacent to an operand: it parses as an alias, but may expand to select items or a join. */
export function hasStructuralPlaceholder(sql: string, dialect: SqlDialect): boolean {
  const isOperand = (token: Token | undefined, symbols: readonly string[]): boolean => {
    if (token?.kind === "word") return !needsQuotes(token.value, { ...dialect, caseFolding: "lower" });
    return token !== undefined && (token.kind !== "symbol" || symbols.includes(token.value));
  };
  return getProjectionTokens(sql, dialect).some(
    ({ kind }, index, tokens) =>
      kind === "placeholder" && (isOperand(tokens[index - 1], [")"]) || isOperand(tokens[index + 1], ["(", "-", "["])),
  );
}
