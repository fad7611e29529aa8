import type { Location } from "../../base/span.ts";
import type { ArithmeticOperator, Call } from "../syntax/ast.ts";
import { type MacroCall, TemplateError, UndefinedVariableError } from "./errors.ts";

/**
 * A Python value. `null` is None and an array is a list. A `number` is an int if it is a safe integer and a float
 * otherwise; larger ints are `bigint`, and floats with a safe integer value are `IntegralFloat`.
 */
export type Value = null | boolean | number | bigint | string | Value[] | Callable | PyObject;

export type Kwargs = ReadonlyMap<string, Value>;
export const NO_KWARGS: Kwargs = new Map();

export type Callable = (args: readonly Value[], kwargs: Kwargs, context: CallContext) => Value;

/** The evaluator interface that is passed to a callable. */
export interface CallContext {
  /** The location of the current call, which may be in a macro's file. */
  readonly site: Location;
  /** The outermost call in the rendered file; equal to `site` outside a macro. */
  readonly outermostSite: Location;
  /** The AST node of the current call, which has the spans of its arguments. */
  readonly callNode: Call | undefined;
  /** The active macro calls, outermost first. */
  readonly callStack: readonly MacroCall[];
  call(callee: Value, args: readonly Value[], kwargs?: Kwargs): Value;
  /** Deducts `steps` from the render's step budget. */
  consumeSteps(steps: number): void;
  /** Creates an Undefined that inherits `lenient` from the current frame. */
  createUndefined(hint: string): Undefined;
}

/** Base class of all values except primitives, lists and functions. Templates can access only what its methods return. */
export abstract class PyObject {
  /** The Python class name, used in error messages. */
  abstract readonly typeName: string;

  /** `object.name`; `undefined` if absent. Templates fall back from `getAttribute` to `getItem` and vice versa. */
  getAttribute(_name: string): Value | undefined {
    return undefined;
  }

  getItem(_key: Value): Value | undefined {
    return undefined;
  }

  str(): string {
    return this.repr();
  }

  repr(): string {
    return `<${this.typeName} object>`;
  }

  isTruthy(): boolean {
    return this.size?.() !== 0;
  }

  equals(other: Value): boolean {
    return this === other;
  }

  /** If true, `get`, `items`, `keys` and `values` are derived from `iterate` (the keys) and `getItem`. */
  isMapping(): boolean {
    return false;
  }

  /** Equal objects must return the same key. If not implemented, dicts and sets compare the object by identity. */
  getHashKey?(): string;
  /** `float(object)`, for a number type other than int, float and bool. */
  toNumber?(): number;
  iterate?(): readonly Value[];
  size?(): number;
  contains?(item: Value): boolean;
  call?(args: readonly Value[], kwargs: Kwargs, context: CallContext): Value;
  /** Returns a negative, zero or positive number; `undefined` if `other` is not comparable. */
  compare?(other: Value): number | undefined;
  /** `this operator other`, or the reverse if `reflected`; `undefined` if it is not supported. */
  applyOperator?(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined;
  /** `format(object, spec)` for a spec that is not empty. */
  format?(spec: string): string;
}

export class IntegralFloat extends PyObject {
  readonly value: number;
  readonly typeName: string = "float";

  constructor(value: number) {
    super();
    this.value = value;
  }

  override isTruthy(): boolean {
    return this.value !== 0;
  }
}

export function float(value: number): number | IntegralFloat {
  return Number.isSafeInteger(value) ? new IntegralFloat(value) : value;
}

export function int(value: bigint): number | bigint {
  const small = Number(value);
  return Number.isSafeInteger(small) ? small : value;
}

export function isInt(value: Value | undefined): value is number | bigint {
  return Number.isSafeInteger(value) || typeof value === "bigint";
}

export function isFloat(value: Value | undefined): value is number | IntegralFloat {
  return typeof value === "number" ? !Number.isSafeInteger(value) : value instanceof IntegralFloat;
}

/** The value of an int, float, bool or Decimal. */
export function toNumber(value: Value | undefined): number | undefined {
  if (typeof value === "number") return value;
  if (typeof value === "boolean" || typeof value === "bigint") return Number(value);
  if (value instanceof IntegralFloat) return value.value;
  return value instanceof PyObject ? value.toNumber?.() : undefined;
}

/** Jinja's Undefined: renders as an empty string, is falsy and empty, and throws on any other operation. */
export class Undefined extends PyObject {
  /** The error message for an invalid operation, such as `'x' is undefined`. */
  readonly hint: string;
  readonly lenient: boolean;
  readonly name: string | null;
  readonly typeName: string = "Undefined";

  /** If `lenient`, as in a node's file at dbt parse time, calls, indexing and attribute access also succeed. */
  constructor(hint: string, lenient: boolean = false, name: string | null = null) {
    super();
    this.hint = hint;
    this.lenient = lenient;
    this.name = name;
  }

  fail(): never {
    throw new TemplateError(this.hint, "undefined");
  }

  override getAttribute(name: string): Value {
    if (!this.lenient) this.fail();
    return name === "name" ? this.name : new UndefinedVariable(name, true);
  }

  override getItem(): Value {
    return this.lenient ? this : this.fail();
  }

  override call(): Value {
    return this.getItem();
  }

  override str(): string {
    return "";
  }

  override repr(): string {
    return "Undefined";
  }

  override equals(other: Value): boolean {
    return other instanceof Undefined && other.lenient === this.lenient;
  }

  override getHashKey(): string {
    return "";
  }

  override iterate(): readonly Value[] {
    return [];
  }

  override size(): number {
    return 0;
  }

  override compare(): never {
    this.fail();
  }

  override applyOperator(): never {
    this.fail();
  }
}

export function getTypeName(value: Value): string {
  switch (typeof value) {
    case "string":
      return "str";
    case "boolean":
      return "bool";
    case "number":
    case "bigint":
      return isInt(value) ? "int" : "float";
    case "function":
      return "function";
    default:
      return value === null ? "NoneType" : Array.isArray(value) ? "list" : value.typeName;
  }
}

/** The value of a variable that is not defined. */
export class UndefinedVariable extends Undefined {
  declare readonly name: string;

  constructor(name: string, lenient: boolean) {
    super(`'${name}' is undefined`, lenient, name);
  }

  override fail(): never {
    throw new UndefinedVariableError(this.hint, this.name);
  }
}
