import type { QueryRow, QueryRows } from "../../../../server/src/protocol/query.ts";

export interface Sort {
  readonly column: number;
  readonly descending: boolean;
}

const collator = new Intl.Collator();

/** Returns the indexes of the rows that match `filter`, ordered by `sort`. NULLs sort last in both directions. */
export function computeRowOrder(
  { columns, rows }: Pick<QueryRows, "columns" | "rows">,
  filter: string,
  sort?: Sort,
): number[] {
  const query = normalizeText(filter.trim());
  const matchesFilter = (row: QueryRow): boolean => row.some((cell) => normalizeText(cell ?? "null").includes(query));
  const order = rows.flatMap((row, index) => (query === "" || matchesFilter(row) ? [index] : []));
  if (!sort) return order;
  const compare = columns[sort.column]?.isNumeric ? compareNumbers : collator.compare;
  return order.sort((first, second) => {
    const [a = null, b = null] = [rows[first]?.[sort.column], rows[second]?.[sort.column]];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sort.descending ? compare(b, a) : compare(a, b);
  });
}

function normalizeText(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

const DECIMAL = /^(-?\d+)(?:\.(\d+))?$/;

/** Compares decimals exactly, even beyond double precision. NaN is the greatest value, as in most warehouses. */
function compareNumbers(a: string, b: string): number {
  const [x, y] = [toDouble(a), toDouble(b)];
  if (Number.isNaN(x) || Number.isNaN(y)) return Number(Number.isNaN(x)) - Number(Number.isNaN(y));
  if (x !== y) return x < y ? -1 : 1;
  const [first, second] = [DECIMAL.exec(a), DECIMAL.exec(b)];
  if (!first || !second) return 0;
  const scale = Math.max(first[2]?.length ?? 0, second[2]?.length ?? 0);
  const toScaledInteger = ([, integerPart, fraction = ""]: RegExpExecArray): bigint =>
    BigInt(integerPart + fraction.padEnd(scale, "0"));
  return Math.sign(Number(toScaledInteger(first) - toScaledInteger(second)));
}

function toDouble(cell: string): number {
  return Number(cell.replace(/inf$/i, "Infinity"));
}
