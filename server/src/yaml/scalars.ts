import type { YamlScalarValue } from "./values.ts";

/** A scalar that a JavaScript primitive cannot represent exactly: `1.0`, a very large integer, or a date. */
export class InexactScalar {
  readonly type: "float" | "int" | "date" | "datetime";
  /** The nearest primitive; for a date, Python's string form. */
  readonly value: number | string;
  readonly integer: bigint | undefined;

  constructor(type: "float" | "int" | "date" | "datetime", value: number | string, integer?: bigint) {
    this.type = type;
    this.value = value;
    this.integer = integer;
  }
}

const KEYWORD_VALUES = new Map<string, YamlScalarValue>([
  ["", null],
  ["~", null],
]);
for (const [keywords, value] of [
  [["null"], null],
  [["true", "yes", "on"], true],
  [["false", "no", "off"], false],
] as const) {
  for (const keyword of keywords) {
    for (const caseVariant of [keyword, keyword.toUpperCase(), keyword.charAt(0).toUpperCase() + keyword.slice(1)]) {
      KEYWORD_VALUES.set(caseVariant, value);
    }
  }
}

const INTEGER = /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FLOAT = /^(?:(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)$/;
const INFINITY = /^[-+]?\.(?:inf|Inf|INF)$/;
const NOT_A_NUMBER = /^\.(?:nan|NaN|NAN)$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
const DATE_TIME =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?$/;
const MAX_NUMBER_LENGTH = 4300;

/** Resolves the unquoted scalar `text` by YAML 1.1 rules, as PyYAML does. */
export function resolvePlain(text: string): YamlScalarValue | InexactScalar {
  if (text.length <= 5) {
    const keyword = KEYWORD_VALUES.get(text);
    if (keyword !== undefined) return keyword;
  }
  if (text.charCodeAt(0) > 0x39 || text.length > MAX_NUMBER_LENGTH) return text;
  if (INTEGER.test(text)) return parseInteger(text);
  if (FLOAT.test(text)) return parseYamlFloat(text);
  if (INFINITY.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (NOT_A_NUMBER.test(text)) return NaN;
  if (DATE.test(text)) return new InexactScalar("date", text);
  const dateTime = DATE_TIME.exec(text);
  return dateTime ? new InexactScalar("datetime", formatDateTime(dateTime)) : text;
}

/** Resolves a scalar with a tag such as `!!str`. Returns undefined if the safe loader does not support `tag`. */
export function resolveTagged(tag: string, text: string): YamlScalarValue | InexactScalar | undefined {
  if (tag === "!!str" || tag === "!!binary") return text;
  if (tag === "!!null") return null;
  if (tag === "!!float" && INTEGER.test(text)) return parseYamlFloat(text);
  return ["!", "!!int", "!!float", "!!bool", "!!timestamp"].includes(tag) ? resolvePlain(text) : undefined;
}

function parseInteger(text: string): number | InexactScalar {
  const digits = text
    .replace(/^[-+]|_/g, "")
    .replace(/^0(?=\d)/, "0o")
    .replace(/^0[bx]$/, "0");
  const magnitude = digits.split(":").reduce((total, part) => total * 60n + BigInt(part), 0n);
  const integer = text.startsWith("-") ? -magnitude : magnitude;
  const value = Number(integer);
  return Number.isSafeInteger(value) ? value : new InexactScalar("int", value, integer);
}

function parseYamlFloat(text: string): number | InexactScalar {
  const parts = text.replace(/^[-+]|_/g, "").split(":");
  const magnitude = parts.reduce((total, part) => total * 60 + Number(part), 0);
  const value = text.startsWith("-") ? -magnitude : magnitude;
  return Number.isInteger(value) ? new InexactScalar("float", value) : value;
}

function formatDateTime(match: RegExpExecArray): string {
  const [, year, month, day, hour, minute, second, fraction = "", zone, sign = "+", zoneHour, zoneMinute] = match;
  const padTwoDigits = (digits = ""): string => digits.padStart(2, "0");
  const microseconds = fraction.slice(0, 6).padEnd(6, "0");
  const time = `${padTwoDigits(hour)}:${minute}:${second}${Number(microseconds) ? `.${microseconds}` : ""}`;
  return `${year}-${padTwoDigits(month)}-${padTwoDigits(day)} ${time}${zone ? `${sign}${padTwoDigits(zoneHour)}:${padTwoDigits(zoneMinute)}` : ""}`;
}
