import { throwTemplateError } from "../../python/errors.ts";
import { consumeSteps } from "../../python/limits.ts";
import { DAY, floorDivide, formatOffset, MILLISECOND, MINUTE } from "./calendar.ts";

/** Time zone rules: the UTC offset and abbreviation at any instant. */
export interface Zone {
  readonly name: string;
  getOffset(instant: bigint): bigint;
  getAbbreviation(instant: bigint): string | null;
}

/** `Intl` has zone abbreviations only for a locale's region, so several locales are tried. */
const ABBREVIATING_LOCALES = ["en-US", "en-GB", "ja-JP", "en-AU", "en-IN", "en-SG", "en-CA", "en-ZA"];

export function createFixedZone(name: string, offset: bigint, abbreviation: string | null): Zone {
  return { name, getOffset: () => offset, getAbbreviation: () => abbreviation };
}

export const UTC_ZONE: Zone = createFixedZone("UTC", 0n, "UTC");

const formats = new Map<string, Intl.DateTimeFormat>();

function formatZoneName(
  timeZone: string,
  locale: string,
  timeZoneName: "short" | "longOffset",
  instant: bigint,
): string {
  consumeSteps(100);
  const key = `${timeZone.toLowerCase()} ${locale} ${timeZoneName}`;
  const format = formats.get(key) ?? new Intl.DateTimeFormat(locale, { timeZone, timeZoneName });
  formats.set(key, format);
  return (
    format.formatToParts(floorDivide(instant, MILLISECOND)).find(({ type }) => type === "timeZoneName")?.value ?? ""
  );
}

export function createNamedZone(name: string): Zone {
  if (name.toUpperCase() === "UTC") return UTC_ZONE;
  const getOffset = (instant: bigint): bigint => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /([+-])(\d+):(\d+)(?::(\d+))?/.exec(formatZoneName(name, "en-US", "longOffset", instant)) ?? [];
    const totalMinutes = Number(hours) * 60 + Number(minutes) + Math.round(Number(seconds) / 60);
    return BigInt(sign === "-" ? -totalMinutes : totalMinutes) * MINUTE;
  };
  const getAbbreviation = (instant: bigint): string => {
    for (const locale of ABBREVIATING_LOCALES) {
      const text = formatZoneName(name, locale, "short", instant);
      if (/^[A-Z]+$/.test(text)) return text;
    }
    return formatOffset(getOffset(instant), "").replace(/00$/, "");
  };
  try {
    getOffset(0n);
  } catch (error) {
    if (error instanceof RangeError) throwTemplateError(`Unknown time zone '${name}'`);
    throw error;
  }
  return { name, getOffset, getAbbreviation };
}

export const LOCAL_ZONE: Zone = {
  name: "local",
  getOffset: (instant) => BigInt(Math.round(-new Date(floorDivide(instant, MILLISECOND)).getTimezoneOffset())) * MINUTE,
  getAbbreviation: (instant) =>
    createNamedZone(Intl.DateTimeFormat().resolvedOptions().timeZone).getAbbreviation(instant),
};

/** Returns an instant with the UTC offset of `wallTime` in `zone`. `isDst` disambiguates at a DST transition. */
export function findOffsetInstant(zone: Zone, wallTime: bigint, isDst: boolean): bigint {
  const candidates = [wallTime - DAY, wallTime + DAY].sort((a, b) => Number(zone.getOffset(a) - zone.getOffset(b)));
  if (isDst) candidates.reverse();
  const hasConsistentOffset = (candidate: bigint): boolean =>
    zone.getOffset(wallTime - zone.getOffset(candidate)) === zone.getOffset(candidate);
  return candidates.find(hasConsistentOffset) ?? candidates[0] ?? wallTime;
}
