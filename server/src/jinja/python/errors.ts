import type { Location } from "../../base/span.ts";

export interface MacroCall {
  readonly name: string;
  /** The call site; `undefined` if the host called the macro from outside a template. */
  readonly site: Location | undefined;
}

export type TemplateErrorKind = "syntax" | "undefined" | "runtime" | "limit";

/** A template error. Hosts may throw it or a subclass; the evaluator sets `location` and `callStack`. */
export class TemplateError extends Error {
  readonly kind: TemplateErrorKind;
  override readonly name: string = "TemplateError";
  /** The innermost location, which may be in a macro's file. */
  location: Location | undefined;
  /** The macro calls that led to `location`, outermost first. */
  callStack: readonly MacroCall[] = [];

  constructor(message: string, kind: TemplateErrorKind = "runtime") {
    super(message);
    this.kind = kind;
  }

  /** The location in the rendered file. */
  get outermostLocation(): Location | undefined {
    return this.callStack[0]?.site ?? this.location;
  }
}

/** An invalid operation on a variable that is not defined. */
export class UndefinedVariableError extends TemplateError {
  readonly variableName: string;

  constructor(message: string, variableName: string) {
    super(message, "undefined");
    this.variableName = variableName;
  }
}

export function throwTemplateError(message: string): never {
  throw new TemplateError(message);
}
