import { ClipboardCheck } from "lucide-react";
import { lazy, type ReactNode, Suspense, useEffect, useRef } from "react";
import type { RunAction } from "../../../../src/domain/execution-control.ts";
import type { RunView } from "../../../../src/domain/views.ts";
import { useModule, useRead } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { Badge, LinkButton, Tabs } from "../../ui/controls.tsx";
import { Page } from "../../ui/layout.tsx";
import { RunActions, RunBadge } from "../../ui/run-controls.tsx";
import { ErrorNote, Loaded, Loading } from "../../ui/states.tsx";
import { EntryCard } from "../inbox/EntryCard.tsx";
import { AgentsTab } from "./AgentsTab.tsx";
import { Teach } from "./Feedback.tsx";
import { ReceiptTab } from "./ReceiptTab.tsx";
import { Recovery } from "./Recovery.tsx";
import { titleOf } from "./RunTable.tsx";
import "./runs.css";
import { useParam } from "../../app/address.ts";
import type { Story } from "./story.ts";
import { useStory } from "./use-story.ts";

const ChangesTab = lazy(() => import("./ChangesTab.tsx"));

const loadActivity = (): Promise<typeof import("./ActivityTab.tsx")> => import("./ActivityTab.tsx");

const MAX_ENTRIES_SHOWN = 5;

/** Only this tab needs the Markdown renderer, which would take a link to the changes over the limit for a first load. */
function Activity(props: { run: RunView; story: Story }): ReactNode {
  const { data, error } = useModule("activity", loadActivity);
  if (data) return <data.ActivityTab {...props} />;
  return error ? <ErrorNote error={error} retry={() => location.reload()} /> : <Loading />;
}

function WaitingFor({ run }: { run: RunView }): ReactNode {
  const { data = [], refetch } = useRead("inbox.list", { run: run.id }, { live: true });
  const newest = run.waitingFor.at(-1)?.id;
  const readAt = useRef(newest);
  useEffect(() => {
    if (readAt.current !== newest) void refetch();
    readAt.current = newest;
  }, [newest, refetch]);
  const open = data.filter((entry) => run.waitingFor.some(({ id }) => id === entry.id));
  return (
    <div className="stack tight run-waiting">
      {open.slice(0, MAX_ENTRIES_SHOWN).map((entry) => (
        <EntryCard key={entry.id} entry={entry} />
      ))}
      {open.length > MAX_ENTRIES_SHOWN && (
        <p className="muted">{open.length - MAX_ENTRIES_SHOWN} more wait behind these.</p>
      )}
    </div>
  );
}

function PlanReady({ run, planId }: { run: RunView; planId: string }): ReactNode {
  return (
    <div className="card row wrap callout" data-tone="accent">
      <ClipboardCheck size={18} className="mark" aria-hidden />
      <div className="grow">
        <h2>The plan is ready</h2>
        <p className="muted prewrap">{run.answer}</p>
      </div>
      <LinkButton variant="primary" href={links.plan(planId)}>
        Review the plan
      </LinkButton>
    </div>
  );
}

function RunBody({ run, story }: { run: RunView; story: Story }): ReactNode {
  const [asked, setTab] = useParam("tab");
  const planning = run.runType === "plan_only";
  const tabs = [
    { id: "activity", label: "Activity" },
    ...(planning
      ? []
      : [{ id: "changes", label: run.changes?.length ? `Changes (${run.changes.length})` : "Changes" }]),
    { id: "agents", label: "Agents" },
    { id: "receipt", label: "Receipt" },
  ];
  const tab = tabs.find(({ id }) => id === asked)?.id ?? "activity";
  return (
    <div className="stack">
      {run.waitingFor.length > 0 && <WaitingFor run={run} />}
      {run.failure && <Recovery run={run} failure={run.failure} />}
      {planning && run.status === "completed" && run.planId && <PlanReady run={run} planId={run.planId} />}
      <Tabs label="Run" tabs={tabs} value={tab} onChange={(id) => setTab(id === "activity" ? "" : id)}>
        {tab === "activity" && <Activity run={run} story={story} />}
        {tab === "changes" && (
          <Suspense fallback={<Loading />}>
            <ChangesTab run={run} />
          </Suspense>
        )}
        {tab === "agents" && <AgentsTab run={run} />}
        {tab === "receipt" && <ReceiptTab run={run} />}
      </Tabs>
    </div>
  );
}

export function RunPage({ id }: { id: string }): ReactNode {
  const query = useRead("runs.show", { id });
  const run = query.data;
  const { story, connected } = useStory(query.error?.status === 404 ? null : id);
  const [tab] = useParam("tab");
  // Fetched beside the run, and not after it.
  useModule("activity", loadActivity, !tab);
  // These have their own place on this page.
  const inPlace: RunAction[] = ["answer", "decide", "skip"];
  if (tab === "changes") inPlace.push("apply");
  if (run?.failure) inPlace.push("retry", "resume");

  return (
    <Page
      title={run ? titleOf(run) : "Run"}
      parent={{ title: "Runs", href: "/runs" }}
      width="wide"
      badge={
        run && (
          <span className="row" role="status">
            <RunBadge run={run} />
            {!connected && <Badge tone="warning">Reconnecting…</Badge>}
          </span>
        )
      }
      actions={
        run && (
          <>
            <Teach run={run} />
            <RunActions run={run} except={inPlace} />
          </>
        )
      }
    >
      <Loaded query={query}>{(shown) => <RunBody run={shown} story={story} />}</Loaded>
    </Page>
  );
}
