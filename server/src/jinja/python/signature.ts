import { throwTemplateError } from "./errors.ts";
import {
  type Callable,
  type CallContext,
  getTypeName,
  isInt,
  type Kwargs,
  toNumber,
  Undefined,
  type Value,
} from "./values.ts";

/** The argument tuple for the parameters `Names`. A name that ends in `?` is optional. */
export type BoundArguments<Names extends readonly string[]> = {
  readonly [Index in keyof Names]: Names[Index] extends `${string}?` ? Value | undefined : Value;
};

/** A function with a receiver: a method, a filter or a test. */
export type Method<Self> = (self: Self, args: readonly Value[], kwargs: Kwargs, context: CallContext) => Value;

/** Matches arguments to parameters as Python does. */
export function bindArguments<const Names extends readonly string[]>(
  name: string,
  parameters: Names,
  args: readonly Value[],
  kwargs: Kwargs,
): BoundArguments<Names> {
  if (args.length > parameters.length) {
    throwTemplateError(`${name}() takes at most ${parameters.length} argument(s) but ${args.length} were given`);
  }
  let bound: readonly (Value | undefined)[] = args;
  if (kwargs.size > 0) {
    const filled: (Value | undefined)[] = [...args];
    for (const [key, value] of kwargs) {
      const index = parameters.findIndex((parameter) => parameter === key || parameter === `${key}?`);
      if (index === -1) throwTemplateError(`${name}() got an unexpected keyword argument '${key}'`);
      if (index < args.length) throwTemplateError(`${name}() got multiple values for argument '${key}'`);
      filled[index] = value;
    }
    bound = filled;
  }
  for (let index = args.length; index < parameters.length; index++) {
    if (bound[index] === undefined && !parameters[index]?.endsWith("?")) {
      throwTemplateError(`${name}() missing required argument '${parameters[index]}'`);
    }
  }
  return bound as BoundArguments<Names>;
}

export function defineFunction<const Names extends readonly string[]>(
  name: string,
  parameters: Names,
  body: (args: BoundArguments<Names>, context: CallContext) => Value,
): Callable {
  return (args, kwargs, context) => body(bindArguments(name, parameters, args, kwargs), context);
}

/** The methods of one type, by name. */
export class MethodTable<Self> {
  private readonly methods = new Map<string, Method<Self>>();

  get(name: string): Method<Self> | undefined {
    return this.methods.get(name);
  }

  getNames(): string[] {
    return [...this.methods.keys()];
  }

  /** Returns the method `name` bound to `self`. */
  getBoundMethod(self: Self, name: string): Callable | undefined {
    const method = this.methods.get(name);
    return method && ((args, kwargs, context) => method(self, args, kwargs, context));
  }

  /** `names` is the method name and its aliases, separated by spaces. */
  define<const Names extends readonly string[]>(
    names: string,
    parameters: Names,
    body: (self: Self, args: BoundArguments<Names>, context: CallContext) => Value,
  ): this {
    for (const name of names.split(" ")) {
      this.methods.set(name, (self, args, kwargs, context) =>
        body(self, bindArguments(name, parameters, args, kwargs), context),
      );
    }
    return this;
  }

  defineVariadic(name: string, method: Method<Self>): this {
    this.methods.set(name, method);
    return this;
  }
}

export function expectString(value: Value): string {
  return typeof value === "string" ? value : throwTemplateError(`expected a string, not ${getTypeName(value)}`);
}

export function expectInt(value: Value): number {
  if (isInt(value) || typeof value === "boolean") return Number(value);
  return throwTemplateError(`'${getTypeName(value)}' object cannot be interpreted as an integer`);
}

/** For a parameter where None is equivalent to omitting the argument. */
export function expectOptionalInt(value: Value | undefined): number | undefined {
  return value === undefined || value === null ? undefined : expectInt(value);
}

export function expectNumber(value: Value): number {
  if (value instanceof Undefined) value.fail();
  return toNumber(value) ?? throwTemplateError(`must be real number, not ${getTypeName(value)}`);
}
