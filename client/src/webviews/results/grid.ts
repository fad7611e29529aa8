import * as l10n from "@vscode/l10n";
import { html, nothing, type TemplateResult } from "lit";
import type { QueryRows } from "../../../../server/src/protocol/query.ts";
import type { GridSelection } from "../../results/messages.ts";
import { renderIcon } from "../shared/controls.ts";
import { computeRowOrder, type Sort } from "./rows.ts";
import { ROW_HEIGHT } from "./styles.ts";

type Table = Pick<QueryRows, "columns" | "rows">;

/** `row` indexes the filtered and sorted rows. The header row is -1. */
interface CellPosition {
  readonly row: number;
  readonly column: number;
}

const OVERSCAN_ROWS = 10;
const WIDTH = { min: 6, max: 48 };
const MAX_CELL_CHARACTERS = 1000;

/** A virtualized table that renders only the rows near the viewport. */
export class Grid {
  private readonly table: Table;
  private readonly redraw: () => void;
  private readonly copy: (selection: GridSelection, withHeader: boolean) => void;
  private order: number[];
  private filter = "";
  private sort: Sort | undefined;
  private anchor: CellPosition | undefined;
  private cursor: CellPosition | undefined;
  private scrollOffset = 0;
  private readonly widths: string;

  constructor(table: Table, redraw: () => void, copy: (selection: GridSelection, withHeader: boolean) => void) {
    this.table = table;
    this.redraw = redraw;
    this.copy = copy;
    this.order = computeRowOrder(table, "");
    this.widths = computeColumnWidths(table);
  }

  get rowCount(): number {
    return this.order.length;
  }

  get allCells(): GridSelection {
    return { rows: this.order, columns: [...this.table.columns.keys()] };
  }

  setFilter(filter: string): void {
    this.filter = filter;
    this.anchor = this.cursor = undefined;
    this.updateRowOrder();
  }

  render(): TemplateResult {
    const { cursor, firstRenderedRow } = this;
    const visibleRows = this.order.slice(
      firstRenderedRow,
      firstRenderedRow + Math.ceil(window.innerHeight / ROW_HEIGHT) + 2 * OVERSCAN_ROWS,
    );
    return html`<div
      class="grid code" role="grid" tabindex="0" aria-multiselectable="true"
      aria-label=${l10n.t("Query results")}
      aria-rowcount=${this.order.length + 1}
      aria-activedescendant=${cursor ? `cell-${cursor.row}-${cursor.column}` : nothing}
      @scroll=${(event: Event) => this.onScroll(event.currentTarget as HTMLElement)}
      @keydown=${(event: KeyboardEvent) => this.onKeyDown(event)}
    >
      <div class="row head" role="row" aria-rowindex="1"><div class="number" role="presentation"></div>${this.renderHeaders()}</div>
      <div class="rows" role="rowgroup">${visibleRows.map((index, offset) => this.renderRow(index, firstRenderedRow + offset))}</div>
    </div>`;
  }

  /** Uses `setProperty`, because the content security policy forbids style attributes. */
  applyLayout(): void {
    const style = document.querySelector<HTMLElement>(".grid")?.style;
    style?.setProperty("--columns", this.widths);
    style?.setProperty("--above", `${this.firstRenderedRow * ROW_HEIGHT}px`);
    style?.setProperty("--height", `${this.order.length * ROW_HEIGHT}px`);
  }

  private get firstRenderedRow(): number {
    return Math.max(0, Math.min(Math.floor(this.scrollOffset / ROW_HEIGHT), this.order.length) - OVERSCAN_ROWS);
  }

  private renderHeaders(): TemplateResult[] {
    return this.table.columns.map(({ name, type, isNumeric }, column) => {
      const sort = this.sort?.column === column ? this.sort : undefined;
      return html`<div
        id="cell--1-${column}" role="columnheader" title="${name}: ${type}"
        class="cell ${isNumeric ? "numeric" : ""} ${this.isCursor({ row: -1, column }) ? "cursor" : ""}"
        aria-sort=${sort ? (sort.descending ? "descending" : "ascending") : "none"}
        @click=${() => this.sortBy(column)}
      ><div class="clip name">${sort ? renderIcon(sort.descending ? "arrow-down" : "arrow-up") : nothing}${name}</div><div class="clip quiet">${type}</div></div>`;
    });
  }

  private renderRow(index: number, row: number): TemplateResult {
    const cells = this.table.rows[index]?.map((cell, column) => {
      const position = { row, column };
      const kind = cell === null ? "null" : "";
      const text = cell?.slice(0, MAX_CELL_CHARACTERS) ?? "NULL";
      return html`<div
        id="cell-${row}-${column}" role="gridcell"
        class="cell ${kind} ${this.table.columns[column]?.isNumeric ? "numeric" : ""} ${this.isCursor(position) ? "cursor" : ""}"
        title=${text.length > WIDTH.min ? text : nothing}
        aria-selected=${this.isSelected(position)}
        @mousedown=${(event: MouseEvent) => event.button === 0 && this.moveTo(position, event.shiftKey)}
        @mouseenter=${(event: MouseEvent) => event.buttons === 1 && this.moveTo(position, true)}
      >${text.replace(/\r?\n/g, "↵")}</div>`;
    });
    return html`<div class="row" role="row" aria-rowindex=${row + 2}><div class="number" aria-hidden="true">${index + 1}</div>${cells}</div>`;
  }

  private isCursor({ row, column }: CellPosition): boolean {
    return this.cursor?.row === row && this.cursor.column === column;
  }

  private isSelected(position: CellPosition): boolean {
    const { anchor, cursor } = this;
    if (!anchor || !cursor) return false;
    return (["row", "column"] as const).every(
      (axis) => (position[axis] - anchor[axis]) * (position[axis] - cursor[axis]) <= 0,
    );
  }

  private sortBy(column: number): void {
    const current = this.sort?.column === column ? this.sort : undefined;
    this.sort = current?.descending ? undefined : { column, descending: current !== undefined };
    this.anchor = this.cursor = { row: -1, column };
    this.updateRowOrder();
  }

  private updateRowOrder(): void {
    this.order = computeRowOrder(this.table, this.filter, this.sort);
    this.redraw();
  }

  private onScroll({ scrollTop }: HTMLElement): void {
    this.scrollOffset = scrollTop;
    this.redraw();
  }

  private moveTo({ row, column }: CellPosition, extend: boolean): void {
    this.cursor = {
      row: Math.max(-1, Math.min(row, this.order.length - 1)),
      column: Math.max(0, Math.min(column, this.table.columns.length - 1)),
    };
    if (!extend || !this.anchor) this.anchor = this.cursor;
    this.redraw();
  }

  private onKeyDown(event: KeyboardEvent): void {
    const grid = event.currentTarget as HTMLElement;
    const { row, column } = this.cursor ?? { row: -1, column: 0 };
    const withControl = event.ctrlKey || event.metaKey;
    const page = Math.max(1, Math.floor(grid.clientHeight / ROW_HEIGHT) - 2);
    const end = Number.POSITIVE_INFINITY;
    const moves: Readonly<Record<string, CellPosition>> = {
      ArrowUp: { row: row - 1, column },
      ArrowDown: { row: row + 1, column },
      ArrowLeft: { row, column: column - 1 },
      ArrowRight: { row, column: column + 1 },
      PageUp: { row: row - page, column },
      PageDown: { row: row + page, column },
      Home: { row: withControl ? 0 : row, column: 0 },
      End: { row: withControl ? end : row, column: end },
    };
    const move = moves[event.key];
    if (move) this.moveAndScroll(grid, move, event.shiftKey);
    else if (withControl && event.key === "c") this.copySelection();
    else if (withControl && event.key === "a") {
      this.anchor = { row: end, column: end };
      this.moveTo(this.anchor, false);
      this.moveTo({ row: -1, column: 0 }, true);
    } else if (row === -1 && (event.key === "Enter" || event.key === " ")) this.sortBy(column);
    else return;
    event.preventDefault();
    // Prevents VS Code from also handling the key.
    event.stopPropagation();
  }

  private moveAndScroll(grid: HTMLElement, to: CellPosition, extend: boolean): void {
    this.moveTo(to, extend);
    const getCursorElement = (): Element | null => grid.querySelector(".cursor");
    if (!getCursorElement()) {
      grid.scrollTop = (this.cursor?.row ?? 0) * ROW_HEIGHT;
      this.onScroll(grid);
    }
    getCursorElement()?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  private copySelection(): void {
    const { anchor, cursor } = this;
    if (!anchor || !cursor) return;
    const sliceRange = (indexes: readonly number[], a: number, b: number): number[] =>
      indexes.slice(Math.max(0, Math.min(a, b)), Math.max(a, b) + 1);
    const { rows, columns } = this.allCells;
    const selection = {
      rows: sliceRange(rows, anchor.row, cursor.row),
      columns: sliceRange(columns, anchor.column, cursor.column),
    };
    this.copy(selection, anchor.row === -1 || cursor.row === -1);
  }
}

/** Computes widths from all rows, so that they do not change while scrolling. */
function computeColumnWidths({ columns, rows }: Table): string {
  // East Asian characters take two cells of a monospaced font.
  const getTextWidth = (text: string): number => text.slice(0, WIDTH.max).replace(/[\u1100-\uffff]/g, "..").length;
  const widths = columns.map(({ name, type }, offset) => {
    const minWidth = Math.max(WIDTH.min, getTextWidth(name) + 2, Math.min(type.length, 16));
    return Math.min(
      WIDTH.max,
      rows.reduce((widest, row) => Math.max(widest, getTextWidth(row[offset] ?? "")), minWidth),
    );
  });
  return [String(rows.length).length, ...widths].map((width) => `calc(${width}ch + 18px)`).join(" ");
}
