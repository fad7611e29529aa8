import { sliceSequence } from "../python/access.ts";
import { Dict, Tuple } from "../python/collections.ts";
import { throwTemplateError } from "../python/errors.ts";
import { formatPercentTemplate } from "../python/format.ts";
import { consumeSteps, consumeTextSteps, reserveText } from "../python/limits.ts";
import { getEntries, isIterable, isMapping, isTruthy, iterate, length, sorted, unpack } from "../python/protocols.ts";
import { joinTexts, repr, reprItems, str } from "../python/repr.ts";
import { expectInt, expectOptionalInt, expectString, type MethodTable } from "../python/signature.ts";
import { capitalize, center, replace, splitLines, strip } from "../python/string-methods.ts";
import { Undefined, type Value } from "../python/values.ts";

const ENTITIES = new Map([
  ["&", "&amp;"],
  ["<", "&lt;"],
  [">", "&gt;"],
  ['"', "&#34;"],
  ["'", "&#39;"],
]);

function toMeteredString(value: Value): string {
  const text = str(value);
  consumeTextSteps(text.length);
  return text;
}

/** `text.replace` that consumes one step per match, because a callback costs far more than the scan. */
function replaceEach(text: string, pattern: RegExp, replacer: (match: string) => string): string {
  return text.replace(pattern, (match) => {
    consumeSteps(1);
    return replacer(match);
  });
}

function indent(value: Value, width: Value, first: boolean, blank: boolean): string {
  if (value instanceof Undefined) value.fail();
  if (typeof width !== "string") reserveText(expectInt(width));
  const indentation = typeof width === "string" ? width : " ".repeat(Math.max(0, expectInt(width)));
  let index = 0;
  return joinTexts(splitLines(`${expectString(value)}\n`, false), "\n", (line) =>
    (index++ === 0 ? first : blank || line) ? indentation + line : line,
  );
}

function truncate(value: Value, maxLength: number, killWords: boolean, end: string, leeway: number): Value {
  if (maxLength < length(end)) throwTemplateError(`expected length >= ${length(end)}, got ${maxLength}`);
  if (length(value) <= maxLength + leeway) return value;
  const prefix = expectString(sliceSequence(value, null, maxLength - length(end), null));
  return (killWords || !prefix.includes(" ") ? prefix : prefix.slice(0, prefix.lastIndexOf(" "))) + end;
}

function wrapParagraph(paragraph: string, width: number, breakLongWords: boolean, breakOnHyphens: boolean): string[] {
  if (width < 1) throwTemplateError(`invalid width ${width} (must be > 0)`);
  const boundary = breakOnHyphens ? /(\s+)|(?<=\p{L}{2}-)(?=\p{L}-?\p{L})/u : /(\s+)/;
  const chunks = paragraph.split(boundary).filter(Boolean).reverse();
  const lines: string[] = [];
  while (chunks.length > 0) {
    if (lines.length > 0 && !chunks.at(-1)?.trim()) chunks.pop();
    const line: string[] = [];
    let remainingWidth = width;
    for (let next = chunks.pop(); next !== undefined; next = chunks.pop()) {
      consumeSteps(1);
      if (next.length <= remainingWidth || (next.length > width && !breakLongWords && line.length === 0)) {
        line.push(next);
        remainingWidth -= next.length;
        continue;
      }
      const splitIndex = next.length > width && breakLongWords ? remainingWidth : 0;
      if (splitIndex > 0) line.push(next.slice(0, splitIndex));
      chunks.push(next.slice(splitIndex));
      break;
    }
    if (!line.at(-1)?.trim()) line.pop();
    if (line.length > 0) lines.push(line.join(""));
  }
  return lines;
}

function quoteUrl(value: Value, inQuery: boolean): string {
  const quoted = replaceEach(toMeteredString(value), inQuery ? /[^\w.~-]/gu : /[^\w.~/-]/gu, (character) =>
    Array.from(
      new TextEncoder().encode(character),
      (byte) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`,
    ).join(""),
  );
  return inQuery ? quoted.replaceAll("%20", "+") : quoted;
}

/** `repr` with dict keys sorted. */
function formatSortedRepr(value: Value): string {
  if (Array.isArray(value)) return `[${reprItems(value, formatSortedRepr)}]`;
  if (!(value instanceof Dict)) return repr(value);
  const entries = sorted(getEntries(value), ([key]) => key, false);
  return `{${reprItems(entries, ([key, item]) => `${repr(key)}: ${formatSortedRepr(item)}`)}}`;
}

export function defineTextFilters(filters: MethodTable<Value>): void {
  filters
    .define("string safe", [], str)
    .define("lower", [], (value) => toMeteredString(value).toLowerCase())
    .define("upper", [], (value) => toMeteredString(value).toUpperCase())
    .define("capitalize", [], (value) => capitalize(toMeteredString(value)))
    .define("title", [], (value) => replaceEach(toMeteredString(value), /[^-\s({[<]+/g, capitalize))
    .define("trim", ["chars?"], (value, [characters]) => strip(toMeteredString(value), characters, "both"))
    .define("center", ["width?"], (value, [width = 80]) => center(toMeteredString(value), expectInt(width), " "))
    .define("replace", ["old", "new", "count?"], (value, [old, replacement, count]) =>
      replace(toMeteredString(value), str(old), str(replacement), expectOptionalInt(count) ?? -1),
    )
    .defineVariadic("format", (value, args, kwargs) => {
      if (args.length > 0 && kwargs.size > 0)
        throwTemplateError("can't handle positional and keyword arguments at the same time");
      return formatPercentTemplate(toMeteredString(value), kwargs.size > 0 ? new Dict(kwargs) : new Tuple(args));
    })
    .define("indent", ["width?", "first?", "blank?"], (value, [width = 4, first = false, blank = false]) =>
      indent(value, width, isTruthy(first), isTruthy(blank)),
    )
    .define(
      "truncate",
      ["length?", "killwords?", "end?", "leeway?"],
      (value, [maxLength = 255, kill = false, end = "...", leeway]) =>
        truncate(value, expectInt(maxLength), isTruthy(kill), expectString(end), expectOptionalInt(leeway) ?? 5),
    )
    .define(
      "wordwrap",
      ["width?", "break_long_words?", "wrapstring?", "break_on_hyphens?"],
      (value, [width = 79, breakLongWords = true, separator, breakOnHyphens = true]) => {
        const lineSeparator = expectString(separator ?? "\n");
        return joinTexts(splitLines(expectString(value), false), lineSeparator, (paragraph) =>
          joinTexts(
            wrapParagraph(paragraph, expectInt(width), isTruthy(breakLongWords), isTruthy(breakOnHyphens)),
            lineSeparator,
            str,
          ),
        );
      },
    )
    .define("wordcount", [], (value) => iterate(toMeteredString(value).match(/[\p{L}\p{N}_]+/gu) ?? []).length)
    .define("escape e forceescape", [], (value) =>
      replaceEach(toMeteredString(value), /[&<>"']/g, (unsafe) => ENTITIES.get(unsafe) ?? unsafe),
    )
    .define("striptags", [], (value) => {
      const stripped = toMeteredString(value)
        .replace(/<[^<>]*>/g, "")
        .replace(/\s+/g, " ")
        .trim();
      return replaceEach(
        stripped.replaceAll("&quot;", '"'),
        /&#?\w+;/g,
        (entity) => [...ENTITIES].find(([, name]) => name === entity)?.[0] ?? entity,
      );
    })
    .define("urlencode", [], (value) => {
      if (typeof value === "string" || !isIterable(value)) return quoteUrl(value, false);
      const pairs = isMapping(value) ? getEntries(value) : iterate(value).map((pair) => unpack(pair, 2));
      return joinTexts<readonly Value[]>(pairs, "&", (pair) => pair.map((part) => quoteUrl(part, true)).join("="));
    })
    .define("pprint", [], formatSortedRepr);
}
