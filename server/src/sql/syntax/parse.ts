import type { SqlDialect } from "../dialect.ts";
import { tokenize } from "../tokenizer.ts";
import type { Name, ParsedSql, Query } from "./ast.ts";
import { parseTableName } from "./from.ts";
import { parseQuery } from "./query.ts";
import { MAX_NESTING, NestingLimitError, TokenStream } from "./token-stream.ts";

const MAX_SQL_LENGTH = 8_000_000;

/** Never throws on invalid SQL: unrecognized syntax is skipped and recorded in `errors`. */
export function parseSql(sql: string, dialect: SqlDialect): ParsedSql {
  if (sql.length > MAX_SQL_LENGTH)
    return createLimitResult(`it is longer than ${MAX_SQL_LENGTH / 1e6} million characters`);
  const stream = new TokenStream(sql, tokenize(sql, dialect), dialect);
  try {
    const query = parseQuery(stream);
    const recoveredQueries: Query[] = [];
    while (stream.accept(";"));
    if (!stream.isAtKind("end")) stream.reportError();
    while (!stream.isAtKind("end")) {
      if (stream.isAt("select") || stream.isAt("with")) recoveredQueries.push(parseQuery(stream));
      else stream.next();
    }
    return { query, recoveredQueries, errors: stream.errors };
  } catch (error) {
    if (error instanceof NestingLimitError)
      return createLimitResult(`it is nested more than ${MAX_NESTING} levels deep`);
    throw error;
  }
}

/** Parses a relation name, such as `"db"."schema"."table"`, into its parts. */
export function parseRelationName(sql: string, dialect: SqlDialect): readonly Name[] {
  return parseTableName(new TokenStream(sql, tokenize(sql, dialect), dialect));
}

function createLimitResult(reason: string): ParsedSql {
  const emptySpan = { start: 0, end: 0 };
  const query: Query = { kind: "query", ctes: [], recursive: false, branches: [], orderBy: [], ...emptySpan };
  return { query, recoveredQueries: [], errors: [emptySpan], limitMessage: `Cannot parse the SQL: ${reason}.` };
}
