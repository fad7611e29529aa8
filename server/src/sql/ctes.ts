import type { Span } from "../base/span.ts";
import type { SqlDialect } from "./dialect.ts";
import { getStatementSpan } from "./statement.ts";
import { parseSql } from "./syntax/parse.ts";
import { tokenize } from "./tokenizer.ts";

export interface CteSpans {
  readonly name: string;
  readonly nameSpan: Span;
  /** From the name to the closing parenthesis. */
  readonly span: Span;
  /** Between the parentheses. */
  readonly body: Span;
}

export function getTopLevelCtes(sql: string, dialect: SqlDialect): CteSpans[] {
  return parseSql(sql, dialect).query.ctes.map(({ name, start, end, body }) => ({
    name: name.text,
    nameSpan: { start: name.start, end: name.end },
    span: { start, end },
    body,
  }));
}

/** Returns a query that selects the rows of `cte`. The preceding CTEs are retained at their original offsets. */
export function selectFromCte(sql: string, cte: CteSpans): string {
  return `${sql.slice(0, cte.span.end)}\nselect * from ${sql.slice(cte.nameSpan.start, cte.nameSpan.end)}`;
}

/** Prepends `ctes` to the `with` clause of `query`, adding the clause if it has none. */
export function prependCtes(
  ctes: readonly { name: string; sql: string }[],
  query: string,
  dialect: SqlDialect,
): string {
  if (ctes.length === 0) return query;
  const definitions = ctes.map(
    ({ name, sql }) => `${name} as (\n${sql.slice(0, getStatementSpan(sql, dialect).end)}\n)`,
  );
  const [first, second] = tokenize(query, dialect);
  if (first?.value !== "with") return `with ${definitions.join(",\n")}\n${query}`;
  const insertOffset = second?.value === "recursive" ? second.end : first.end;
  return `${query.slice(0, insertOffset)} ${definitions.join(",\n")},${query.slice(insertOffset)}`;
}
