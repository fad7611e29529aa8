import { containsOffset, type Span } from "../base/span.ts";
import { buildNodes } from "./build-nodes.ts";
import { readEvents } from "./events.ts";
import { composeValues } from "./load.ts";
import { findEntry, isCollection, resolveAlias, type YamlEntry, type YamlNode } from "./nodes.ts";
import type { YamlError, YamlPath, YamlValue } from "./values.ts";

/** A parsed YAML document with source spans. Paths follow aliases and merge keys, as in the loaded value. */
export class YamlTree {
  readonly text: string;
  readonly root: YamlNode | undefined;
  readonly value: YamlValue;
  readonly errors: readonly YamlError[];

  constructor(text: string) {
    this.text = text;
    const stream = readEvents(text);
    const { value, errors } = composeValues(stream);
    this.value = value;
    this.errors = errors;
    this.root = buildNodes(stream);
  }

  getEntry(path: YamlPath): YamlEntry | undefined {
    const entries = this.getEntriesOnPath(path);
    return entries.length === path.length ? entries.at(-1) : undefined;
  }

  /** Returns the node at `path`, resolving an alias to its target. */
  getNode(path: YamlPath): YamlNode | undefined {
    return resolveAlias(path.length === 0 ? this.root : this.getEntry(path)?.value);
  }

  /** Returns the span of the value at `path`, including its quotes. */
  getSpan(path: YamlPath): Span | undefined {
    return copySpan(path.length === 0 ? this.root : this.getEntry(path)?.value);
  }

  getKeySpan(path: YamlPath): Span | undefined {
    return copySpan(this.getEntry(path)?.key);
  }

  /**
   * Returns a short span for diagnostics and navigation: the scalar at `path`, else the entry's `name`, else its key or
   * first key. If `path` does not exist, uses its nearest existing ancestor.
   */
  getLabelSpan(path: YamlPath): Span {
    const entry = this.getEntriesOnPath(path).at(-1);
    if (!entry) return { start: 0, end: 0 };
    const { value, key } = entry;
    const firstKey = value.kind === "mapping" ? value.entries[0]?.key : undefined;
    const name = value.kind === "mapping" && !key ? value.entries.find((child) => child.name === "name") : undefined;
    const label = isCollection(value) || value.start === value.end ? (name?.value ?? key ?? firstKey ?? entry) : value;
    return { start: label.start, end: label.end };
  }

  /** Returns the path of the innermost entry at `offset`, or of the enclosing collection if between entries. */
  getPathAtOffset(offset: number): YamlPath {
    return this.getEntriesAtOffset(offset).map((entry) => entry.name);
  }

  /** Returns the entries that contain `offset`, outermost first. */
  getEntriesAtOffset(offset: number): YamlEntry[] {
    const entries: YamlEntry[] = [];
    for (let node = this.root; isCollection(node);) {
      const entry = node.entries.findLast((child) => child.start <= offset);
      if (!entry || !containsOffset(entry, offset)) break;
      entries.push(entry);
      node = entry.value;
    }
    return entries;
  }

  private getEntriesOnPath(path: YamlPath): YamlEntry[] {
    const entries: YamlEntry[] = [];
    for (const step of path) {
      const entry = findEntry(entries.at(-1)?.value ?? this.root, step);
      if (!entry) break;
      entries.push(entry);
    }
    return entries;
  }
}

const MAX_CACHED_TREES = 4;
const treeCache: YamlTree[] = [];

/** Never throws. The last `MAX_CACHED_TREES` results are cached, so callers need no cache. */
export function parseYamlTree(text: string): YamlTree {
  const cached = treeCache.find((tree) => tree.text === text);
  if (cached) return cached;
  const tree = new YamlTree(text);
  if (treeCache.unshift(tree) > MAX_CACHED_TREES) treeCache.pop();
  return tree;
}

function copySpan(span: Span | undefined): Span | undefined {
  return span && { start: span.start, end: span.end };
}
