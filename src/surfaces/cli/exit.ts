import type { ErrorCode } from "../../domain/errors.ts";
import type { RunView } from "../../domain/views.ts";

export const EXIT = { done: 0, failed: 1, badInput: 2, waiting: 3, denied: 4 } as const;

export const EXIT_OF_ERROR: Record<ErrorCode, number> = {
  invalid: EXIT.badInput,
  not_found: EXIT.badInput,
  conflict: EXIT.failed,
  failed: EXIT.failed,
  waiting: EXIT.waiting,
  denied: EXIT.denied,
};

export function exitOfRun({ status, failure }: RunView): number {
  switch (status) {
    case "failed":
      return failure?.kind === "denied" ? EXIT.denied : EXIT.failed;
    case "cancelled":
      return EXIT.failed;
    case "paused":
    case "needs_approval":
    case "needs_clarification":
      return EXIT.waiting;
    default:
      return EXIT.done;
  }
}
