import {
  getColumn,
  getLineEnd,
  getLineStart,
  getNextLineStart,
  getPreviousLineStart,
  matchPattern,
  skipPattern,
} from "../lines.ts";
import type { CollectionNode, YamlEntry } from "../nodes.ts";
import type { EditBuilder } from "./edit-builder.ts";
import { hasBlankLineBetween } from "./formatting-style.ts";
import type { RenderableValue } from "./render.ts";

export interface Addition {
  /** Index of the retained entry that it follows, or -1 to insert at the start. */
  readonly after: number;
  /** Undefined for a list item. */
  readonly name?: string;
  readonly value: RenderableValue;
}

/** Entries to remove from and add to one collection. The result must not be empty. */
export interface EntryChanges {
  readonly node: CollectionNode;
  /** The key of the collection in its parent. */
  readonly key: string;
  readonly removed: ReadonlySet<number>;
  readonly added: readonly Addition[];
}

export function startsLine(text: string, offset: number): boolean {
  let start = offset;
  while (text[start - 1] === " ") start--;
  return start === 0 || text[start - 1] === "\n" || text[start - 1] === "\r";
}

/** Returns the end offset of the line before the one at `offset`. */
export function getPreviousLineEnd(text: string, offset: number): number {
  return getLineEnd(text, getPreviousLineStart(text, getLineStart(text, offset)));
}

const WHITESPACE = /\s*/y;

/** Returns the end offset of the last line of `entry`, including comments indented deeper than `column`. */
function getEndWithComments(text: string, entry: YamlEntry, column: number): number {
  let end = getLineEnd(text, entry.end);
  for (;;) {
    const next = skipPattern(WHITESPACE, text, end);
    if (text[next] !== "#" || getColumn(text, next) <= column) return end;
    end = getLineEnd(text, next);
  }
}

export function changeBlockEntries(builder: EditBuilder, { node, key, removed, added }: EntryChanges): void {
  const { text, renderer } = builder;
  const { entries } = node;
  const { lineBreak } = renderer.formatting;
  const column = getColumn(text, node.start);
  const [beforeLast, last] = [entries.at(-2), entries.at(-1)];
  const isSpaced =
    beforeLast && last
      ? hasBlankLineBetween(text, beforeLast, last)
      : renderer.formatting.hasBlankLinesBetweenItems(key);
  const gap = node.kind === "sequence" && isSpaced ? lineBreak + lineBreak : lineBreak;
  const dash = matchPattern(/- +(?=[^\s#])/y, text, last?.start ?? 0)?.[0];
  const groups = Map.groupBy(added, ({ after }) => after);
  const renderAdditions = (index: number): string | undefined =>
    groups
      .get(index)
      ?.map(({ name, value }) =>
        name === undefined ? renderer.renderItem(value, key, column, dash) : renderer.renderPair(name, value, column),
      )
      .map((lines) => lines.join(lineBreak))
      .join(gap);

  const prepended = renderAdditions(-1)?.slice(column);
  let hasPrecedingEntry = false;
  let joinedOffset = -1;
  for (const [index, entry] of entries.entries()) {
    if (!removed.has(index)) {
      if (index === 0 && prepended) builder.replace(entry.start, entry.start, prepended + gap + " ".repeat(column));
      const following = renderAdditions(index);
      const end = following && getEndWithComments(text, entry, column);
      if (end) builder.replace(end, end, gap + following);
      hasPrecedingEntry = true;
      continue;
    }
    // If retained, the entry's indented comments could become part of a preceding block scalar.
    const end = builder.conservative ? getEndWithComments(text, entry, column) : getLineEnd(text, entry.end);
    if (index === 0 && prepended) {
      builder.replace(entry.start, end, prepended);
      hasPrecedingEntry = true;
    } else if (hasPrecedingEntry) {
      // Also remove the preceding blank lines, unless they are the only separator between the adjacent entries.
      const next = entries[index + 1];
      const keepsGap = next !== undefined && !hasBlankLineBetween(text, entry, next);
      const comments = builder.conservative || !entry.key ? "" : getItemComments(text, entry);
      builder.replace(
        keepsGap ? getPreviousLineEnd(text, entry.start) : getPreviousContentEnd(text, entry.start),
        end,
        comments,
      );
    } else if (startsLine(text, entry.start) && joinedOffset !== entry.start) {
      builder.replace(getLineStart(text, entry.start), getLineStart(text, skipPattern(WHITESPACE, text, end)), "");
    } else {
      // The entry is on the same line as a dash, so the following text moves onto that line.
      joinedOffset = skipPattern(WHITESPACE, text, end);
      builder.replace(entry.start, joinedOffset, "");
    }
  }
}

/** Returns the comments between list items, each with its leading line break. They may be commented-out items. */
function getItemComments(text: string, { start, value }: YamlEntry): string {
  if (value.kind !== "sequence" || value.flow) return "";
  const gaps = value.entries.map((item, index) => text.slice(value.entries[index - 1]?.end ?? start, item.start));
  return gaps.flatMap((gap) => gap.match(/(?:\r\n|\r|\n)[ \t]*#[^\r\n]*/g) ?? []).join("");
}

function getPreviousContentEnd(text: string, offset: number): number {
  let end = offset;
  while (end > 0 && " \t\r\n".includes(text.charAt(end - 1))) end--;
  return getLineEnd(text, end);
}

const COMMA = /(?:\s|#.*)*,/y;
const COMMA_AND_LINE_END = /[ \t]*(,?)[ \t]*(?:#.*)?$/my;

export function changeFlowEntries(builder: EditBuilder, changes: EntryChanges): void {
  const { text, renderer } = builder;
  const { node, key, removed } = changes;
  const last = node.entries.at(-1)?.value;
  const style =
    last?.kind === "scalar" && (last.style === "single" || last.style === "double") ? last.style : undefined;
  const groups = Map.groupBy(changes.added, ({ after }) => after);
  const renderAdditions = (index: number): string[] =>
    (groups.get(index) ?? []).map(({ name, value }) =>
      name === undefined
        ? renderer.renderInline(value, key, true, style)
        : `${renderer.renderKey(name)}: ${renderer.renderInline(value, name, true)}`,
    );

  if (
    node.entries.every((entry) => startsLine(text, entry.start) && matchPattern(COMMA_AND_LINE_END, text, entry.end))
  ) {
    changeFlowLines(builder, changes, renderAdditions);
    return;
  }
  const [first, second] = node.entries;
  const between = first && second ? text.slice(first.end, second.start) : "";
  const separator = /^\s*,\s*$/.test(between) ? between : ", ";
  const prepended = renderAdditions(-1);
  let hasPrecedingEntry = false;
  for (const [index, entry] of node.entries.entries()) {
    if (!removed.has(index)) {
      if (index === 0) builder.replace(entry.start, entry.start, [...prepended, ""].join(separator));
      builder.replace(entry.end, entry.end, ["", ...renderAdditions(index)].join(separator));
      hasPrecedingEntry = true;
    } else if (index === 0 && prepended.length > 0) {
      builder.replace(entry.start, entry.end, prepended.join(separator));
      hasPrecedingEntry = true;
    } else if (hasPrecedingEntry) {
      const previousEnd = node.entries[index - 1]?.end ?? 0;
      if (text.slice(previousEnd, entry.start).includes("#")) {
        const comma = skipPattern(COMMA, text, previousEnd);
        builder.replace(comma - 1, comma, "");
        builder.replace(entry.start, entry.end, "");
      } else builder.replace(previousEnd, entry.end, "");
    } else builder.replace(entry.start, skipPattern(WHITESPACE, text, skipPattern(COMMA, text, entry.end)), "");
  }
}

/** Edits a flow collection that has one entry per line, each with an optional comment. */
function changeFlowLines(
  builder: EditBuilder,
  { node, removed }: EntryChanges,
  renderAdditions: (index: number) => string[],
): void {
  const { text } = builder;
  const { lineBreak } = builder.renderer.formatting;
  for (const [index, entry] of node.entries.entries()) {
    const indent = " ".repeat(getColumn(text, entry.start));
    const lineStart = getLineStart(text, entry.start);
    const prepended = index === 0 ? renderAdditions(-1) : [];
    builder.replace(lineStart, lineStart, prepended.map((entryText) => `${indent}${entryText},${lineBreak}`).join(""));
    if (removed.has(index)) builder.replace(lineStart, getNextLineStart(text, entry.end), "");
    const following = renderAdditions(index);
    if (following.length === 0) continue;
    const comma = matchPattern(COMMA_AND_LINE_END, text, entry.end)?.[1];
    const lineEnd = getLineEnd(text, entry.end);
    if (!comma) builder.replace(entry.end, entry.end, ",");
    builder.replace(lineEnd, lineEnd, following.map((entryText) => lineBreak + indent + entryText).join(",") + comma);
  }
}
