import { toWordSet } from "../../base/collections.ts";
import type { RelationName } from "../../project/api.ts";
import type { SqlDialect } from "../../sql/dialect.ts";
import { getTokenText, isName, tokenize } from "../../sql/tokenizer.ts";

/** Functions whose first argument is a table's name, or a query. */
const TABLE_NAME_FUNCTIONS = toWordSet("identifier table query_table query");

/** Returns the lowercase identifiers in `sql`, and each dotted pair of them. Ignores comments and plain strings. */
export function collectIdentifiers(sql: string, dialect: SqlDialect): Set<string> {
  const names = new Set<string>();
  const tokens = tokenize(sql, dialect);
  let previous: string | undefined;
  for (const [index, token] of tokens.entries()) {
    if (token.value === ".") continue;
    if (tokens[index - 1]?.value !== ".") previous = undefined;
    const isArgument = token.kind === "string" && tokens[index - 1]?.value === "(";
    if (isArgument && TABLE_NAME_FUNCTIONS.has(tokens[index - 2]?.value ?? "")) {
      for (const name of collectIdentifiers(sql.slice(token.start + 1, token.end - 1), dialect)) names.add(name);
    }
    if (!isName(token)) continue;
    // BigQuery allows a dotted path inside one pair of backticks.
    for (const part of getTokenText(token, sql).toLowerCase().split(".")) {
      names.add(part);
      if (previous !== undefined) names.add(`${previous}.${part}`);
      previous = part;
    }
  }
  return names;
}

export function includesRelation(names: ReadonlySet<string>, { schema, identifier }: RelationName): boolean {
  const path = `${schema}.${identifier}`.replace(/["`]/g, "").toLowerCase().split(".");
  return names.has(path.slice(-2).join("."));
}
