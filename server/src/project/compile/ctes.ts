const LEADING_TRIVIA = /(?:\s+|--.*|\/\*[\s\S]*?\*\/)*/y;
const WITH = /with\b\s*(?:recursive\b\s*)?/iy;

const LITERAL_OR_TERMINATOR =
  /'(?:''|\\.|[^'\\])*'|"[^"]*"|`[^`]*`|\$\$[\s\S]*?\$\$|--.*|\/\*[\s\S]*?\*\/|;(?:[ \t]|--.*\n?)*/g;

/** When dbt inserts CTEs, it keeps only the first statement. */
export function getFirstStatement(sql: string): string {
  if (!sql.includes(";")) return sql;
  for (const { 0: token, index } of sql.matchAll(LITERAL_OR_TERMINATOR)) {
    if (token.startsWith(";")) return sql.slice(0, index + token.length);
  }
  return sql;
}

export interface CteInsertion {
  readonly offset: number;
  /** The text inserted before the CTEs. `suffix` follows them. */
  readonly prefix: string;
  readonly suffix: string;
}

/** Finds where dbt inserts ephemeral CTEs in `sql`: into a leading `with`, or in a new leading `with`. */
export function findCteInsertion(sql: string): CteInsertion {
  LEADING_TRIVIA.lastIndex = 0;
  LEADING_TRIVIA.test(sql);
  WITH.lastIndex = LEADING_TRIVIA.lastIndex;
  if (WITH.test(sql)) return { offset: WITH.lastIndex, prefix: "", suffix: ", " };
  return { offset: sql.length - sql.trimStart().length, prefix: "with", suffix: " " };
}
