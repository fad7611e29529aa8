import { toWordSet } from "../base/collections.ts";
import type { Span } from "../base/span.ts";
import type { SqlDialect } from "./dialect.ts";
import { isName, type Token, tokenize } from "./tokenizer.ts";

const QUERY_KEYWORDS = toWordSet("select with values from table");
const WRITE_KEYWORDS = toWordSet(
  "insert update delete merge create drop alter truncate grant revoke copy call exec execute",
);

/** Returns the span from the first token to the last, excluding trailing semicolons, so it can be parenthesized. */
export function getStatementSpan(sql: string, dialect: SqlDialect): Span {
  const tokens = getStatementTokens(sql, dialect);
  return { start: tokens[0]?.start ?? 0, end: tokens.at(-1)?.end ?? 0 };
}

/**
 * Whether `sql` is a single read-only query that can be used as a subquery. Returns false if uncertain.
 * Side effects of the functions that it calls are not detected.
 */
export function isReadOnlyQuery(sql: string, dialect: SqlDialect): boolean {
  const tokens = getStatementTokens(sql, dialect);
  if (!QUERY_KEYWORDS.has(tokens.find((token) => token.value !== "(")?.value ?? "")) return false;
  let depth = 0;
  for (const [index, { value, closed }] of tokens.entries()) {
    if (value === "(") depth++;
    if (value === ")") depth--;
    if (!closed || depth < 0 || value === ";") return false;
    if (tokens[index - 1]?.value === ".") continue;
    if (value === "procedure" && tokens[index + 1]?.value === "(") return false;
    if (value === "into" || (WRITE_KEYWORDS.has(value) && startsStatement(tokens, index, dialect))) return false;
  }
  return depth === 0;
}

function getStatementTokens(sql: string, dialect: SqlDialect): Token[] {
  const tokens = tokenize(sql, dialect);
  while (tokens.at(-1)?.value === ";") tokens.pop();
  return tokens;
}

/** Distinguishes `(delete from t)` from the function `truncate(x)` and from a column named `copy`. */
function startsStatement(tokens: readonly Token[], index: number, dialect: SqlDialect): boolean {
  // T-SQL needs no semicolon between statements.
  if (dialect.family === "tsql") return true;
  const previousValue = tokens[index - 1]?.value;
  const nextToken = tokens[index + 1];
  // Snowflake pipes one statement into the next, and Spark may put a table's name before `insert overwrite`.
  const isAtStart = previousValue === "(" || previousValue === ")" || previousValue === "->>";
  return isName(nextToken) && (isAtStart || nextToken.value === "overwrite");
}
