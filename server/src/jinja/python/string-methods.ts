import { isSpace } from "../syntax/characters.ts";
import { getItem } from "./access.ts";
import { Dict, Tuple } from "./collections.ts";
import { throwTemplateError } from "./errors.ts";
import { codePointToString, formatBraceTemplate, padText } from "./format.ts";
import { consumeSteps, reserveItems, reserveText } from "./limits.ts";
import { getEntries, isMapping, isTruthy, iterate, length, toCodePoints, unpack } from "./protocols.ts";
import { joinTexts, str } from "./repr.ts";
import { expectInt, expectOptionalInt, expectString, MethodTable } from "./signature.ts";
import { getTypeName, PyObject, type Value } from "./values.ts";

const SPACE = "[\\t-\\r\\x1c- \\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000]";
const WORD = new RegExp(`[^${SPACE.slice(1)}+`, "g");
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python ends lines at these too.
const LINE_END = /(\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029])/;

export function strip(text: string, characters: Value | undefined, sides: "both" | "left" | "right"): string {
  const set = characters === undefined || characters === null ? undefined : expectString(characters);
  const units = set === undefined ? text : toCodePoints(text);
  const shouldStrip = (index: number): boolean =>
    set === undefined ? isSpace(text.charCodeAt(index)) : set.includes(units[index] ?? "");
  let start = 0;
  let end = units.length;
  if (sides !== "right") while (start < end && shouldStrip(start)) start++;
  if (sides !== "left") while (end > start && shouldStrip(end - 1)) end--;
  const stripped = units.slice(start, end);
  return typeof stripped === "string" ? stripped : stripped.join("");
}

export function replace(text: string, old: string, replacement: string, count: number): string {
  if (!text.includes(old)) return text;
  const parts = old === "" ? ["", ...iterate(text), ""] : text.split(old);
  const replaced = count < 0 ? parts.length - 1 : Math.min(count, parts.length - 1);
  consumeSteps(parts.length >> 2);
  reserveText(text.length + replaced * (replacement.length - old.length));
  if (replaced === parts.length - 1) return parts.join(replacement);
  return parts.slice(0, replaced + 1).join(replacement) + old + parts.slice(replaced + 1).join(old);
}

export function splitLines(text: string, keepEnds: boolean): string[] {
  const parts = text.split(LINE_END);
  reserveItems(parts.length);
  const lines: string[] = [];
  for (let index = 0; index < parts.length; index += 2) {
    const [line = "", end = ""] = [parts[index], parts[index + 1]];
    if (line || end) lines.push(keepEnds ? line + end : line);
  }
  return lines;
}

export function capitalize(text: string): string {
  const [first = ""] = text;
  return first.toUpperCase() + text.slice(first.length).toLowerCase();
}

export function center(text: string, width: number, fill: string): string {
  const padding = Math.max(0, width - length(text));
  return padText(padText(text, length(text) + (padding >> 1) + (padding & width & 1), fill, ">"), width, fill, "<");
}

export function isLower(text: string): boolean {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

export function isUpper(text: string): boolean {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}

function title(text: string): string {
  return text.replace(/\p{Cased}+/gu, capitalize);
}

function split(text: string, separator: Value | undefined, maxSplit: number): string[] {
  if (separator === undefined || separator === null) {
    const words: string[] = [];
    for (const match of text.matchAll(WORD)) {
      consumeSteps(1);
      if (words.length === maxSplit) return [...words, text.slice(match.index)];
      words.push(match[0]);
    }
    return words;
  }
  const delimiter = expectString(separator) || throwTemplateError("empty separator");
  const parts = text.split(delimiter);
  reserveItems(parts.length);
  return maxSplit < 0 || maxSplit >= parts.length - 1
    ? parts
    : [...parts.slice(0, maxSplit), parts.slice(maxSplit).join(delimiter)];
}

export function reverseString(text: string): string {
  return iterate(text).toReversed().join("");
}

/** Returns `text[start:end]` and its start offset; `undefined` if `start` is after `end`. */
function getSearchRange(text: string, start?: Value, end?: Value): { part: string; offset: number } | undefined {
  if (start === undefined && end === undefined) return { part: text, offset: 0 };
  const units = toCodePoints(text);
  const clampIndex = (index: number): number => (index < 0 ? Math.max(0, index + units.length) : index);
  const [from, to] = [
    clampIndex(expectOptionalInt(start) ?? 0),
    Math.min(clampIndex(expectOptionalInt(end) ?? units.length), units.length),
  ];
  const part = units.slice(from, to);
  return from > to ? undefined : { part: typeof part === "string" ? part : part.join(""), offset: from };
}

function find(text: string, [needle, start, end]: readonly [Value, Value?, Value?], last: boolean): number {
  const substring = expectString(needle);
  const range = getSearchRange(text, start, end);
  const index = (last ? range?.part.lastIndexOf(substring) : range?.part.indexOf(substring)) ?? -1;
  return range && index !== -1 ? range.offset + length(range.part.slice(0, index)) : -1;
}

function hasAffix(
  text: string,
  [affix, start, end]: readonly [Value, Value?, Value?],
  side: "startsWith" | "endsWith",
): boolean {
  const part = getSearchRange(text, start, end)?.part;
  return (affix instanceof Tuple ? affix.items : [affix]).some((item) => part?.[side](expectString(item)) === true);
}

function partition(text: string, separator: Value, last: boolean): Tuple {
  const delimiter = expectString(separator) || throwTemplateError("empty separator");
  const index = last ? text.lastIndexOf(delimiter) : text.indexOf(delimiter);
  if (index === -1) return new Tuple(last ? ["", "", text] : [text, "", ""]);
  return new Tuple([text.slice(0, index), delimiter, text.slice(index + delimiter.length)]);
}

function expectFillCharacter(fill: Value = " "): string {
  return length(expectString(fill)) === 1
    ? str(fill)
    : throwTemplateError("The fill character must be exactly one character long");
}

function toCodePoint(character: Value): Value {
  return typeof character === "string" ? (character.codePointAt(0) ?? null) : character;
}

function createTranslationTable(from: Value, to: Value | undefined, deleted: Value): Dict {
  if (isMapping(from)) return new Dict(getEntries(from).map(([key, value]) => [toCodePoint(key), value]));
  const targets = unpack(expectString(to ?? null), length(from));
  const table = new Dict(
    iterate(from).map((character, index) => [toCodePoint(character), toCodePoint(targets[index] ?? null)]),
  );
  for (const character of iterate(deleted)) table.set(toCodePoint(character), null);
  return table;
}

function requireFoundIndex(index: number): number {
  return index === -1 ? throwTemplateError("substring not found") : index;
}

/** The result of `encode()`. Supports only `decode()`, length and `repr`. */
class Bytes extends PyObject {
  private readonly text: string;
  readonly typeName: string = "bytes";

  constructor(text: string) {
    super();
    this.text = text;
  }

  override getAttribute(name: string): Value | undefined {
    return name === "decode" ? () => this.text : undefined;
  }

  override size(): number {
    return new TextEncoder().encode(this.text).length;
  }

  override repr(): string {
    const bytes = iterate([...new TextEncoder().encode(this.text)]).map((byte) => String.fromCharCode(Number(byte)));
    return `b${formatBraceTemplate("{!a}", [bytes.join("")], new Map())}`;
  }
}

const SEARCH = ["sub", "start?", "end?"] as const;

export const stringMethods: MethodTable<string> = new MethodTable<string>()
  .define("lower", [], (text) => text.toLowerCase())
  .define("casefold", [], (text) => text.toUpperCase().toLowerCase())
  .define("upper", [], (text) => text.toUpperCase())
  .define("title", [], title)
  .define("capitalize", [], capitalize)
  .define("swapcase", [], (text) =>
    text.replace(/\p{Cased}/gu, (item) => (isLower(item) ? item.toUpperCase() : item.toLowerCase())),
  )
  .define("strip", ["chars?"], (text, [characters]) => strip(text, characters, "both"))
  .define("lstrip", ["chars?"], (text, [characters]) => strip(text, characters, "left"))
  .define("rstrip", ["chars?"], (text, [characters]) => strip(text, characters, "right"))
  .define("removeprefix", ["prefix"], (text, [prefix]) =>
    text.startsWith(expectString(prefix)) ? text.slice(str(prefix).length) : text,
  )
  .define("removesuffix", ["suffix"], (text, [suffix]) =>
    text.endsWith(expectString(suffix)) ? text.slice(0, text.length - str(suffix).length) : text,
  )
  .define("replace", ["old", "new", "count?"], (text, [old, replacement, count = -1]) =>
    replace(text, expectString(old), expectString(replacement), expectInt(count)),
  )
  .define("split", ["sep?", "maxsplit?"], (text, [separator, maxSplit = -1]) =>
    split(text, separator, expectInt(maxSplit)),
  )
  .define("rsplit", ["sep?", "maxsplit?"], (text, [separator, maxSplit = -1]) =>
    split(
      reverseString(text),
      typeof separator === "string" ? reverseString(separator) : separator,
      expectInt(maxSplit),
    )
      .map(reverseString)
      .reverse(),
  )
  .define("splitlines", ["keepends?"], (text, [keepEnds = false]) => splitLines(text, isTruthy(keepEnds)))
  .define("partition", ["sep"], (text, [separator]) => partition(text, separator, false))
  .define("rpartition", ["sep"], (text, [separator]) => partition(text, separator, true))
  .define("join", ["iterable"], (delimiter, [items]) =>
    joinTexts(iterate(items), delimiter, (item) =>
      typeof item === "string"
        ? item
        : throwTemplateError(`sequence item: expected str instance, ${getTypeName(item)} found`),
    ),
  )
  .define("startswith", SEARCH, (text, args) => hasAffix(text, args, "startsWith"))
  .define("endswith", SEARCH, (text, args) => hasAffix(text, args, "endsWith"))
  .define("find", SEARCH, (text, args) => find(text, args, false))
  .define("rfind", SEARCH, (text, args) => find(text, args, true))
  .define("index", SEARCH, (text, args) => requireFoundIndex(find(text, args, false)))
  .define("rindex", SEARCH, (text, args) => requireFoundIndex(find(text, args, true)))
  .define("count", SEARCH, (text, [needle, start, end]) => {
    const substring = expectString(needle);
    const part = getSearchRange(text, start, end)?.part;
    return part === undefined ? 0 : substring ? split(part, substring, -1).length - 1 : length(part) + 1;
  })
  .define("center", ["width", "fillchar?"], (text, [width, fill]) =>
    center(text, expectInt(width), expectFillCharacter(fill)),
  )
  .define("ljust", ["width", "fillchar?"], (text, [width, fill]) =>
    padText(text, expectInt(width), expectFillCharacter(fill), "<"),
  )
  .define("rjust", ["width", "fillchar?"], (text, [width, fill]) =>
    padText(text, expectInt(width), expectFillCharacter(fill), ">"),
  )
  .define("zfill", ["width"], (text, [width]) => {
    const sign = /^[+-]/.test(text) ? text.charAt(0) : "";
    return sign + padText(text.slice(sign.length), expectInt(width) - sign.length, "0", ">");
  })
  .define("expandtabs", ["tabsize?"], (text, [tabSize = 8]) => {
    const size = expectInt(tabSize);
    return text.replace(/([^\t\r\n]*)(\t?)/g, (matchText, before: string, tab: string) =>
      !tab ? matchText : size > 0 ? padText(before, (Math.floor(length(before) / size) + 1) * size, " ", "<") : before,
    );
  })
  .define("maketrans", ["x", "y?", "z?"], (_, [from, to, deleted = ""]) => createTranslationTable(from, to, deleted))
  .define("translate", ["table"], (text, [table]) =>
    joinTexts(iterate(text), "", (character) => {
      const mapped = getItem(table, toCodePoint(character));
      return mapped === undefined
        ? str(character)
        : typeof mapped === "number"
          ? codePointToString(mapped)
          : str(mapped ?? "");
    }),
  )
  .defineVariadic("format", formatBraceTemplate)
  .define("format_map", ["mapping"], (text, [mapping]) => {
    if (!isMapping(mapping)) throwTemplateError(`format_map() requires a mapping, not ${getTypeName(mapping)}`);
    return formatBraceTemplate(text, [], new Map(getEntries(mapping).map(([key, value]) => [str(key), value])));
  })
  .define(
    "encode",
    ["encoding?", "errors?"],
    (text, [encoding, errors]) =>
      new Bytes(encoding === "ascii" ? text.replace(/\P{ASCII}/gu, errors === "ignore" ? "" : "?") : text),
  )
  .define("islower", [], isLower)
  .define("isupper", [], isUpper)
  .define("istitle", [], (text) => /\p{Cased}/u.test(text) && title(text) === text)
  .define("isalpha", [], (text) => /^\p{L}+$/u.test(text))
  .define("isalnum", [], (text) => /^[\p{L}\p{N}]+$/u.test(text))
  .define("isdecimal", [], (text) => /^\p{Nd}+$/u.test(text))
  .define("isdigit", [], (text) => /^[\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]+$/u.test(text))
  .define("isnumeric", [], (text) => /^[\p{N}一二三四五六七八九十百千万億兆零]+$/u.test(text))
  .define("isspace", [], (text) => text !== "" && strip(text, null, "left") === "")
  .define("isascii", [], (text) => !/\P{ASCII}/u.test(text))
  .define("isprintable", [], (text) => !/(?! )[\p{C}\p{Z}]/u.test(text))
  .define("isidentifier", [], (text) => /^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(text));
