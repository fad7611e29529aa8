import type { TextEdit } from "../../base/edits.ts";
import type { YamlTree } from "../tree.ts";
import { FormattingStyle } from "./formatting-style.ts";
import { Renderer } from "./render.ts";

export function createEdit(start: number, end: number, text: string): TextEdit {
  return { span: { start, end }, text };
}

/** Accumulates text edits against one `YamlTree`. */
export class EditBuilder {
  readonly tree: YamlTree;
  /** Disables block scalars and comment retention, since an adjacent comment can become part of a block scalar. */
  readonly conservative: boolean;
  readonly edits: TextEdit[] = [];
  readonly text: string;
  readonly renderer: Renderer;

  constructor(tree: YamlTree, conservative: boolean) {
    this.tree = tree;
    this.conservative = conservative;
    this.text = tree.text;
    this.renderer = new Renderer(new FormattingStyle(tree), !conservative);
  }

  replace(start: number, end: number, text: string): void {
    if (this.text.slice(start, end) !== text) this.edits.push(createEdit(start, end, text));
  }
}
