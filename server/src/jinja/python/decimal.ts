import type { ArithmeticOperator } from "../syntax/ast.ts";
import { throwTemplateError } from "./errors.ts";
import { consumeSteps, LIMITS } from "./limits.ts";
import { throwIntLimitError, toCheckedInt } from "./numbers.ts";
import { isFloat, isInt, PyObject, toNumber, type Value } from "./values.ts";

/** Significant digits of Python's default decimal context. */
const PRECISION = 28;
const DECIMAL_TEXT = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

const getMagnitude = (value: bigint): bigint => (value < 0n ? -value : value);
const countDigits = (value: bigint): number => getMagnitude(value).toString().length;

function getPowerOfTen(exponent: number): bigint {
  if (exponent > LIMITS.intBits) throwIntLimitError();
  consumeSteps(1 + (exponent >> 4));
  return 10n ** BigInt(exponent);
}

/** A finite `decimal.Decimal`: `coefficient` × 10 ** `exponent`. */
export class Decimal extends PyObject {
  readonly typeName: string = "decimal.Decimal";
  readonly coefficient: bigint;
  readonly exponent: number;

  constructor(coefficient: bigint, exponent = 0) {
    super();
    this.coefficient = coefficient;
    this.exponent = exponent;
  }

  static parse(text: string): Decimal | undefined {
    const match = DECIMAL_TEXT.exec(text);
    if (!match) return undefined;
    const [, sign, integerPart, fraction = "", exponent = "0"] = match;
    return new Decimal(BigInt(`${sign}${integerPart}${fraction}`), Number(exponent) - fraction.length);
  }

  /** Pads with zeros, or rounds half to even. */
  rescale(exponent: number): Decimal {
    const { coefficient } = this;
    if (exponent <= this.exponent) return new Decimal(coefficient * getPowerOfTen(this.exponent - exponent), exponent);
    const unit = getPowerOfTen(exponent - this.exponent);
    const quotient = coefficient / unit;
    const twiceRemainder = getMagnitude(coefficient % unit) * 2n;
    const roundsAway = twiceRemainder > unit || (twiceRemainder === unit && quotient % 2n !== 0n);
    return new Decimal(roundsAway ? quotient + (coefficient < 0n ? -1n : 1n) : quotient, exponent);
  }

  /** Removes trailing zeros, up to `maxExponent`. */
  normalize(maxExponent = Number.POSITIVE_INFINITY): Decimal {
    let { coefficient, exponent } = this;
    if (coefficient === 0n) return new Decimal(0n, Number.isFinite(maxExponent) ? maxExponent : 0);
    for (; exponent < maxExponent && coefficient % 10n === 0n; exponent++) coefficient /= 10n;
    return new Decimal(coefficient, exponent);
  }

  truncate(): number | bigint {
    const { coefficient, exponent } = this;
    return toCheckedInt(exponent < 0 ? coefficient / getPowerOfTen(-exponent) : this.rescale(0).coefficient);
  }

  override toNumber(): number {
    return Number(`${this.coefficient}e${this.exponent}`);
  }

  override isTruthy(): boolean {
    return this.coefficient !== 0n;
  }

  override str(): string {
    const digits = getMagnitude(this.coefficient).toString();
    const sign = this.coefficient < 0n ? "-" : "";
    const adjusted = this.exponent + digits.length - 1;
    if (this.exponent <= 0 && adjusted >= -6) return sign + this.formatDigits();
    return `${sign}${digits[0]}${digits.length > 1 ? "." : ""}${digits.slice(1)}E${adjusted < 0 ? "" : "+"}${adjusted}`;
  }

  /** The magnitude in fixed-point notation. */
  formatDigits(): string {
    if (this.exponent >= 0) return getMagnitude(this.rescale(0).coefficient).toString();
    const digits = `${getMagnitude(this.coefficient)}`.padStart(1 - this.exponent, "0");
    return `${digits.slice(0, this.exponent)}.${digits.slice(this.exponent)}`;
  }

  override repr(): string {
    return `Decimal('${this.str()}')`;
  }

  override getHashKey(): string {
    return this.normalize().str();
  }

  override equals(other: Value): boolean {
    return this.compare(other) === 0;
  }

  override compare(other: Value): number | undefined {
    const float = isFloat(other) ? toNumber(other) : undefined;
    if (float !== undefined && !Number.isFinite(float)) return -float;
    const operand = float === undefined ? convertOperand(other) : convertFloat(float);
    if (!operand) return undefined;
    const [left, right] = alignCoefficients(this, operand);
    return left < right ? -1 : Number(left > right);
  }

  override applyOperator(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    const operand = convertOperand(other);
    return (
      operand &&
      roundToContext(reflected ? applyOperator(operator, operand, this) : applyOperator(operator, this, operand))
    );
  }

  override getAttribute(name: string): Value | undefined {
    switch (name) {
      case "real":
        return this;
      case "normalize":
        return () => roundToContext(this).normalize();
      case "is_zero":
        return () => !this.isTruthy();
      case "to_integral":
      case "to_integral_value":
        return () => this.rescale(Math.max(0, this.exponent));
      case "quantize":
        return ([unit = null]) =>
          this.rescale(convertOperand(unit)?.exponent ?? throwTemplateError("quantize() requires a Decimal argument"));
      default:
        return undefined;
    }
  }
}

/** Returns `undefined` for a float: Python does not support arithmetic between Decimal and float. */
function convertOperand(value: Value): Decimal | undefined {
  if (value instanceof Decimal) return value;
  return isInt(value) || typeof value === "boolean" ? new Decimal(BigInt(value)) : undefined;
}

/** The exact binary value, so that `Decimal('0.1') == 0.1` is false. */
function convertFloat(value: number): Decimal {
  let scaled = value;
  let shift = 0;
  for (; !Number.isInteger(scaled); shift++) scaled *= 2;
  return new Decimal(BigInt(scaled) * 5n ** BigInt(shift), -shift);
}

function alignCoefficients(left: Decimal, right: Decimal): [left: bigint, right: bigint, exponent: number] {
  const exponent = Math.min(left.exponent, right.exponent);
  return [left.rescale(exponent).coefficient, right.rescale(exponent).coefficient, exponent];
}

function roundToContext(value: Decimal): Decimal {
  const excess = countDigits(value.coefficient) - PRECISION;
  return excess > 0 ? roundToContext(value.rescale(value.exponent + excess)) : value;
}

function applyOperator(operator: ArithmeticOperator, left: Decimal, right: Decimal): Decimal {
  if (operator === "*") return new Decimal(left.coefficient * right.coefficient, left.exponent + right.exponent);
  if (operator === "**") return raiseToPower(left, right);
  const [a, b, exponent] = alignCoefficients(left, right);
  if (operator === "+" || operator === "-") return new Decimal(operator === "+" ? a + b : a - b, exponent);
  if (b === 0n) throwTemplateError("division by zero");
  if (operator === "/") return divideDecimals(left, right);
  // Unlike for ints, `%` and `//` truncate toward zero.
  return operator === "%" ? new Decimal(a % b, exponent) : new Decimal(a / b);
}

function divideDecimals(left: Decimal, right: Decimal): Decimal {
  const shift = PRECISION + countDigits(right.coefficient) + 1;
  const dividend = left.coefficient * getPowerOfTen(shift);
  const quotient = dividend / right.coefficient;
  const idealExponent = left.exponent - right.exponent;
  if (dividend % right.coefficient === 0n) return new Decimal(quotient, idealExponent - shift).normalize(idealExponent);
  // A final non-zero digit keeps an inexact quotient from rounding as a tie.
  return new Decimal(quotient * 10n + (quotient < 0n ? -1n : 1n), idealExponent - shift - 1);
}

function raiseToPower(base: Decimal, power: Decimal): Decimal {
  const count = Number(power.truncate());
  if (!power.equals(count)) throwTemplateError("a fractional power of a Decimal is not supported");
  const size = Math.abs(count);
  if (countDigits(base.coefficient) * size > LIMITS.intBits) throwIntLimitError();
  const product = new Decimal(base.coefficient ** BigInt(size), base.exponent * size);
  return count < 0 ? applyOperator("/", new Decimal(1n), product) : product;
}
