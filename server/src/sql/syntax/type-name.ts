import { toWordSet } from "../../base/collections.ts";
import type { TokenStream } from "./token-stream.ts";

const CONTINUATIONS = toWordSet("precision varying unsigned");
const GENERICS = toWordSet("array struct map range");
const INTERVAL_UNITS = toWordSet(`year years quarter quarters month months week weeks day days hour hours minute
  minutes second seconds millisecond milliseconds microsecond microseconds`);

/** Parses a type and returns its source text with whitespace normalized. */
export function parseType(stream: TokenStream): string {
  const { start, value } = stream.token;
  if (!stream.isAtName() && !stream.isAtKind("placeholder")) {
    stream.reportError();
    return "";
  }
  stream.next();
  while (stream.accept(".")) stream.parseNameAfterDot();
  stream.acceptAny(CONTINUATIONS);
  if (value === "interval") skipIntervalUnit(stream);
  if (GENERICS.has(value)) skipTypeArguments(stream);
  stream.skipGroup();
  skipTimeZone(stream);
  while (
    stream.isAt("[", "]") ||
    (stream.isAt("[") && stream.peek().kind === "number" && stream.peek(2).value === "]")
  ) {
    stream.next();
    if (!stream.isAt("]")) stream.next();
    stream.next();
  }
  return stream.sql.slice(start, stream.previousEnd).replace(/\s+/g, " ");
}

/** Skips type arguments such as `<a int64, b array<string>>`. */
export function skipTypeArguments(stream: TokenStream): void {
  if (!stream.isAt("<")) return;
  let depth = 0;
  do {
    if (stream.isAtKind("end") || stream.isAt("from")) return void stream.reportError();
    const { value } = stream.next();
    if (value === "<") depth++;
    else if (value === ">") depth--;
  } while (depth > 0);
}

export function skipTimeZone(stream: TokenStream): void {
  if (!stream.accept("with", "time") && !stream.accept("without", "time") && !stream.accept("with", "local")) return;
  stream.accept("time");
  stream.expect("zone");
}

/** Skips a unit such as `day` or `day to second`. */
export function skipIntervalUnit(stream: TokenStream): void {
  if (stream.acceptAny(INTERVAL_UNITS) && stream.accept("to")) stream.acceptAny(INTERVAL_UNITS);
}
