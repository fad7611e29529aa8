import { throwTemplateError } from "../../python/errors.ts";

/** Times are microseconds since 1970, as `bigint` because they exceed 2^53 within Python's year range. */
export const MILLISECOND = 1000n;
export const SECOND = 1_000_000n;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;
export const DAY = 24n * HOUR;

export const DATE_FIELDS = ["year", "month", "day"] as const;
export const TIME_FIELDS = ["hour", "minute", "second", "microsecond"] as const;
export type FieldName = (typeof DATE_FIELDS)[number] | (typeof TIME_FIELDS)[number];
export type DateTimeFields = Record<FieldName, number>;

export const EPOCH: Readonly<DateTimeFields> = {
  year: 1970,
  month: 1,
  day: 1,
  hour: 0,
  minute: 0,
  second: 0,
  microsecond: 0,
};

const RANGES: Readonly<Record<FieldName, readonly [number, number]>> = {
  year: [1, 9999],
  month: [1, 12],
  day: [1, 31],
  hour: [0, 23],
  minute: [0, 59],
  second: [0, 59],
  microsecond: [0, 999_999],
};

export function floorMod(time: bigint, unit: bigint): bigint {
  return ((time % unit) + unit) % unit;
}

export function floorDivide(time: bigint, unit: bigint): number {
  return Number((time - floorMod(time, unit)) / unit);
}

export function padZeros(value: number | bigint, width = 2): string {
  return String(value).padStart(width, "0");
}

export function fieldsToTime(fields: Readonly<DateTimeFields>): bigint {
  for (const name of [...DATE_FIELDS, ...TIME_FIELDS]) {
    const [min, max] = RANGES[name];
    if (!(fields[name] >= min && fields[name] <= max)) throwTemplateError(`${name} must be in ${min}..${max}`);
  }
  const date = new Date(0);
  date.setUTCFullYear(fields.year, fields.month - 1, fields.day);
  if (date.getUTCDate() !== fields.day) throwTemplateError("day is out of range for month");
  return BigInt(date.setUTCHours(fields.hour, fields.minute, fields.second)) * MILLISECOND + BigInt(fields.microsecond);
}

export function timeToFields(time: bigint): DateTimeFields {
  const date = new Date(floorDivide(time, MILLISECOND));
  const year = date.getUTCFullYear();
  if (!(year >= 1 && year <= 9999)) throwTemplateError("date value out of range");
  return {
    year,
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    microsecond: Number(floorMod(time, SECOND)),
  };
}

/** Monday is 0. */
export function getWeekday(time: bigint): number {
  return floorDivide(floorMod(time + 3n * DAY, 7n * DAY), DAY);
}

/** January 1 is day 1. */
export function getDayOfYear(time: bigint): number {
  return floorDivide(time - fieldsToTime({ ...EPOCH, year: timeToFields(time).year }), DAY) + 1;
}

/** An ISO week belongs to the year that contains its Thursday. */
export function getIsoCalendar(time: bigint): [year: number, week: number, weekday: number] {
  const thursday = time + BigInt(3 - getWeekday(time)) * DAY;
  return [timeToFields(thursday).year, Math.ceil(getDayOfYear(thursday) / 7), getWeekday(time) + 1];
}

export function formatOffset(offset: bigint, separator: string): string {
  const minutes = (offset < 0n ? -offset : offset) / MINUTE;
  return `${offset < 0n ? "-" : "+"}${padZeros(minutes / 60n)}${separator}${padZeros(minutes % 60n)}`;
}
