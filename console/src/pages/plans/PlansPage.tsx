import { ClipboardCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { PlanStatus } from "../../../../src/domain/plan.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { FilterChoice, SearchInput } from "../../ui/forms.tsx";
import { Page } from "../../ui/layout.tsx";
import { Prompt } from "../../ui/overlays.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { PlanReview } from "./PlanReview.tsx";
import { PLAN_STATES, PlanTable } from "./PlanTable.tsx";

const PAGE = 200;
const STATUSES = Object.keys(PLAN_STATES) as PlanStatus[];
const OPTIONS = STATUSES.map((id) => ({ id, label: PLAN_STATES[id][0] }));
const URGENCY: Record<PlanStatus, number> = { draft: 0, approved: 1, executed: 2, discarded: 2 };

function NewPlan(): ReactNode {
  const { project } = useSession();
  const [, navigate] = useLocation();
  const [asking, setAsking] = useState(false);
  const draft = useAction("plans.draft", { inline: true });
  return (
    <>
      <Button variant="primary" onPress={() => setAsking(true)}>
        New plan
      </Button>
      {asking && (
        <Prompt
          title="Draft a plan"
          field={{ label: "What do you want done?" }}
          submit="Start planning"
          onSubmit={async (task) => navigate(links.run((await draft.mutateAsync({ task, project: project?.id })).id))}
          onClose={() => setAsking(false)}
        >
          <p className="muted">The Planner only reads. Nothing changes until you approve its plan.</p>
        </Prompt>
      )}
    </>
  );
}

function PlanList(): ReactNode {
  const { project, can } = useSession();
  const [wanted, setStatus] = useParam("status");
  const [text, setText] = useParam("q");
  const [limit, setLimit] = useState(PAGE);
  const status = STATUSES.find((known) => known === wanted);
  const plans = useRead("plans.list", { project: project?.id, status, limit }, { live: true, keepPrevious: true });
  return (
    <Page
      title="Plans"
      width="wide"
      actions={
        <>
          <SearchInput label="Filter plans" value={text} onChange={setText} />
          <FilterChoice
            label="Status"
            hideLabel
            any="Any status"
            options={OPTIONS}
            value={status ?? ""}
            onChange={setStatus}
          />
          {can("work") && <NewPlan />}
        </>
      }
    >
      <Loaded query={plans}>
        {(all) => {
          const shown = all
            .filter(({ id, summary, workItemId = "" }) =>
              `${summary} ${id} ${workItemId}`.toLowerCase().includes(text.toLowerCase()),
            )
            .sort((a, b) => URGENCY[a.status] - URGENCY[b.status]);
          return (
            <>
              {shown.length > 0 ? (
                <PlanTable label="Plans" plans={shown} />
              ) : (
                <Empty title={text || status ? "No plan matches" : "No plans yet"} icon={ClipboardCheck}>
                  A plan says what will be done, and what may be touched, before anything changes.
                </Empty>
              )}
              {all.length === limit && <Button onPress={() => setLimit(limit + PAGE)}>Load older plans</Button>}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

export default function PlansPage({ id }: { id?: string }): ReactNode {
  return id ? <PlanReview key={id} id={id} /> : <PlanList />;
}
