import type { TextEdit } from "../../base/edits.ts";
import { LineIndex } from "../../base/line-index.ts";
import { BLOCK_HEADER } from "../build-nodes.ts";
import { skipPattern } from "../lines.ts";
import { isBlockScalar, isCollection } from "../nodes.ts";
import { parseYamlTree, type YamlTree } from "../tree.ts";
import { isMap, isSameYamlValue, type YamlMap, type YamlPath } from "../values.ts";
import { detachAnchors, findDeclaringAnchor, findDifferences, isInherited, mergeValues } from "./anchors.ts";
import { createEdit } from "./edit-builder.ts";
import { detectLineBreak } from "./formatting-style.ts";
import { createMutableMap, type MutableYamlMap, toMutableYaml } from "./mutable-value.ts";
import { relocateAnchors } from "./relocate-anchors.ts";
import { Revision } from "./revision.ts";
import { computeSpliceEdits } from "./splice.ts";
import { UnsupportedEditError } from "./unsupported-edit-error.ts";

export type YamlEdit =
  | {
      readonly ok: true;
      readonly edits: readonly TextEdit[];
      /** With the edits applied. */
      readonly text: string;
      /** Other paths in the new text whose values change because they share an edited anchor. */
      readonly alsoChanges: readonly YamlPath[];
    }
  | { readonly ok: false; readonly reason: string };

export interface RewriteOptions {
  /** Keys whose new value must not propagate through the anchor of their parent mapping. */
  readonly unsharedKeys?: readonly string[];
}

/** Each pass adds overrides at aliases that the previous pass left unchanged. Anchor chains are short in practice. */
const MAX_PASSES = 6;

/** Returns the reason that `tree` cannot be edited, or undefined if it can. */
export function getUneditableReason(tree: YamlTree): string | undefined {
  const [error] = tree.errors;
  if (error)
    return `Fix line ${new LineIndex(tree.text).toPosition(error.span.start).line + 1} first. ${error.message}`;
  return tree.value === null || isMap(tree.value)
    ? undefined
    : "The top level of the file must be a mapping, such as `models:`.";
}

/** A YAML document that is edited by mutating `root` as plain objects and arrays, then converted to text edits. */
export class MutableYamlDocument {
  readonly text: string;
  readonly root: MutableYamlMap;
  private readonly tree: YamlTree;

  constructor(text: string) {
    this.text = text;
    this.tree = parseYamlTree(text);
    this.root = isMap(this.tree.value) ? (toMutableYaml(this.tree.value) as MutableYamlMap) : createMutableMap();
  }

  /** Returns the minimal edits that make the text equal `root`. The result is verified by reparsing. */
  computeEdits({ unsharedKeys = [] }: RewriteOptions = {}): YamlEdit {
    const unsupportedReason = getUneditableReason(this.tree);
    if (unsupportedReason) return { ok: false, reason: unsupportedReason };
    if (isSameYamlValue(this.root, this.tree.value ?? {}))
      return { ok: true, edits: [], text: this.text, alsoChanges: [] };
    const start = new Revision(this.tree);
    try {
      let { revision, alsoChanges } = this.rewrite(start);
      const detached = new Set<string>();
      for (let pass = 0; pass < MAX_PASSES; pass++) {
        const previousCount = detached.size;
        for (const path of alsoChanges.filter((changedPath) => unsharedKeys.includes(String(changedPath.at(-1))))) {
          const anchor = findDeclaringAnchor(revision.tree, path) ?? findDeclaringAnchor(this.tree, path);
          if (anchor) detached.add(anchor);
        }
        if (detached.size === previousCount) break;
        ({ revision, alsoChanges } = this.rewrite(start.withEdits(detachAnchors(this.tree, detached))));
      }
      return { ok: true, edits: revision.getComposedEdits(), text: revision.tree.text, alsoChanges };
    } catch (error) {
      if (error instanceof UnsupportedEditError) return { ok: false, reason: error.message };
      throw error;
    }
  }

  private rewrite(start: Revision): RewriteResult {
    const old = isMap(this.tree.value) ? this.tree.value : createMutableMap();
    const addFinalLineBreak = (): Revision => start.withEdits(getFinalLineBreakEdits(start.tree));
    const result =
      tryRewrite(start, old, this.root, false) ??
      tryRewrite(addFinalLineBreak(), old, this.root, false) ??
      tryRewrite(start, old, this.root, true) ??
      tryRewrite(addFinalLineBreak(), old, this.root, true);
    if (result) return result;
    throw new UnsupportedEditError(
      "Cannot edit the YAML safely: the affected entries use an unsupported layout. Edit them manually.",
    );
  }
}

interface RewriteResult {
  readonly revision: Revision;
  readonly alsoChanges: readonly YamlPath[];
}

/** Edits anchors before aliases, since an anchor edit can make an override unnecessary. */
function tryRewrite(start: Revision, old: YamlMap, desired: YamlMap, conservative: boolean): RewriteResult | undefined {
  let revision = start;
  let target = desired;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const previousTree = revision.tree;
    revision = revision.withEdits(
      computeSpliceEdits(previousTree, pass === 0 ? old : previousTree.value, target, {
        overridesAliases: pass > 0,
        conservative,
      }),
    );
    for (let round = 0; round < MAX_PASSES && revision.tree.errors.length > 0; round++) {
      revision = revision.withEdits(relocateAnchors(revision.tree, previousTree, conservative));
    }
    const { tree } = revision;
    const current = tree.value ?? old;
    // A remaining difference is valid only at a path that inherits its value through an alias or a merge key.
    if (tree.errors.length > 0 || !findDifferences(target, current).every((path) => isInherited(tree, path)))
      return undefined;
    target = mergeValues(old, desired, current) as YamlMap;
    if (isSameYamlValue(target, current)) return { revision, alsoChanges: findDifferences(desired, current) };
  }
  return undefined;
}

/** Adds a missing final line break. A final block scalar gets strip chomping, so that its value is unchanged. */
function getFinalLineBreakEdits({ text, root }: YamlTree): TextEdit[] {
  if (!/[^\r\n]$/.test(text)) return [];
  let last = root;
  while (isCollection(last)) last = last.entries.at(-1)?.value;
  const edits = [createEdit(text.length, text.length, detectLineBreak(text))];
  if (last?.end === text.length && isBlockScalar(last)) {
    const header = text.slice(last.start, skipPattern(BLOCK_HEADER, text, last.start));
    const chompingOffset = last.start + header.search(/[-+]|$/);
    edits.push(createEdit(chompingOffset, chompingOffset + Number(/[-+]/.test(header)), "-"));
  }
  return edits;
}
