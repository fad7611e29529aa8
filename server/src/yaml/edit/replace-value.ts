import { BLOCK_HEADER } from "../build-nodes.ts";
import { getColumn, getLineEnd, matchPattern, skipPattern } from "../lines.ts";
import { isBlockScalar, type ScalarNode, type YamlEntry } from "../nodes.ts";
import type { EditBuilder } from "./edit-builder.ts";
import { getPreviousLineEnd, startsLine } from "./entries.ts";
import { indentLines, isLeaf, type RenderableValue, type Rendered } from "./render.ts";
import { formatBlockHeader, formatFoldedLines, formatLiteralLines } from "./scalar-text.ts";

export interface Slot {
  readonly entry: YamlEntry;
  /** The entry's key, or that of its list. */
  readonly key: string;
  readonly inFlow: boolean;
}

/** Replaces an entry's value. Preserves its key, anchor and comments, and its style if that can represent `value`. */
export function replaceValue(builder: EditBuilder, slot: Slot, value: RenderableValue): void {
  const { text, renderer } = builder;
  const { entry, key, inFlow } = slot;
  const node = entry.value;
  if (node.kind === "scalar" && node.indent >= 0 && renderer.canUseBlockScalar(value)) {
    rewriteBlockScalar(builder, node, value);
    return;
  }
  const isEmpty = node.start === node.end;
  const isInlineScalar = node.kind === "scalar" && !isBlockScalar(node) && !isEmpty;
  if (inFlow || (isInlineScalar && isLeaf(value) && !(renderer.canUseBlockScalar(value) && /\n./s.test(value)))) {
    const style = isInlineScalar && node.style !== "literal" && node.style !== "folded" ? node.style : undefined;
    const colon = entry.key && entry.afterIndicator === entry.key.end ? ":" : "";
    builder.replace(
      node.start,
      node.end,
      (isEmpty ? `${colon} ` : "") + renderer.renderInline(value, key, inFlow, style),
    );
    return;
  }

  const { head, body } = renderSlotValue(builder, slot, value);
  const lines = ["", ...body].join(renderer.formatting.lineBreak);
  const from = node.properties?.end ?? entry.afterIndicator;
  const firstLineEnd = getLineEnd(text, from);
  const lastLineEnd = getLineEnd(text, node.end);
  if (node.start > firstLineEnd && startsLine(text, node.start)) {
    builder.replace(from, from, head && ` ${head}`);
    builder.replace(getPreviousLineEnd(text, node.start), lastLineEnd, lines);
    return;
  }
  const space = entry.key || node.properties ? " " : getDashPrefix(builder, entry).slice(1);
  const headEnd = isBlockScalar(node) ? skipPattern(BLOCK_HEADER, text, node.start) : node.end;
  builder.replace(from, headEnd, head && space + head);
  builder.replace(getLineEnd(text, headEnd), lastLineEnd, lines);
}

function getDashPrefix({ text, renderer }: EditBuilder, item: YamlEntry): string {
  return matchPattern(/- +(?=[^\s#])/y, text, item.start)?.[0] ?? renderer.formatting.dash;
}

function renderSlotValue(builder: EditBuilder, { entry, key }: Slot, value: RenderableValue): Rendered {
  const { text, renderer } = builder;
  const column = getColumn(text, entry.start);
  if (entry.key) return renderer.renderMappingValue(value, key, column);
  const width = getDashPrefix(builder, entry).length;
  const startsBelow = entry.value.properties || entry.value.start > getLineEnd(text, entry.start);
  // On the dash's line, an anchor would attach to the first key.
  if (startsBelow && !isLeaf(value) && Object.keys(value).length > 0) {
    return { head: "", body: renderer.renderBlock(value, key, column + width) };
  }
  return renderer.renderItemValue(value, key, column, width);
}

/** Replaces only the lines that differ. */
function rewriteBlockScalar(builder: EditBuilder, node: ScalarNode, value: string): void {
  const { text } = builder;
  const style = node.style === "folded" ? "folded" : "literal";
  const headerEnd = skipPattern(BLOCK_HEADER, text, node.start);
  const oldHeader = text.slice(node.start, headerEnd);
  const header = formatBlockHeader(style, value) + oldHeader.replace(/\D/g, "");
  const hasSameChomping = !oldHeader.includes("+") && /\n$/.test(value) === /\n$/.test(node.text);
  if (!hasSameChomping && header !== oldHeader) builder.replace(node.start, headerEnd, header);

  const start = getLineEnd(text, headerEnd);
  const old: string[] = text.slice(start, node.end).match(/(?:\r\n|\r|\n)[^\r\n]*/g) ?? [];
  const oldLines = old.map((line) => line.replace(/^[\r\n]+/, "").slice(node.indent));
  const lines = style === "folded" ? formatFoldedLines(value, oldLines) : formatLiteralLines(value);
  const maxCommonLines = Math.min(old.length, lines.length);
  let commonPrefixLength = 0;
  while (commonPrefixLength < maxCommonLines && oldLines[commonPrefixLength] === lines[commonPrefixLength])
    commonPrefixLength++;
  let commonSuffixLength = 0;
  while (
    commonPrefixLength + commonSuffixLength < maxCommonLines &&
    oldLines.at(-1 - commonSuffixLength) === lines.at(-1 - commonSuffixLength)
  )
    commonSuffixLength++;
  builder.replace(
    start + old.slice(0, commonPrefixLength).join("").length,
    start + old.slice(0, old.length - commonSuffixLength).join("").length,
    ["", ...indentLines(lines.slice(commonPrefixLength, lines.length - commonSuffixLength), node.indent)].join(
      builder.renderer.formatting.lineBreak,
    ),
  );
}

/** Replaces the alias in `slot` with the anchor `name` and its `value`. */
export function defineAnchor(builder: EditBuilder, slot: Slot, name: string, value: RenderableValue): void {
  const { text, renderer } = builder;
  const { entry, key, inFlow } = slot;
  const { head, body } = inFlow
    ? { head: renderer.renderInline(value, key, true), body: [] }
    : renderSlotValue(
        builder,
        { ...slot, entry: { ...entry, value: { ...entry.value, properties: entry.value } } },
        value,
      );
  const lineEnd = getLineEnd(text, entry.end);
  builder.replace(entry.value.start, entry.end, `&${name}${head && ` ${head}`}`);
  builder.replace(lineEnd, lineEnd, ["", ...body].join(renderer.formatting.lineBreak));
}
