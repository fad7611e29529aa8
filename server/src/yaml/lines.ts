export function getLineStart(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;
  return start;
}

/** Returns the end offset of the line at `offset`, excluding the line break. */
export function getLineEnd(text: string, offset: number): number {
  let end = offset;
  while (end < text.length && text[end] !== "\n" && text[end] !== "\r") end++;
  return end;
}

export function getNextLineStart(text: string, offset: number): number {
  const end = getLineEnd(text, offset);
  return Math.min(text.length, end + (text.startsWith("\r\n", end) ? 2 : 1));
}

/** Returns the start offset of the line before the one that starts at `lineStart`. */
export function getPreviousLineStart(text: string, lineStart: number): number {
  return getLineStart(text, Math.max(0, lineStart - (text.endsWith("\r\n", lineStart) ? 2 : 1)));
}

export function getColumn(text: string, offset: number): number {
  return offset - getLineStart(text, offset);
}

/** Executes the sticky `pattern` at `offset`. */
export function matchPattern(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** Returns the end of the sticky `pattern`'s match at `offset`, or `offset` if there is no match. */
export function skipPattern(pattern: RegExp, text: string, offset: number): number {
  pattern.lastIndex = offset;
  return pattern.test(text) ? pattern.lastIndex : offset;
}
