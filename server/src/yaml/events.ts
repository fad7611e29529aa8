import { type Event, getScalarValue, parseEvents, SCALAR_STYLE, type ScalarEvent, YAMLException } from "js-yaml";
import { getErrorMessage } from "../base/user-error.ts";
import { joinFlowLines, LINE_HEAD } from "./flow-lines.ts";
import { getLineEnd, getLineStart, getPreviousLineStart, matchPattern, skipPattern } from "./lines.ts";
import type { YamlError } from "./values.ts";

export const YAML_LIMITS = {
  characters: 20_000_000,
  depth: 100,
  /** Maximum number of values after alias expansion. */
  values: 5_000_000,
} as const;

/** Each recovery attempt reparses the text, so both the attempts and the total characters parsed are limited. */
const MAX_RECOVERY_ATTEMPTS = 90;
const MAX_RECOVERY_CHARACTERS = 20_000_000;

export interface EventStream {
  readonly events: readonly Event[];
  readonly errors: readonly YamlError[];
  /** The text that produced `events`: the source with invalid lines replaced by spaces, so offsets are unchanged. */
  readonly parsed: string;
  getScalarText(event: ScalarEvent): string;
}

interface ParseAttempt {
  readonly source: string;
  readonly parsed: string;
  readonly events?: readonly Event[];
  readonly reason: string;
  /** The offset of the parse error, or Infinity on success. */
  readonly errorOffset: number;
}

export function readEvents(text: string): EventStream {
  if (text.length > YAML_LIMITS.characters) {
    const message = `Cannot parse this file: it has more than ${YAML_LIMITS.characters / 1e6} million characters. Split it.`;
    return createEventStream(parseLeniently(""), [{ message, span: { start: 0, end: 0 } }]);
  }
  const first = parseLeniently(text);
  return first.events ? createEventStream(first, []) : recoverFromErrors(first);
}

function parseLeniently(source: string): ParseAttempt {
  const strict = tryParse(source, source);
  return strict.reason === "deficient indentation" ? tryParse(source, joinFlowLines(source)) : strict;
}

function tryParse(source: string, parsed: string): ParseAttempt {
  try {
    const events = parseEvents(parsed, { maxDepth: YAML_LIMITS.depth });
    return { source, parsed, events, reason: "", errorOffset: Infinity };
  } catch (error) {
    if (!(error instanceof YAMLException)) return { source, parsed, reason: getErrorMessage(error), errorOffset: 0 };
    return { source, parsed, reason: error.reason, errorOffset: Math.min(error.mark?.position ?? 0, source.length) };
  }
}

/** Replaces invalid lines with spaces until the text parses. Falls back to the text before the error. */
function recoverFromErrors(first: ParseAttempt): EventStream {
  const errors: YamlError[] = [];
  let remainingAttempts = Math.min(MAX_RECOVERY_ATTEMPTS, Math.max(6, MAX_RECOVERY_CHARACTERS / first.source.length));
  let current = first;
  while (!current.events) {
    const { source } = current;
    let best = { attempt: current, from: current.errorOffset };
    for (const from of getRecoveryOffsets(source, current.errorOffset)) {
      if (best.attempt.events || remainingAttempts-- <= 0) break;
      const end = getLineEnd(source, from);
      const candidate = parseLeniently(source.slice(0, from) + " ".repeat(end - from) + source.slice(end));
      if (candidate.errorOffset > best.attempt.errorOffset) best = { attempt: candidate, from };
    }
    errors.push(createError(source, best.from, current.reason));
    if (best.attempt === current) break;
    current = best.attempt;
  }
  for (let truncationCount = 0; !current.events; truncationCount++) {
    const { source, errorOffset } = current;
    const truncationOffset = getLineStart(source, Math.min(errorOffset, Math.max(0, source.trimEnd().length - 1)));
    current = parseLeniently(truncationCount < 5 ? source.slice(0, truncationOffset) : "");
  }
  return createEventStream(current, errors);
}

/** Returns candidate offsets to blank a line from: its value, key or start. Errors are often reported lines later. */
function getRecoveryOffsets(text: string, errorOffset: number): Set<number> {
  const lines: number[] = [];
  for (let line = getLineStart(text, errorOffset); lines.length < 3; line = getPreviousLineStart(text, line)) {
    if (/^\s*[^\s#]/.test(text.slice(line, getLineEnd(text, line)))) lines.push(line);
    if (line === 0) break;
  }
  const [errorLine, previousLine, earlierLine] = lines.map((line) => {
    const [, prefix = "", key = ""] = matchPattern(LINE_HEAD, text, line) ?? [];
    const starts = [line + prefix.length + key.length, line + prefix.length, line];
    return { hasKey: key !== "", starts: starts.filter((from) => text.slice(from, getLineEnd(text, from)).trim()) };
  });
  // A word without a colon is parsed together with the valid line after it, so it is tried first.
  const order =
    errorLine?.hasKey && previousLine && !previousLine.hasKey ? [previousLine, errorLine] : [errorLine, previousLine];
  return new Set([...order, earlierLine].flatMap((line) => line?.starts ?? []));
}

const ERROR_DESCRIPTIONS: readonly (readonly [RegExp, string])[] = [
  [/deficient indentation|unexpected end of the stream/, "a quote or bracket is not closed"],
  [/multiline key|expected ':'/, "a key needs a colon and a space after it"],
  [
    /bad indentation/,
    "check the indentation, and put quotes around a value that contains `: ` or starts with a symbol",
  ],
  [/document separator is expected/, "expected a `key: value` entry at the indentation of the adjacent lines"],
  [/nesting exceeded/, `values are nested more than ${YAML_LIMITS.depth} deep`],
];

function createError(text: string, offset: number, reason: string): YamlError {
  const description = ERROR_DESCRIPTIONS.find(([pattern]) => pattern.test(reason))?.[1] ?? reason;
  const span = { start: skipPattern(/[ \t]*/y, text, offset), end: getLineEnd(text, offset) };
  return { message: `Invalid YAML: ${description}.`, span };
}

function createEventStream({ events = [], source, parsed }: ParseAttempt, errors: readonly YamlError[]): EventStream {
  const isJoined = source !== parsed;
  const endsMidLine = !/[\r\n]/.test(source.slice(-1));
  const getScalarText = (event: ScalarEvent): string => {
    const text = getScalarValue(source, isJoined ? { ...event, fast: false } : event);
    if (event.style < SCALAR_STYLE.LITERAL_BLOCK || event.valueEnd < source.length || !endsMidLine) return text;
    // PyYAML adds no line break that the file lacks.
    const lastLine = source.slice(getLineStart(source, source.length));
    return lastLine.length > event.indent ? text.replace(/\n$/, "") : text;
  };
  return { events, errors, parsed, getScalarText };
}
