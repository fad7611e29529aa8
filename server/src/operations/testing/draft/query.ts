import { toWordSet } from "../../../base/collections.ts";
import type { CompiledSourceMap, CompiledSql } from "../../../project/api.ts";
import { findCteInsertion } from "../../../project/compile/ctes.ts";
import type { SqlDialect } from "../../../sql/dialect.ts";
import { tokenize } from "../../../sql/tokenizer.ts";
import { WarehouseError } from "../../../warehouse/warehouse.ts";
import { type DraftDefinition, DraftError } from "./definition.ts";

export type DraftQuery = Pick<CompiledSql, "sql" | "sourceMap">;
type SourceLocation = ReturnType<CompiledSourceMap["toSource"]>;

/** Inserts one CTE for each of `names` into `sql`, where dbt inserts those of ephemeral models. */
export function insertCtes(
  dialect: SqlDialect,
  names: readonly string[],
  definitions: readonly DraftDefinition[],
  sql: string,
  sourceMap?: CompiledSourceMap,
  isMaterialized = false,
): DraftQuery {
  const insertion = names.length > 0 ? findCteInsertion(sql) : { offset: 0, prefix: "", suffix: "" };
  // Drafts have no column lists, so they cannot join a `with recursive` clause that requires them.
  const isWrapped =
    dialect.requiresRecursiveCteColumns && /\brecursive$/i.test(sql.slice(0, insertion.offset).trimEnd());
  const {
    offset: insertOffset,
    prefix,
    suffix,
  } = isWrapped ? { offset: 0, prefix: "with", suffix: " select * from (\n" } : insertion;
  let inserted = prefix;
  const starts = definitions.map((definition, index) => {
    inserted += `${index > 0 ? "," : ""} ${names[index]} as ${isMaterialized ? "materialized " : ""}(\n`;
    const start = insertOffset + inserted.length;
    inserted += `${definition.sql}\n)`;
    return start;
  });
  inserted += suffix;
  const toSource = (offset: number): SourceLocation => {
    if (offset < insertOffset || offset >= insertOffset + inserted.length) {
      return sourceMap?.toSource(offset < insertOffset ? offset : offset - inserted.length);
    }
    const index = starts.findLastIndex((start) => start <= offset);
    const body = definitions[index]?.body;
    return body && locateInBody(body, offset - (starts[index] ?? 0));
  };
  return {
    sql: sql.slice(0, insertOffset) + inserted + sql.slice(insertOffset) + (isWrapped ? "\n) recursive_rows" : ""),
    sourceMap: { toSource, toCompiled: () => undefined },
  };
}

/** Maps `offset` in a definition's SQL to its source location. */
export function locateInBody(body: NonNullable<DraftDefinition["body"]>, offset: number): SourceLocation {
  const index = offset - body.offset;
  return index >= 0 && index <= body.sql.length ? body.sourceMap.toSource(index) : undefined;
}

const STATEMENT_STARTS =
  toWordSet(`( select with values from table pivot unpivot pivot_wider pivot_longer describe summarize
  show explain insert update delete merge create drop alter truncate call exec execute declare set begin use copy grant`);

/** Finds a dialect-independent syntax error in `sql`, for text that cannot be sent to the warehouse. */
export function findSyntaxError(sql: string, dialect: SqlDialect): string | undefined {
  const tokens = tokenize(sql, dialect);
  const [first] = tokens;
  if (!first) return "it is empty";
  if (!STATEMENT_STARTS.has(first.value)) return `expected a query, found \`${sql.slice(first.start, first.end)}\``;
  if (tokens.some(({ closed }) => !closed)) return "a string or a quoted name is not closed";
  const countTokens = (text: string): number => tokens.filter(({ value }) => value === text).length;
  return countTokens("(") === countTokens(")") ? undefined : "its parentheses are unbalanced";
}

/** Warehouses' messages for a query that exceeds a limit, which the separate statements of a build may not. */
const QUERY_LIMIT_MESSAGE =
  /max expression depth|too many stages|number of stages|too complex|stack depth limit|query text length|query is too large|stack overflow|querystring' failed to satisfy/i;

/** Converts a warehouse SQL error in `query` to a DraftError with a source location. Returns other errors unchanged. */
export function locateError(error: unknown, query: DraftQuery): unknown {
  if (!(error instanceof WarehouseError) || error.kind !== "sql") return error;
  if (QUERY_LIMIT_MESSAGE.test(error.message)) {
    return new DraftError(
      "skipped",
      `The drafts exceed a limit of the warehouse. Select fewer models. ${error.message}`,
    );
  }
  return new DraftError(
    "error",
    error.message,
    error.offset === undefined ? undefined : query.sourceMap.toSource(error.offset),
  );
}
