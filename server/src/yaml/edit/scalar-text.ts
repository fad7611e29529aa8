import { resolvePlain } from "../scalars.ts";
import type { InlineStyle } from "./formatting-style.ts";
import { UnsupportedEditError } from "./unsupported-edit-error.ts";

/** Characters that must be escaped. YAML 1.1 treats some of them as line breaks. */
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\u2028\u2029\uFEFF\uFFFE\uFFFF]/gu;
const UNSAFE_PLAIN = /^[\s\-?:,[\]{}#&*!|>'"%@`]|[\s:]$|: | #|[\n\t]|^(?:=|<<|[yYnN]|\.\.\..*)$/;

function isPrintable(text: string): boolean {
  if (/\p{Cs}/u.test(text))
    throw new UnsupportedEditError("The value contains an unpaired UTF-16 surrogate, which YAML cannot represent.");
  return text.search(UNPRINTABLE) < 0;
}

/** Also false for values such as `1e3`, which PyYAML parses as a string and YAML 1.2 parsers as a number. */
function canBePlain(text: string, inFlow: boolean): boolean {
  if (UNSAFE_PLAIN.test(text) || (inFlow && /[,[\]{}:?]/.test(text))) return false;
  return resolvePlain(text) === text && Number.isNaN(Number(text));
}

/** Formats `text` as a single-line scalar, in `preferredStyle` if that style can represent it. */
export function formatInlineScalar(
  text: string,
  preferredStyle: InlineStyle,
  quote: InlineStyle,
  inFlow: boolean,
): string {
  if (isPrintable(text) && !text.includes("\n")) {
    if (preferredStyle === "plain" && canBePlain(text, inFlow)) return text;
    const [hasSingle, hasDouble] = [text.includes("'"), /["\\]/.test(text)];
    // Prefer the style that needs no escapes, as for `{{ doc("a") }}`.
    const isSingle =
      hasSingle === hasDouble ? (preferredStyle === "plain" ? quote : preferredStyle) === "single" : hasDouble;
    if (isSingle || (preferredStyle === "single" && !text.includes("{"))) return `'${text.replaceAll("'", "''")}'`;
  }
  return JSON.stringify(text).replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function formatNumber(value: number): string {
  if (Number.isNaN(value)) return ".nan";
  if (!Number.isFinite(value)) return value > 0 ? ".inf" : "-.inf";
  // YAML 1.1 requires a decimal point before an exponent.
  return String(value).replace(/^(-?\d+)e/, "$1.0e");
}

export function canBeBlock(text: string): boolean {
  return isPrintable(text) && /^\S/.test(text) && !/\n[ \t]*\n$|\n[ \t]+$/.test(text);
}

export function formatBlockHeader(style: "literal" | "folded", text: string): string {
  return (style === "literal" ? "|" : ">") + (text.endsWith("\n") ? "" : "-");
}

export function formatLiteralLines(text: string): string[] {
  return text.replace(/\n$/, "").split("\n");
}

/** Formats `text` as the lines of a folded block. Unchanged text keeps its wrapping from `oldLines`. */
export function formatFoldedLines(text: string, oldLines: readonly string[]): string[] {
  const wrapper = new LineWrapper(oldLines);
  const lines: string[] = [];
  let afterFoldable = false;
  for (const line of formatLiteralLines(text)) {
    const isFoldable = /^[^ \t]/.test(line);
    // A single line break between two foldable lines is parsed as a space.
    if (isFoldable && afterFoldable) lines.push("");
    if (line !== "") afterFoldable = isFoldable;
    lines.push(...(isFoldable ? wrapper.wrap(line) : [line]));
  }
  return lines;
}

const MIN_WRAP_WIDTH = 60;

class LineWrapper {
  private readonly width: number;
  private readonly byFirstWord = new Map<string, { line: string; hasContinuation: boolean }[]>();

  constructor(oldLines: readonly string[]) {
    const lineEntries = oldLines.map((line, index) => ({
      line,
      hasContinuation: /^\S/.test(oldLines[index + 1] ?? ""),
    }));
    for (const old of lineEntries.filter(({ line }) => /^\S/.test(line))) {
      const [word = ""] = splitWords(old.line);
      this.byFirstWord.set(word, [...(this.byFirstWord.get(word) ?? []).slice(-50), old]);
    }
    const wasWrapped = lineEntries.some(({ line, hasContinuation }) => line !== "" && hasContinuation);
    this.width = wasWrapped
      ? oldLines.reduce((maxLength, line) => Math.max(maxLength, line.length), MIN_WRAP_WIDTH)
      : Infinity;
  }

  wrap(paragraph: string): string[] {
    const lines: string[] = [];
    let currentLine: string | undefined;
    for (let offset = 0; offset < paragraph.length;) {
      const word = paragraph.slice(offset).split(WORD_SEPARATOR, 1)[0] ?? "";
      const old = this.byFirstWord.get(word)?.find(({ line, hasContinuation }) => {
        const after = paragraph.slice(offset + line.length, offset + line.length + 2);
        return paragraph.startsWith(line, offset) && (after === "" || (hasContinuation && /^ \S/.test(after)));
      });
      if (currentLine !== undefined && (old || currentLine.length + word.length >= this.width)) {
        lines.push(currentLine);
        currentLine = undefined;
      }
      if (old) lines.push(old.line);
      else currentLine = currentLine === undefined ? word : `${currentLine} ${word}`;
      offset += (old?.line ?? word).length + 1;
    }
    return currentLine === undefined ? lines : [...lines, currentLine];
  }
}

/** Only a single space between words may become a line break. */
const WORD_SEPARATOR = /(?<=\S) (?=\S)/;

function splitWords(line: string): string[] {
  return line.split(WORD_SEPARATOR);
}
