import { type Callable, type CallContext, type Kwargs, PyObject, type Value } from "./values.ts";

/** A Python module: a fixed set of attributes. */
export class Module extends PyObject {
  protected readonly name: string;
  private readonly attributes: Readonly<Record<string, Value>>;
  readonly typeName: string = "module";

  constructor(name: string, attributes: Readonly<Record<string, Value>>) {
    super();
    this.name = name;
    this.attributes = attributes;
  }

  override getAttribute(name: string): Value | undefined {
    return Object.hasOwn(this.attributes, name) ? this.attributes[name] : undefined;
  }

  override repr(): string {
    return `<module '${this.name}'>`;
  }
}

/** A Python class: a callable constructor with class attributes. */
export class PyClass extends Module {
  private readonly construct: Callable;
  override readonly typeName: string = "type";

  constructor(name: string, construct: Callable, attributes: Readonly<Record<string, Value>>) {
    super(name, attributes);
    this.construct = construct;
  }

  override call(args: readonly Value[], kwargs: Kwargs, context: CallContext): Value {
    return this.construct(args, kwargs, context);
  }

  override repr(): string {
    return `<class '${this.name}'>`;
  }
}
