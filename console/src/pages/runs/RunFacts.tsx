import type { ReactNode } from "react";
import { Link } from "wouter";
import { isActive, isWorking } from "../../../../src/domain/execution-control.ts";
import type { RunView } from "../../../../src/domain/views.ts";
import { links } from "../../app/links.ts";
import { TaskMark } from "../../graph/TaskGraph.tsx";
import { Badge } from "../../ui/controls.tsx";
import { Facts, Section } from "../../ui/layout.tsx";
import { cost, count, dollars, duration, Time } from "../../ui/values.tsx";
import { CheckLine } from "./Checks.tsx";
import type { Story } from "./story.ts";
import { PHASES } from "./Timeline.tsx";

const MAX_PHASES_SHOWN = 8;
const NEARLY_SPENT = 0.8;

function Meter({
  name,
  used,
  limit,
  show,
}: {
  name: string;
  used: number;
  limit: number;
  show(value: number): string;
}): ReactNode {
  const share = Math.min(1, used / limit);
  return (
    <div className="meter" data-tone={share >= 1 ? "danger" : share >= NEARLY_SPENT ? "warning" : "accent"}>
      <div className="row">
        <span className="grow muted">{name}</span>
        <span>
          {show(used)} <span className="muted">of {show(limit)}</span>
        </span>
      </div>
      <div className="meter-track">
        <div style={{ width: `${share * 100}%` }} />
      </div>
    </div>
  );
}

function Spending({ run: { usage, budget }, fresh }: { run: RunView; fresh: Story["sinceFreshBudget"] }): ReactNode {
  const used = fresh ?? { ...usage, tokens: usage.inputTokens - usage.cachedInputTokens + usage.outputTokens };
  return (
    <Section title="Budget">
      <Meter name="Cost" used={used.usd} limit={budget.usd} show={dollars} />
      <Meter name="Turns" used={used.turns} limit={budget.turns} show={count} />
      <Meter name="Tokens" used={used.tokens} limit={budget.tokens} show={count} />
      {!fresh && <Meter name="Minutes" used={usage.activeMs / 60_000} limit={budget.minutes} show={count} />}
      {fresh && (
        <p className="muted">
          Since it last started afresh. In all: {cost(usage)} and {duration(usage.activeMs)}.
        </p>
      )}
      {usage.unpriced && <p className="muted">Some turns used a model with no known price.</p>}
    </Section>
  );
}

function Phases({ run: { phases, status } }: { run: RunView }): ReactNode {
  const halted = isActive(status) ? "pending" : status === "cancelled" ? status : "failed";
  const current = isWorking(status) ? "running" : status === "completed" ? status : halted;
  const steps = phases.map((step, index) => ({ ...step, index, until: phases[index + 1]?.at }));
  return (
    <Section title="Phases">
      {steps.slice(-MAX_PHASES_SHOWN).map(({ phase, at, index, until }) => (
        <div key={index} className="row">
          <TaskMark status={until === undefined ? current : "completed"} />
          <span className="grow">{PHASES[phase]}</span>
          {until !== undefined && <span className="muted">{duration(until - at)}</span>}
        </div>
      ))}
    </Section>
  );
}

export function RunFacts({ run, story }: { run: RunView; story: Story }): ReactNode {
  const { workItemId, planId, approval, runType, status, delivered } = run;
  const hasPlan = planId !== undefined && (runType === "execute" || status === "completed");
  return (
    <aside className="stack loose" aria-label="About this run">
      {run.phases.length > 0 && <Phases run={run} />}
      {run.checks.length > 0 && (
        <Section title="Checks">
          {run.checks.map((check) => (
            <CheckLine key={check.command} check={check} />
          ))}
        </Section>
      )}
      <Spending run={run} fresh={story.sinceFreshBudget} />
      <Section title="About">
        <Facts
          rows={[
            ["Item", workItemId && <Link href={links.item(workItemId)}>{workItemId}</Link>],
            [
              "Plan",
              hasPlan && <Link href={links.plan(planId)}>{approval ? `Version ${approval.version}` : "Open"}</Link>,
            ],
            [
              "Approved",
              approval &&
                `by ${approval.approvers?.join(" and ") ?? approval.by}${approval.standing ? ", as a standing approval" : ""}`,
            ],
            [
              "Pull request",
              delivered?.output === "pull_request" && (
                <a href={delivered.url} target="_blank" rel="noreferrer">
                  #{delivered.number}
                </a>
              ),
            ],
            [
              "Started",
              <span key="started">
                by {run.startedBy} <Time at={run.createdAt} />
              </span>,
            ],
            ["Model", run.models.join(", ")],
            ["Works", runType === "plan_only" ? "Read-only" : run.mode === "direct" ? "In place" : "In its own copy"],
            [
              "Sandbox",
              run.sandboxed ? (
                "On"
              ) : (
                <Badge key="none" tone="warning">
                  None
                </Badge>
              ),
            ],
          ]}
        />
      </Section>
    </aside>
  );
}
