import {
  type AliasEvent,
  CHOMPING_MODE,
  COLLECTION_STYLE,
  EVENT_ID,
  type MappingEvent,
  type ScalarEvent,
  type SequenceEvent,
} from "js-yaml";
import type { Span } from "../base/span.ts";
import type { EventStream } from "./events.ts";
import { getLineEnd, getPreviousLineStart, skipPattern } from "./lines.ts";
import { isMergeKey } from "./load.ts";
import { resolveAlias, type ScalarStyle, type YamlEntry, type YamlNode } from "./nodes.ts";
import { InexactScalar, resolvePlain } from "./scalars.ts";

const STYLES: readonly ScalarStyle[] = ["plain", "plain", "single", "double", "literal", "folded"];
const TRIVIA = /(?:\s+|#.*)*/y;
const BEFORE_ENTRY = /(?:[\s,]+|#.*)*/y;
const BEFORE_DOCUMENT = /(?:\s+|[#%].*|---(?=\s))*/y;
export const BLOCK_HEADER = /[|>][-+\d]*/y;

export function buildNodes(stream: EventStream): YamlNode | undefined {
  return new NodeBuilder(stream).buildDocument();
}

/** js-yaml's events omit dashes, colons and collection ends, so `cursor` scans the source text to locate them. */
class NodeBuilder {
  private readonly stream: EventStream;
  private readonly text: string;
  private readonly anchors = new Map<string, YamlNode>();
  private eventIndex = 1;
  private cursor: number;

  constructor(stream: EventStream) {
    this.stream = stream;
    this.text = stream.parsed;
    this.cursor = skipPattern(BEFORE_DOCUMENT, this.text, 0);
  }

  buildDocument(): YamlNode | undefined {
    return this.stream.events.length === 0 || this.acceptEnd() ? undefined : this.buildNode();
  }

  private acceptEnd(): boolean {
    if (this.stream.events[this.eventIndex]?.type !== EVENT_ID.POP) return false;
    this.eventIndex++;
    return true;
  }

  private buildNode(): YamlNode {
    const event = this.stream.events[this.eventIndex++] as ScalarEvent | MappingEvent | SequenceEvent | AliasEvent;
    const anchor = event.anchorStart < 0 ? undefined : this.text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      const name = anchor ?? "";
      this.cursor = event.anchorEnd;
      const span = { start: event.anchorStart - 1, end: event.anchorEnd };
      return { kind: "alias", ...span, anchor: undefined, properties: undefined, name, target: this.anchors.get(name) };
    }
    const properties = getPropertiesSpan(event);
    if (properties) this.cursor = properties.end;
    const node =
      event.type === EVENT_ID.SCALAR
        ? this.buildScalar(event, anchor, properties)
        : this.buildCollection(event, anchor, properties);
    if (anchor !== undefined) this.anchors.set(anchor, node);
    this.cursor = node.end;
    return node;
  }

  private buildScalar(event: ScalarEvent, anchor: string | undefined, properties: Span | undefined): YamlNode {
    const style = STYLES[event.style] ?? "plain";
    const isEmpty = event.valueStart < 0;
    let content = isEmpty ? { start: this.cursor, end: this.cursor } : { start: event.valueStart, end: event.valueEnd };
    let { start, end } = content;
    if (style === "single" || style === "double") {
      start--;
      end++;
    } else if (style !== "plain") {
      start = skipPattern(TRIVIA, this.text, this.cursor);
      end = this.findBlockEnd(event) ?? skipPattern(BLOCK_HEADER, this.text, start);
      content = { start: Math.min(content.start, end), end };
    }
    const text = this.stream.getScalarText(event);
    return { kind: "scalar", start, end, anchor, properties, style, text, content, indent: event.indent };
  }

  /** Returns the end offset of the last line that belongs to the block scalar's value. */
  private findBlockEnd({ valueStart, valueEnd, indent, chomping }: ScalarEvent): number | undefined {
    for (let line = valueEnd; line > valueStart;) {
      line = getPreviousLineStart(this.text, line);
      const end = getLineEnd(this.text, line);
      if (chomping === CHOMPING_MODE.KEEP || (indent >= 0 && end - line > indent)) return end;
    }
    return undefined;
  }

  private buildCollection(
    event: MappingEvent | SequenceEvent,
    anchor: string | undefined,
    properties: Span | undefined,
  ): YamlNode {
    const kind = event.type === EVENT_ID.MAPPING ? "mapping" : "sequence";
    const flow = event.style === COLLECTION_STYLE.FLOW;
    const { start } = event;
    // The pair in `[a: b]` is a mapping with no braces.
    const hasBrackets = flow && this.text[start] === (kind === "mapping" ? "{" : "[");
    this.cursor = hasBrackets ? start + 1 : start;
    const entries: YamlEntry[] = [];
    while (!this.acceptEnd())
      entries.push(kind === "mapping" ? this.buildPair() : this.buildItem(entries.length, flow));
    const end = hasBrackets ? skipPattern(BEFORE_ENTRY, this.text, this.cursor) + 1 : this.cursor;
    return { kind, start, end, anchor, properties, flow, entries };
  }

  private buildItem(index: number, flow: boolean): YamlEntry {
    const start = skipPattern(BEFORE_ENTRY, this.text, this.cursor);
    const afterIndicator = flow ? start : start + 1;
    this.cursor = afterIndicator;
    const value = this.buildNode();
    return { name: index, key: undefined, isMerge: false, start, end: value.end, afterIndicator, value };
  }

  private buildPair(): YamlEntry {
    const start = skipPattern(BEFORE_ENTRY, this.text, this.cursor);
    this.cursor = skipPattern(/\?(?=\s)/y, this.text, start);
    const isMerge = isMergeKey(this.stream.events[this.eventIndex], this.text);
    const key = this.buildNode();
    const colon = this.text[key.end] === ":" ? key.end : skipPattern(TRIVIA, this.text, key.end);
    if (this.text[colon] === ":") this.cursor = colon + 1;
    const afterIndicator = this.cursor;
    const value = this.buildNode();
    return { name: getKeyName(key), key, isMerge, start, end: value.end, afterIndicator, value };
  }
}

function getPropertiesSpan({
  anchorStart,
  anchorEnd,
  tagStart,
  tagEnd,
}: ScalarEvent | MappingEvent | SequenceEvent): Span | undefined {
  if (anchorStart < 0) return tagStart < 0 ? undefined : { start: tagStart, end: tagEnd };
  return { start: Math.min(anchorStart - 1, tagStart < 0 ? Infinity : tagStart), end: Math.max(anchorEnd, tagEnd) };
}

function getKeyName(keyNode: YamlNode): string {
  const key = resolveAlias(keyNode);
  if (key?.kind !== "scalar") return "";
  const value = key.style === "plain" ? resolvePlain(key.text) : key.text;
  return String(value instanceof InexactScalar ? value.value : value);
}
