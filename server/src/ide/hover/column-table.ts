import { formatTableCell, joinParagraphs, truncateText } from "../../base/markdown.ts";

export interface ColumnRow {
  readonly name: string;
  readonly dataType: string | undefined;
  readonly description: string;
}

const MAX_ROWS = 100;
const MAX_CELL_LENGTH = 200;
const HEADINGS = ["Column", "Type", "Description"];

/** Formats `columns` as a Markdown table. Calls `getRow` only for the first `MAX_ROWS` columns. */
export function formatMarkdownTable<T>(columns: readonly T[], getRow: (column: T) => ColumnRow, note?: string): string {
  const rows = columns.slice(0, MAX_ROWS).map((column) => {
    const { name, dataType = "", description } = getRow(column);
    return [name, dataType, description].map((text) => formatTableCell(truncateText(text, MAX_CELL_LENGTH)));
  });
  const isUsed = HEADINGS.map((_, index) => rows.some((cells) => cells[index]));
  const formatRow = (cells: readonly string[]): string =>
    `| ${cells.filter((_, index) => isUsed[index]).join(" | ")} |`;
  return joinParagraphs(
    rows.length > 0 && [HEADINGS, HEADINGS.map(() => ":--"), ...rows].map(formatRow).join("\n"),
    columns.length > MAX_ROWS && `And ${columns.length - MAX_ROWS} more.`,
    note && `*${formatTableCell(note)}*`,
  );
}
