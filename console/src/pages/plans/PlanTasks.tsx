import { type ReactNode, useMemo, useState } from "react";
import type { Condition, Task } from "../../../../src/domain/plan.ts";
import { revealHidden } from "../../../../src/domain/text.ts";
import { useParam } from "../../app/address.ts";
import { TaskGraph } from "../../graph/TaskGraph.tsx";
import { Badge, Button } from "../../ui/controls.tsx";
import { Section } from "../../ui/layout.tsx";
import { Arguments, textOf } from "../inbox/call-parts.tsx";

const PAGE = 50;

export function actorOf(task: { tool?: string; agent?: string }): string {
  return task.tool ?? (task.agent ? `${task.agent} agent` : "best-suited agent");
}

function conditionInWords(when: Condition): string {
  if (typeof when === "string") return when;
  const { value, equals, notEquals } = when;
  const tests = [
    equals !== undefined && `is ${JSON.stringify(equals)}`,
    notEquals !== undefined && `is not ${JSON.stringify(notEquals)}`,
  ];
  return `${value} ${tests.filter(Boolean).join(" and ")}`.trim();
}

export function timingOf({ dependencies, map, when }: Task): string {
  return [
    dependencies.length > 0 && `after ${dependencies.join(", ")}`,
    map && `for each of ${textOf(map.over)}, at most ${map.max}`,
    when !== undefined && `only if ${conditionInWords(when)}`,
  ]
    .filter(Boolean)
    .join("; ");
}

export function PlanTasks({ tasks }: { tasks: readonly Task[] }): ReactNode {
  const [chosen, choose] = useParam("task");
  const [limit, setLimit] = useState(PAGE);
  const drawn = useMemo(
    () => tasks.map((task) => ({ id: task.id, dependencies: task.dependencies, actor: actorOf(task) })),
    [tasks],
  );
  const only = tasks.find(({ id }) => id === chosen);
  return (
    <Section
      title={tasks.length === 1 ? "Task" : `${tasks.length} tasks`}
      actions={only && <Button onPress={() => choose("")}>Show all tasks</Button>}
    >
      {tasks.length > 1 && <TaskGraph tasks={drawn} chosen={chosen} onChoose={choose} />}
      <ol className="plain-list divided">
        {(only ? [only] : tasks.slice(0, limit)).map((task) => (
          <li key={task.id} className="stack tight" tabIndex={-1} data-row>
            <div className="row wrap">
              <strong>{task.id}</strong>
              <Badge tone={"tool" in task ? "neutral" : "accent"}>{actorOf(task)}</Badge>
              <span className="muted prewrap">{revealHidden(timingOf(task))}</span>
            </div>
            {"tool" in task ? <Arguments args={task.params} /> : <p className="prewrap">{revealHidden(task.goal)}</p>}
          </li>
        ))}
      </ol>
      {!only && tasks.length > limit && (
        <Button onPress={() => setLimit(limit * 2)}>Show more: {tasks.length - limit} are not shown</Button>
      )}
    </Section>
  );
}
