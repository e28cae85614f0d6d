import { LifeBuoy } from "lucide-react";
import type { ReactNode } from "react";
import type { Failure } from "../../../../src/domain/events.ts";
import { excerpt } from "../../../../src/domain/text.ts";
import type { RunView } from "../../../../src/domain/views.ts";
import { TaskMark } from "../../graph/TaskGraph.tsx";
import { RunActions } from "../../ui/run-controls.tsx";
import { Message } from "../../ui/values.tsx";
import { hasStopped, SkipTask } from "./RunTasks.tsx";

const MAX_TASKS_SHOWN = 6;
const MAX_REASON_CHARS = 600;

const CAUSES: Record<Failure["kind"], string> = {
  model: "The model could not answer",
  budget: "It has spent its budget",
  repetition: "An agent was going in circles",
  task: "A task failed",
  denied: "Something that it needed was denied",
  cancelled: "Work was cancelled",
  checks: "Its checks do not pass",
  crash: "Its process kept dying",
  workspace: "Its working copy could not be used",
  internal: "Reeve met an error of its own",
};

export function Recovery({ run, failure }: { run: RunView; failure: Failure }): ReactNode {
  const stopped = run.tasks.length > 1 ? run.tasks.filter(hasStopped) : [];
  // The causes come before the tasks that they block.
  stopped.sort((a, b) => Number(a.status === "blocked") - Number(b.status === "blocked"));
  return (
    <section className="card stack callout" data-tone="danger" aria-label="Recovery">
      <h2 className="row">
        <LifeBuoy size={15} className="mark" aria-hidden />
        {CAUSES[failure.kind]}
      </h2>
      {(failure.kind !== "task" || stopped.length === 0) && (
        <p className="prewrap">
          <Message text={failure.message} />
        </p>
      )}
      {stopped.slice(0, MAX_TASKS_SHOWN).map((task) => (
        <div key={task.id} className="row">
          <TaskMark status={task.status} />
          <strong>{task.id}</strong>
          <span className="grow prewrap">
            <Message text={excerpt(task.reason ?? task.status, MAX_REASON_CHARS)} />
          </span>
          {task.status !== "blocked" && <SkipTask run={run} task={task} />}
        </div>
      ))}
      {stopped.length > MAX_TASKS_SHOWN && <p className="muted">And {stopped.length - MAX_TASKS_SHOWN} more.</p>}
      {(run.actions.includes("retry") || run.actions.includes("resume")) && (
        <div className="row wrap">
          <RunActions run={run} except={["skip", "steer", "cancel", "apply", "undo"]} />
          <span className="muted">
            What has finished is kept{run.actions.includes("retry") && ", and the budget starts afresh"}.
          </span>
        </div>
      )}
    </section>
  );
}
