import { parseYamlTree } from "../tree.ts";
import { getYamlValue, type YamlPath, type YamlValue } from "../values.ts";
import {
  createMutableMap,
  isMutableMap,
  type MutableYamlMap,
  type MutableYamlValue,
  toMutableYaml,
} from "./mutable-value.ts";
import { getUneditableReason, MutableYamlDocument, type RewriteOptions, type YamlEdit } from "./rewrite.ts";

/** Paths and indexes refer to the text before any operation of the batch is applied. */
export type YamlOperation =
  /** Sets the value at `path`, creating missing parent mappings. */
  | { readonly kind: "set"; readonly path: YamlPath; readonly value: YamlValue }
  /** Inserts into the list at `path`, creating it if missing: before the index `before`, or at the end. */
  | { readonly kind: "add"; readonly path: YamlPath; readonly value: YamlValue; readonly before?: number }
  | { readonly kind: "remove"; readonly path: YamlPath };

interface ListChanges {
  readonly removed: Set<number>;
  readonly added: Map<number, MutableYamlValue[]>;
}

export function editYaml(text: string, operations: readonly YamlOperation[], options?: RewriteOptions): YamlEdit {
  const document = new MutableYamlDocument(text);
  const lists = new Map<MutableYamlValue[], ListChanges>();
  const getListChanges = (list: MutableYamlValue[]): ListChanges =>
    lists.get(list) ?? (lists.set(list, { removed: new Set(), added: new Map() }).get(list) as ListChanges);

  for (const operation of operations) {
    const { path } = operation;
    const step = path.at(-1) ?? "";
    if (operation.kind === "remove") {
      const parent = getYamlValue(document.root, path.slice(0, -1)) as MutableYamlValue | undefined;
      if (Array.isArray(parent)) getListChanges(parent).removed.add(Number(step));
      else if (isMutableMap(parent)) delete parent[step];
      continue;
    }
    const parent = ensureContainer(document.root, path);
    const current = getYamlValue(parent, [step]);
    if (!parent || (operation.kind === "add" && !Array.isArray(current ?? []))) {
      const reason =
        getUneditableReason(parseYamlTree(text)) ??
        `Cannot edit ${path.join(".")}: the YAML at that path has a different structure.`;
      return { ok: false, reason };
    }
    if (operation.kind === "set") parent[step] = toMutableYaml(operation.value);
    else {
      parent[step] ??= [];
      const list = parent[step] as MutableYamlValue[];
      const { added } = getListChanges(list);
      const before = Math.min(operation.before ?? Infinity, list.length);
      const item = toMutableYaml(operation.value);
      if (!added.get(before)?.push(item)) added.set(before, [item]);
    }
  }
  for (const [list, { removed, added }] of lists) {
    const old = list.splice(0);
    for (let index = 0; index <= old.length; index++) {
      for (const item of added.get(index) ?? []) list.push(item);
      if (index < old.length && !removed.has(index)) list.push(old[index] ?? null);
    }
  }
  return document.computeEdits(options);
}

/** Returns the mapping or list that contains the last step of `path`, creating missing mappings. */
function ensureContainer(root: MutableYamlMap, path: YamlPath): MutableYamlMap | undefined {
  let container: MutableYamlValue | undefined = root;
  for (const [depth, step] of path.entries()) {
    const isValidStep: boolean = Array.isArray(container)
      ? typeof step === "number" && step in container
      : isMutableMap(container) && typeof step === "string";
    if (!isValidStep) return undefined;
    const parent = container as MutableYamlMap;
    if (depth === path.length - 1) return parent;
    parent[step] ??= createMutableMap();
    container = parent[step];
  }
  return undefined;
}
