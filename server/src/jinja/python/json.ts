import { findClosingQuote } from "../syntax/characters.ts";
import { Dict, Tuple } from "./collections.ts";
import { Decimal } from "./decimal.ts";
import { throwTemplateError } from "./errors.ts";
import { consumeSteps, consumeTextSteps, reserveText } from "./limits.ts";
import { getEntries, isMapping, iterate, sorted } from "./protocols.ts";
import { joinTexts, repr } from "./repr.ts";
import { float, getTypeName, int, toNumber, type Value } from "./values.ts";

export interface JsonOptions {
  readonly sortKeys?: boolean;
  readonly indent?: number | string;
}

function quoteString(text: string): string {
  consumeTextSteps(text.length);
  return JSON.stringify(text).replace(/[\x7f-\uffff]/g, (unit) => {
    consumeSteps(1);
    return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

function serializeScalar(value: Value): string | undefined {
  if (value === null || typeof value === "boolean") return String(value);
  const number = toNumber(value);
  if (number === undefined || value instanceof Decimal) return undefined;
  return Number.isFinite(number) || typeof value === "bigint" ? repr(value) : String(number);
}

/** Python's `json.dumps`. */
export function jsonDumps(root: Value, { sortKeys = false, indent }: JsonOptions = {}): string {
  if (typeof indent === "number") reserveText(indent);
  const unit = typeof indent === "number" ? " ".repeat(Math.max(0, indent)) : indent;
  const serializeValue = (value: Value, indentation: string): string => {
    if (typeof value === "string") return quoteString(value);
    const inner = unit === undefined ? "" : indentation + unit;
    const serializeCollection = <Item>(
      open: string,
      items: readonly Item[],
      close: string,
      formatItem: (item: Item) => string,
    ): string =>
      items.length === 0
        ? open + close
        : open + inner + joinTexts(items, `,${inner || " "}`, formatItem) + indentation + close;
    if (Array.isArray(value) || value instanceof Tuple)
      return serializeCollection("[", iterate(value), "]", (item) => serializeValue(item, inner));
    if (!isMapping(value))
      return (
        serializeScalar(value) ?? throwTemplateError(`Object of type ${getTypeName(value)} is not JSON serializable`)
      );
    const entries = getEntries(value);
    return serializeCollection("{", sortKeys ? sorted(entries, ([key]) => key, false) : entries, "}", ([key, item]) => {
      const name = typeof key === "string" ? key : serializeScalar(key);
      if (name === undefined) throwTemplateError(`keys must be str, int, float, bool or None, not ${getTypeName(key)}`);
      return `${quoteString(name)}: ${serializeValue(item, inner)}`;
    });
  };
  return serializeValue(root, unit === undefined ? "" : "\n");
}

const SPACE = /[ \t\r\n]*/y;
const SCALAR = /true|false|null|NaN|-?Infinity|-?(?:0|[1-9]\d{0,4300})(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

/** Python's `json.loads`. `JSON.parse` would lose key order, big int precision, and the distinction of 1.0 from 1. */
export function jsonLoads(text: string): Value {
  let offset = 0;
  const failInvalidJson = (): never => throwTemplateError(`Invalid JSON at character ${offset}`);
  const consumeToken = (pattern: RegExp): string => {
    pattern.lastIndex = offset;
    const token = pattern.exec(text)?.[0] ?? failInvalidJson();
    offset += token.length;
    return token;
  };
  const skipCharacter = (character: string): boolean => {
    consumeToken(SPACE);
    return text[offset] === character && ++offset > 0;
  };
  const parseItems = (close: string, parseItem: () => void): void => {
    if (skipCharacter(close)) return;
    do parseItem();
    while (skipCharacter(","));
    if (!skipCharacter(close)) failInvalidJson();
  };
  const parseString = (): string => {
    const open = offset - 1;
    offset = findClosingQuote(text, open, text.length) + 1;
    try {
      return JSON.parse(text.slice(open, offset));
    } catch {
      offset = open;
      return failInvalidJson();
    }
  };
  const parseValue = (): Value => {
    consumeSteps(1);
    if (skipCharacter('"')) return parseString();
    if (skipCharacter("[")) {
      const items: Value[] = [];
      parseItems("]", () => items.push(parseValue()));
      return items;
    }
    if (skipCharacter("{")) {
      const dict = new Dict();
      parseItems("}", () =>
        dict.set(
          skipCharacter('"') ? parseString() : failInvalidJson(),
          skipCharacter(":") ? parseValue() : failInvalidJson(),
        ),
      );
      return dict;
    }
    const token = consumeToken(SCALAR);
    if (/^[tfn]/.test(token)) return JSON.parse(token);
    return /^-?\d+$/.test(token) ? int(BigInt(token)) : float(Number(token));
  };
  consumeTextSteps(text.length);
  const result = parseValue();
  consumeToken(SPACE);
  return offset < text.length ? failInvalidJson() : result;
}
