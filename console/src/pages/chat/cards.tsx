import { ClipboardCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Card } from "../../../../src/domain/chat.ts";
import type { ItemView } from "../../../../src/domain/items.ts";
import { oneLine, plural, revealHidden } from "../../../../src/domain/text.ts";
import type { PlanView, RunSummary } from "../../../../src/domain/views.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Facts } from "../../ui/layout.tsx";
import { Markdown } from "../../ui/Markdown.tsx";
import { RunActions, RunBadge } from "../../ui/run-controls.tsx";
import { Loaded } from "../../ui/states.tsx";
import { cost, Message } from "../../ui/values.tsx";
import { AssigneeMark, PriorityMark, StatusMark } from "../board/marks.tsx";
import { Codes } from "../inbox/call-parts.tsx";
import { EntryCard } from "../inbox/EntryCard.tsx";
import { GrantFacts, Risks } from "../plans/Permissions.tsx";
import { PlanDecision } from "../plans/PlanDecision.tsx";
import { PlanBadge } from "../plans/PlanTable.tsx";
import "../board/board.css";
import "../inbox/inbox.css";
import "../plans/plans.css";

const MAX_ENTRIES_SHOWN = 2;

function WorkItem({
  item: { id, title, status, priority, assignee, run, control },
  conversation,
}: {
  item: ItemView;
  conversation: string;
}): ReactNode {
  const { can } = useSession();
  // Asked for in the conversation, so that its rules apply and the plan arrives in it.
  const send = useAction("chat.send");
  return (
    <>
      <div className="row wrap">
        <StatusMark status={status} />
        <span className="muted">{id}</span>
        <Link className="chat-card-title truncate" href={links.item(id)}>
          {title}
        </Link>
        <PriorityMark priority={priority} />
        <AssigneeMark assignee={assignee} />
      </div>
      <div className="row wrap">
        <span className="chat-card-state">
          {run ? <RunBadge run={run} /> : <span className="muted">{control.label}</span>}
        </span>
        {run && <RunActions run={run} />}
        {control.actions.includes("start") && can("work") && (
          <Button
            icon={ClipboardCheck}
            isPending={send.isPending}
            onPress={() => send.mutate({ id: conversation, text: `/plan ${id}` })}
          >
            {run ? "Plan again" : "Plan this item"}
          </Button>
        )}
      </div>
    </>
  );
}

function Run({ run, children }: { run: RunSummary; children?: ReactNode }): ReactNode {
  const { id, task, runType, usage, answer } = run;
  return (
    <>
      <div className="row wrap">
        <span className="muted">{runType === "plan_only" ? "Planning" : "Run"}</span>
        <Link className="chat-card-title truncate" href={links.run(id)}>
          {oneLine(task, 200)}
        </Link>
        {usage.turns > 0 && <span className="muted">{cost(usage)}</span>}
        <RunBadge run={run} />
      </div>
      {children ?? (answer && <Markdown text={answer} />)}
      {run.actions.length > 0 && <RunActions run={run} />}
    </>
  );
}

function Recovery({ run, reason, waitingFor }: Extract<Card, { card_kind: "recovery" }>): ReactNode {
  const open = useRead("inbox.list", waitingFor.length > 0 ? {} : null, { live: true }).data ?? [];
  const entries = open.filter(({ runId }) => runId === run.id).slice(0, MAX_ENTRIES_SHOWN);
  return (
    <Run run={run}>
      {entries.length > 0 ? (
        entries.map((entry) => <EntryCard key={entry.id} entry={entry} />)
      ) : (
        <p className="note prewrap" data-tone={run.status === "failed" ? "danger" : "warning"}>
          {revealHidden(reason)}
        </p>
      )}
    </Run>
  );
}

function RunOfPlan({ id }: { id: string }): ReactNode {
  const query = useRead("runs.show", { id }, { live: true });
  return (
    <Loaded query={query}>
      {(run) => (
        <Run run={run}>
          {run.failure && (
            <p className="note prewrap" data-tone="danger">
              <Message text={run.failure.message} />
            </p>
          )}
        </Run>
      )}
    </Loaded>
  );
}

/** What is approved here is the version whose grant and checks are shown. */
function OpenPlan({ id }: { id: string }): ReactNode {
  const query = useRead("plans.show", { id }, { live: true });
  return (
    <Loaded query={query}>
      {(plan) => (
        <div className="stack" key={plan.version}>
          <Risks plan={plan} />
          <h3>What version {plan.version} may do without asking</h3>
          <GrantFacts grant={plan.grant} />
          <Facts
            rows={[
              ["Set up with", plan.setup.commands.length > 0 && <Codes values={plan.setup.commands} />],
              ["Must pass", plan.checks.length > 0 ? <Codes key="checks" values={plan.checks} /> : "Nothing"],
              [
                "Tasks",
                <Link key="tasks" href={links.plan(id)}>
                  Read its {plural(plan.tasks.length, "task")}
                </Link>,
              ],
            ]}
          />
          <PlanDecision plan={plan} />
        </div>
      )}
    </Loaded>
  );
}

function Plan({ plan: { id, summary, status, runId } }: { plan: PlanView }): ReactNode {
  return (
    <>
      <div className="row wrap">
        <span className="muted">Plan</span>
        <Link className="chat-card-title prewrap" href={links.plan(id)}>
          {revealHidden(summary)}
        </Link>
        <PlanBadge status={status} />
      </div>
      {(status === "draft" || status === "approved") && <OpenPlan id={id} />}
      {runId && <RunOfPlan id={runId} />}
    </>
  );
}

export function LiveCard({ card, conversation }: { card: Card; conversation: string }): ReactNode {
  return (
    <div className="card stack tight" data-card={card.card_kind}>
      {card.card_kind === "work_item" && <WorkItem item={card.item} conversation={conversation} />}
      {card.card_kind === "run" && <Run run={card.run} />}
      {card.card_kind === "plan" && <Plan plan={card.plan} />}
      {card.card_kind === "recovery" && <Recovery {...card} />}
    </div>
  );
}
