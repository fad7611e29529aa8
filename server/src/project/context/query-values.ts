import {
  Decimal,
  fromJs,
  int,
  jsonDumps,
  jsonLoads,
  parseTemporalValue,
  reprFloat,
  type Value,
} from "../../jinja/index.ts";
import type { Data } from "../api.ts";
import { catchTemplateError, UnknownValue } from "./errors.ts";

type Converter = (text: string) => Value | undefined;

const convertInteger: Converter = (text) => (/^-?\d+$/.test(text) ? int(BigInt(text)) : Decimal.parse(text));

/** By warehouse type; the first match applies. agate has no float, and stores a container as JSON text. */
const CONVERTERS: readonly (readonly [RegExp, Converter])[] = [
  [/\]$|^(array|struct|map)\s*[(<]/i, (text) => jsonDumps(jsonLoads(text))],
  [/^bool(ean)?$/i, (text) => /^(t|true|1)$/i.test(text)],
  [/^(u?(tiny|small|medium|big|huge)?int(eger|\d+)?|number|fixed)\b/i, convertInteger],
  [/^(big)?(decimal|numeric)\b/i, (text) => Decimal.parse(text)],
  [/^(real|float\d*|double)\b/i, (text) => Decimal.parse(reprFloat(Number(text)))],
  [/^date$/i, (text) => parseTemporalValue("date", text)],
  [/^(timestamp|datetime)/i, (text) => parseTemporalValue("datetime", text)],
];

/** Converts a result `cell` of warehouse type `type` to the value that agate exposes to templates. */
export function convertCell(cell: Data, type: string): Value {
  const convert = CONVERTERS.find(([pattern]) => pattern.test(type))?.[1];
  if (typeof cell !== "string" || !convert) return fromJs(cell);
  let value: Value | undefined;
  catchTemplateError(() => {
    value = convert(cell);
  });
  return value ?? new UnknownValue(`Only dbt can evaluate the ${type} value ${cell} of a query's result.`);
}

/** dbt appends `_2`, `_3` and so on to a repeated column name. */
export function deduplicateNames(names: readonly string[]): string[] {
  const counts = new Map<string, number>();
  return names.map((name) => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count === 1 ? name : `${name}_${count}`;
  });
}
