import type { SqlDialect } from "../dialect.ts";
import type { ParsedSql } from "../syntax/ast.ts";
import { suffixDuplicateNames } from "./output-columns.ts";
import { resolveQuery } from "./query.ts";
import { getIdentifierKey, Relation } from "./relation.ts";
import { MAX_COLUMN_STEPS, Resolution, ResolvedReferences, Scope, StepLimitError, type TableLookup } from "./scope.ts";

export interface SqlAnalysis {
  readonly output: Relation;
  readonly references: ResolvedReferences;
  /** Describes the exceeded limit, if one aborted parsing or resolution. */
  readonly limitMessage: string | undefined;
}

/** Resolves the names in a parsed query and computes its output columns. */
export function analyzeSql(
  { query, recoveredQueries, limitMessage }: ParsedSql,
  dialect: SqlDialect,
  lookUpTable: TableLookup,
): SqlAnalysis {
  const resolution = new Resolution(dialect, lookUpTable);
  try {
    const output = resolveQuery(query, undefined, resolution);
    const recoveryScope = new Scope(undefined);
    for (const { binding } of recoveredQueries.length > 0 ? resolution.references.cteNames : []) {
      recoveryScope.ctes.set(getIdentifierKey(binding.cte.name, dialect), binding);
    }
    for (const recoveredQuery of recoveredQueries) resolveQuery(recoveredQuery, recoveryScope, resolution);
    return {
      output: dialect.family === "duckdb" ? suffixDuplicateNames(output) : output,
      references: resolution.references,
      limitMessage,
    };
  } catch (error) {
    // A RangeError is a stack overflow, caused by thousands of chained CTEs that each propagate unknown columns.
    if (!(error instanceof StepLimitError || error instanceof RangeError)) throw error;
    const message = `Cannot resolve the SQL: it exceeds the limit of ${MAX_COLUMN_STEPS / 1e6} million steps.`;
    return { output: Relation.createUnknown(), references: new ResolvedReferences(), limitMessage: message };
  }
}
