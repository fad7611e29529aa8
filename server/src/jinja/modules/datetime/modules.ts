import { Module, PyClass } from "../../python/module.ts";
import { truncateNumber } from "../../python/numbers.ts";
import { defineFunction, expectInt, expectNumber, expectString } from "../../python/signature.ts";
import type { Callable, Value } from "../../python/values.ts";
import { DAY, EPOCH, fieldsToTime, formatOffset, MINUTE } from "./calendar.ts";
import { parseIso, strptime, type WallClockTime } from "./strftime.ts";
import {
  expectOptionalZone,
  expectTemporalValue,
  ORDINAL_OF_EPOCH,
  type TemporalKind,
  TemporalValue,
  TimeZone,
  toUtcDateTime,
} from "./temporal-value.ts";
import { constructTimeDelta } from "./time-delta.ts";
import { createFixedZone, createNamedZone, findOffsetInstant, UTC_ZONE } from "./zone.ts";

function timestampToInstant(timestamp: Value): bigint {
  return BigInt(truncateNumber(Math.round(expectNumber(timestamp) * 1e6)));
}

function createFixedOffset(offset: bigint, name: string, abbreviation: string | null): TimeZone {
  return new TimeZone(offset === 0n ? UTC_ZONE : createFixedZone(name, offset, abbreviation));
}

function fromWallClockTime(kind: TemporalKind, { wallTime, offset }: WallClockTime): TemporalValue {
  if (offset === undefined || kind === "date") return new TemporalValue(kind, wallTime);
  const name = `UTC${formatOffset(offset, ":")}`;
  return new TemporalValue(kind, wallTime, createFixedOffset(offset, name, name));
}

/** Parses a warehouse's ISO 8601 text, which may end with an offset or a zone name after a space. */
export function parseTemporalValue(kind: TemporalKind, text: string): TemporalValue {
  const [, local, zoneName] = /^(.*:[\d.]+) ([A-Za-z]\S*)$/.exec(text) ?? [];
  if (!local || !zoneName) return fromWallClockTime(kind, parseIso(text.replace(/ (?=[+-]\d)/, "")));
  const zone = createNamedZone(zoneName);
  const { wallTime } = parseIso(local);
  return new TemporalValue(kind, wallTime, new TimeZone(zone, findOffsetInstant(zone, wallTime, false)));
}

function createTemporalClass(kind: TemporalKind, attributes: Readonly<Record<string, Value>>): PyClass {
  const construct: Callable = (args, kwargs) => TemporalValue.fromArguments(kind, args, kwargs);
  const datePart = kind === "time" ? "1970-01-01T" : "";
  return new PyClass(`datetime.${kind}`, construct, {
    min: new TemporalValue(kind, fieldsToTime({ ...EPOCH, year: 1 })),
    max: new TemporalValue(kind, fieldsToTime({ ...EPOCH, year: 9999, month: 12, day: 31 }) + DAY - 1n),
    fromisoformat: defineFunction("fromisoformat", ["text"], ([text]) =>
      fromWallClockTime(kind, parseIso(datePart + expectString(text))),
    ),
    strftime: defineFunction("strftime", ["self", "format"], ([self, format]) =>
      expectTemporalValue(self).format(expectString(format)),
    ),
    ...attributes,
  });
}

export function createDatetimeModule(now: () => Date): Module {
  const getCurrentInstant = (): bigint => toUtcDateTime(now()).wallTime;
  const createCalendarMethods = (kind: TemporalKind): Record<string, Value> => ({
    today: defineFunction(
      "today",
      [],
      () => new TemporalValue(kind, TemporalValue.fromInstant(getCurrentInstant(), undefined).wallTime),
    ),
    fromordinal: defineFunction(
      "fromordinal",
      ["ordinal"],
      ([day]) => new TemporalValue(kind, BigInt(expectInt(day) - ORDINAL_OF_EPOCH) * DAY),
    ),
    fromtimestamp: defineFunction("fromtimestamp", ["timestamp", "tz?"], ([timestamp, zone]) => {
      const { wallTime, timeZone } = TemporalValue.fromInstant(
        timestampToInstant(timestamp),
        expectOptionalZone(zone)?.zone,
      );
      return new TemporalValue(kind, wallTime, timeZone);
    }),
  });
  return new Module("datetime", {
    date: createTemporalClass("date", createCalendarMethods("date")),
    time: createTemporalClass("time", {}),
    datetime: createTemporalClass("datetime", {
      ...createCalendarMethods("datetime"),
      now: defineFunction("now", ["tz?"], ([zone]) =>
        TemporalValue.fromInstant(getCurrentInstant(), expectOptionalZone(zone)?.zone),
      ),
      utcnow: defineFunction("utcnow", [], () => new TemporalValue("datetime", getCurrentInstant())),
      utcfromtimestamp: defineFunction(
        "utcfromtimestamp",
        ["timestamp"],
        ([timestamp]) => new TemporalValue("datetime", timestampToInstant(timestamp)),
      ),
      strptime: defineFunction("strptime", ["text", "format"], ([text, format]) =>
        fromWallClockTime("datetime", strptime(expectString(text), expectString(format))),
      ),
      combine: defineFunction("combine", ["date", "time", "tzinfo?"], ([date, time, zone]) => {
        const { wallTime, timeZone } = expectTemporalValue(time);
        const midnight = new TemporalValue("date", expectTemporalValue(date).wallTime).wallTime;
        return new TemporalValue(
          "datetime",
          midnight + wallTime,
          zone === undefined ? timeZone : expectOptionalZone(zone),
        );
      }),
    }),
    timedelta: new PyClass("datetime.timedelta", constructTimeDelta, {}),
  });
}

export function createPytzModule(): Module {
  const utc = new TimeZone(UTC_ZONE);
  return new Module("pytz", {
    utc,
    UTC: utc,
    timezone: defineFunction("timezone", ["zone"], ([name]) => new TimeZone(createNamedZone(expectString(name)))),
    FixedOffset: defineFunction("FixedOffset", ["offset"], ([minutes]) =>
      createFixedOffset(BigInt(expectInt(minutes)) * MINUTE, `pytz.FixedOffset(${expectInt(minutes)})`, null),
    ),
  });
}
