import { type Options, stringify } from "csv-stringify/sync";
import type { QueryRows } from "../../../server/src/protocol/query.ts";
import type { GridSelection } from "./messages.ts";

type Table = Pick<QueryRows, "columns" | "rows">;

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** Writes NULL as an empty field and the empty string as `""`. Escapes cells that a spreadsheet would evaluate. */
function formatDelimited(
  { columns, rows }: Table,
  selection: GridSelection,
  withHeader: boolean,
  options: Options,
): string {
  const header = withHeader ? [selection.columns.map((columnIndex) => columns[columnIndex]?.name)] : [];
  const records = selection.rows.map((row) => selection.columns.map((columnIndex) => rows[row]?.[columnIndex]));
  return stringify([...header, ...records], {
    ...options,
    // Some spreadsheets also split on semicolons and tabs, which would start an unescaped cell.
    quoted_match: /[;,\t\r\n]/,
    cast: { string: (value) => ({ value, quoted_empty: true, escape_formulas: !NUMBER.test(value) }) },
  });
}

/** Includes a byte-order mark, which Excel needs to decode UTF-8. */
export function toCsv(table: Table, selection: GridSelection): string {
  return formatDelimited(table, selection, true, { bom: true, record_delimiter: "windows" });
}

/** Returns a single cell verbatim, and a larger selection as tab-separated values. */
export function toClipboard(table: Table, selection: GridSelection, withHeader: boolean): string {
  const isOneCell = !withHeader && selection.rows.length === 1 && selection.columns.length === 1;
  if (isOneCell) return table.rows[selection.rows[0] ?? 0]?.[selection.columns[0] ?? 0] ?? "";
  return formatDelimited(table, selection, withHeader, { delimiter: "\t", eof: false });
}
