const NUMERIC_TYPE =
  /^(u?(tiny|small|medium|big|huge)?int(eger|\d+)?|(big)?(decimal|numeric)|number|fixed|real|float\d*|double)\b(?!.*\[)/i;

export function isNumericType(type: string): boolean {
  return NUMERIC_TYPE.test(type);
}

/** Parses `cell` like Python's `strtobool`, as dbt does for every warehouse. Returns undefined for other text. */
export function parseBoolean(cell: string): boolean | undefined {
  if (/^(y|yes|t|true|on|1)$/i.test(cell)) return true;
  return /^(n|no|f|false|off|0)$/i.test(cell) ? false : undefined;
}
