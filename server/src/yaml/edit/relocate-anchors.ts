import type { TextEdit } from "../../base/edits.ts";
import { getMergeSources, isCollection, visitNodes, type YamlNode } from "../nodes.ts";
import { resolvePlain } from "../scalars.ts";
import type { YamlTree } from "../tree.ts";
import { createMap } from "../values.ts";
import { EditBuilder } from "./edit-builder.ts";
import { Override, type RenderableValue, Verbatim } from "./render.ts";
import { defineAnchor } from "./replace-value.ts";

/** Moves the definition of each anchor that an edit removed, but that is still referenced, to its first alias. */
export function relocateAnchors(tree: YamlTree, previousTree: YamlTree, conservative: boolean): TextEdit[] {
  const orphanedAnchors = new Map<string, YamlNode>();
  visitNodes(previousTree.root, (node) => node.anchor && orphanedAnchors.set(node.anchor, node));
  const builder = new EditBuilder(tree, conservative);
  // A relocated value has aliases to its nested anchors, so those are deferred to the next call.
  const deferred = new Set<YamlNode>();
  const visitCollection = (parent: YamlNode | undefined, parentKey: string): void => {
    if (!isCollection(parent)) return;
    for (const entry of parent.entries) {
      const { value } = entry;
      const key = entry.key ? String(entry.name) : parentKey;
      const definition = value.kind === "alias" && !value.target ? orphanedAnchors.get(value.name) : undefined;
      if (definition?.anchor && !deferred.has(definition)) {
        defineAnchor(builder, { entry, key, inFlow: parent.flow }, definition.anchor, copyContent(definition));
        visitNodes(definition, (inner) => deferred.add(inner.kind === "alias" ? (inner.target ?? inner) : inner));
      } else visitCollection(value, key);
    }
  };
  visitCollection(tree.root, "");
  return builder.edits;
}

function copyNode(node: YamlNode): RenderableValue {
  return node.anchor ? new Verbatim(`*${node.anchor}`) : copyContent(node);
}

function copyContent(node: YamlNode): RenderableValue {
  if (node.kind === "alias") return new Verbatim(`*${node.name}`);
  if (node.kind === "scalar") {
    const isText = node.style !== "plain" || resolvePlain(node.text) === node.text;
    return isText ? node.text : new Verbatim(node.text || "null");
  }
  const entries = node.entries.filter((entry) => !entry.isMerge);
  const values = entries.map((entry) => copyNode(entry.value));
  if (node.kind === "sequence") return values;
  const localEntries = createMap(
    entries.map((entry) => String(entry.name)),
    values,
  );
  const merged = getMergeSources(node).map(copyNode);
  return merged.length === 0
    ? localEntries
    : new Override(merged.length === 1 ? (merged[0] ?? null) : merged, localEntries);
}
