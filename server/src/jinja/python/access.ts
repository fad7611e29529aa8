import { dictMethods, listMethods, mappingMethods, setMethods, tupleMethods } from "./collection-methods.ts";
import { Dict, PySet, Range, Tuple } from "./collections.ts";
import { throwTemplateError } from "./errors.ts";
import { consumeSteps, consumeTextSteps } from "./limits.ts";
import { toCodePoints } from "./protocols.ts";
import { expectOptionalInt } from "./signature.ts";
import { stringMethods } from "./string-methods.ts";
import { getTypeName, isFloat, isInt, PyObject, toNumber, Undefined, type Value } from "./values.ts";

/** Python's `getattr`. As in Jinja's sandbox, attributes that start with an underscore are inaccessible. */
export function getOwnAttribute(object: Value, name: string): Value | undefined {
  if (typeof object === "string") {
    consumeTextSteps(object.length);
    return stringMethods.getBoundMethod(object, name);
  }
  if (Array.isArray(object)) return listMethods.getBoundMethod(object, name);
  if (name === "is_integer" && isFloat(object)) return () => Number.isInteger(toNumber(object));
  if (!(object instanceof PyObject) || name.startsWith("_")) return undefined;
  const attribute = object.getAttribute(name);
  if (attribute !== undefined) return attribute;
  if (object instanceof Dict) return dictMethods.getBoundMethod(object, name);
  if (object instanceof PySet) return setMethods.getBoundMethod(object, name);
  if (object instanceof Tuple || object instanceof Range) return tupleMethods.getBoundMethod(object, name);
  return object.isMapping() ? mappingMethods.getBoundMethod(object, name) : undefined;
}

function toSequence(object: Value): string | readonly Value[] | undefined {
  if (Array.isArray(object)) return object;
  if (typeof object === "string") return toCodePoints(object);
  return object instanceof Tuple || object instanceof Range ? object.iterate() : undefined;
}

function getOwnItem(object: Value, key: Value): Value | undefined {
  const sequence = isInt(key) || typeof key === "boolean" ? toSequence(object) : undefined;
  if (sequence !== undefined) return sequence.at(Number(key));
  return object instanceof PyObject ? object.getItem(key) : undefined;
}

/** `object.name` in a template: the attribute, or else the item. */
export function getAttribute(object: Value, name: string): Value | undefined {
  const attribute = getOwnAttribute(object, name);
  return attribute === undefined && object instanceof PyObject ? object.getItem(name) : attribute;
}

/** `object[key]` in a template: the item, or else the attribute. */
export function getItem(object: Value, key: Value): Value | undefined {
  const item = getOwnItem(object, key);
  return item === undefined && typeof key === "string" ? getOwnAttribute(object, key) : item;
}

/** `object[from:to:stride]`; an omitted bound is None. */
export function sliceSequence(object: Value, from: Value, to: Value, stride: Value): Value {
  if (object instanceof Undefined) return object.getItem();
  const sequence =
    toSequence(object) ??
    (object instanceof PyObject && object.size && !object.isMapping() && object.getItem(0) !== undefined
      ? object.iterate?.()
      : undefined) ??
    throwTemplateError(`'${getTypeName(object)}' object is not subscriptable`);
  const step = expectOptionalInt(stride) ?? 1;
  if (step === 0) throwTemplateError("slice step cannot be zero");
  const [lowest, highest] = step > 0 ? [0, sequence.length] : [-1, sequence.length - 1];
  const clampIndex = (bound: Value, defaultIndex: number): number => {
    const index = expectOptionalInt(bound);
    return index === undefined
      ? defaultIndex
      : Math.max(lowest, Math.min(highest, index < 0 ? index + sequence.length : index));
  };
  const [start, end] =
    step > 0
      ? [clampIndex(from, lowest), clampIndex(to, highest)]
      : [clampIndex(from, highest), clampIndex(to, lowest)];
  if (typeof sequence === "string" && step === 1) return sequence.slice(start, end);
  if (object instanceof Range) {
    return new Range(object.start + start * object.step, object.start + end * object.step, object.step * step);
  }
  consumeSteps(Math.max(0, Math.ceil((end - start) / step)));
  const items: Value[] = [];
  for (let index = start; step > 0 ? index < end : index > end; index += step) items.push(sequence[index] ?? null);
  return typeof object === "string" ? items.join("") : object instanceof Tuple ? new Tuple(items) : items;
}
