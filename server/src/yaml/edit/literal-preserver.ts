import { findEntry, resolveAlias, type YamlNode } from "../nodes.ts";
import { resolvePlain } from "../scalars.ts";
import { createMap, getOrderedKeys, getYamlValue, isList, isMap, isSameYamlValue, type YamlValue } from "../values.ts";
import { getOriginal } from "./mutable-value.ts";
import { type RenderableValue, Verbatim } from "./render.ts";

/** Preserves the source text of numbers and dates in copied values. Loaded values lose `1.0` and long integer IDs. */
export class LiteralPreserver {
  private readonly root: YamlNode | undefined;
  private readonly rootValue: YamlValue;
  private nodes: Map<YamlValue, YamlNode> | undefined;

  constructor(root: YamlNode | undefined, rootValue: YamlValue) {
    this.root = root;
    this.rootValue = rootValue;
  }

  preserveLiterals(value: YamlValue): RenderableValue {
    if (!isList(value) && !isMap(value)) return value;
    const source = this.findSource(value);
    const preserveChild = (step: string | number): RenderableValue => {
      const item = getYamlValue(value, [step]) ?? null;
      const node = source && resolveAlias(findEntry(source.node, step)?.value);
      const isNonStringLiteral =
        node?.kind === "scalar" && node.style === "plain" && resolvePlain(node.text) !== node.text;
      const isUnchanged =
        isNonStringLiteral && item !== null && isSameYamlValue(getYamlValue(source?.value, [step]), item);
      return isUnchanged ? new Verbatim(node.text) : this.preserveLiterals(item);
    };
    if (isList(value)) return value.map((_, index) => preserveChild(index));
    const keys = [...getOrderedKeys(value)];
    return createMap(keys, keys.map(preserveChild));
  }

  /** Finds the source node that `copy` derives from, following intermediate copies. */
  private findSource(copy: YamlValue): { value: YamlValue; node: YamlNode } | undefined {
    for (let value = getOriginal(copy); value !== undefined; value = getOriginal(value)) {
      this.nodes ??= indexNodesByValue(this.root, this.rootValue, new Map());
      const node = this.nodes.get(value);
      if (node) return { value, node };
    }
    return undefined;
  }
}

function indexNodesByValue(
  node: YamlNode | undefined,
  value: YamlValue | undefined,
  index: Map<YamlValue, YamlNode>,
): Map<YamlValue, YamlNode> {
  if (!node || (!isList(value) && !isMap(value)) || index.has(value)) return index;
  index.set(value, node);
  for (const step of isList(value) ? value.keys() : getOrderedKeys(value)) {
    indexNodesByValue(findEntry(node, step)?.value, getYamlValue(value, [step]), index);
  }
  return index;
}
