/** A half-open range of UTF-16 offsets. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Location {
  readonly file: string;
  readonly span: Span;
}

/** Includes `span.end`, so that a cursor directly after a word matches that word. */
export function containsOffset(span: Span, offset: number): boolean {
  return span.start <= offset && offset <= span.end;
}

export function getFileStart(file: string): Location {
  return { file, span: { start: 0, end: 0 } };
}
