import { throwTemplateError } from "./errors.ts";
import { consumeSteps, LIMITS, throwLimitError } from "./limits.ts";
import { padExponent } from "./repr.ts";
import { int } from "./values.ts";

/** Maximum number of fraction digits that `toFixed` and `toExponential` accept. */
const MAX_DIGITS = 100;

export function toCheckedInt(value: bigint): number | bigint {
  consumeSteps(10);
  if (BigInt.asIntN(LIMITS.intBits, value) !== value) throwIntLimitError();
  return int(value);
}

export function throwIntLimitError(): never {
  throwLimitError(`Integer exceeds the limit of ${LIMITS.intBits} bits. Use a smaller value.`);
}

export function truncateNumber(value: number): number | bigint {
  if (!Number.isFinite(value))
    throwTemplateError(`cannot convert float ${Number.isNaN(value) ? "NaN" : "infinity"} to integer`);
  return Math.abs(value) < 2 ** 53 ? Math.trunc(value) + 0 : BigInt(value);
}

/** JavaScript rounds ties up; Python rounds them to even. `exact` contains every digit of the value. */
function roundsDownToEven(exact: string, keptLength: number): boolean {
  return /^[02468]\.?50*(?:e|$)/.test(exact.slice(keptLength - 1));
}

/** `%.Nf` of a finite, non-negative number. */
export function formatFixed(magnitude: number, digits: number): string {
  if (digits > MAX_DIGITS) return formatFixed(magnitude, MAX_DIGITS) + "0".repeat(digits - MAX_DIGITS);
  if (magnitude >= 1e21) return BigInt(magnitude) + (digits ? `.${"0".repeat(digits)}` : "");
  const exact = magnitude.toFixed(MAX_DIGITS);
  const keptLength = exact.indexOf(".") + (digits ? digits + 1 : 0);
  return roundsDownToEven(exact, keptLength) ? exact.slice(0, keptLength) : magnitude.toFixed(digits);
}

/** `%.Ne` of a finite, non-negative number. */
export function formatScientific(magnitude: number, digits: number): string {
  const exact = magnitude.toExponential(MAX_DIGITS);
  const keptLength = digits ? digits + 2 : 1;
  const tie = roundsDownToEven(exact, keptLength);
  return padExponent(
    tie
      ? exact.slice(0, keptLength) + exact.slice(exact.indexOf("e"))
      : magnitude.toExponential(Math.min(digits, MAX_DIGITS)),
  );
}

/** Python's `round(value, digits)` of a float. */
export function roundFloat(value: number, digits: number): number {
  if (!Number.isFinite(value) || digits > MAX_DIGITS) return value;
  const magnitude = Math.abs(value);
  const unit = 10 ** Math.min(-digits, 308);
  const rounded =
    digits >= 0 ? Number(formatFixed(magnitude, digits)) : Number(formatFixed(magnitude / unit, 0)) * unit;
  return value < 0 || Object.is(value, -0) ? -rounded : rounded;
}

const FLOAT_TEXT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/;
const BASE_BY_PREFIX = new Map([
  ["0b", 2],
  ["0o", 8],
  ["0x", 16],
]);

/** Python's `float(text)`; `undefined` if `text` is not a number. */
export function parseFloatText(text: string): number | undefined {
  const normalized = text
    .trim()
    .toLowerCase()
    .replace(/(?<=\d)_(?=\d)/g, "");
  if (/^[+-]?inf(?:inity)?$/.test(normalized)) return normalized.startsWith("-") ? -Infinity : Infinity;
  if (/^[+-]?nan$/.test(normalized)) return Number.NaN;
  return FLOAT_TEXT.test(normalized) ? Number(normalized) : undefined;
}

/** Python's `int(text, base)`; `undefined` if `text` is not an integer. */
export function parseIntText(text: string, base: number): number | bigint | undefined {
  const normalized = text.trim().toLowerCase();
  let digits = normalized.replace(/^[+-]/, "");
  const prefixed = BASE_BY_PREFIX.get(digits.slice(0, 2));
  const radix = base || (prefixed ?? 10);
  if (prefixed === radix) digits = digits.slice(2).replace(/^_/, "");
  if (digits.length > 4300 || radix < 2 || radix > 36 || !/^[\da-z]+(?:_[\da-z]+)*$/.test(digits)) return undefined;
  consumeSteps(digits.length);
  let value = 0n;
  for (const digit of digits.replaceAll("_", "")) {
    const digitValue = Number.parseInt(digit, radix);
    if (Number.isNaN(digitValue)) return undefined;
    value = value * BigInt(radix) + BigInt(digitValue);
  }
  return int(normalized.startsWith("-") ? -value : value);
}
