import { Namespace } from "../library/globals.ts";
import { Dict, Tuple } from "../python/collections.ts";
import { TemplateError, throwTemplateError } from "../python/errors.ts";
import { consumeSteps, LIMITS, runWithStepBudget, throwLimitError } from "../python/limits.ts";
import { isTruthy, unpack } from "../python/protocols.ts";
import { type Callable, type Kwargs, NO_KWARGS, type Value } from "../python/values.ts";
import type {
  Body,
  Capture,
  Expression,
  ExpressionStatement,
  For,
  Routine,
  Statement,
  Template,
} from "../syntax/ast.ts";
import { ExpressionEvaluator, type Frame } from "./expression-evaluator.ts";
import { Loop } from "./loop.ts";
import { type Macro, type MacroRunner, ReturnSignal, returnFunction } from "./macro.ts";
import { Output } from "./output.ts";
import { Scope } from "./scope.ts";

export interface EvaluationOptions {
  /** Resolves the free variables of the template and of every macro that it calls. Called on each use. */
  readonly resolve: (name: string) => Value | undefined;
  /** Whether undefined names may be called and indexed. As in dbt, this does not apply inside project macros. */
  readonly lenient?: boolean;
}

const STEPS_PER_CALL = 12;

/** The control flow that exited a body early; `undefined` for normal completion. */
type Exit = "break" | "continue" | ReturnSignal | undefined;

/** Executes statements and macros. Each render uses a new instance. */
export class Evaluator extends ExpressionEvaluator implements MacroRunner {
  constructor(file: string, options: EvaluationOptions) {
    const lenient = options.lenient === true;
    super({ name: "", file, lenient, parent: undefined, callSpan: undefined, depth: 0 }, options.resolve);
  }

  renderTo(template: Template, output: Output): void {
    this.runGuarded(() => {
      this.checkSyntax(template);
      this.runTopLevel(template.body, new Scope(undefined, template.body), output);
    });
  }

  /** Runs `callback` with a step budget, and converts errors caused by the template to a located `TemplateError`. */
  runGuarded<Result>(callback: () => Result): Result {
    try {
      return runWithStepBudget(callback);
    } catch (error) {
      throw this.attachLocation(
        error instanceof ReturnSignal ? new TemplateError("Cannot call return() outside a macro.") : error,
      );
    }
  }

  /** Restores the current frame and span afterwards, because the host may catch an error and continue. */
  call(callee: Value, args: readonly Value[], kwargs: Kwargs = NO_KWARGS): Value {
    const { frame, currentSpan, callNode } = this;
    try {
      return this.invoke(callee, args, kwargs);
    } catch (error) {
      throw this.attachLocation(error);
    } finally {
      this.frame = frame;
      this.currentSpan = currentSpan;
      this.callNode = callNode;
    }
  }

  runMacro(macro: Macro, args: readonly Value[], kwargs: Kwargs): Value {
    const { frame, currentSpan, callNode } = this;
    const output = new Output();
    let exit: Exit;
    try {
      const { definition, template } = macro;
      const mismatch = definition && describeMismatch(macro.name, definition, args, kwargs);
      if (mismatch && template.errors.length === 0) throwTemplateError(mismatch);
      this.pushFrame(macro.name, macro.file, false);
      this.checkSyntax(template);
      if (definition) exit = this.runRoutine(definition, args, kwargs, undefined, output);
    } catch (error) {
      if (!(error instanceof ReturnSignal)) throw this.attachLocation(error);
      exit = error;
    } finally {
      this.frame = frame;
      this.currentSpan = currentSpan;
      this.callNode = callNode;
    }
    return exit instanceof ReturnSignal ? exit.value : output.text;
  }

  private attachLocation(error: unknown): unknown {
    // JavaScript throws RangeError on stack overflow, and when a string or array exceeds its maximum length.
    const normalized =
      error instanceof RangeError
        ? new TemplateError(
            `Template exceeds a stack or size limit (${error.message}). Check for unbounded recursion.`,
            "limit",
          )
        : error;
    if (normalized instanceof TemplateError && !normalized.location && (this.currentSpan || this.frame.parent)) {
      normalized.location = this.site;
      normalized.callStack = this.callStack;
    }
    return normalized;
  }

  private checkSyntax({ errors }: Template): void {
    const first = errors[0];
    if (!first) return;
    this.currentSpan = first;
    throw new TemplateError(first.message, "syntax");
  }

  private pushFrame(name: string, file: string, lenient: boolean): void {
    const { frame: parent, currentSpan: callSpan } = this;
    if (parent.depth >= LIMITS.depth) {
      throwLimitError(`Macro call depth exceeds ${LIMITS.depth} at '${name}'. Check for unbounded recursion.`);
    }
    this.frame = { name, file, lenient, parent, callSpan, depth: parent.depth + 1 };
  }

  private runRoutine(
    routine: Routine,
    args: readonly Value[],
    kwargs: Kwargs,
    outer: Scope | undefined,
    output: Output,
  ): Exit {
    const { parameters } = routine;
    const scope = new Scope(outer, routine.body);
    consumeSteps(parameters.length + STEPS_PER_CALL);
    for (let index = 0, parameter = parameters[0]; parameter; parameter = parameters[++index]) {
      const { name } = parameter;
      const argument = index < args.length ? args[index] : kwargs.get(name);
      scope.set(name, argument === undefined ? this.createUndefined(`parameter '${name}' was not provided`) : argument);
    }
    // A default expression can read the other parameters; its parameter shadows a context variable of the same name.
    for (let index = args.length, parameter = parameters[index]; parameter; parameter = parameters[++index]) {
      const { name, default: fallback } = parameter;
      if (fallback && !kwargs.has(name)) scope.set(name, this.evaluate(fallback, scope));
    }
    if (routine.usesVarargs) scope.set("varargs", new Tuple(args.slice(parameters.length)));
    if (routine.usesKwargs)
      scope.set("kwargs", new Dict([...kwargs].filter(([key]) => !acceptsKeyword(routine, key, args.length))));
    if (routine.usesCaller) scope.set("caller", kwargs.get("caller") ?? this.createUndefined("No caller defined"));
    return this.runBody(routine.body, scope, output);
  }

  /** Creates a callable for an inline macro or call block body, which captures the scope `outer`. */
  private createClosure(name: string, routine: Routine, outer: Scope): Callable {
    const definingFrame = this.frame;
    return (args, kwargs) => {
      const mismatch = describeMismatch(name, routine, args, kwargs);
      if (mismatch) throwTemplateError(mismatch);
      return this.runInFrame(name, definingFrame, (output) => this.runRoutine(routine, args, kwargs, outer, output));
    };
  }

  private runInFrame(name: string, definingFrame: Frame, callback: (output: Output) => Exit): string {
    const { frame, currentSpan } = this;
    const output = new Output();
    this.pushFrame(name, definingFrame.file, definingFrame.lenient);
    const exit = callback(output);
    if (exit instanceof ReturnSignal) throw exit;
    this.frame = frame;
    this.currentSpan = currentSpan;
    return output.text;
  }

  private runTopLevel(body: Body, scope: Scope, output: Output): void {
    const exit = this.runBody(body, scope, output);
    if (exit instanceof ReturnSignal) throw exit;
  }

  private runBody(body: Body, scope: Scope, output: Output): Exit {
    consumeSteps(body.length);
    for (let index = 0, node = body[0]; node; node = body[++index]) {
      if (node.kind === "text") {
        output.writeLiteral(node);
      } else {
        this.currentSpan = node;
        const exit = this.executeStatement(node, scope, output);
        if (exit) return exit;
      }
    }
    return undefined;
  }

  private executeStatement(node: Exclude<Statement, { kind: "text" }>, scope: Scope, output: Output): Exit {
    switch (node.kind) {
      case "output":
      case "do":
        return this.executeExpressionStatement(node, scope, output);
      case "if":
        for (let index = 0, branch = node.branches[0]; branch; branch = node.branches[++index]) {
          if (isTruthy(this.evaluate(branch.condition, scope))) return this.runBody(branch.body, scope, output);
        }
        return this.runBody(node.elseBody, scope, output);
      case "set":
        this.assign(node.target, this.evaluate(node.value, scope), scope);
        return undefined;
      case "for":
        return this.executeLoop(node, this.evaluate(node.iterable, scope), 0, scope, output);
      case "capture":
        return this.executeCapture(node, scope, output);
      case "callBlock":
        if (node.call.kind === "call") {
          const callee = this.evaluate(node.call.callee, scope);
          output.writeValue(
            this.evaluateCall(callee, node.call, scope, this.createClosure("caller", node, scope)),
            node,
          );
        }
        return undefined;
      case "with": {
        const inner = new Scope(scope, node.body);
        for (const { target, value } of node.assignments) this.assign(target, this.evaluate(value, scope), inner);
        return this.runBody(node.body, inner, output);
      }
      case "definition":
        if (node.tag === "snapshot") return this.runBody(node.body, scope, output);
        // dbt prefixes macro names when parsing, so a macro defined in a model cannot be called by its declared name.
        if (node.tag === "macro")
          scope.set(`dbt_macro__${node.name.name}`, this.createClosure(node.name.name, node, scope));
        return undefined;
      case "break":
      case "continue":
        return node.kind;
    }
  }

  private executeExpressionStatement(node: ExpressionStatement, scope: Scope, output: Output): Exit {
    const { expression } = node;
    let value: Value;
    if (expression.kind === "call") {
      const callee = this.evaluate(expression.callee, scope);
      // Fast path: nearly every return() is a complete statement, which avoids the cost of an exception.
      const returned = callee === returnFunction && expression.args.length === 1 ? expression.args[0] : undefined;
      if (returned) return new ReturnSignal(this.evaluate(returned, scope));
      value = this.evaluateCall(callee, expression, scope, undefined);
    } else {
      value = this.evaluate(expression, scope);
    }
    if (node.kind === "output") output.writeValue(value, node);
    return undefined;
  }

  private assign(target: Expression, value: Value, scope: Scope): void {
    if (target.kind === "name") {
      scope.set(target.name, value);
    } else if (target.kind === "tuple") {
      this.currentSpan = target;
      const values = unpack(value, target.items.length);
      for (const [index, item] of target.items.entries()) this.assign(item, values[index] ?? null, scope);
    } else if (target.kind === "attribute") {
      const object = this.evaluate(target.object, scope);
      this.currentSpan = target;
      if (!(object instanceof Namespace)) throwTemplateError("cannot assign attribute on non-namespace object");
      object.attributes.set(target.attribute.name, value);
    }
  }

  private executeCapture(node: Capture, scope: Scope, output: Output): Exit {
    const buffer = new Output();
    const exit = this.runBody(node.body, new Scope(scope, node.body), buffer);
    if (exit) return exit;
    this.captured = buffer.text;
    const value = this.evaluate(node.value, scope);
    if (node.target) this.assign(node.target, value, scope);
    else output.writeValue(value, node);
    return undefined;
  }

  private executeLoop(node: For, iterable: Value, depth: number, scope: Scope, output: Output): Exit {
    const { target, condition } = node;
    const { frame } = this;
    this.currentSpan = node.iterable;
    // Items are filtered lazily, because the body may mutate values that the condition reads.
    const predicate =
      condition &&
      ((item: Value): boolean => {
        const conditionScope = new Scope(scope, node.body);
        this.assign(target, item, conditionScope);
        return isTruthy(this.evaluate(condition, conditionScope));
      });
    const recurse = node.recursive
      ? (items: Value): string =>
          this.runInFrame("loop", frame, (inner) => this.executeLoop(node, items, depth + 1, scope, inner))
      : undefined;
    const loop = new Loop(iterable, predicate, depth, recurse);
    let completedIteration = false;
    for (let item = loop.advance(); item !== undefined; item = loop.advance()) {
      consumeSteps(1);
      const iterationScope = new Scope(scope, node.body);
      iterationScope.set("loop", loop);
      this.assign(target, item, iterationScope);
      const exit = this.runBody(node.body, iterationScope, output);
      if (exit === "break") break;
      if (exit instanceof ReturnSignal) return exit;
      completedIteration ||= !exit;
    }
    return completedIteration || node.elseBody.length === 0
      ? undefined
      : this.runBody(node.elseBody, new Scope(scope, node.elseBody), output);
  }
}

function acceptsKeyword({ parameters, usesCaller }: Routine, keyword: string, positionalCount: number): boolean {
  for (let index = positionalCount; index < parameters.length; index++)
    if (parameters[index]?.name === keyword) return true;
  return usesCaller && keyword === "caller";
}

function describeMismatch(name: string, routine: Routine, args: readonly Value[], kwargs: Kwargs): string | undefined {
  if (!routine.usesKwargs && kwargs.size > 0) {
    for (const key of kwargs.keys()) {
      if (!acceptsKeyword(routine, key, args.length)) return `macro '${name}' takes no keyword argument '${key}'`;
    }
  }
  const maxArgs = routine.parameters.length;
  return args.length > maxArgs && !routine.usesVarargs
    ? `macro '${name}' takes not more than ${maxArgs} argument(s)`
    : undefined;
}
