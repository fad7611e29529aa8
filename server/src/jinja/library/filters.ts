import { getOwnAttribute } from "../python/access.ts";
import { applyOperator, applySign } from "../python/arithmetic.ts";
import { Decimal } from "../python/decimal.ts";
import { throwTemplateError } from "../python/errors.ts";
import { jsonDumps } from "../python/json.ts";
import { consumeTextSteps } from "../python/limits.ts";
import { formatFixed, parseFloatText, parseIntText, roundFloat, truncateNumber } from "../python/numbers.ts";
import { isTruthy, toExactNumber } from "../python/protocols.ts";
import { str } from "../python/repr.ts";
import { expectInt, expectNumber, MethodTable } from "../python/signature.ts";
import { float, getTypeName, isFloat, isInt, toNumber, Undefined, type Value } from "../python/values.ts";
import { defineCollectionFilters } from "./collection-filters.ts";
import { tests } from "./tests.ts";
import { defineTextFilters } from "./text-filters.ts";

function toFloat(value: Value): number | undefined {
  if (value instanceof Undefined) value.fail();
  if (typeof value !== "string") return toNumber(value);
  consumeTextSteps(value.length);
  return parseFloatText(value);
}

function toInt(value: Value, base: number): number | bigint | undefined {
  if (isInt(value)) return value;
  if (value instanceof Decimal) return value.truncate();
  const integer = typeof value === "string" ? parseIntText(value, base) : undefined;
  if (integer !== undefined) return integer;
  const number = toFloat(value);
  return number === undefined || !Number.isFinite(number) ? undefined : truncateNumber(number);
}

function round(value: Value, digits: number, method: Value): Value {
  if (method === "ceil" || method === "floor") {
    const scale = applyOperator("**", 10, digits);
    return applyOperator("/", truncateNumber(Math[method](expectNumber(applyOperator("*", value, scale)))), scale);
  }
  if (method !== "common") throwTemplateError("method must be common, ceil or floor");
  if (value instanceof Decimal) return value.rescale(-digits);
  const rounded = roundFloat(expectNumber(value), digits);
  return isFloat(value) ? float(rounded) : digits < 0 ? truncateNumber(rounded) : (toExactNumber(value) ?? null);
}

function formatFileSize(bytes: number, binary: boolean): string {
  const base = binary ? 1024 : 1000;
  if (bytes < base) return bytes === 1 ? "1 Byte" : `${truncateNumber(bytes)} Bytes`;
  let power = 1;
  while (power < 8 && bytes >= base ** (power + 1)) power++;
  const unit = binary ? `${"KMGTPEZY"[power - 1]}iB` : `${"kMGTPEZY"[power - 1]}B`;
  return `${formatFixed(bytes / base ** power, 1)} ${unit}`;
}

/** Jinja's filters and dbt's. The `as_` filters have an effect only in a native render. */
export const filters: MethodTable<Value> = new MethodTable<Value>()
  .define("as_text as_bool as_native as_number", [], (value) => value)
  .define("is_list", [], (value) => Array.isArray(value))
  .define("default d", ["default_value?", "boolean?"], (value, [fallback = "", boolean = false]) =>
    value instanceof Undefined || (isTruthy(boolean) && !isTruthy(value)) ? fallback : value,
  )
  .define("attr", ["name"], (object, [name], context) => {
    const value = getOwnAttribute(object, str(name));
    return value === undefined
      ? context.createUndefined(`'${getTypeName(object)} object' has no attribute '${str(name)}'`)
      : value;
  })
  .define("int", ["default?", "base?"], (value, [fallback = 0, base = 10]) => toInt(value, expectInt(base)) ?? fallback)
  .define("float", ["default?"], (value, [fallback = float(0)]) => {
    const number = toFloat(value);
    return number === undefined ? fallback : float(number);
  })
  .define("abs", [], (value) =>
    isFloat(value) ? float(Math.abs(expectNumber(value))) : applySign(expectNumber(value) < 0 ? "-" : "+", value),
  )
  .define("round", ["precision?", "method?"], (value, [digits = 0, method = "common"]) =>
    round(value, expectInt(digits), method),
  )
  .define("filesizeformat", ["binary?"], (value, [binary = false]) =>
    formatFileSize(
      toFloat(value) ?? throwTemplateError(`could not convert ${getTypeName(value)} to float`),
      isTruthy(binary),
    ),
  )
  .define("tojson", ["indent?"], (value, [indent = null]) =>
    jsonDumps(value, {
      sortKeys: true,
      indent: indent === null ? undefined : typeof indent === "string" ? indent : expectInt(indent),
    }).replace(/[<>&']/g, (unsafe) => `\\u00${unsafe.charCodeAt(0).toString(16)}`),
  );

defineTextFilters(filters);
defineCollectionFilters(filters, tests);
tests.define("filter", [], (name) => typeof name === "string" && filters.get(name) !== undefined);
