const BYTE_UNITS = ["byte", "kilobyte", "megabyte", "gigabyte", "terabyte"] as const;

export function formatBytes(bytes: number, locale: string): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), BYTE_UNITS.length - 1);
  return formatUnit(bytes / 1000 ** power, BYTE_UNITS[power] ?? "byte", locale);
}

export function formatDuration(milliseconds: number, locale: string): string {
  return milliseconds < 1000
    ? formatUnit(Math.round(milliseconds), "millisecond", locale)
    : formatUnit(milliseconds / 1000, "second", locale);
}

// Cached because constructing an `Intl.NumberFormat` is slow, and a run may have thousands of results.
const formatters = new Map<string, Intl.NumberFormat>();

function formatUnit(value: number, unit: string, locale: string): string {
  const key = `${locale} ${unit}`;
  const unitDisplay = unit === "byte" ? "long" : "short";
  const formatter =
    formatters.get(key) ??
    new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay, maximumFractionDigits: 1 });
  formatters.set(key, formatter);
  return formatter.format(value);
}
