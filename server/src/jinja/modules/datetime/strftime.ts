import { throwTemplateError } from "../../python/errors.ts";
import { consumeSteps, reserveText } from "../../python/limits.ts";
import {
  DAY,
  type DateTimeFields,
  EPOCH,
  fieldsToTime,
  floorDivide,
  formatOffset,
  getDayOfYear,
  getIsoCalendar,
  getWeekday,
  MINUTE,
  padZeros,
  SECOND,
  timeToFields,
} from "./calendar.ts";
import { LOCAL_ZONE } from "./zone.ts";

const MONTHS = "January February March April May June July August September October November December".split(" ");
const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");

const SHORTHANDS: Readonly<Record<string, string>> = {
  c: "%a %b %e %H:%M:%S %Y",
  D: "%m/%d/%y",
  x: "%m/%d/%y",
  F: "%Y-%m-%d",
  T: "%H:%M:%S",
  X: "%H:%M:%S",
  R: "%H:%M",
  r: "%I:%M:%S %p",
  h: "%b",
};

/** A wall-clock time, with its offset from UTC if it has one. */
export interface WallClockTime {
  readonly wallTime: bigint;
  readonly offset: bigint | undefined;
}

function expandShorthands(format: string): string {
  reserveText(format.length * 10);
  return format.replace(/%(.)/g, (matchText, code: string) => SHORTHANDS[code] ?? matchText);
}

/** Matches Python's output on Linux in the C locale. */
export function strftime(
  format: string,
  { wallTime, offset }: WallClockTime,
  getZoneName: () => string | null,
): string {
  const { year, month, day, hour, minute, second, microsecond } = timeToFields(wallTime);
  const dayOfWeek = getWeekday(wallTime);
  const getWeekNumber = (firstDay: number): number =>
    Math.floor((getDayOfYear(wallTime) + 6 - ((dayOfWeek + firstDay) % 7)) / 7);
  const directives: Readonly<Record<string, () => string | number | undefined>> = {
    Y: () => year,
    C: () => padZeros(Math.floor(year / 100)),
    y: () => padZeros(year % 100),
    m: () => padZeros(month),
    d: () => padZeros(day),
    e: () => String(day).padStart(2),
    H: () => padZeros(hour),
    k: () => String(hour).padStart(2),
    I: () => padZeros(hour % 12 || 12),
    l: () => String(hour % 12 || 12).padStart(2),
    M: () => padZeros(minute),
    S: () => padZeros(second),
    f: () => padZeros(microsecond, 6),
    p: () => (hour < 12 ? "AM" : "PM"),
    P: () => (hour < 12 ? "am" : "pm"),
    B: () => MONTHS[month - 1],
    b: () => MONTHS[month - 1]?.slice(0, 3),
    A: () => WEEKDAYS[dayOfWeek],
    a: () => WEEKDAYS[dayOfWeek]?.slice(0, 3),
    j: () => padZeros(getDayOfYear(wallTime), 3),
    u: () => dayOfWeek + 1,
    w: () => (dayOfWeek + 1) % 7,
    U: () => padZeros(getWeekNumber(1)),
    W: () => padZeros(getWeekNumber(0)),
    G: () => getIsoCalendar(wallTime)[0],
    V: () => padZeros(getIsoCalendar(wallTime)[1]),
    s: () => floorDivide(wallTime - LOCAL_ZONE.getOffset(wallTime), SECOND),
    z: () => (offset === undefined ? "" : formatOffset(offset, "")),
    Z: () => getZoneName() ?? "",
    n: () => "\n",
    t: () => "\t",
    "%": () => "%",
  };
  return expandShorthands(format).replace(/%(-?)(.)/g, (matchText, unpadded: string, code: string) => {
    consumeSteps(5);
    const text = String(directives[code]?.() ?? matchText);
    return unpadded ? text.replace(/^[0 ]+(?=.)/, "") : text;
  });
}

const OFFSET = "Z|[+-]\\d\\d(?::?\\d\\d)?";
const abbreviateNames = (names: readonly string[]): string[] => names.map((name) => name.slice(0, 3));
const PATTERNS: Readonly<Record<string, string>> = {
  Y: "\\d{4}",
  y: "\\d\\d",
  m: "1[0-2]|0?[1-9]",
  d: "3[01]|[12]\\d|[0 ]?[1-9]",
  H: "2[0-3]|[01]?\\d",
  I: "1[0-2]|0?[1-9]",
  M: "[0-5]?\\d",
  S: "[0-5]?\\d",
  f: "\\d{1,6}",
  j: "\\d{1,3}",
  p: "am|pm",
  B: MONTHS.join("|"),
  b: abbreviateNames(MONTHS).join("|"),
  A: WEEKDAYS.join("|"),
  a: abbreviateNames(WEEKDAYS).join("|"),
  z: OFFSET,
  Z: "UTC|GMT",
};

function parseOffset(text: string | undefined): bigint | undefined {
  if (text === undefined) return undefined;
  const digits = text.replace(/\D/g, "");
  const minutes = Number(digits.slice(0, 2)) * 60 + Number(digits.slice(2));
  return BigInt(text.startsWith("-") ? -minutes : minutes) * MINUTE;
}

function fromMatchGroups(groups: Readonly<Record<string, string | undefined>>): WallClockTime {
  const { Y, y, m, d = 1, H = 0, I, M = 0, S = 0, f = "", j, p, B, b, z } = groups;
  const monthName = (B ?? b)?.toLowerCase();
  const fields: DateTimeFields = {
    year: y ? Number(y) + (Number(y) < 69 ? 2000 : 1900) : Number(Y ?? 1900),
    month: monthName ? MONTHS.findIndex((name) => name.toLowerCase().startsWith(monthName)) + 1 : Number(m ?? 1),
    day: Number(d),
    hour: I ? (Number(I) % 12) + (p?.toLowerCase() === "pm" ? 12 : 0) : Number(H),
    minute: Number(M),
    second: Number(S),
    microsecond: Number(f.slice(0, 6).padEnd(6, "0")),
  };
  const wallTime = j
    ? fieldsToTime({ ...fields, month: EPOCH.month, day: EPOCH.day }) + BigInt(Number(j) - 1) * DAY
    : fieldsToTime(fields);
  return { wallTime, offset: parseOffset(z) };
}

export function strptime(text: string, format: string): WallClockTime {
  consumeSteps(20 + format.length);
  const used = new Set<string>();
  const pattern = format.replace(/%(.?)|\s+|[\\^$.*+?()[\]{}|]/g, (matchText, code?: string) => {
    if (code === undefined) return matchText.trim() ? `\\${matchText}` : "\\s+";
    if (code === "%") return "%";
    if (used.has(code) || !PATTERNS[code]) throwTemplateError(`'${code}' is a bad directive in format '${format}'`);
    used.add(code);
    return `(?<${code}>${PATTERNS[code]})`;
  });
  const match = new RegExp(`^${pattern}$`, "i").exec(text);
  return match
    ? fromMatchGroups(match.groups ?? {})
    : throwTemplateError(`time data '${text}' does not match format '${format}'`);
}

const ISO = new RegExp(
  "^(?<Y>\\d{4})(?<dash>-?)(?<m>\\d\\d)\\k<dash>(?<d>\\d\\d)" +
    `(?:.(?<H>\\d\\d)(?::?(?<M>\\d\\d)(?::?(?<S>\\d\\d)(?:[.,](?<f>\\d+))?)?)?(?<z>${OFFSET})?)?$`,
);

export function parseIso(text: string): WallClockTime {
  return fromMatchGroups(ISO.exec(text)?.groups ?? throwTemplateError(`Invalid isoformat string: '${text}'`));
}
