import { html, nothing, render, type TemplateResult } from "lit";
import { repeat } from "lit/directives/repeat.js";

const ROWS_PER_BLOCK = 16;

interface Block {
  readonly renderRows: () => unknown;
  readonly estimatedHeight: number;
  readonly isFirst: boolean;
  readonly containsControl: (focus: string) => boolean;
}

/**
 * A block of list rows, rendered only near the viewport. Unlike in a virtual scroller, a block that contains the focus
 * stays rendered, so scrolling preserves the caret and any IME composition.
 */
class ListBlock extends HTMLElement {
  private current: Block | undefined;
  private isNearViewport = false;
  private measuredHeight: number | undefined;
  private observer: IntersectionObserver | undefined;

  set block(block: Block) {
    this.isNearViewport ||= this.current === undefined && block.isFirst;
    this.current = block;
    this.renderBlock();
  }

  connectedCallback(): void {
    const options = { root: this.closest("main"), rootMargin: "400px" };
    this.observer = new IntersectionObserver((entries) => this.handleIntersection(entries.at(-1)), options);
    this.observer.observe(this);
  }

  disconnectedCallback(): void {
    this.observer?.disconnect();
  }

  renderIfContains(focus: string): void {
    if (!this.current?.containsControl(focus)) return;
    this.isNearViewport = true;
    this.renderBlock();
  }

  private handleIntersection(entry: IntersectionObserverEntry | undefined): void {
    if (!entry || entry.isIntersecting === this.isNearViewport) return;
    if (this.isNearViewport) this.measuredHeight = entry.boundingClientRect.height;
    this.isNearViewport = entry.isIntersecting;
    this.renderBlock();
  }

  private renderBlock(): void {
    const isRendered = this.isNearViewport || this.contains(document.activeElement);
    this.style.height = isRendered ? "" : `${this.measuredHeight ?? this.current?.estimatedHeight}px`;
    render(isRendered ? this.current?.renderRows() : nothing, this);
  }
}

customElements.define("list-block", ListBlock);

export interface LazyListOptions<Item> {
  readonly label: string;
  readonly items: readonly Item[];
  readonly rowHeight: number;
  /** Returns the prefix of the `data-focus` attribute of every control in the row of `item`. */
  readonly getKey: (item: Item) => string;
  readonly renderRow: (item: Item, index: number) => unknown;
}

export function renderLazyList<Item>({
  label,
  items,
  rowHeight,
  getKey,
  renderRow,
}: LazyListOptions<Item>): TemplateResult {
  const blocks = Array.from({ length: Math.ceil(items.length / ROWS_PER_BLOCK) }, (_, blockIndex): Block => {
    const start = blockIndex * ROWS_PER_BLOCK;
    const slice = items.slice(start, start + ROWS_PER_BLOCK);
    const renderListItem = (item: Item, index: number): TemplateResult =>
      html`<div role="listitem" aria-posinset=${start + index + 1} aria-setsize=${items.length}>
        ${renderRow(item, start + index)}
      </div>`;
    return {
      renderRows: () => repeat(slice, getKey, renderListItem),
      estimatedHeight: slice.length * rowHeight,
      isFirst: blockIndex === 0,
      containsControl: (focus) => slice.some((item) => focus.startsWith(getKey(item))),
    };
  });
  return html`<div role="list" aria-label=${label}>
    ${blocks.map((block) => html`<list-block role="none" .block=${block}></list-block>`)}
  </div>`;
}

/** Focuses the first control whose `data-focus` starts with `focus`, rendering its block if necessary. */
export function focusControl(focus: string): void {
  for (const block of document.querySelectorAll<ListBlock>("list-block")) block.renderIfContains(focus);
  document.querySelector<HTMLElement>(`[data-focus^="${CSS.escape(focus)}"]`)?.focus();
}

/** Calls `redraw`, then restores focus and selection, which are lost when a row is recreated in another block. */
export function preserveFocus(redraw: () => void): void {
  const input = document.activeElement as HTMLInputElement | null;
  const [focus, start, end] = [input?.dataset.focus, input?.selectionStart, input?.selectionEnd];
  redraw();
  if (focus === undefined || document.activeElement !== document.body || !document.hasFocus()) return;
  focusControl(focus);
  if (typeof start === "number") (document.activeElement as HTMLInputElement).setSelectionRange?.(start, end ?? start);
}
