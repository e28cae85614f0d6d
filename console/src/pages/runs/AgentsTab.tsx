import { Bot } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Adherence } from "../../../../src/domain/behaviors.ts";
import type { AgentView, RunView } from "../../../../src/domain/views.ts";
import { links } from "../../app/links.ts";
import { Badge, Button, type Tone } from "../../ui/controls.tsx";
import { Facts } from "../../ui/layout.tsx";
import { Empty } from "../../ui/states.tsx";
import { count } from "../../ui/values.tsx";

const PAGE = 20;

const VERDICTS: Record<Adherence["verdict"], [string, Tone]> = {
  followed: ["Followed", "success"],
  breached: ["Breached", "danger"],
  cited: ["Only cited", "neutral"],
  not_shown: ["No sign of use", "neutral"],
};

function Behavior({ behavior: { name, version, verdict, detail } }: { behavior: Adherence }): ReactNode {
  const [label, tone] = VERDICTS[verdict];
  return (
    <div className="vote">
      <Link href={links.behavior(name)}>{name}</Link> <span className="muted">version {version}</span>{" "}
      <Badge tone={tone}>{label}</Badge>
      {detail.length > 0 && <div className="muted prewrap">{detail.join("\n")}</div>}
    </div>
  );
}

function Context({ context }: Pick<AgentView, "context">): ReactNode {
  const tokens = context.reduce((sum, entry) => sum + (entry.outcome === "cut" ? 0 : entry.tokens), 0);
  const shortened = context.filter(({ outcome }) => outcome !== "included").length;
  return (
    <details open={shortened > 0}>
      <summary>
        About {count(tokens)} tokens, with{" "}
        {shortened > 0 ? `${shortened} of ${context.length} parts shortened or cut` : "nothing cut"}
      </summary>
      {context.map(({ kind, name, tokens: size, outcome }) => (
        <div key={`${kind} ${name}`} className="vote">
          {name} <span className="muted">{`${kind}, ${count(size)} tokens`}</span>{" "}
          {outcome !== "included" && <Badge tone="warning">{outcome}</Badge>}
        </div>
      ))}
    </details>
  );
}

function AgentCard({ view }: { view: AgentView }): ReactNode {
  const { agent, version, role, task, depth, reasons, escalation, behaviors, heldOut, unknownCitations, context } =
    view;
  return (
    <article className="card stack">
      <div className="row wrap">
        <h2>{version ? <Link href={links.agent(agent)}>{agent}</Link> : agent}</h2>
        {role && <Badge tone="accent">{role}</Badge>}
        {depth > 0 && <Badge>subagent</Badge>}
        <span className="muted">
          {version && `version ${version}, `}on {task}
        </span>
      </div>
      <Facts
        rows={[
          ["Why this agent", reasons.length > 0 && <span className="prewrap">{reasons.join("\n")}</span>],
          ["Escalated", escalation && `To ${escalation.role}. ${escalation.reason}`],
          [
            "Behaviors",
            behaviors.length > 0
              ? behaviors.map((behavior) => <Behavior key={behavior.name} behavior={behavior} />)
              : "None was given.",
          ],
          ["Held out", heldOut.length > 0 && `${heldOut.join(", ")}, to measure the effect`],
          ["Cited, never given", unknownCitations.join(", ")],
          ["Context", context.length > 0 && <Context context={context} />],
        ]}
      />
    </article>
  );
}

export function AgentsTab({ run }: { run: RunView }): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  if (run.agents.length === 0)
    return (
      <Empty title="No agent has worked on this run" icon={Bot}>
        Tasks that only call tools need none.
      </Empty>
    );
  return (
    <div className="stack run-reading">
      {[...run.agents.slice(0, limit).entries()].map(([order, view]) => (
        <AgentCard key={order} view={view} />
      ))}
      {run.agents.length > limit && (
        <Button onPress={() => setLimit(limit * 2)}>Show more of {run.agents.length}</Button>
      )}
    </div>
  );
}
