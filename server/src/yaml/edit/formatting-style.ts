import { getColumn, getLineStart } from "../lines.ts";
import { type CollectionNode, isCollection, visitNodes, type YamlEntry } from "../nodes.ts";
import type { YamlTree } from "../tree.ts";

export type InlineStyle = "plain" | "single" | "double";

class FrequencyCounter<Choice> {
  private readonly counts = new Map<Choice, number>();
  mostFrequent: Choice | undefined;

  add(choice: Choice): void {
    const count = (this.counts.get(choice) ?? 0) + 1;
    this.counts.set(choice, count);
    if (this.mostFrequent === undefined || count > (this.counts.get(this.mostFrequent) ?? 0))
      this.mostFrequent = choice;
  }
}

class KeyedFrequencyCounter<Choice> {
  private readonly counters = new Map<string, FrequencyCounter<Choice>>();

  add(key: string, choice: Choice): void {
    const counter = this.counters.get(key) ?? new FrequencyCounter<Choice>();
    this.counters.set(key, counter);
    counter.add(choice);
  }

  getMostFrequent(key: string): Choice | undefined {
    return this.counters.get(key)?.mostFrequent;
  }
}

export function detectLineBreak(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? "\n";
}

/** Whether a blank line separates `first` and `second`. */
export function hasBlankLineBetween(text: string, first: YamlEntry, second: YamlEntry): boolean {
  return /\n[ \t]*\r?\n/.test(text.slice(first.end, getLineStart(text, second.start)));
}

/** The prevailing formatting of a file, so that inserted text can match it. */
export class FormattingStyle {
  private readonly tree: YamlTree;
  readonly lineBreak: string;
  private readonly indents = new FrequencyCounter<number>();
  private readonly listIndents = new FrequencyCounter<number>();
  private readonly dashWidths = new FrequencyCounter<number>();
  private readonly quotes = new FrequencyCounter<"single" | "double">();
  private readonly allStyles = new FrequencyCounter<InlineStyle>();
  private readonly styles = new KeyedFrequencyCounter<InlineStyle>();
  private readonly flowLists = new KeyedFrequencyCounter<boolean>();
  private readonly spacedLists = new KeyedFrequencyCounter<boolean>();

  constructor(tree: YamlTree) {
    this.tree = tree;
    this.lineBreak = detectLineBreak(tree.text);
    visitNodes(tree.root, (node, entry) => {
      if (isCollection(node)) this.recordCollectionStyle(node, entry);
    });
  }

  /** Indentation of a mapping relative to its key. */
  get indent(): number {
    return this.indents.mostFrequent ?? (this.listIndents.mostFrequent || 2);
  }

  /** Indentation of a dash relative to its key; may be 0. */
  get listIndent(): number {
    return this.listIndents.mostFrequent ?? this.indent;
  }

  /** A dash with the spaces after it. */
  get dash(): string {
    return "-".padEnd(this.dashWidths.mostFrequent ?? 2);
  }

  /** The quote style for a string that requires quotes. */
  get quote(): "single" | "double" {
    return this.quotes.mostFrequent ?? "double";
  }

  /** Returns the scalar style for `text` as the value of `key`, or as an item of the list at `key`. */
  getScalarStyle(key: string, text: string): InlineStyle {
    const keyStyle = this.styles.getMostFrequent(key);
    if (keyStyle) return keyStyle;
    const prefersQuotes = /\s/.test(text) && this.quotes.mostFrequent !== undefined;
    return prefersQuotes ? this.quote : (this.allStyles.mostFrequent ?? "plain");
  }

  usesFlowList(key: string): boolean {
    return this.flowLists.getMostFrequent(key) ?? false;
  }

  hasBlankLinesBetweenItems(key: string): boolean {
    return this.spacedLists.getMostFrequent(key) ?? false;
  }

  private recordCollectionStyle(node: CollectionNode, parent: YamlEntry | undefined): void {
    const { text } = this.tree;
    const listKey = String(parent?.name);
    for (const entry of node.entries) {
      const { value } = entry;
      if (value.kind === "scalar" && value.start < value.end && value.indent < 0) {
        const style = value.style === "single" || value.style === "double" ? value.style : "plain";
        this.styles.add(entry.key ? String(entry.name) : listKey, style);
        this.allStyles.add(style);
        // A string that contains a quote character forces the other style, so it indicates no preference.
        if (style !== "plain" && !/["']/.test(value.text)) this.quotes.add(style);
      } else if (!entry.key && !node.flow && value.kind === "mapping") {
        const gap = text.slice(entry.start, value.start);
        if (/^- +$/.test(gap)) this.dashWidths.add(gap.length);
      }
    }
    const [first, second] = node.entries;
    if (!parent?.key || !first) return;
    if (node.kind === "sequence") this.flowLists.add(listKey, node.flow);
    if (node.flow) return;
    if (node.kind === "sequence" && second) this.spacedLists.add(listKey, hasBlankLineBetween(text, first, second));
    const indent = getColumn(text, first.start) - getColumn(text, parent.start);
    if (node.kind === "sequence") this.listIndents.add(Math.max(0, indent));
    else if (indent > 0) this.indents.add(indent);
  }
}
