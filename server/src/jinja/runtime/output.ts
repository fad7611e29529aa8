import type { Span } from "../../base/span.ts";
import { concatenateValues } from "../python/arithmetic.ts";
import { checkItemCount } from "../python/limits.ts";
import { str } from "../python/repr.ts";
import type { Value } from "../python/values.ts";
import type { Statement, Text } from "../syntax/ast.ts";
import type { Segment } from "./source-map.ts";

/** Accumulates rendered text. */
export class Output {
  text = "";

  writeLiteral(node: Text): void {
    this.text = concatenateValues(this.text, node.value);
  }

  writeValue(value: Value, _node: Statement): void {
    this.text = concatenateValues(this.text, str(value));
  }
}

export class DiscardedOutput extends Output {
  override writeLiteral(): void {}

  override writeValue(): void {}
}

export class MappedOutput extends Output {
  private readonly source: string;
  readonly segments: Segment[] = [];

  constructor(source: string) {
    super();
    this.source = source;
  }

  override writeLiteral(node: Text): void {
    let from = node.start;
    // Map the LF of a normalized CRLF to the CR, so that a line end in the output maps to the line end in the source.
    if (node.value.length < node.end - node.start) {
      for (const { index } of this.source.slice(node.start, node.end).matchAll(/\r\n/g)) {
        this.copySource(node, from, node.start + index + 1);
        from = node.start + index + 2;
      }
    }
    this.copySource(node, from, node.end);
  }

  override writeValue(value: Value, { start, end }: Statement): void {
    this.addSegment(str(value), { start, end }, false);
  }

  private copySource(node: Text, start: number, end: number): void {
    const isCompleteNode = end - start === node.end - node.start;
    this.addSegment(
      isCompleteNode ? node.value : this.source.slice(start, end).replaceAll("\r", "\n"),
      { start, end },
      true,
    );
  }

  private addSegment(text: string, source: Span, literal: boolean): void {
    if (!text) return;
    const start = this.text.length;
    this.text = concatenateValues(this.text, text);
    checkItemCount(this.segments.push({ output: { start, end: this.text.length }, source, literal }));
  }
}
