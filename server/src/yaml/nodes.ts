import type { Span } from "../base/span.ts";

/** A node's span includes its quotes, brackets or block header, but not its anchor, tag or trailing comment. */
interface NodeBase extends Span {
  readonly anchor: string | undefined;
  /** The anchor and tag before the node, when it has either. */
  readonly properties: Span | undefined;
}

export type ScalarStyle = "plain" | "single" | "double" | "literal" | "folded";

export interface ScalarNode extends NodeBase {
  readonly kind: "scalar";
  readonly style: ScalarStyle;
  /** Unescaped and folded, but not resolved: `true` is "true". */
  readonly text: string;
  /** Inside the quotes, or below the block header. */
  readonly content: Span;
  /** The indentation of a block scalar's lines; -1 for any other. */
  readonly indent: number;
}

interface AliasNode extends NodeBase {
  readonly kind: "alias";
  readonly name: string;
  readonly target: YamlNode | undefined;
}

export interface CollectionNode extends NodeBase {
  readonly kind: "mapping" | "sequence";
  readonly flow: boolean;
  readonly entries: readonly YamlEntry[];
}

export type YamlNode = ScalarNode | AliasNode | CollectionNode;

/** A key with its value, or a list item with its dash. */
export interface YamlEntry extends Span {
  /** The key as it appears in the loaded value, or the list index. */
  readonly name: string | number;
  readonly key: YamlNode | undefined;
  readonly isMerge: boolean;
  /** The offset after the colon or dash. */
  readonly afterIndicator: number;
  readonly value: YamlNode;
}

export function isCollection(node: YamlNode | undefined): node is CollectionNode {
  return node?.kind === "mapping" || node?.kind === "sequence";
}

export function isBlockScalar(node: YamlNode | undefined): boolean {
  return node?.kind === "scalar" && (node.style === "literal" || node.style === "folded");
}

export function resolveAlias(node: YamlNode | undefined): YamlNode | undefined {
  return node?.kind === "alias" ? node.target : node;
}

/** Finds the entry `step` in `node`, ignoring merge keys. For duplicate keys, returns the last. */
export function findLocalEntry(node: CollectionNode, step: string | number): YamlEntry | undefined {
  if (node.kind === "sequence") return typeof step === "number" ? node.entries[step] : undefined;
  if (node.entries.length < 16) return node.entries.findLast((entry) => entry.name === String(step) && !entry.isMerge);
  const index = indexes.get(node) ?? new Map(node.entries.filter((e) => !e.isMerge).map((e) => [e.name, e]));
  indexes.set(node, index);
  return index.get(String(step));
}

const indexes = new WeakMap<CollectionNode, Map<string | number, YamlEntry>>();

/** Returns the nodes that `node` merges with `<<`, highest precedence first. */
export function getMergeSources(node: CollectionNode): YamlNode[] {
  return node.entries
    .filter((entry) => entry.isMerge)
    .reverse()
    .flatMap(({ value }) => (value.kind === "sequence" ? value.entries.map((item) => item.value) : [value]));
}

/** Finds the entry that defines the key or index `step`, following aliases and merge keys. */
export function findEntry(
  parent: YamlNode | undefined,
  step: string | number,
  visited?: Set<YamlNode>,
): YamlEntry | undefined {
  const node = resolveAlias(parent);
  if (!isCollection(node) || visited?.has(node)) return undefined;
  const localEntry = findLocalEntry(node, step);
  if (localEntry || node.kind === "sequence") return localEntry;
  const seen = (visited ?? new Set<YamlNode>()).add(node);
  for (const source of getMergeSources(node)) {
    const merged = findEntry(source, step, seen);
    if (merged) return merged;
  }
  return undefined;
}

/** Visits every node in pre-order. Aliases are not followed. */
export function visitNodes(node: YamlNode | undefined, visit: (node: YamlNode, entry?: YamlEntry) => void): void {
  const visitSubtree = (current: YamlNode, entry?: YamlEntry): void => {
    visit(current, entry);
    if (isCollection(current)) for (const child of current.entries) visitSubtree(child.value, child);
  };
  if (node) visitSubtree(node);
}
