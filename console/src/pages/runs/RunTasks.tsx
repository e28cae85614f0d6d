import { type ReactNode, useMemo, useState } from "react";
import { revealHidden } from "../../../../src/domain/text.ts";
import type { RunView, TaskView } from "../../../../src/domain/views.ts";
import { useAction } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { TASK_LOOKS, TaskGraph } from "../../graph/TaskGraph.tsx";
import { Badge, Button } from "../../ui/controls.tsx";
import { Section } from "../../ui/layout.tsx";
import { Prompt } from "../../ui/overlays.tsx";
import { TrustBadge } from "../../ui/values.tsx";
import { Result } from "../inbox/call-parts.tsx";
import { actorOf } from "../plans/PlanTasks.tsx";

export const hasStopped = ({ status }: TaskView): boolean =>
  status === "failed" || status === "blocked" || status === "cancelled";

export function SkipTask({ run, task }: { run: RunView; task: TaskView }): ReactNode {
  const { can } = useSession();
  const skip = useAction("runs.skip");
  if (!can("decide") || !run.actions.includes("skip") || !hasStopped(task)) return null;
  return (
    <Button isPending={skip.isPending} onPress={() => skip.mutate({ id: run.id, task: task.id })}>
      Skip {task.id}
    </Button>
  );
}

function CancelTask({ run, task }: { run: RunView; task: TaskView }): ReactNode {
  const { can } = useSession();
  const [asking, setAsking] = useState(false);
  const cancel = useAction("runs.cancel", { inline: true });
  if (!can("work") || !run.actions.includes("steer") || (task.status !== "pending" && task.status !== "running"))
    return null;
  return (
    <>
      <Button onPress={() => setAsking(true)}>Cancel this task</Button>
      {asking && (
        <Prompt
          title={`Cancel ${task.id}?`}
          submit="Cancel the task"
          danger
          onSubmit={() => cancel.mutateAsync({ id: run.id, task: task.id })}
          onClose={() => setAsking(false)}
        >
          <p>Tasks that depend on it are blocked. The others go on.</p>
        </Prompt>
      )}
    </>
  );
}

export function RunTasks({
  run,
  chosen,
  onChoose,
}: {
  run: RunView;
  chosen: string;
  onChoose(id: string): void;
}): ReactNode {
  const drawn = useMemo(
    () =>
      run.tasks.map((task) => {
        // An item of a map, such as `fetch[3]`, hangs from the task that made it.
        const parent = /^(.+)\[\d+\]$/.exec(task.id)?.[1];
        return { ...task, actor: actorOf(task), dependencies: parent ? [parent] : task.dependencies };
      }),
    [run.tasks],
  );
  const task = run.tasks.find(({ id }) => id === chosen);
  const done = run.tasks.filter(({ status }) => status === "completed" || status === "skipped").length;
  return (
    <Section title="Tasks" actions={<span className="muted">{`${done} of ${run.tasks.length} done`}</span>}>
      <TaskGraph tasks={drawn} chosen={chosen} onChoose={onChoose} />
      {task && (
        <div className="card stack tight">
          <div className="row wrap">
            <strong>{task.id}</strong>
            <Badge tone={TASK_LOOKS[task.status][1]}>{task.status}</Badge>
            {task.output !== null && <TrustBadge trust={task.trust} />}
            <span className="grow muted">{actorOf(task)}</span>
            <SkipTask run={run} task={task} />
            <CancelTask run={run} task={task} />
          </div>
          {task.reason && <p className="prewrap">{revealHidden(task.reason)}</p>}
          {task.output !== null && <Result content={task.output} />}
        </div>
      )}
    </Section>
  );
}
