import { UserError } from "../base/user-error.ts";

/** The caller aborted the operation, or the service was closed. */
export class CancelledError extends Error {
  override readonly name: string = "AbortError";

  constructor() {
    super("Cancelled.");
  }
}

/** The text of `file` changed during an operation whose arguments or result contain offsets into it. */
export class ContentModifiedError extends UserError {
  constructor(file: string) {
    super(`${file} changed while the result was being computed. Try again.`);
  }
}
