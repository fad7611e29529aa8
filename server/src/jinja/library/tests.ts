import { applyOperator } from "../python/arithmetic.ts";
import { Range, Tuple } from "../python/collections.ts";
import { equals, evaluateComparison, isIterable, isMapping } from "../python/protocols.ts";
import { str } from "../python/repr.ts";
import { MethodTable } from "../python/signature.ts";
import { isLower, isUpper } from "../python/string-methods.ts";
import { isFloat, isInt, PyObject, toNumber, Undefined, type Value } from "../python/values.ts";

/** True for any value with a length and item access, including dicts and Undefined. */
function isSequence(value: Value): boolean {
  if (!(value instanceof PyObject)) return isIterable(value);
  if (value instanceof Tuple || value instanceof Range) return true;
  return value.size !== undefined && value.getItem !== PyObject.prototype.getItem;
}

export const tests: MethodTable<Value> = new MethodTable<Value>()
  .define("defined", [], (value) => !(value instanceof Undefined))
  .define("undefined", [], (value) => value instanceof Undefined)
  .define("none", [], (value) => value === null)
  .define("boolean", [], (value) => typeof value === "boolean")
  .define("true", [], (value) => value === true)
  .define("false", [], (value) => value === false)
  .define("integer", [], isInt)
  .define("float", [], isFloat)
  .define("number", [], (value) => toNumber(value) !== undefined)
  .define("string", [], (value) => typeof value === "string")
  .define("mapping", [], isMapping)
  .define("iterable", [], isIterable)
  .define("sequence", [], isSequence)
  .define("callable", [], (value) => typeof value === "function" || (value instanceof PyObject && !!value.call))
  .define("sameas", ["other"], (value, [other]) => value === other)
  .define("escaped", [], () => false)
  .define("lower", [], (value) => isLower(str(value)))
  .define("upper", [], (value) => isUpper(str(value)))
  .define("odd", [], (value) => equals(applyOperator("%", value, 2), 1))
  .define("even", [], (value) => equals(applyOperator("%", value, 2), 0))
  .define("divisibleby", ["num"], (value, [divisor]) => equals(applyOperator("%", value, divisor), 0))
  .define("in", ["seq"], (value, [container]) => evaluateComparison("in", value, container))
  .define("== eq equalto", ["other"], (value, [other]) => evaluateComparison("==", value, other))
  .define("!= ne", ["other"], (value, [other]) => evaluateComparison("!=", value, other))
  .define("< lt lessthan", ["other"], (value, [other]) => evaluateComparison("<", value, other))
  .define("<= le", ["other"], (value, [other]) => evaluateComparison("<=", value, other))
  .define("> gt greaterthan", ["other"], (value, [other]) => evaluateComparison(">", value, other))
  .define(">= ge", ["other"], (value, [other]) => evaluateComparison(">=", value, other))
  .define("test", [], (name) => typeof name === "string" && tests.get(name) !== undefined);
