/** A failure that the user can act on. Its message is shown as it stands, with no stack trace. */
export class UserError extends Error {
  override readonly name = "UserError";
}

/** Running has shown that a result is not good enough. It is a verdict and no failure, so the command exits with 1. */
export class Rejection extends UserError {}

/** The result of `work`, or nothing if it throws a `UserError`, as it does for a file that cannot be read. */
export function unlessUserError<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Unwraps a value that an invariant guarantees. A failure here is our bug, never the user's. */
export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`Internal error: ${what} is missing.`);
  return value;
}
