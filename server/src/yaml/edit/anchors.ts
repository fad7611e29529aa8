import type { TextEdit } from "../../base/edits.ts";
import { getColumn, getNextLineStart } from "../lines.ts";
import {
  findEntry,
  findLocalEntry,
  getMergeSources,
  isCollection,
  resolveAlias,
  visitNodes,
  type YamlNode,
} from "../nodes.ts";
import type { YamlTree } from "../tree.ts";
import {
  createMap,
  getOrderedKeys,
  getYamlValue,
  isList,
  isMap,
  isSameYamlValue,
  type YamlPath,
  type YamlValue,
} from "../values.ts";
import { alignItems } from "./align.ts";
import { createEdit } from "./edit-builder.ts";
import { FormattingStyle } from "./formatting-style.ts";
import { recordOriginal } from "./mutable-value.ts";

type OptionalValue = YamlValue | undefined;

/** Three-way merge: applies the change from `base` to `desired` onto `current`, which anchor edits may have changed. */
export function mergeValues(base: OptionalValue, desired: OptionalValue, current: OptionalValue): OptionalValue {
  if (isSameYamlValue(base, desired)) return current;
  if (isMap(base) && isMap(desired) && isMap(current)) {
    const pairs = [...new Set([...getOrderedKeys(desired), ...getOrderedKeys(current)])]
      .map((key) => [key, mergeValues(base[key], getYamlValue(desired, [key]), current[key])] as const)
      .filter(([, value]) => value !== undefined);
    const keys = pairs.map(([key]) => key);
    const values = pairs.map(([, value]) => value);
    return recordOriginal(current, createMap(keys, values));
  }
  if (isList(base) && isList(desired) && isList(current) && desired.length === current.length) {
    return alignItems(base, desired).map(
      (index, position) => mergeValues(base[index], desired[position], current[position]) ?? null,
    );
  }
  return desired;
}

/** Returns the deepest paths at which `a` and `b` differ. */
export function findDifferences(a: OptionalValue, b: OptionalValue, path: YamlPath = []): YamlPath[] {
  if (isSameYamlValue(a, b)) return [];
  const compareChild = (step: string | number): YamlPath[] =>
    findDifferences(getYamlValue(a, [step]), getYamlValue(b, [step]), [...path, step]);
  if (isMap(a) && isMap(b)) return [...new Set([...getOrderedKeys(a), ...getOrderedKeys(b)])].flatMap(compareChild);
  return isList(a) && isList(b) && a.length === b.length ? [...a.keys()].flatMap(compareChild) : [path];
}

/** Whether the value at `path`, or its absence, is inherited through an alias or a merge key. */
export function isInherited(tree: YamlTree, path: YamlPath): boolean {
  let node = tree.root;
  for (const step of path) {
    if (!isCollection(node)) break;
    const localEntry = findLocalEntry(node, step);
    if (!localEntry) return getMergeSources(node).length > 0;
    node = localEntry.value;
  }
  return node?.kind === "alias";
}

/** Returns the anchor of the mapping that declares the last key of `path`. */
export function findDeclaringAnchor(tree: YamlTree, path: YamlPath): string | undefined {
  const key = path.at(-1) ?? "";
  let node: YamlNode | undefined = tree.getNode(path.slice(0, -1));
  while (isCollection(node) && !findLocalEntry(node, key)) {
    node = resolveAlias(getMergeSources(node).find((source) => findEntry(source, key)));
  }
  return node?.anchor;
}

/**
 * Rewrites each `&a {...}` in `anchors` as `<<: &a {...}`. No value changes, but a key that is set there afterwards is
 * local and does not propagate to the anchor's aliases.
 */
export function detachAnchors(tree: YamlTree, anchors: ReadonlySet<string>): TextEdit[] {
  const { text } = tree;
  const { indent, lineBreak } = new FormattingStyle(tree);
  const edits: TextEdit[] = [];
  visitNodes(tree.root, (node, entry) => {
    if (node.kind !== "mapping" || !node.properties || !entry || entry.isMerge || !anchors.has(node.anchor ?? ""))
      return;
    const insertText = (offset: number, inserted: string): number => edits.push(createEdit(offset, offset, inserted));
    const { start } = node.properties;
    if (node.flow) {
      insertText(start, "{<<: ");
      insertText(node.end, "}");
      return;
    }
    const column = getColumn(text, node.start);
    if (entry.key) edits.push(createEdit(entry.afterIndicator, start, `${lineBreak}${" ".repeat(column)}<<: `));
    else insertText(start, "<<: ");
    const shift = " ".repeat(Math.max(0, entry.key ? indent : getColumn(text, start) + indent - column));
    for (let line = getNextLineStart(text, start); line < node.end; line = getNextLineStart(text, line)) {
      if (!"\r\n".includes(text.charAt(line))) insertText(line, shift);
    }
  });
  return edits;
}
