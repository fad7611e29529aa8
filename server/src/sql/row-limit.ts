import type { Span } from "../base/span.ts";
import type { SqlDialect } from "./dialect.ts";
import { getStatementSpan, isReadOnlyQuery } from "./statement.ts";
import type { Query, RowLimit, Select } from "./syntax/ast.ts";
import { parseSql } from "./syntax/parse.ts";
import { type Token, tokenize } from "./tokenizer.ts";

export interface SqlEdit extends Span {
  readonly text: string;
}

/**
 * Returns the edits, in source order, that limit `sql` to `rowCount` rows and preserve its `order by`. There are none
 * if its existing limit is sufficient, or if no edit is known to be valid; the caller must also limit fetched rows.
 */
export function getRowLimitEdits(sql: string, rowCount: number, dialect: SqlDialect): SqlEdit[] {
  if (!Number.isSafeInteger(rowCount) || !isReadOnlyQuery(sql, dialect)) return [];
  const { start, end } = getStatementSpan(sql, dialect);
  const tokens = getOutermostTokens(sql, dialect);
  // The parser does not model BigQuery's pipe syntax.
  const usesPipes = dialect.family === "bigquery" && tokens.some((token) => sql.startsWith("|>", token.start));
  if (usesPipes) return [insertClause(end, `|> limit ${rowCount}`)];
  const { query, errors, limitMessage } = parseSql(sql.slice(0, end), dialect);
  // The parser recovers from unknown syntax inside a query. After an unknown final clause, no position is safe.
  if (limitMessage || query.end < end) return [];
  // An unparsed count, as in `limit case … end`, must not get a second limit.
  if (errors.length > 0 && !query.limit && tokens.some(({ value }) => value === "limit")) return [];
  const edits = limitQuery({ ...query, start }, rowCount, dialect);
  return edits.map((edit) => (edit.start < end && edit.start === edit.end ? { ...edit, text: `${edit.text} ` } : edit));
}

export function applySqlEdits(sql: string, edits: readonly SqlEdit[]): string {
  const parts = edits.map(({ start, text }, index) => sql.slice(edits[index - 1]?.end ?? 0, start) + text);
  return parts.join("") + sql.slice(edits.at(-1)?.end ?? 0);
}

/** Maps an offset in the edited text to the original. An offset inside an edit maps to the edit's start. */
export function getOriginalOffset(offset: number, edits: readonly SqlEdit[]): number {
  let original = offset;
  for (const { start, end, text } of edits) {
    if (original <= start) break;
    if (original < start + text.length) return start;
    original -= text.length - (end - start);
  }
  return original;
}

function limitQuery(query: Query, rowCount: number, dialect: SqlDialect): SqlEdit[] {
  const { branches, orderBy, limit, offset, trailingClauses = [] } = query;
  const body = branches.length === 1 ? branches[0]?.body : undefined;
  if (dialect.isClickHouse && !body) {
    // ClickHouse applies a final `limit` to the last branch only, which would change the result of `except`.
    const end = trailingClauses.find(({ keyword }) => keyword === "format")?.start ?? query.end;
    return [insertClause(query.start, "select * from ("), insertClause(end, `) limit ${rowCount}`)];
  }
  // `for xml` and `for json` aggregate the rows, and Oracle rejects `fetch first` with `for update`.
  if (dialect.limitSyntax && trailingClauses.some(({ keyword }) => keyword === "for")) return [];
  const existingLimit = limit ?? (body?.kind === "select" ? body.top : undefined);
  if (existingLimit) return lowerLimit(existingLimit, rowCount);
  if (body?.kind === "query") {
    if (orderBy.length === 0 && !offset) return limitQuery(body, rowCount, dialect);
    // Postgres and DuckDB read `(select … limit 1) order by x limit 5` as two limits on one query.
    if (hasLimit(body) && ["postgres", "redshift", "duckdb"].includes(dialect.family)) return [];
  }
  const end = trailingClauses[0]?.start ?? query.end;
  if (dialect.limitSyntax === "top" && !offset) return limitWithTop(query, rowCount);
  if (dialect.limitSyntax || offset?.hasRowsKeyword) return [insertClause(end, `fetch first ${rowCount} rows only`)];
  // Only Trino requires `offset` before `limit`.
  return [insertClause(dialect.family === "trino" ? end : Math.min(offset?.start ?? end, end), `limit ${rowCount}`)];
}

/** `top` belongs to one `select`, so it can limit a set operation only if that is an unordered `union all`. */
function limitWithTop({ branches, orderBy }: Query, rowCount: number): SqlEdit[] {
  const isUnionAll = branches.slice(1).every(({ operator, isAll }) => operator === "union" && isAll);
  if (branches.length > 1 && (!isUnionAll || orderBy.length > 0)) return [];
  const limitSelect = ({ top, quantifierEnd }: Select): SqlEdit[] =>
    top ? lowerLimit(top, rowCount) : [{ start: quantifierEnd, end: quantifierEnd, text: ` top ${rowCount}` }];
  return branches.flatMap(({ body }) => (body.kind === "select" ? limitSelect(body) : []));
}

function lowerLimit({ count }: RowLimit, rowCount: number): SqlEdit[] {
  return count && count.value > rowCount ? [{ start: count.start, end: count.end, text: String(rowCount) }] : [];
}

function hasLimit({ limit, branches: [first, second] }: Query): boolean {
  return limit !== undefined || (!second && first?.body.kind === "query" && hasLimit(first.body));
}

function insertClause(offset: number, clause: string): SqlEdit {
  return { start: offset, end: offset, text: `\n${clause}` };
}

/** Returns the tokens outside all parentheses, except names that follow a dot. */
function getOutermostTokens(sql: string, dialect: SqlDialect): Token[] {
  let depth = 0;
  return tokenize(sql, dialect).filter(({ value }, index, tokens) => {
    depth += Number(value === "(") - Number(value === ")");
    return depth === 0 && tokens[index - 1]?.value !== ".";
  });
}
