import { getAttribute, getItem } from "./access.ts";
import { Range, Tuple } from "./collections.ts";
import { Decimal } from "./decimal.ts";
import { throwTemplateError } from "./errors.ts";
import { checkTextLength, consumeSteps, reserveText } from "./limits.ts";
import { formatFixed, formatScientific, truncateNumber } from "./numbers.ts";
import { isMapping, length, toCodePoints, toExactNumber } from "./protocols.ts";
import { escapeCodePoint, repr, reprFloat, str } from "./repr.ts";
import { expectInt, expectNumber } from "./signature.ts";
import { getTypeName, isFloat, type Kwargs, PyObject, Undefined, type Value } from "./values.ts";

interface FormatSpec {
  readonly fill: string;
  readonly align: string;
  readonly sign: string;
  readonly alternate: boolean;
  readonly width: number;
  readonly grouping: string;
  readonly precision: number | undefined;
  readonly type: string;
}

const RADIX: Readonly<Record<string, number>> = { b: 2, o: 8, x: 16, X: 16 };

export function padText(text: string, width: number, fill: string, align: string): string {
  reserveText(width);
  const padding = Math.max(0, width - length(text));
  const before = align === "<" ? 0 : align === "^" ? padding >> 1 : padding;
  return fill.repeat(before) + text + fill.repeat(padding - before);
}

export function codePointToString(code: number): string {
  return Number.isInteger(code) && code >= 0 && code < 0x110000
    ? String.fromCodePoint(code)
    : throwTemplateError(`${code} is not a valid Unicode code point`);
}

function formatText(text: string, spec: FormatSpec): string {
  const truncated = spec.precision === undefined ? text : [...toCodePoints(text).slice(0, spec.precision)].join("");
  return padText(truncated, spec.width, spec.fill, spec.align || "<");
}

function formatNumber(negative: boolean, prefix: string, digits: string, spec: FormatSpec): string {
  const signAndPrefix = (negative ? "-" : spec.sign === "-" ? "" : spec.sign) + prefix;
  let body = digits;
  if (spec.grouping) {
    const size = spec.type in RADIX ? 4 : 3;
    const integerPart = (size === 4 ? digits : /^\d*/.exec(digits)?.[0]) ?? "";
    const rest = digits.slice(integerPart.length);
    const padding = spec.align === "=" && spec.fill === "0" ? spec.width - signAndPrefix.length - rest.length : 0;
    reserveText(padding);
    const padded = integerPart.padStart(padding - Math.floor((padding - 1) / (size + 1)), "0");
    const groups: string[] = [];
    for (let end = padded.length; end > 0; end -= size) groups.push(padded.slice(Math.max(0, end - size), end));
    body = groups.reverse().join(spec.grouping) + rest;
  }
  if (spec.align === "=") return signAndPrefix + padText(body, spec.width - signAndPrefix.length, spec.fill, ">");
  return padText(signAndPrefix + body, spec.width, spec.fill, spec.align || ">");
}

function formatInt(value: number | bigint, spec: FormatSpec): string {
  if (spec.type === "c") return padText(codePointToString(Number(value)), spec.width, spec.fill, spec.align);
  const radix = RADIX[spec.type];
  reserveText(spec.precision ?? 0);
  const digits = (value < 0 ? -value : value).toString(radix).padStart(spec.precision ?? 0, "0");
  const prefix = spec.alternate && radix ? `0${spec.type}` : "";
  return formatNumber(value < 0, prefix, spec.type === "X" ? digits.toUpperCase() : digits, spec);
}

function formatFloatDigits(magnitude: number, { type, precision, alternate }: FormatSpec): string {
  if (!Number.isFinite(magnitude) || (!type && precision === undefined))
    return reprFloat(magnitude) + (type === "%" ? "%" : "");
  const digits = precision ?? 6;
  reserveText(digits);
  if (type === "%") return `${formatFixed(magnitude * 100, digits)}%`;
  if (type === "f" || type === "F") return formatFixed(magnitude, digits) + (alternate && !digits ? "." : "");
  if (type === "e" || type === "E") return formatScientific(magnitude, digits);
  const significant = digits || 1;
  const [mantissa = "", power = ""] = formatScientific(magnitude, significant - 1).split("e");
  const trimZeros = (text: string): string => (alternate || !text.includes(".") ? text : text.replace(/\.?0*$/, ""));
  if (Number(power) < -4 || Number(power) >= significant - (type ? 0 : 1)) return `${trimZeros(mantissa)}e${power}`;
  const plain = trimZeros(formatFixed(magnitude, significant - 1 - Number(power)));
  return type || plain.includes(".") ? plain : `${plain}.0`;
}

function formatFloat(value: number, spec: FormatSpec): string {
  const digits = formatFloatDigits(Math.abs(value), spec);
  const cased = /[EFG]/.test(spec.type) ? digits.toUpperCase() : digits;
  return formatNumber(value < 0 || Object.is(value, -0), "", cased, spec);
}

function applyConversion(value: Value, conversion: string): string {
  if (conversion === "s") return str(value);
  return conversion === "r" ? repr(value) : repr(value).replace(/[^ -~]/gu, escapeCodePoint);
}

const SPEC = /^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d+)?([,_])?(?:\.(\d+))?([a-zA-Z%])?$/su;

/** Python's `format(value, spec)`. */
function formatValue(value: Value, text: string): string {
  if (!text) return str(value);
  if (value instanceof PyObject && value.format) return value.format(text);
  const number = value instanceof Decimal ? value.toNumber() : toExactNumber(value);
  if (number === undefined && typeof value !== "string") {
    throwTemplateError(`unsupported format string passed to ${getTypeName(value)}.__format__`);
  }
  const [, fill, align, sign = "", alternate, zero, width, grouping = "", precision, type = ""] =
    SPEC.exec(text) ?? throwTemplateError(`Invalid format specifier '${text}'`);
  const spec: FormatSpec = {
    fill: fill ?? (zero ? "0" : " "),
    align: align ?? (zero && number !== undefined ? "=" : ""),
    sign,
    alternate: alternate !== undefined,
    width: Number(width ?? 0),
    grouping,
    precision: precision === undefined ? undefined : Number(precision),
    type,
  };
  if (value instanceof Decimal) {
    if (/^[fF]$/.test(type) || (!type && precision === undefined)) {
      const digits = (precision === undefined ? value : value.rescale(-Number(precision))).formatDigits();
      return formatNumber(value.coefficient < 0n, "", digits, spec);
    }
    if (/^[eEgGn%]?$/.test(type)) return formatFloat(value.toNumber(), spec);
  } else if (number === undefined) {
    if (/^s?$/.test(type) && !sign && !grouping && !alternate && align !== "=") return formatText(str(value), spec);
  } else if (!isFloat(value) && /^[bcdnoxX]?$/.test(type)) {
    if (precision === undefined) return formatInt(number, spec);
  } else if (/^[eEfFgGn%]?$/.test(type)) {
    return formatFloat(Number(number), spec);
  }
  return throwTemplateError(`Invalid format specifier '${text}' for object of type '${getTypeName(value)}'`);
}

const PERCENT = /%(?:\(([^()]*)\))?([-+ #0]*)(\*|[1-9]\d*)?(?:\.(\*|\d*))?[hlL]?(.?)/gs;

/** `template % operand` */
export function formatPercentTemplate(template: string, operand: Value): string {
  const args = operand instanceof Tuple ? operand.items : [operand];
  let usedCount = 0;
  let total = template.length;
  const takeArgument = (): Value =>
    usedCount < args.length
      ? (args[usedCount++] ?? null)
      : throwTemplateError("not enough arguments for format string");
  const getByKey = (key: string): Value => {
    if (!isMapping(operand)) throwTemplateError("format requires a mapping");
    const value = operand.getItem(key);
    return value === undefined ? throwTemplateError(`KeyError: ${repr(key)}`) : value;
  };
  const result = template.replace(
    PERCENT,
    (matchText, key?: string, flags = "", width = "", digits?: string, type = "") => {
      consumeSteps(1);
      if (matchText === "%%") return "%";
      const size = width === "*" ? expectInt(takeArgument()) : Number(width);
      const precision = digits === "*" ? expectInt(takeArgument()) : digits === undefined ? undefined : Number(digits);
      if (!type) throwTemplateError("incomplete format");
      const zero = flags.includes("0") && !flags.includes("-") && !"srac".includes(type);
      const piece = formatPercentField(key === undefined ? takeArgument() : getByKey(key), {
        fill: zero ? "0" : " ",
        align: flags.includes("-") || size < 0 ? "<" : zero ? "=" : ">",
        sign: flags.includes("+") ? "+" : flags.includes(" ") ? " " : "",
        alternate: flags.includes("#"),
        width: Math.abs(size),
        grouping: "",
        precision,
        type,
      });
      total += piece.length;
      checkTextLength(total);
      return piece;
    },
  );
  reserveText(total);
  const subscriptable =
    isMapping(operand) || Array.isArray(operand) || operand instanceof Undefined || operand instanceof Range;
  if (usedCount < args.length && !subscriptable)
    throwTemplateError("not all arguments converted during string formatting");
  return result;
}

function formatPercentField(value: Value, spec: FormatSpec): string {
  const { type } = spec;
  if ("sra".includes(type)) return formatText(applyConversion(value, type), spec);
  if (type === "c" && typeof value === "string" && length(value) === 1) return formatText(value, spec);
  if ("diu".includes(type))
    return formatInt(typeof value === "bigint" ? value : truncateNumber(expectNumber(value)), spec);
  if ("oxXc".includes(type)) return formatInt(typeof value === "bigint" ? value : expectInt(value), spec);
  if ("eEfFgG".includes(type)) return formatFloat(expectNumber(value), spec);
  return throwTemplateError(`unsupported format character '${type}'`);
}

const FIELD = /\{\{|\}\}|\{([^{}!:]*)(?:!([rsa]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/g;

/** `template.format(*args, **kwargs)` */
export function formatBraceTemplate(template: string, args: readonly Value[], kwargs: Kwargs): string {
  let automatic = 0;
  let manual = false;
  let total = template.length;
  const resolveField = (field: string): Value => {
    const head = /^[^.[]*/.exec(field)?.[0] ?? "";
    const index = head === "" ? automatic++ : /^\d+$/.test(head) ? Number(head) : undefined;
    manual ||= head !== "" && index !== undefined;
    if (manual && automatic > 0) throwTemplateError("cannot switch between manual and automatic field numbering");
    let value = index === undefined ? kwargs.get(head) : args[index];
    if (value === undefined)
      throwTemplateError(index === undefined ? `KeyError: ${repr(head)}` : `Replacement index ${index} out of range`);
    for (const [, attribute, key = ""] of field.slice(head.length).matchAll(/\.([^.[]+)|\[([^\]]+)\]/g)) {
      const child: Value | undefined = attribute
        ? getAttribute(value, attribute)
        : getItem(value, /^\d+$/.test(key) ? Number(key) : key);
      value = child === undefined ? new Undefined(`'${field}' is undefined`) : child;
    }
    return value;
  };
  const expandFields = (text: string): string =>
    text.replace(FIELD, (matchText, field?: string, conversion?: string, spec = "") => {
      consumeSteps(1);
      if (matchText === "{{" || matchText === "}}") return matchText.charAt(0);
      if (field === undefined) throwTemplateError(`Single '${matchText}' encountered in format string`);
      const value = resolveField(field);
      const piece = formatValue(conversion ? applyConversion(value, conversion) : value, spec && expandFields(spec));
      total += piece.length;
      checkTextLength(total);
      return piece;
    });
  const result = expandFields(template);
  reserveText(total);
  return result;
}
