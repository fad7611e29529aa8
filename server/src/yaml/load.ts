import {
  type AliasEvent,
  EVENT_ID,
  type Event,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from "js-yaml";
import { type EventStream, readEvents, YAML_LIMITS } from "./events.ts";
import { InexactScalar, resolvePlain, resolveTagged } from "./scalars.ts";
import {
  createMap,
  getOrderedKeys,
  getSourceKeys,
  isList,
  isMap,
  type YamlError,
  type YamlScalarValue,
  type YamlValue,
} from "./values.ts";

export interface LoadOptions {
  /** Converts `1.0`, a date or an integer above 2^53. Defaults to the nearest JavaScript primitive. */
  readonly inexact?: (scalar: InexactScalar) => unknown;
}

export interface LoadedYaml {
  /** Null for an empty file, and partial if there are `errors`. An alias is the same object as its anchor. */
  readonly value: YamlValue;
  readonly errors: readonly YamlError[];
}

/** Reads YAML as dbt does, with PyYAML's safe loader. Never throws. */
export function loadYaml(text: string, options: LoadOptions = {}): LoadedYaml {
  return composeValues(readEvents(text), options);
}

export function composeValues(stream: EventStream, options: LoadOptions = {}): LoadedYaml {
  return new Composer(stream, options).composeDocument();
}

export function isMergeKey(event: Event | undefined, text: string): boolean {
  if (event?.type !== EVENT_ID.SCALAR || event.style !== SCALAR_STYLE.PLAIN) return false;
  return event.valueEnd - event.valueStart === 2 && text.startsWith("<<", event.valueStart);
}

type NodeEvent = ScalarEvent | MappingEvent | SequenceEvent | AliasEvent;

interface AnchorDefinition {
  readonly value: YamlValue;
  readonly size: number;
  readonly height: number;
}

const COLLECTION_TAGS = new Set(["!", "!!map", "!!seq", "!!set", "!!omap", "!!pairs"]);

class Composer {
  private readonly stream: EventStream;
  private readonly options: LoadOptions;
  private readonly errors: YamlError[];
  private readonly anchors = new Map<string, AnchorDefinition>();
  private eventIndex = 1;
  private size = 0;
  private maxDepth = 0;
  private isLimitExceeded = false;

  constructor(stream: EventStream, options: LoadOptions) {
    this.stream = stream;
    this.options = options;
    this.errors = [...stream.errors];
  }

  composeDocument(): LoadedYaml {
    const { events } = this.stream;
    const value = events.length > 0 && !this.acceptEnd() ? this.composeValue(0) : null;
    const second = events.findIndex((event, index) => index > 0 && event.type === EVENT_ID.DOCUMENT);
    if (second > 0) {
      const separatorOffset = this.stream.parsed.lastIndexOf("\n---") + 1;
      const message = "dbt supports only one YAML document per file. Remove this `---`.";
      this.errors.push({ message, span: { start: separatorOffset, end: separatorOffset + 3 } });
    }
    return { value, errors: this.errors };
  }

  private acceptEnd(): boolean {
    if (this.stream.events[this.eventIndex]?.type !== EVENT_ID.POP) return false;
    this.eventIndex++;
    return true;
  }

  private composeValue(depth: number, isKey = false): YamlValue {
    const event = this.stream.events[this.eventIndex++] as NodeEvent;
    if (event.type === EVENT_ID.ALIAS) return this.resolveAlias(event, depth);
    if (event.anchorStart < 0) return this.composeContent(event, depth, isKey);

    const { size, maxDepth } = this;
    this.maxDepth = depth;
    const value = this.composeContent(event, depth, isKey);
    const name = this.getAnchorName(event);
    if (this.anchors.has(name)) this.reportAnchorError(event, `The anchor &${name} is defined twice. Rename one.`);
    this.anchors.set(name, { value, size: this.size - size, height: this.maxDepth - depth });
    this.maxDepth = Math.max(maxDepth, this.maxDepth);
    return value;
  }

  private composeContent(event: Exclude<NodeEvent, AliasEvent>, depth: number, isKey: boolean): YamlValue {
    this.size++;
    if (depth > this.maxDepth) this.maxDepth = depth;
    if (event.type === EVENT_ID.SCALAR) return this.composeScalar(event, isKey);
    if (event.tagStart >= 0 && !COLLECTION_TAGS.has(this.getTag(event))) this.reportUnsupportedTag(event);
    if (event.type === EVENT_ID.MAPPING) return this.composeMapping(depth);
    const items: YamlValue[] = [];
    while (!this.acceptEnd()) items.push(this.composeValue(depth + 1));
    return items;
  }

  private composeScalar(event: ScalarEvent, isKey: boolean): YamlValue {
    const text = this.stream.getScalarText(event);
    if (event.tagStart < 0 && event.style !== SCALAR_STYLE.PLAIN) return text;
    const value = event.tagStart < 0 ? resolvePlain(text) : resolveTagged(this.getTag(event), text);
    if (value === undefined) this.reportUnsupportedTag(event);
    if (!(value instanceof InexactScalar)) return value === undefined ? text : value;
    return this.options.inexact && !isKey ? (this.options.inexact(value) as YamlValue) : value.value;
  }

  private composeMapping(depth: number): YamlValue {
    const keys: YamlScalarValue[] = [];
    const values: YamlValue[] = [];
    const merged: YamlValue[] = [];
    while (!this.acceptEnd()) {
      const keyEvent = this.stream.events[this.eventIndex] as NodeEvent;
      const key = this.composeValue(depth + 1, true);
      const value = this.composeValue(depth + 1);
      if (typeof key === "object" && key !== null) {
        this.reportError(
          keyEvent,
          "A key cannot be a list or a mapping. Put quotes around a value that starts with `{{`.",
        );
      } else if (key === "<<" && isMergeKey(keyEvent, this.stream.parsed)) {
        const sources = isList(value) ? value.toReversed() : [value];
        if (!sources.every(isMap)) this.reportError(keyEvent, "`<<` takes a mapping or a list of mappings.");
        for (const source of sources) merged.push(source);
      } else {
        keys.push(key);
        values.push(value);
      }
    }
    if (merged.length === 0) return createMap(keys, values);
    // The last value for a key takes precedence, so local keys come after merged keys.
    const sources = merged.filter(isMap);
    const mergedValues = sources.flatMap((source) => getOrderedKeys(source).map((key) => source[key] ?? null));
    const mergedKeys = sources.flatMap((source) => getSourceKeys(source) ?? Object.keys(source));
    return createMap([...mergedKeys, ...keys], [...mergedValues, ...values]);
  }

  private resolveAlias(event: AliasEvent, depth: number): YamlValue {
    const name = this.getAnchorName(event);
    const definition = this.anchors.get(name);
    if (!definition) {
      this.reportAnchorError(event, `No anchor &${name} is fully defined before the alias *${name}.`);
      return null;
    }
    if (this.size + definition.size > YAML_LIMITS.values || depth + definition.height > YAML_LIMITS.depth) {
      const limits = `${YAML_LIMITS.values / 1e6} million values or ${YAML_LIMITS.depth} levels`;
      if (!this.isLimitExceeded)
        this.reportAnchorError(event, `The aliases of this file expand to more than ${limits}.`);
      this.isLimitExceeded = true;
      return null;
    }
    this.size += definition.size;
    this.maxDepth = Math.max(this.maxDepth, depth + definition.height);
    return definition.value;
  }

  private getAnchorName(event: NodeEvent): string {
    return this.stream.parsed.slice(event.anchorStart, event.anchorEnd);
  }

  private getTag(event: Exclude<NodeEvent, AliasEvent>): string {
    return this.stream.parsed.slice(event.tagStart, event.tagEnd);
  }

  private reportUnsupportedTag(event: Exclude<NodeEvent, AliasEvent>): void {
    const message = `dbt does not support the tag ${this.getTag(event)}. Put quotes around a value that starts with \`!\`.`;
    this.errors.push({ message, span: { start: event.tagStart, end: event.tagEnd } });
  }

  private reportAnchorError(event: NodeEvent, message: string): void {
    this.errors.push({ message, span: { start: event.anchorStart - 1, end: event.anchorEnd } });
  }

  private reportError(event: NodeEvent, message: string): void {
    const start = "start" in event ? event.start : "valueStart" in event ? event.valueStart : event.anchorStart;
    this.errors.push({ message, span: { start, end: start + 1 } });
  }
}
