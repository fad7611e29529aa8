import { PyObject, TemplateError } from "../../jinja/index.ts";
import type { DiagnosticDetails, Lookup, Uncertainty } from "../api.ts";

/** Thrown when evaluation requires an unavailable value. It does not indicate an error in the template. */
export class UnknownValueError extends TemplateError {
  readonly uncertainty: Uncertainty;
  readonly requiredLookup: Lookup | undefined;

  /** A string `reason` is the message of a `requires-dbt` uncertainty. */
  constructor(reason: Uncertainty | string, requiredLookup?: Lookup) {
    const uncertainty: Uncertainty = typeof reason === "string" ? { code: "requires-dbt", message: reason } : reason;
    super(uncertainty.message);
    this.uncertainty = uncertainty;
    this.requiredLookup = requiredLookup;
  }
}

/** A template error with a specific diagnostic `code`. */
export class DbtError extends TemplateError {
  readonly code: string;
  readonly details: DiagnosticDetails | undefined;

  constructor(code: string, message: string, details?: DiagnosticDetails) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

/** A placeholder that can be assigned and passed. Any operation on it throws `UnknownValueError`. */
export class UnknownValue extends PyObject {
  private readonly reason: string;
  readonly typeName: string = "unknown";

  constructor(reason: string) {
    super();
    this.reason = reason;
  }

  private throwUnknown(): never {
    throw new UnknownValueError(this.reason);
  }

  override getAttribute(): never {
    this.throwUnknown();
  }
  override getItem(): never {
    this.throwUnknown();
  }
  override repr(): never {
    this.throwUnknown();
  }
  override equals(): never {
    this.throwUnknown();
  }
  override iterate(): never {
    this.throwUnknown();
  }
  override size(): never {
    this.throwUnknown();
  }
  override call(): never {
    this.throwUnknown();
  }
  override compare(): never {
    this.throwUnknown();
  }
  override applyOperator(): never {
    this.throwUnknown();
  }
}

/** Runs `action` and returns the `TemplateError` that it throws, if any. Other errors propagate. */
export function catchTemplateError(action: () => unknown): TemplateError | undefined {
  try {
    action();
    return undefined;
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw error;
  }
}
