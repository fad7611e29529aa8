import type { TextEdit } from "../../base/edits.ts";
import {
  type CollectionNode,
  findEntry,
  findLocalEntry,
  isCollection,
  resolveAlias,
  type YamlEntry,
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
  type YamlMap,
  type YamlValue,
} from "../values.ts";
import { alignItems } from "./align.ts";
import { EditBuilder } from "./edit-builder.ts";
import { type Addition, changeBlockEntries, changeFlowEntries, type EntryChanges } from "./entries.ts";
import { LiteralPreserver } from "./literal-preserver.ts";
import { Override, type RenderableValue, Verbatim } from "./render.ts";
import { replaceValue, type Slot } from "./replace-value.ts";
import { UnsupportedEditError } from "./unsupported-edit-error.ts";

export interface SpliceOptions {
  /** If false, values inherited through an alias or a merge key are deferred to a later pass. */
  readonly overridesAliases: boolean;
  readonly conservative: boolean;
}

/** Returns the edits that change `old`, which equals `tree.value`, to `desired`. The caller verifies them. */
export function computeSpliceEdits(
  tree: YamlTree,
  old: YamlValue,
  desired: YamlMap,
  options: SpliceOptions,
): TextEdit[] {
  const splicer = new Splicer(tree, new LiteralPreserver(tree.root, old), options);
  splicer.updateDocument(old, desired);
  return splicer.edits;
}

class Splicer extends EditBuilder {
  private readonly literalPreserver: LiteralPreserver;
  private readonly options: SpliceOptions;

  constructor(tree: YamlTree, literalPreserver: LiteralPreserver, options: SpliceOptions) {
    super(tree, options.conservative);
    this.literalPreserver = literalPreserver;
    this.options = options;
  }

  updateDocument(value: YamlValue, desired: YamlMap): void {
    const { root } = this.tree;
    const { lineBreak } = this.renderer.formatting;
    if (root && isMap(value) && Object.keys(desired).length === 0) this.replace(root.start, root.end, "{}");
    else if (root?.kind === "mapping" && isMap(value) && root.entries.length > 0)
      this.updateMapping(root, "", value, desired);
    else {
      const sections = getOrderedKeys(desired).map((key) => this.renderer.renderPair(key, desired[key] ?? null, 0));
      const lines = sections.map((section) => section.join(lineBreak) + lineBreak).join(lineBreak);
      if (root) this.replace(root.start, root.end, "");
      this.replace(this.text.length, this.text.length, (/[^\r\n]$/.test(this.text) ? lineBreak : "") + lines);
    }
  }

  private updateValue(slot: Slot, old: YamlValue, desired: YamlValue): void {
    if (isSameYamlValue(old, desired)) return;
    const node = slot.entry.value;
    if (node.kind === "alias") {
      if (this.options.overridesAliases) replaceValue(this, slot, this.createOverride(node, old, desired));
    } else if (
      !isCollection(node) ||
      node.entries.length === 0 ||
      (node.flow && !/[[{]/.test(this.text.charAt(node.start)))
    ) {
      replaceValue(this, slot, this.literalPreserver.preserveLiterals(desired));
    } else if (isMap(old) && isMap(desired) && Object.keys(desired).length > 0)
      this.updateMapping(node, slot.key, old, desired);
    else if (isList(old) && isList(desired) && desired.length > 0) this.updateSequence(node, slot.key, old, desired);
    else replaceValue(this, slot, desired);
  }

  private updateMapping(node: CollectionNode, key: string, old: YamlMap, desired: YamlMap): void {
    const { overridesAliases } = this.options;
    const isRemoved = (name: string | number): boolean => !Object.hasOwn(desired, name);
    // An inherited key cannot be removed, so the merge key is replaced by the remaining keys.
    const dropsMerge =
      overridesAliases && Object.keys(old).some((name) => isRemoved(name) && !findLocalEntry(node, name));
    const removed = new Set<number>();
    const indexes = new Map<YamlEntry, number>();
    let after = -1;
    for (const [index, entry] of node.entries.entries()) {
      indexes.set(entry, index);
      if (entry.isMerge ? dropsMerge : isRemoved(entry.name)) removed.add(index);
      else if (entry.isMerge) after = index;
    }
    const added: Addition[] = [];
    for (const name of getOrderedKeys(desired)) {
      const [oldValue, value = null] = [getYamlValue(old, [name]), desired[name]];
      const entry = findLocalEntry(node, name);
      if (entry) {
        this.updateValue({ entry, key: name, inFlow: node.flow }, oldValue ?? null, value);
        after = Math.max(after, indexes.get(entry) ?? -1);
      } else if (oldValue === undefined)
        added.push({ after, name, value: this.literalPreserver.preserveLiterals(value) });
      else if (dropsMerge || (overridesAliases && !isSameYamlValue(oldValue, value))) {
        added.push({ after, name, value: this.createOverride(findEntry(node, name)?.value, oldValue, value) });
      }
    }
    this.changeEntries({ node, key, removed, added });
  }

  private updateSequence(
    node: CollectionNode,
    key: string,
    old: readonly YamlValue[],
    desired: readonly YamlValue[],
  ): void {
    const removed = new Set(old.keys());
    const added: Addition[] = [];
    let after = -1;
    for (const [position, index] of alignItems(old, desired).entries()) {
      const [entry, value = null] = [node.entries[index], desired[position]];
      if (entry) {
        this.updateValue({ entry, key, inFlow: node.flow }, old[index] ?? null, value);
        removed.delete(index);
        after = index;
      } else added.push({ after, value: this.literalPreserver.preserveLiterals(value) });
    }
    this.changeEntries({ node, key, removed, added });
  }

  private changeEntries(changes: EntryChanges): void {
    const { node, removed, added } = changes;
    if (removed.size === 0 && added.length === 0) return;
    if (removed.size === node.entries.length && added.length === 0)
      throw new UnsupportedEditError("Cannot remove every entry of a YAML mapping or list.");
    if (node.flow) changeFlowEntries(this, changes);
    else changeBlockEntries(this, changes);
  }

  /** Returns a local override of a shared value, preserving its aliases, dates and numbers if possible. */
  private createOverride(
    sourceNode: YamlNode | undefined,
    old: YamlValue | undefined,
    desired: YamlValue,
  ): RenderableValue {
    const node = resolveAlias(sourceNode);
    if (!node) return desired;
    if (isSameYamlValue(old, desired)) {
      if (node.anchor) return new Verbatim(`*${node.anchor}`);
      const isBareWord = node.kind === "scalar" && node.style === "plain" && /^[\w.+-][\w.+: -]*$/.test(node.text);
      if (isBareWord && !node.properties) return new Verbatim(node.text);
    }
    if (isList(old) && isList(desired)) {
      const matches = alignItems(old, desired);
      return matches.map((index, position) =>
        this.createOverride(findEntry(node, index)?.value, old[index], desired[position] ?? null),
      );
    }
    if (!isMap(old) || !isMap(desired)) return desired;
    const anchor = Object.keys(old).every((key) => Object.hasOwn(desired, key)) ? node.anchor : undefined;
    const keys = getOrderedKeys(desired).filter((key) => !anchor || !isSameYamlValue(old[key], desired[key]));
    const localEntries = createMap(
      keys,
      keys.map((key) => this.createOverride(findEntry(node, key)?.value, old[key], desired[key] ?? null)),
    );
    return anchor ? new Override(new Verbatim(`*${anchor}`), localEntries) : localEntries;
  }
}
