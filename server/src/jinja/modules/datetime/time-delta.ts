import { applyOperator } from "../../python/arithmetic.ts";
import { throwTemplateError } from "../../python/errors.ts";
import { roundFloat, truncateNumber } from "../../python/numbers.ts";
import { defineFunction, expectNumber } from "../../python/signature.ts";
import { type Callable, float, int, isInt, PyObject, toNumber, type Value } from "../../python/values.ts";
import type { ArithmeticOperator } from "../../syntax/ast.ts";
import { DAY, floorDivide, floorMod, HOUR, MILLISECOND, MINUTE, padZeros, SECOND } from "./calendar.ts";

function toMicroseconds(amount: Value): bigint {
  return BigInt(isInt(amount) ? amount : truncateNumber(roundFloat(expectNumber(amount), 0)));
}

export class TimeDelta extends PyObject {
  readonly microseconds: bigint;
  readonly typeName: string = "timedelta";
  private readonly parts: Readonly<Record<"days" | "seconds" | "microseconds", number>>;

  constructor(microseconds: bigint) {
    super();
    this.microseconds = microseconds;
    this.parts = {
      days: floorDivide(microseconds, DAY),
      seconds: floorDivide(floorMod(microseconds, DAY), SECOND),
      microseconds: Number(floorMod(microseconds, SECOND)),
    };
    if (Math.abs(this.parts.days) > 999_999_999)
      throwTemplateError(`days=${this.parts.days}; must have magnitude <= 999999999`);
  }

  override getAttribute(name: string): Value | undefined {
    if (name === "total_seconds") return () => float(Number(this.microseconds) / 1e6);
    return name === "days" || name === "seconds" || name === "microseconds" ? this.parts[name] : undefined;
  }

  override str(): string {
    const { days, seconds, microseconds } = this.parts;
    const timeText = `${Math.floor(seconds / 3600)}:${padZeros(Math.floor(seconds / 60) % 60)}:${padZeros(seconds % 60)}`;
    const fraction = microseconds ? `.${padZeros(microseconds, 6)}` : "";
    return (days ? `${days} day${Math.abs(days) === 1 ? "" : "s"}, ` : "") + timeText + fraction;
  }

  override repr(): string {
    const nonZeroParts = Object.entries(this.parts).filter(([, amount]) => amount);
    return `datetime.timedelta(${nonZeroParts.map((part) => part.join("=")).join(", ") || 0})`;
  }

  override isTruthy(): boolean {
    return this.microseconds !== 0n;
  }

  override equals(other: Value): boolean {
    return this.compare(other) === 0;
  }

  override getHashKey(): string {
    return String(this.microseconds);
  }

  override compare(other: Value): number | undefined {
    return other instanceof TimeDelta ? Number(this.microseconds - other.microseconds) : undefined;
  }

  override applyOperator(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    const duration = int(this.microseconds);
    if (other instanceof TimeDelta && operator !== "*" && operator !== "**") {
      const result = applyOperator(operator, duration, int(other.microseconds));
      return operator.startsWith("/") ? result : new TimeDelta(toMicroseconds(result));
    }
    const isScaling = toNumber(other) !== undefined && (operator === "*" || (operator.startsWith("/") && !reflected));
    return isScaling ? new TimeDelta(toMicroseconds(applyOperator(operator, duration, other))) : undefined;
  }
}

const UNITS = [DAY, SECOND, 1n, MILLISECOND, MINUTE, HOUR, 7n * DAY];

export const constructTimeDelta: Callable = defineFunction(
  "timedelta",
  ["days?", "seconds?", "microseconds?", "milliseconds?", "minutes?", "hours?", "weeks?"],
  (amounts) =>
    new TimeDelta(
      UNITS.reduce((total, unit, index) => {
        const amount = amounts[index] ?? 0;
        expectNumber(amount);
        return total + toMicroseconds(applyOperator("*", amount, int(unit)));
      }, 0n),
    ),
);
