import type { Location, Span } from "../../base/span.ts";
import { filters } from "../library/filters.ts";
import { globals } from "../library/globals.ts";
import { tests } from "../library/tests.ts";
import { getAttribute, getItem, sliceSequence } from "../python/access.ts";
import { applyOperator, applySign, concatenateValues } from "../python/arithmetic.ts";
import { Dict, Tuple } from "../python/collections.ts";
import { type MacroCall, throwTemplateError } from "../python/errors.ts";
import { consumeSteps } from "../python/limits.ts";
import { evaluateNumberLiteral } from "../python/literal.ts";
import { evaluateComparison, getEntries, isMapping, isTruthy, iterate } from "../python/protocols.ts";
import { repr, str } from "../python/repr.ts";
import {
  type CallContext,
  getTypeName,
  type Kwargs,
  NO_KWARGS,
  PyObject,
  Undefined,
  UndefinedVariable,
  type Value,
} from "../python/values.ts";
import type { Application, Arguments, Binary, Call, Comparison, Expression, Name } from "../syntax/ast.ts";
import { returnFunction } from "./macro.ts";
import type { Scope } from "./scope.ts";

/** A call stack frame: a macro call, or the rendered file at the root. */
export interface Frame {
  readonly name: string;
  readonly file: string;
  readonly lenient: boolean;
  readonly parent: Frame | undefined;
  /** The call site in the parent frame's file; `undefined` for a call from the host. */
  readonly callSpan: Span | undefined;
  readonly depth: number;
}

const NO_ARGS: readonly Value[] = [];

function createLocation(file: string, { start, end }: Span): Location {
  return { file, span: { start, end } };
}

/**
 * Evaluates expressions and tracks the current span for error locations. Hot loops here and in the subclass use
 * indexes instead of iterators or closures, because most of a cold run executes before V8 optimizes those away.
 */
export abstract class ExpressionEvaluator implements CallContext {
  protected frame: Frame;
  private readonly resolve: (name: string) => Value | undefined;
  callNode: Call | undefined = undefined;
  /** The span of the node being evaluated. After an error, this and `frame` keep their values from the throw. */
  protected currentSpan: Span | undefined = undefined;
  /** The text of the set or filter block whose filters are being applied. */
  protected captured = "";

  constructor(frame: Frame, resolve: (name: string) => Value | undefined) {
    this.frame = frame;
    this.resolve = resolve;
  }

  get site(): Location {
    return createLocation(this.frame.file, this.currentSpan ?? { start: 0, end: 0 });
  }

  get outermostSite(): Location {
    let outermost: Frame | undefined;
    for (let { frame } = this; frame.parent; frame = frame.parent) if (frame.callSpan) outermost = frame;
    return outermost?.parent && outermost.callSpan
      ? createLocation(outermost.parent.file, outermost.callSpan)
      : this.site;
  }

  get callStack(): readonly MacroCall[] {
    const calls: MacroCall[] = [];
    for (let { frame } = this; frame.parent; frame = frame.parent) {
      calls.push({ name: frame.name, site: frame.callSpan && createLocation(frame.parent.file, frame.callSpan) });
    }
    return calls.reverse();
  }

  abstract call(callee: Value, args: readonly Value[], kwargs?: Kwargs): Value;

  consumeSteps(steps: number): void {
    consumeSteps(steps);
  }

  createUndefined(hint: string): Undefined {
    return new Undefined(hint, this.frame.lenient);
  }

  protected evaluate(node: Expression, scope: Scope): Value {
    switch (node.kind) {
      case "name":
        return this.resolveName(node, scope);
      case "string":
      case "constant":
        return node.value;
      case "call":
        return this.evaluateCall(this.evaluate(node.callee, scope), node, scope, undefined);
      case "attribute": {
        const object = this.evaluate(node.object, scope);
        this.currentSpan = node;
        const value = getAttribute(object, node.attribute.name);
        return value === undefined ? this.createUndefinedMember(object, node.attribute.name) : value;
      }
      case "binary":
        return this.evaluateBinary(node, scope);
      case "comparison":
        return this.evaluateComparisonChain(node, scope);
      case "subscript": {
        const object = this.evaluate(node.object, scope);
        const key = this.evaluate(node.index, scope);
        this.currentSpan = node;
        const value = getItem(object, key);
        return value === undefined ? this.createUndefinedMember(object, key) : value;
      }
      case "filter":
      case "test":
        return this.applyFilterOrTest(node, this.evaluate(node.operand, scope), scope);
      case "unary": {
        const operand = this.evaluate(node.operand, scope);
        this.currentSpan = node;
        return node.operator === "not" ? !isTruthy(operand) : applySign(node.operator, operand);
      }
      case "number":
        return evaluateNumberLiteral(node);
      case "list":
        return this.evaluateAll(node.items, scope);
      case "tuple":
        return new Tuple(this.evaluateAll(node.items, scope));
      case "dict": {
        const dict = new Dict();
        const { entries } = node;
        consumeSteps(entries.length + 4);
        for (let index = 0, entry = entries[0]; entry; entry = entries[++index]) {
          dict.set(this.evaluate(entry.key, scope), this.evaluate(entry.value, scope));
        }
        return dict;
      }
      case "conditional":
        if (isTruthy(this.evaluate(node.condition, scope))) return this.evaluate(node.consequent, scope);
        if (node.alternative) return this.evaluate(node.alternative, scope);
        return new Undefined("the inline if-expression evaluated to false and no else section was defined");
      case "slice": {
        const object = this.evaluate(node.object, scope);
        const from = this.evaluateSliceBound(node.from, scope);
        const to = this.evaluateSliceBound(node.to, scope);
        const step = this.evaluateSliceBound(node.step, scope);
        this.currentSpan = node;
        return sliceSequence(object, from, to, step);
      }
      case "captured":
        return this.captured;
      case "missing":
        return throwTemplateError("Expected an expression.");
    }
  }

  protected evaluateCall(callee: Value, node: Call, scope: Scope, caller: Value | undefined): Value {
    const args = this.evaluateArgs(node, scope);
    const keywords = this.evaluateKwargs(node, scope);
    this.currentSpan = node;
    this.callNode = node;
    return this.invoke(callee, args, caller === undefined ? keywords : new Map(keywords).set("caller", caller));
  }

  protected invoke(callee: Value, args: readonly Value[], kwargs: Kwargs): Value {
    consumeSteps(1);
    if (typeof callee === "function") return callee(args, kwargs, this);
    if (callee instanceof PyObject && callee.call) return callee.call(args, kwargs, this);
    return throwTemplateError(`'${getTypeName(callee)}' object is not callable`);
  }

  protected applyFilterOrTest(node: Application, operand: Value, scope: Scope): Value {
    const args = this.evaluateArgs(node, scope);
    const kwargs = this.evaluateKwargs(node, scope);
    this.currentSpan = node.name;
    consumeSteps(1);
    const { name } = node.name;
    const method =
      (node.kind === "filter" ? filters : tests).get(name) ?? throwTemplateError(`No ${node.kind} named '${name}'.`);
    return method(operand, args, kwargs, this);
  }

  private resolveName(node: Name, scope: Scope): Value {
    const { name } = node;
    const local = scope.get(name);
    if (local !== undefined) return local;
    if (name === "return") return returnFunction;
    this.currentSpan = node;
    const contextValue = this.resolve(name);
    const value = contextValue === undefined ? globals.get(name) : contextValue;
    if (value !== undefined && !scope.isShadowed(name)) return value;
    return new UndefinedVariable(name, this.frame.lenient);
  }

  private createUndefinedMember(object: Value, key: Value): Undefined {
    const owner = object === null ? "None" : `${getTypeName(object)} object`;
    if (typeof key !== "string") return this.createUndefined(`${owner} has no element ${repr(key)}`);
    return new Undefined(`'${owner}' has no attribute '${key}'`, this.frame.lenient, key);
  }

  private evaluateAll(nodes: readonly Expression[], scope: Scope): Value[] {
    consumeSteps(nodes.length);
    const values = new Array<Value>(nodes.length);
    for (let index = 0, node = nodes[0]; node; node = nodes[++index]) values[index] = this.evaluate(node, scope);
    return values;
  }

  private evaluateSliceBound(node: Expression | undefined, scope: Scope): Value {
    return node ? this.evaluate(node, scope) : null;
  }

  private evaluateArgs({ args, spreadArgs }: Arguments, scope: Scope): readonly Value[] {
    const values = args.length === 0 ? NO_ARGS : this.evaluateAll(args, scope);
    return spreadArgs ? [...values, ...iterate(this.evaluate(spreadArgs, scope))] : values;
  }

  private evaluateKwargs({ kwargs, spreadKwargs }: Arguments, scope: Scope): Kwargs {
    if (kwargs.length === 0 && !spreadKwargs) return NO_KWARGS;
    consumeSteps(kwargs.length);
    const values = new Map<string, Value>();
    for (let index = 0, next = kwargs[0]; next; next = kwargs[++index])
      values.set(next.key.name, this.evaluate(next.value, scope));
    if (!spreadKwargs) return values;
    const mapping = this.evaluate(spreadKwargs, scope);
    this.currentSpan = spreadKwargs;
    if (mapping instanceof Undefined) return mapping.lenient ? values : mapping.fail();
    if (!isMapping(mapping)) throwTemplateError(`argument after ** must be a mapping, not ${getTypeName(mapping)}`);
    for (const [key, value] of getEntries(mapping)) {
      if (typeof key !== "string") throwTemplateError("keywords must be strings");
      if (values.has(key)) throwTemplateError(`got multiple values for keyword argument '${key}'`);
      values.set(key, value);
    }
    return values;
  }

  private evaluateBinary(node: Binary, scope: Scope): Value {
    const { operator } = node;
    consumeSteps(1);
    const left = this.evaluate(node.left, scope);
    if (operator === "and") return isTruthy(left) ? this.evaluate(node.right, scope) : left;
    if (operator === "or") return isTruthy(left) ? left : this.evaluate(node.right, scope);
    const right = this.evaluate(node.right, scope);
    this.currentSpan = node;
    return operator === "~" ? concatenateValues(str(left), str(right)) : applyOperator(operator, left, right);
  }

  private evaluateComparisonChain(node: Comparison, scope: Scope): boolean {
    consumeSteps(node.links.length);
    let left = this.evaluate(node.left, scope);
    for (let index = 0, link = node.links[0]; link; link = node.links[++index]) {
      const right = this.evaluate(link.right, scope);
      this.currentSpan = node;
      if (!evaluateComparison(link.operator, left, right)) return false;
      left = right;
    }
    return true;
  }
}
