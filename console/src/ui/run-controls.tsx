import { type ReactNode, useState } from "react";
import type { RunAction, RunStatus } from "../../../src/domain/execution-control.ts";
import type { ActionScope } from "../../../src/domain/request.ts";
import type { RunSummary, RunView } from "../../../src/domain/views.ts";
import { useAction } from "../api/hooks.ts";
import { links } from "../app/links.ts";
import { useSession } from "../app/session.ts";
import { Badge, Button, LinkButton, type Tone } from "./controls.tsx";
import { Prompt } from "./overlays.tsx";

/** A run's state, label and actions are the execution-control model's. Board, drawer, chat and run page all show them through here. */
export type Controlled = Pick<RunSummary, "id" | "status" | "label" | "actions"> & Pick<RunView, "delivered">;

const TONES: Record<RunStatus, Tone> = {
  queued: "neutral",
  running: "accent",
  paused: "warning",
  needs_clarification: "warning",
  needs_approval: "warning",
  failed: "danger",
  completed: "success",
  cancelled: "neutral",
};

export function RunBadge({ run }: { run: Pick<Controlled, "status" | "label"> }): ReactNode {
  return (
    <span data-run-state={run.status}>
      <Badge tone={TONES[run.status]} live={run.status === "running"}>
        {run.label}
      </Badge>
    </span>
  );
}

const LABELS: Record<Exclude<RunAction, "start">, [label: string, scope: ActionScope]> = {
  answer: ["Answer", "decide"],
  decide: ["Decide", "decide"],
  apply: ["Review changes", "decide"],
  resume: ["Resume", "work"],
  retry: ["Retry", "work"],
  skip: ["Skip a task", "decide"],
  steer: ["Steer", "work"],
  pause: ["Pause", "work"],
  undo: ["Undo", "decide"],
  cancel: ["Cancel", "work"],
};

function Direct({ run, verb }: { run: Controlled; verb: "pause" | "resume" | "retry" }): ReactNode {
  const action = useAction(`runs.${verb}`);
  return (
    <Button
      variant={verb === "pause" ? undefined : "primary"}
      isPending={action.isPending}
      onPress={() => action.mutate({ id: run.id })}
    >
      {LABELS[verb][0]}
    </Button>
  );
}

/** The buttons for what this person may do to the run now. What needs reading first is a link to where it can be read. */
export function RunActions({ run, except = [] }: { run: Controlled; except?: readonly RunAction[] }): ReactNode {
  const { can } = useSession();
  const [asking, setAsking] = useState<RunAction | null>(null);
  const steer = useAction("runs.steer", { inline: true, done: "The agents will read that before their next turn." });
  const cancel = useAction("runs.cancel", { inline: true });
  const undo = useAction("runs.undo", { inline: true, done: "The changes were taken back." });
  const { id } = run;
  const close = (): void => setAsking(null);

  const control = (verb: keyof typeof LABELS): ReactNode => {
    const [label] = LABELS[verb];
    if (verb === "pause" || verb === "resume" || verb === "retry") return <Direct run={run} verb={verb} />;
    if (verb === "answer" || verb === "decide")
      return (
        <LinkButton variant="primary" href={links.run(id)}>
          {label}
        </LinkButton>
      );
    if (verb === "apply")
      return (
        <LinkButton variant={run.status === "completed" ? "primary" : undefined} href={`${links.run(id)}?tab=changes`}>
          {label}
        </LinkButton>
      );
    return verb === "skip" ? (
      <LinkButton href={links.run(id)}>{label}</LinkButton>
    ) : (
      <Button onPress={() => setAsking(verb)}>{label}</Button>
    );
  };
  const verbs = (Object.keys(LABELS) as (keyof typeof LABELS)[]).filter(
    (verb) => run.actions.includes(verb) && !except.includes(verb) && can(LABELS[verb][1]),
  );

  return (
    <div className="row wrap">
      {verbs.map((verb) => (
        <span key={verb} data-run-action={verb}>
          {control(verb)}
        </span>
      ))}
      {asking === "steer" && (
        <Prompt
          title="Steer the run"
          field={{ label: "What should its agents know?" }}
          submit="Send"
          onSubmit={(message) => steer.mutateAsync({ id, message })}
          onClose={close}
        />
      )}
      {asking === "cancel" && (
        <Prompt
          title="Cancel this run?"
          submit="Cancel the run"
          danger
          onSubmit={() => cancel.mutateAsync({ id })}
          onClose={close}
        >
          <p>What it has finished is kept, and it can be retried.</p>
        </Prompt>
      )}
      {asking === "undo" && (
        <Prompt
          title="Undo these changes?"
          submit="Undo"
          danger
          onSubmit={() => undo.mutateAsync({ id })}
          onClose={close}
        >
          <p>
            {run.delivered?.output !== "pull_request" &&
              "Edits that were made since are kept. If any conflict, nothing is changed. "}
            {(!run.delivered || run.delivered.output === "pull_request") &&
              "A pull request is closed, and its branch deleted unless someone has added to it."}
          </p>
        </Prompt>
      )}
    </div>
  );
}
