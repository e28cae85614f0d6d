/**
 * Whose fault it is, which each surface turns into its own status:
 * - `invalid`, `not_found`: the caller's input
 * - `conflict`: the input was fine, but the thing has changed or is in the wrong state
 * - `denied`: a rule or a person said no
 * - `waiting`: a person must act first
 * - `failed`: the machine, a provider or the work itself
 */
export type ErrorCode = "invalid" | "not_found" | "conflict" | "denied" | "waiting" | "failed";

/** An error whose message is written for the person, or the model, that caused it. */
export class ReeveError extends Error {
  override readonly name = "ReeveError";
  readonly code: ErrorCode;
  /** The run that the error is about, where the caller could not know it yet. */
  readonly runId: string | undefined;

  constructor(code: ErrorCode, message: string, options: { cause?: unknown; runId?: string } = {}) {
    super(message, options);
    this.code = code;
    this.runId = options.runId;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For lookups that the journal's own order guarantees; a miss is a bug in Reeve. */
export function present<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`Internal error: ${what} is missing`);
  return value;
}
