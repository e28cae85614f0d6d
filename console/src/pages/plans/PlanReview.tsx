import { History } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link } from "wouter";
import { revealHidden } from "../../../../src/domain/text.ts";
import type { PlanView } from "../../../../src/domain/views.ts";
import type { ResultOf } from "../../api/client.ts";
import { useRead } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { links } from "../../app/links.ts";
import { LinkButton } from "../../ui/controls.tsx";
import { Choice } from "../../ui/forms.tsx";
import { Facts, Page, Section } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/values.tsx";
import { Codes } from "../inbox/call-parts.tsx";
import { GrantFacts, Risks } from "./Permissions.tsx";
import { PlanDecision } from "./PlanDecision.tsx";
import { PlanBadge } from "./PlanTable.tsx";
import { PlanTasks } from "./PlanTasks.tsx";
import "./plans.css";
import { VersionChanges } from "./VersionChanges.tsx";

function Origin({ plan }: { plan: PlanView }): ReactNode {
  const { task, summary, source, workItemId, approval, hash } = plan;
  const latest = plan.versions.at(-1);
  return (
    <Facts
      rows={[
        ["Asked for", task !== summary && <span className="prewrap">{revealHidden(task)}</span>],
        ["Item", workItemId && <Link href={links.item(workItemId)}>{workItemId}</Link>],
        [
          "Works on",
          <Codes
            key="source"
            values={[source.kind === "remote" ? `${source.url} ${source.ref ?? ""}`.trim() : source.path]}
          />,
        ],
        [
          "Drafted",
          latest && (
            <>
              {latest.sourceRunId ? (
                <Link href={links.run(latest.sourceRunId)}>by the Planner</Link>
              ) : (
                `by ${latest.createdBy}`
              )}{" "}
              <Time at={latest.createdAt} />
            </>
          ),
        ],
        [
          "Approved",
          approval && (
            <>
              by {approval.approvers?.join(" and ") ?? approval.by}
              {approval.unsandboxed && ", with no sandbox"} <Time at={approval.at} />
            </>
          ),
        ],
        ["Hash", <Codes key="hash" values={[hash]} />],
      ]}
    />
  );
}

function Review({ plan }: { plan: ResultOf<"plans.show"> }): ReactNode {
  const { id, version, supersededBy, status, checks, setup } = plan;
  return (
    <>
      {supersededBy && (
        <div className="note wrap plan-stale" data-tone="warning" role="alert">
          <History size={15} aria-hidden />
          <span className="grow">
            Version {version} is stale: version {supersededBy} has replaced it, so it cannot be approved.
          </span>
          <LinkButton href={`${links.plan(id)}?version=${supersededBy}&since=${version}`}>
            Review version {supersededBy}
          </LinkButton>
        </div>
      )}
      <div className="stack">
        <p className="plan-summary prewrap">{revealHidden(plan.summary)}</p>
        <Risks plan={plan} />
      </div>
      {version > 1 && <VersionChanges plan={plan} />}
      <div className="plan-terms">
        <Section title="What it may do without asking">
          <div className="card stack grow">
            <GrantFacts grant={plan.grant} />
            <p className="muted">Anything more waits in the inbox for a person.</p>
          </div>
        </Section>
        <Section title="How the work is checked">
          <div className="card stack grow">
            <Facts
              rows={[
                ["Set up with", setup.commands.length > 0 && <Codes values={setup.commands} />],
                ["Must pass", checks.length > 0 ? <Codes key="checks" values={checks} /> : "Nothing"],
              ]}
            />
            <p className="muted">
              {checks.length > 0
                ? "Reeve runs these itself, and gives a failure back to the agent to fix."
                : "The run will be shown as unverified."}
            </p>
          </div>
        </Section>
      </div>
      <PlanTasks tasks={plan.tasks} />
      <Section title="Record">
        <Origin plan={plan} />
      </Section>
      {!supersededBy && (status === "draft" || status === "approved") && <PlanDecision key={version} plan={plan} />}
    </>
  );
}

export function PlanReview({ id }: { id: string }): ReactNode {
  const [pinned, pin] = useParam("version");
  const query = useRead("plans.show", { id, version: Number(pinned) || undefined }, { live: true, keepPrevious: true });
  const plan = query.data;

  // The version goes into the address once it is on the screen, so that a revision never slips in under the reader.
  const toPin = !pinned && query.isFetchedAfterMount && plan?.version;
  useEffect(() => {
    if (toPin) pin(String(toPin));
  });

  const versions = Array.from({ length: plan?.supersededBy ?? plan?.version ?? 0 }, (_, index) => ({
    id: String(index + 1),
    label: `Version ${index + 1}`,
  }));
  return (
    <Page
      title="Plan review"
      parent={{ title: "Plans", href: "/plans" }}
      badge={plan && <PlanBadge status={plan.status} />}
      actions={
        plan && (
          <>
            {versions.length > 1 && (
              <Choice label="Version" hideLabel options={versions} value={String(plan.version)} onChange={pin} />
            )}
            {plan.runId && (
              <LinkButton variant="primary" href={links.run(plan.runId)}>
                Open its run
              </LinkButton>
            )}
          </>
        )
      }
    >
      <Loaded query={query}>{(shown) => <Review plan={shown} />}</Loaded>
    </Page>
  );
}
