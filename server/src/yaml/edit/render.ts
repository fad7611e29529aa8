import { getOrderedKeys, type YamlScalarValue } from "../values.ts";
import type { FormattingStyle, InlineStyle } from "./formatting-style.ts";
import { canBeBlock, formatBlockHeader, formatInlineScalar, formatLiteralLines, formatNumber } from "./scalar-text.ts";

/** Text that is emitted unchanged: an alias, or the source text of a scalar. */
export class Verbatim {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** A mapping that merges another and overrides some of its keys. */
export class Override {
  readonly merged: RenderableValue;
  readonly overrides: RenderableMap;

  constructor(merged: RenderableValue, overrides: RenderableMap) {
    this.merged = merged;
    this.overrides = overrides;
  }
}

export type RenderableValue = YamlScalarValue | Verbatim | Override | readonly RenderableValue[] | RenderableMap;
export interface RenderableMap {
  readonly [key: string]: RenderableValue | undefined;
}

/** `head` follows the colon or dash on the same line; `body` is the indented lines after it. */
export interface Rendered {
  readonly head: string;
  readonly body: readonly string[];
}

type Pair = readonly [spelledKey: string, key: string, value: RenderableValue];

export function isLeaf(value: RenderableValue): value is YamlScalarValue | Verbatim {
  return typeof value !== "object" || value === null || value instanceof Verbatim;
}

function isRenderableList(value: RenderableValue): value is readonly RenderableValue[] {
  return Array.isArray(value);
}

export function indentLines(lines: readonly string[], column: number): string[] {
  return lines.map((line) => (line === "" ? "" : " ".repeat(column) + line));
}

/** Serializes new values in a file's formatting style. `key` is the key of the value, or of its enclosing list. */
export class Renderer {
  readonly formatting: FormattingStyle;
  private readonly mayUseBlockScalars: boolean;

  constructor(formatting: FormattingStyle, mayUseBlockScalars: boolean) {
    this.formatting = formatting;
    this.mayUseBlockScalars = mayUseBlockScalars;
  }

  renderInline(value: RenderableValue, key: string, inFlow: boolean, style?: InlineStyle): string {
    if (typeof value === "string") {
      return formatInlineScalar(
        value,
        style ?? this.formatting.getScalarStyle(key, value),
        this.formatting.quote,
        inFlow,
      );
    }
    if (value instanceof Verbatim) return value.text;
    if (isLeaf(value)) return typeof value === "number" ? formatNumber(value) : String(value);
    if (isRenderableList(value)) return `[${value.map((item) => this.renderInline(item, key, true)).join(", ")}]`;
    const pairs = this.getPairs(value).map(
      ([keyText, name, entryValue]) => `${keyText}: ${this.renderInline(entryValue, name, true)}`,
    );
    return `{${pairs.join(", ")}}`;
  }

  renderKey(name: string): string {
    return /^(?:0|[1-9]\d{0,14})$/.test(name) ? name : formatInlineScalar(name, "plain", this.formatting.quote, true);
  }

  canUseBlockScalar(value: RenderableValue): value is string {
    return typeof value === "string" && this.mayUseBlockScalars && canBeBlock(value);
  }

  /** Renders `value` for a key that starts at `column`. */
  renderMappingValue(value: RenderableValue, key: string, column: number): Rendered {
    const { formatting } = this;
    if (this.canUseBlockScalar(value) && /\n./s.test(value)) {
      return {
        head: formatBlockHeader("literal", value),
        body: indentLines(formatLiteralLines(value), column + formatting.indent),
      };
    }
    if (isLeaf(value) || this.shouldRenderInline(value, key))
      return { head: this.renderInline(value, key, false), body: [] };
    return {
      head: "",
      body: this.renderBlock(
        value,
        key,
        column + (isRenderableList(value) ? formatting.listIndent : formatting.indent),
      ),
    };
  }

  /** Renders `value` for a dash at `column`. The value starts at `column + width`. */
  renderItemValue(value: RenderableValue, key: string, column: number, width: number): Rendered {
    if (isLeaf(value) || this.shouldRenderInline(value, key)) return this.renderMappingValue(value, key, column);
    const [first = "", ...body] = this.renderBlock(value, key, column + width);
    return { head: first.trimStart(), body };
  }

  renderPair(name: string, value: RenderableValue, column: number, keyText = this.renderKey(name)): string[] {
    const { head, body } = this.renderMappingValue(value, name, column);
    return [`${" ".repeat(column)}${keyText}:${head && ` ${head}`}`, ...body];
  }

  renderItem(value: RenderableValue, key: string, column: number, dash = this.formatting.dash): string[] {
    const { head, body } = this.renderItemValue(value, key, column, dash.length);
    return [" ".repeat(column) + dash + head, ...body];
  }

  renderBlock(value: Exclude<RenderableValue, YamlScalarValue | Verbatim>, key: string, column: number): string[] {
    if (!isRenderableList(value)) {
      return this.getPairs(value).flatMap(([keyText, name, entryValue]) =>
        this.renderPair(name, entryValue, column, keyText),
      );
    }
    const gap = this.formatting.hasBlankLinesBetweenItems(key) ? [""] : [];
    return value.flatMap((item, index) => [...(index > 0 ? gap : []), ...this.renderItem(item, key, column)]);
  }

  private shouldRenderInline(value: Exclude<RenderableValue, YamlScalarValue | Verbatim>, key: string): boolean {
    if (!isRenderableList(value)) return this.getPairs(value).length === 0;
    return value.length === 0 || (this.formatting.usesFlowList(key) && value.every(isLeaf));
  }

  private getPairs(map: RenderableMap | Override): Pair[] {
    if (map instanceof Override) return [["<<", "<<", map.merged], ...this.getPairs(map.overrides)];
    return getOrderedKeys(map).map((name) => [this.renderKey(name), name, map[name] ?? null]);
  }
}
