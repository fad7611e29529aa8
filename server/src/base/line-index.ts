/** Zero-based, in UTF-16 units. */
export interface Position {
  readonly line: number;
  readonly character: number;
}

/** Converts between offsets and positions in one text. */
export class LineIndex {
  readonly text: string;
  private readonly lineStarts: number[] = [0];

  constructor(text: string) {
    this.text = text;
    const lineEnd = /\r\n|\r|\n/g;
    while (lineEnd.test(text)) this.lineStarts.push(lineEnd.lastIndex);
  }

  toPosition(offset: number): Position {
    const clamped = Math.max(0, Math.min(offset, this.text.length));
    let low = 0;
    let high = this.lineStarts.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.getLineStart(middle) <= clamped) low = middle;
      else high = middle - 1;
    }
    return { line: low, character: clamped - this.getLineStart(low) };
  }

  toOffset({ line, character }: Position): number {
    return Math.min(this.getLineStart(line) + character, this.getLineEnd(line));
  }

  private getLineEnd(line: number): number {
    const next = this.lineStarts[line + 1];
    return next === undefined ? this.text.length : next - (this.text.startsWith("\r\n", next - 2) ? 2 : 1);
  }

  private getLineStart(line: number): number {
    return this.lineStarts[line] ?? this.text.length;
  }
}
