import { TemplateError } from "../python/errors.ts";
import { type Callable, type CallContext, type Kwargs, PyObject, type Value } from "../python/values.ts";
import type { Definition, Template } from "../syntax/ast.ts";
import type { Block } from "../syntax/blocks.ts";
import { parseTemplate } from "../syntax/parser.ts";

/** The evaluator interface that `Macro.call` requires. */
export interface MacroRunner extends CallContext {
  runMacro(macro: Macro, args: readonly Value[], kwargs: Kwargs): Value;
}

/** A project or package macro, parsed lazily. It stores no context, so all nodes share one instance. */
export class Macro extends PyObject {
  readonly file: string;
  readonly source: string;
  readonly block: Block;
  readonly typeName: string = "Macro";
  readonly name: string;
  private parsed: Template | undefined = undefined;

  constructor(file: string, source: string, block: Block) {
    super();
    this.file = file;
    this.source = source;
    this.block = block;
    this.name = block.name.name;
  }

  /** The parsed range of `source` that defines this macro. */
  get template(): Template {
    this.parsed ??= parseTemplate(this.source, this.file, this.block);
    return this.parsed;
  }

  get definition(): Definition | undefined {
    const first = this.template.body[0];
    return first?.kind === "definition" ? first : undefined;
  }

  override call(args: readonly Value[], kwargs: Kwargs, context: CallContext): Value {
    return (context as MacroRunner).runMacro(this, args, kwargs);
  }

  override repr(): string {
    return `<Macro '${this.name}'>`;
  }
}

/** Thrown by a `return()` nested in an expression, to propagate `value` to the enclosing macro call. */
export class ReturnSignal {
  readonly value: Value;

  constructor(value: Value) {
    this.value = value;
  }
}

export const returnFunction: Callable = (args, kwargs) => {
  const value = args.length === 1 ? args[0] : args.length === 0 ? kwargs.get("data") : undefined;
  throw value === undefined ? new TemplateError("return() takes exactly one argument") : new ReturnSignal(value);
};
