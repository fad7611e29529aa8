import type { Span } from "../../base/span.ts";

/** A range of output. If `literal`, it maps 1:1 to `source`; otherwise the tag at `source` generated it. */
export interface Segment {
  readonly output: Span;
  readonly source: Span;
  readonly literal: boolean;
}

function shiftSpan({ start, end }: Span, delta: number): Span {
  return { start: start + delta, end: end + delta };
}

/** Maps offsets between rendered text and its source. `segments` are non-empty and sorted by output offset. */
export class SourceMap {
  readonly segments: readonly Segment[];

  constructor(segments: readonly Segment[]) {
    this.segments = segments;
  }

  /** Maps an output `offset` to an empty span in literal text, or to the span of the tag that generated it. */
  toSource(offset: number): Span | undefined {
    const last = this.segments.at(-1);
    const segment = offset === last?.output.end ? last : this.findSegment(offset);
    if (!segment?.literal) return segment?.source;
    const sourceOffset = segment.source.start + offset - segment.output.start;
    return { start: sourceOffset, end: sourceOffset };
  }

  /** Returns the smallest source span that covers both ends of an output span. */
  spanToSource({ start, end }: Span): Span | undefined {
    const first = this.toSource(start);
    const last = end > start ? this.toSource(end - 1) : undefined;
    if (!first || !last) return first;
    const lastEnd = Math.max(last.end, last.start + 1);
    return { start: Math.min(first.start, last.start), end: Math.max(first.end, lastEnd) };
  }

  /** Returns the output offsets of a source `offset`: none in an untaken branch, several in a loop. */
  toOutput(offset: number): number[] {
    const containing = this.segments.filter(({ source }) => source.start <= offset && offset < source.end);
    if (containing.length === 0) {
      return this.segments.filter(({ source }) => source.end === offset).map(({ output }) => output.end);
    }
    return containing.map(({ source, output, literal }) => output.start + (literal ? offset - source.start : 0));
  }

  /** Returns the map after inserting `delta` output characters at `offset`, or deleting them if `delta` is negative. */
  shiftOutput(offset: number, delta: number): SourceMap {
    const resume = offset + Math.max(0, -delta);
    const pieces = this.segments.flatMap((segment) => [
      clipSegment(segment, 0, offset, 0),
      clipSegment(segment, resume, Infinity, delta),
    ]);
    return new SourceMap(pieces.filter(({ output }) => output.end > output.start));
  }

  private findSegment(offset: number): Segment | undefined {
    let low = 0;
    let high = this.segments.length - 1;
    while (low <= high) {
      const middle = (low + high) >> 1;
      const segment = this.segments[middle];
      if (!segment || offset < segment.output.start) high = middle - 1;
      else if (offset >= segment.output.end) low = middle + 1;
      else return segment;
    }
    return undefined;
  }
}

function clipSegment({ output, source, literal }: Segment, from: number, to: number, delta: number): Segment {
  const clipped = { start: Math.max(output.start, from), end: Math.min(output.end, to) };
  return {
    output: shiftSpan(clipped, delta),
    source: literal ? shiftSpan(clipped, source.start - output.start) : source,
    literal,
  };
}
