/** An error that the user can fix. The message states the cause and the next step, and contains no secret. */
export class UserError extends Error {
  override readonly name: string = "UserError";
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns a `UserError` rejection as a value. Rethrows other errors, including cancellation. */
export function catchUserError<Result>(promise: Promise<Result>): Promise<Result | UserError> {
  return promise.catch((error: unknown) => {
    if (error instanceof UserError) return error;
    throw error;
  });
}
