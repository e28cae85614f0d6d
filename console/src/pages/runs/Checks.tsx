import type { ReactNode } from "react";
import { revealHidden } from "../../../../src/domain/text.ts";
import type { CheckView } from "../../../../src/domain/views.ts";
import { TaskMark } from "../../graph/TaskGraph.tsx";
import { Badge } from "../../ui/controls.tsx";
import { Exact } from "../../ui/values.tsx";

const STATES = { passed: "completed", failed: "failed", pending: "pending" } as const;

export function CheckLine({ check }: { check: Omit<CheckView, "output"> }): ReactNode {
  const { command, status, attempts, failedBefore } = check;
  return (
    <span className="check-line">
      <TaskMark status={STATES[status]} />
      <span>
        <span className="mono prewrap">{revealHidden(command)}</span>{" "}
        <span className="muted">
          {status === "pending" ? "not run" : status}
          {attempts > 1 && ` on attempt ${attempts}`}
        </span>{" "}
        {failedBefore && <Badge tone="warning">Failed before the run</Badge>}
      </span>
    </span>
  );
}

export function Checks({ checks }: { checks: readonly CheckView[] }): ReactNode {
  if (checks.length === 0)
    return (
      <div className="note" data-tone="warning">
        This run has no checks, so its changes are unverified.
      </div>
    );
  return (
    <div className="divided checks">
      {checks.map((check) => (
        <details key={check.command} open={check.status === "failed"}>
          <summary>
            <CheckLine check={check} />
          </summary>
          <Exact value={check.output ?? "It has given no output yet."} />
        </details>
      ))}
    </div>
  );
}
