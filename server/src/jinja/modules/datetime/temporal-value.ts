import { Tuple } from "../../python/collections.ts";
import { throwTemplateError } from "../../python/errors.ts";
import { consumeSteps } from "../../python/limits.ts";
import { isTruthy } from "../../python/protocols.ts";
import { bindArguments, expectInt, expectString, MethodTable } from "../../python/signature.ts";
import { float, getTypeName, type Kwargs, PyObject, type Value } from "../../python/values.ts";
import type { ArithmeticOperator } from "../../syntax/ast.ts";
import {
  DATE_FIELDS,
  DAY,
  type DateTimeFields,
  EPOCH,
  type FieldName,
  fieldsToTime,
  floorDivide,
  floorMod,
  formatOffset,
  getDayOfYear,
  getIsoCalendar,
  getWeekday,
  padZeros,
  TIME_FIELDS,
  timeToFields,
} from "./calendar.ts";
import { strftime } from "./strftime.ts";
import { TimeDelta } from "./time-delta.ts";
import { findOffsetInstant, LOCAL_ZONE, UTC_ZONE, type Zone } from "./zone.ts";

export type TemporalKind = "date" | "time" | "datetime";

export const ORDINAL_OF_EPOCH = 719_163;
/** A time before standard time zones. pytz uses a zone's earliest offset until a datetime is localized. */
const LOCAL_MEAN_TIME = fieldsToTime({ ...EPOCH, year: 1800 });

const FIELDS: Readonly<Record<TemporalKind, readonly FieldName[]>> = {
  date: DATE_FIELDS,
  time: TIME_FIELDS,
  datetime: [...DATE_FIELDS, ...TIME_FIELDS],
};

/** A pytz time zone: `zone`, fixed to its UTC offset at `instant`. */
export class TimeZone extends PyObject {
  readonly zone: Zone;
  private readonly instant: bigint;
  readonly typeName: string = "tzinfo";
  readonly offset: bigint;

  constructor(zone: Zone, instant: bigint = LOCAL_MEAN_TIME) {
    super();
    this.zone = zone;
    this.instant = instant;
    this.offset = zone.getOffset(instant);
  }

  getAbbreviation(): string | null {
    return this.zone.getAbbreviation(this.instant);
  }

  override getAttribute(name: string): Value | undefined {
    return name === "zone" ? this.zone.name : zoneMethods.getBoundMethod(this, name);
  }

  override str(): string {
    return this.zone.name;
  }

  override repr(): string {
    return `<${this.zone.name}>`;
  }

  override equals(other: Value): boolean {
    return other instanceof TimeZone && other.zone.name === this.zone.name && other.offset === this.offset;
  }
}

export function expectOptionalZone(value: Value | undefined): TimeZone | undefined {
  if (value === undefined || value === null || value instanceof TimeZone) return value ?? undefined;
  return throwTemplateError(`tzinfo argument must be None or of a tzinfo subclass, not type '${getTypeName(value)}'`);
}

/** A date, time or datetime. A date is stored at midnight, and a time on 1970-01-01. */
export class TemporalValue extends PyObject {
  readonly typeName: TemporalKind;
  readonly timeZone: TimeZone | undefined;
  readonly fields: Readonly<DateTimeFields>;
  readonly wallTime: bigint;

  constructor(typeName: TemporalKind, wall: bigint, timeZone?: TimeZone) {
    super();
    this.typeName = typeName;
    this.timeZone = timeZone;
    consumeSteps(5);
    const timeOfDay = floorMod(wall, DAY);
    this.wallTime = typeName === "date" ? wall - timeOfDay : typeName === "time" ? timeOfDay : wall;
    this.fields = timeToFields(this.wallTime);
  }

  /** Returns the datetime in `zone` at `instant`; a naive local datetime if `zone` is undefined. */
  static fromInstant(instant: bigint, zone: Zone | undefined): TemporalValue {
    const timeZone = zone && new TimeZone(zone, instant);
    return new TemporalValue("datetime", instant + (timeZone?.offset ?? LOCAL_ZONE.getOffset(instant)), timeZone);
  }

  /** Creates a value from constructor arguments, or from the arguments of `base.replace()`. */
  static fromArguments(
    kind: TemporalKind,
    args: readonly Value[],
    kwargs: Kwargs,
    base?: TemporalValue,
  ): TemporalValue {
    const names = FIELDS[kind];
    const parameters = names.map((name, index) => (base || kind === "time" || index > 2 ? `${name}?` : name));
    const boundArgs: readonly (Value | undefined)[] = bindArguments(
      kind,
      kind === "date" ? parameters : [...parameters, "tzinfo?"],
      args,
      kwargs,
    );
    const fields = { ...(base?.fields ?? EPOCH) };
    for (const [index, name] of names.entries())
      if (boundArgs[index] !== undefined) fields[name] = expectInt(boundArgs[index]);
    const zone = boundArgs[names.length];
    return new TemporalValue(
      kind,
      fieldsToTime(fields),
      zone === undefined ? base?.timeZone : expectOptionalZone(zone),
    );
  }

  /** Interprets a naive value as local time. */
  toInstant(): bigint {
    return (
      this.wallTime -
      (this.timeZone?.offset ?? LOCAL_ZONE.getOffset(findOffsetInstant(LOCAL_ZONE, this.wallTime, true)))
    );
  }

  toIsoString(separator: string, precision = "auto"): string {
    const { year, month, day, hour, minute, second, microsecond } = this.fields;
    const date = `${padZeros(year, 4)}-${padZeros(month)}-${padZeros(day)}`;
    if (this.typeName === "date") return date;
    const lengths = {
      auto: microsecond ? 15 : 8,
      hours: 2,
      minutes: 5,
      seconds: 8,
      milliseconds: 12,
      microseconds: 15,
    };
    const length = new Map(Object.entries(lengths)).get(precision) ?? throwTemplateError("Unknown timespec value");
    const timeText = `${padZeros(hour)}:${padZeros(minute)}:${padZeros(second)}.${padZeros(microsecond, 6)}`.slice(
      0,
      length,
    );
    const offset = this.timeZone ? formatOffset(this.timeZone.offset, ":") : "";
    return (this.typeName === "time" ? "" : date + separator) + timeText + offset;
  }

  override getAttribute(name: string): Value | undefined {
    const field = FIELDS[this.typeName].find((fieldName) => fieldName === name);
    if (field) return this.fields[field];
    if (name === "tzinfo" && this.typeName !== "date") return this.timeZone ?? null;
    return (
      sharedMethods.getBoundMethod(this, name) ??
      (this.typeName === "time" ? undefined : dateMethods.getBoundMethod(this, name)) ??
      (this.typeName === "datetime" ? dateTimeMethods.getBoundMethod(this, name) : undefined)
    );
  }

  override str(): string {
    return this.toIsoString(" ");
  }

  override repr(): string {
    const parts = FIELDS[this.typeName].map((name) => this.fields[name]);
    for (let omittableCount = 2; omittableCount > 0 && parts.at(-1) === 0; omittableCount--) parts.pop();
    return `datetime.${this.typeName}(${parts.join(", ")}${this.timeZone ? `, tzinfo=${this.timeZone.repr()}` : ""})`;
  }

  override format(spec: string): string {
    return strftime(
      spec,
      { wallTime: this.wallTime, offset: this.timeZone?.offset },
      () => this.timeZone?.getAbbreviation() ?? null,
    );
  }

  override equals(other: Value): boolean {
    return (
      other instanceof TemporalValue && other.typeName === this.typeName && other.getHashKey() === this.getHashKey()
    );
  }

  override getHashKey(): string {
    return this.timeZone ? `${this.toInstant()}Z` : String(this.wallTime);
  }

  override compare(other: Value): number | undefined {
    const difference = this.computeDifference(other, "compare");
    return difference === undefined ? undefined : Number(difference);
  }

  override applyOperator(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    if (this.typeName === "time" || !(operator === "+" || (operator === "-" && !reflected))) return undefined;
    if (other instanceof TimeDelta) {
      const step = other.microseconds - (this.typeName === "date" ? floorMod(other.microseconds, DAY) : 0n);
      return new TemporalValue(this.typeName, this.wallTime + (operator === "+" ? step : -step), this.timeZone);
    }
    const difference = operator === "-" ? this.computeDifference(other, "subtract") : undefined;
    return difference === undefined ? undefined : new TimeDelta(difference);
  }

  private computeDifference(other: Value, verb: string): bigint | undefined {
    if (!(other instanceof TemporalValue) || other.typeName !== this.typeName) return undefined;
    if (!this.timeZone !== !other.timeZone) throwTemplateError(`can't ${verb} offset-naive and offset-aware datetimes`);
    return this.timeZone ? this.toInstant() - other.toInstant() : this.wallTime - other.wallTime;
  }
}

export function expectTemporalValue(value: Value): TemporalValue {
  return value instanceof TemporalValue
    ? value
    : throwTemplateError(`expected a date or time, not ${getTypeName(value)}`);
}

export function toUtcDateTime(date: Date): TemporalValue {
  return TemporalValue.fromInstant(BigInt(date.getTime()) * 1000n, UTC_ZONE);
}

function localize({ zone }: TimeZone, value: Value, isDst: Value = false): TimeZone {
  const { wallTime, timeZone } = expectTemporalValue(value);
  if (timeZone) throwTemplateError("Not naive datetime (tzinfo is already set)");
  return new TimeZone(zone, findOffsetInstant(zone, wallTime, isTruthy(isDst)));
}

const zoneMethods: MethodTable<TimeZone> = new MethodTable<TimeZone>()
  .define(
    "localize",
    ["dt", "is_dst?"],
    (self, [time, isDst]) =>
      new TemporalValue("datetime", expectTemporalValue(time).wallTime, localize(self, time, isDst)),
  )
  .define("normalize", ["dt"], ({ zone }, [time]) =>
    TemporalValue.fromInstant(expectTemporalValue(time).toInstant(), zone),
  )
  .define(
    "utcoffset",
    ["dt", "is_dst?"],
    (self, [time, isDst]) => new TimeDelta((time === null ? self : localize(self, time, isDst)).offset),
  )
  .define("tzname", ["dt", "is_dst?"], (self, [time, isDst]) =>
    time === null ? self.zone.name : localize(self, time, isDst).getAbbreviation(),
  );

const sharedMethods: MethodTable<TemporalValue> = new MethodTable<TemporalValue>()
  .define("strftime", ["format"], (self, [format]) => self.format(expectString(format)))
  .define("isoformat", ["sep?", "timespec?"], (self, [separator = "T", precision = "auto"]) =>
    self.toIsoString(expectString(separator), expectString(precision)),
  )
  .defineVariadic("replace", (self, args, kwargs) => TemporalValue.fromArguments(self.typeName, args, kwargs, self));

const dateMethods: MethodTable<TemporalValue> = new MethodTable<TemporalValue>()
  .define("weekday", [], ({ wallTime }) => getWeekday(wallTime))
  .define("isoweekday", [], ({ wallTime }) => getWeekday(wallTime) + 1)
  .define("isocalendar", [], ({ wallTime }) => new Tuple(getIsoCalendar(wallTime), ["year", "week", "weekday"]))
  .define("toordinal", [], ({ wallTime }) => floorDivide(wallTime, DAY) + ORDINAL_OF_EPOCH)
  .define("ctime", [], (self) => self.format("%c"))
  .define(
    "timetuple",
    [],
    ({ wallTime, fields: { year, month, day, hour, minute, second } }) =>
      new Tuple(
        [year, month, day, hour, minute, second, getWeekday(wallTime), getDayOfYear(wallTime), -1],
        ["year", "mon", "mday", "hour", "min", "sec", "wday", "yday", "isdst"].map((name) => `tm_${name}`),
      ),
  );

const dateTimeMethods: MethodTable<TemporalValue> = new MethodTable<TemporalValue>()
  .define("date", [], ({ wallTime }) => new TemporalValue("date", wallTime))
  .define("time", [], ({ wallTime }) => new TemporalValue("time", wallTime))
  .define("timetz", [], ({ wallTime, timeZone }) => new TemporalValue("time", wallTime, timeZone))
  .define("timestamp", [], (self) => float(Number(self.toInstant()) / 1e6))
  .define("astimezone", ["tz?"], (self, [zone]) =>
    TemporalValue.fromInstant(self.toInstant(), expectOptionalZone(zone)?.zone ?? LOCAL_ZONE),
  )
  .define("utcoffset", [], ({ timeZone }) => (timeZone ? new TimeDelta(timeZone.offset) : null))
  .define("tzname", [], ({ timeZone }) => timeZone?.getAbbreviation() ?? null);
