import { STATUS_CODES } from "node:http";
import { type ErrorCode, ReeveError } from "../../domain/errors.ts";
import { type Problem as InputProblem, InvalidInput } from "../../domain/parse.ts";
import type { Services } from "../../services/context.ts";

/** RFC 9457, with Reeve's own code. */
export interface Problem {
  title: string;
  status: number;
  detail: string;
  code: ErrorCode;
  runId?: string;
  problems?: readonly InputProblem[];
}

const MAX_DETAIL_CHARS = 4000;
const MAX_PROBLEMS = 100;

const STATUS_OF_ERROR: Record<ErrorCode, number> = {
  invalid: 400,
  denied: 403,
  not_found: 404,
  conflict: 409,
  waiting: 409,
  failed: 500,
};

/** A refusal for which HTTP has a status of its own. */
export class HttpError extends ReeveError {
  readonly status: number;
  readonly headers: Record<string, string>;

  constructor(status: number, code: ErrorCode, message: string, headers: Record<string, string> = {}) {
    super(code, message);
    this.status = status;
    this.headers = headers;
  }
}

export function wrongMethod(method: string, allowed: readonly string[]): HttpError {
  const message = `This address takes ${allowed.join(" or ")}, not ${method}.`;
  return new HttpError(405, "invalid", message, { Allow: allowed.join(", ") });
}

/** An error that was not written for the caller goes to the server's log, and only there. */
export function problemOf({ report, redactor }: Services, error: unknown): Problem {
  if (!(error instanceof ReeveError)) report(error);
  const known = error instanceof ReeveError ? error : new ReeveError("failed", "The server failed. Its log says why.");
  const status = known instanceof HttpError ? known.status : STATUS_OF_ERROR[known.code];
  return {
    title: STATUS_CODES[status] ?? "Error",
    status,
    detail: redactor.text(known.message).slice(0, MAX_DETAIL_CHARS),
    code: known.code,
    runId: known.runId,
    problems:
      known instanceof InvalidInput
        ? known.problems.slice(0, MAX_PROBLEMS).map(({ path, message }) => ({ path, message: redactor.text(message) }))
        : undefined,
  };
}

export function problemResponse(services: Services, error: unknown): Response {
  const problem = problemOf(services, error);
  return new Response(JSON.stringify(problem), {
    status: problem.status,
    headers: { "Content-Type": "application/problem+json", ...(error instanceof HttpError && error.headers) },
  });
}
