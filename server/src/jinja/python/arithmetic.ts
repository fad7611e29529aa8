import type { ArithmeticOperator } from "../syntax/ast.ts";
import { Tuple } from "./collections.ts";
import { throwTemplateError } from "./errors.ts";
import { formatPercentTemplate } from "./format.ts";
import { checkItemCount, checkTextLength, consumeScanSteps, LIMITS, reserveItems, reserveText } from "./limits.ts";
import { throwIntLimitError, toCheckedInt } from "./numbers.ts";
import { toExactNumber } from "./protocols.ts";
import { float, getTypeName, isFloat, isInt, PyObject, toNumber, Undefined, type Value } from "./values.ts";

export function concatenateValues(left: string, right: string): string {
  checkTextLength(left.length + right.length);
  return left + right;
}

export function applyOperator(operator: ArithmeticOperator, left: Value, right: Value): Value {
  if (typeof left === "string") {
    if (operator === "+" && typeof right === "string") return concatenateValues(left, right);
    if (operator === "%") return formatPercentTemplate(left, right);
  }
  const a = toExactNumber(left);
  const b = toExactNumber(right);
  if (a !== undefined && b !== undefined) {
    const inexact = isFloat(left) || isFloat(right) || operator === "/" || (operator === "**" && b < 0);
    if (b === 0 && (operator === "/" || operator === "//" || operator === "%")) throwTemplateError("division by zero");
    return inexact ? float(applyFloatOperator(operator, Number(a), Number(b))) : applyIntOperator(operator, a, b);
  }
  const result =
    (operator === "+" ? concatenateSequences(left, right) : undefined) ??
    (operator === "*" ? (repeatSequence(left, right) ?? repeatSequence(right, left)) : undefined) ??
    (left instanceof PyObject ? left.applyOperator?.(operator, right, false) : undefined) ??
    (right instanceof PyObject ? right.applyOperator?.(operator, left, true) : undefined);
  if (result !== undefined) return result;
  const [leftType, rightType] = [getTypeName(left), getTypeName(right)];
  if (operator === "+" && (typeof left === "string" || Array.isArray(left))) {
    throwTemplateError(`can only concatenate ${leftType} (not "${rightType}") to ${leftType}`);
  }
  return throwTemplateError(`unsupported operand type(s) for ${operator}: '${leftType}' and '${rightType}'`);
}

export function applySign(operator: "+" | "-", operand: Value): Value {
  if (operand instanceof Undefined) operand.fail();
  const sign = operator === "-" ? -1 : 1;
  if (toNumber(operand) === undefined && !(operand instanceof PyObject && operand.typeName === "timedelta")) {
    throwTemplateError(`bad operand type for unary ${operator}: '${getTypeName(operand)}'`);
  }
  return applyOperator("*", operand, sign);
}

function applyFloatOperator(operator: ArithmeticOperator, a: number, b: number): number {
  switch (operator) {
    case "+":
      return a + b;
    case "-":
      return a - b;
    case "*":
      return a * b;
    case "/":
      return a / b;
    case "//":
      return Math.round((a - applyFloatOperator("%", a, b)) / b) || 0 * (a / b);
    case "%": {
      const remainder = a % b;
      if (remainder === 0) return b < 0 ? -0 : 0;
      return remainder < 0 !== b < 0 ? remainder + b : remainder;
    }
    case "**": {
      if (a === 0 && b < 0) throwTemplateError("0.0 cannot be raised to a negative power");
      const power = a ** b;
      if (!Number.isFinite(power) && Number.isFinite(a) && Number.isFinite(b))
        throwTemplateError(`the result of ${a} ** ${b} is complex or out of range`);
      return power;
    }
  }
}

function applyIntOperator(operator: ArithmeticOperator, a: number | bigint, b: number | bigint): number | bigint {
  if (typeof a === "number" && typeof b === "number" && operator !== "**") {
    const result = operator === "//" ? Math.floor(a / b) : applyFloatOperator(operator, a, b);
    // Adding zero turns -0 into 0.
    if (Number.isSafeInteger(result)) return result + 0;
  }
  return toCheckedInt(applyBigIntOperator(operator, BigInt(a), BigInt(b)));
}

function applyBigIntOperator(operator: ArithmeticOperator, a: bigint, b: bigint): bigint {
  switch (operator) {
    case "+":
      return a + b;
    case "-":
      return a - b;
    case "*":
      return a * b;
    case "%":
      return ((a % b) + b) % b;
    case "**":
      if (((a < 0n ? -a : a).toString(2).length - 1) * Number(b) > LIMITS.intBits) throwIntLimitError();
      return a ** b;
    default:
      return (a - applyBigIntOperator("%", a, b)) / b;
  }
}

function concatenateSequences(left: Value, right: Value): Value | undefined {
  if (left instanceof Tuple && right instanceof Tuple) return new Tuple(concatenateItems(left.items, right.items));
  return Array.isArray(left) && Array.isArray(right) ? concatenateItems(left, right) : undefined;
}

function concatenateItems(left: readonly Value[], right: readonly Value[]): Value[] {
  checkItemCount(left.length + right.length);
  consumeScanSteps(left.length + right.length);
  return left.concat(right);
}

function repeatSequence(sequence: Value, count: Value): Value | undefined {
  if (!isInt(count) && typeof count !== "boolean") return undefined;
  const times = Math.max(0, Number(count));
  if (typeof sequence === "string") {
    reserveText(sequence.length * times);
    return sequence.repeat(sequence ? times : 0);
  }
  const items = Array.isArray(sequence) ? sequence : sequence instanceof Tuple ? sequence.items : undefined;
  if (!items) return undefined;
  reserveItems(items.length * times);
  const repeated = Array.from({ length: items.length * times }, (_, index) => items[index % items.length] ?? null);
  return sequence instanceof Tuple ? new Tuple(repeated) : repeated;
}
