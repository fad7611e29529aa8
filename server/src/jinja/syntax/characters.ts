export const Char = {
  lineFeed: 10,
  space: 32,
  doubleQuote: 34,
  hash: 35,
  percent: 37,
  quote: 39,
  plus: 43,
  minus: 45,
  dot: 46,
  equals: 61,
  backslash: 92,
  openBrace: 123,
  closeBrace: 125,
} as const;

const WIDE_SPACE = /[\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;

/** Python's `str.isspace`, which is not JavaScript's `\s`. */
export function isSpace(code: number): boolean {
  if (code <= 32) return code >= 28 || (code >= 9 && code <= 13);
  return code >= 0x85 && WIDE_SPACE.test(String.fromCharCode(code));
}

export function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

export function isAsciiWord(code: number): boolean {
  return (code >= 97 && code <= 122) || code === 95 || (code >= 65 && code <= 90) || isDigit(code);
}

export function skipSpace(text: string, from: number, limit: number): number {
  let index = from;
  while (index < limit && isSpace(text.charCodeAt(index))) index++;
  return index;
}

export function skipSpaceBack(text: string, from: number, limit: number): number {
  let index = from;
  while (index > limit && isSpace(text.charCodeAt(index - 1))) index--;
  return index;
}

/** The offset of the next `{{`, `{%` or `{#`, or `limit`. */
export function findTagStart(text: string, from: number, limit: number): number {
  for (let index = text.indexOf("{", from); index !== -1 && index + 1 < limit; index = text.indexOf("{", index + 1)) {
    const next = text.charCodeAt(index + 1);
    if (next === Char.openBrace || next === Char.percent || next === Char.hash) return index;
  }
  return limit;
}

export function hasJinja(text: string): boolean {
  return findTagStart(text, 0, text.length) < text.length;
}

/** The offset of the quote that closes the string opened at `open`, or -1. */
export function findClosingQuote(text: string, open: number, limit: number): number {
  const quote = text.charAt(open);
  for (
    let index = text.indexOf(quote, open + 1);
    index !== -1 && index < limit;
    index = text.indexOf(quote, index + 1)
  ) {
    let before = index - 1;
    while (text.charCodeAt(before) === Char.backslash) before--;
    if ((index - before) % 2 === 1) return index;
  }
  return -1;
}

export function normalizeNewlines(text: string): string {
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

/** Renders `text` that has no tags as Jinja does: normalizes line endings and removes one trailing newline. */
export function renderPlain(text: string): string {
  const normalized = normalizeNewlines(text);
  return normalized.endsWith("\n") ? normalized.slice(0, -1) : normalized;
}

const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|([0-7]{1,3})|(.))/gs;
const SIMPLE_ESCAPES = new Map(
  [..."\n\\'\"abfnrtv"].map((key, index) => [key, index ? "\\'\"\x07\b\f\n\r\t\v"[index - 1] : ""]),
);

/** Decodes Python's backslash escapes; `undefined` if a `\x`, `\u` or `\U` escape is truncated. */
export function decodeEscapes(text: string): string | undefined {
  let valid = true;
  const decoded = text.replace(
    ESCAPE,
    (matchText, x?: string, u?: string, wide?: string, octal?: string, other = "") => {
      const digits = x ?? u ?? wide ?? octal;
      if (digits) return String.fromCodePoint(Number.parseInt(digits, octal ? 8 : 16));
      if ("xuU".includes(other)) valid = false;
      return SIMPLE_ESCAPES.get(other) ?? matchText;
    },
  );
  return valid ? decoded : undefined;
}

/** Escapes Jinja delimiters, so that the result renders as `text`. */
export function escapeJinja(text: string): string {
  return hasJinja(text) ? text.replace(/\{+[{%#]/g, (delimiter) => `{{ '${delimiter}' }}`) : text;
}
