import type { SqlDialect } from "../../sql/dialect.ts";
import { isName, type Token, tokenize } from "../../sql/tokenizer.ts";

const TABLE_PREFIX = /^(insert into|delete from|merge into|truncate table|update) /;
/** Words that may follow those prefixes and are not a table name. */
const MODIFIERS = ["only", "top", "table", "identifier", "or", "if"];

export interface HookStatement {
  /** The tokens in lower case, separated by spaces. String literals are emptied. */
  readonly normalizedText: string;
  /** Read-only queries that must be valid for the statement to succeed. */
  readonly probeQueries: readonly string[];
}

/** Splits the SQL of a hook into its non-empty statements. */
export function parseHookStatements(sql: string, dialect: SqlDialect): HookStatement[] {
  const statements: Token[][] = [[]];
  for (const token of tokenize(sql, dialect)) {
    if (token.kind !== "string" && token.value === ";") statements.push([]);
    else statements.at(-1)?.push(token);
  }
  return statements
    .filter((tokens) => tokens.length > 0)
    .map((tokens) => {
      const normalizedText = tokens.map(({ kind, value }) => (kind === "string" ? "''" : value)).join(" ");
      const sliceTokens = (start: number, end: number): string => sql.slice(tokens[start]?.start, tokens[end]?.end);
      const probeQueries: string[] = [];

      const nameStart = TABLE_PREFIX.exec(normalizedText)?.[1]?.split(" ").length ?? -1;
      let nameEnd = nameStart;
      while (tokens[nameEnd + 1]?.value === ".") nameEnd += 2;
      const name = tokens[nameEnd];
      // In T-SQL, `update a set … from t a` names an alias.
      const mayBeAlias = nameStart === 1 && normalizedText.includes(" from ");
      if (isName(name) && !MODIFIERS.includes(name.value) && !mayBeAlias) {
        probeQueries.push(`select * from ${sliceTokens(nameStart, nameEnd)}`);
      }
      const queryStart = /^(insert|create (or replace )?(table|view)) /.test(normalizedText)
        ? findQueryStart(tokens)
        : -1;
      if (
        queryStart > 0 &&
        !/ (on conflict|on duplicate|returning|with (no )?(data|check|schema)|if not exists)\b/.test(normalizedText)
      ) {
        probeQueries.push(sliceTokens(queryStart, tokens.length - 1));
      }
      return { normalizedText, probeQueries };
    });
}

/** Returns the index of the first `select` outside parentheses, or -1 if there is none or a `with` precedes it. */
function findQueryStart(tokens: readonly Token[]): number {
  let depth = 0;
  for (const [index, { kind, value }] of tokens.entries()) {
    if (kind === "string") continue;
    if (value === "(") depth++;
    else if (value === ")") depth--;
    else if (depth === 0 && (value === "select" || value === "with")) return value === "select" ? index : -1;
  }
  return -1;
}
