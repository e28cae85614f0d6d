import { Inbox } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { RunSummary } from "../../../../src/domain/views.ts";
import { useRead } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { Button } from "../../ui/controls.tsx";
import { Page, Section } from "../../ui/layout.tsx";
import { Empty, ErrorNote, Loaded } from "../../ui/states.tsx";
import { PlanTable } from "../plans/PlanTable.tsx";
import { RunTable, titleOf } from "../runs/RunTable.tsx";
import { EntryCard } from "./EntryCard.tsx";

const RECENT_RUNS = 500;
const PAGE = 25;
const LIVE = { live: true };

function OneEntry({ id }: { id: string }): ReactNode {
  return (
    <Page title="Request" parent={{ title: "Inbox", href: "/inbox" }}>
      <Loaded query={useRead("inbox.show", { id }, LIVE)}>
        {(entry) => <EntryCard entry={entry} runTitle="Open its run" />}
      </Loaded>
    </Page>
  );
}

function Waiting(): ReactNode {
  const entries = useRead("inbox.list", {}, LIVE);
  const drafts = useRead("plans.list", { status: "draft" }, LIVE);
  const runs = useRead("runs.list", { limit: RECENT_RUNS }, LIVE);
  const [shown, setShown] = useState(PAGE);
  const titles = new Map(runs.data?.map(({ id, task }) => [id, titleOf({ task })]));
  const runsThat = (test: (run: RunSummary) => boolean): RunSummary[] => runs.data?.filter(test) ?? [];
  const unapplied = runsThat(({ status, actions }) => status === "completed" && actions.includes("apply"));
  const stopped = runsThat(({ actions, status }) => status === "paused" || actions.includes("skip"));
  const error = drafts.error ?? runs.error;
  const nothingElse = drafts.data?.length === 0 && runs.data && unapplied.length + stopped.length === 0;

  return (
    <Page title="Inbox">
      <Loaded query={entries}>
        {(all) =>
          all.length > 0 ? (
            <Section title="Runs that wait for you">
              {all.slice(0, shown).map((entry) => (
                <EntryCard key={entry.id} entry={entry} runTitle={titles.get(entry.runId) ?? entry.runId} />
              ))}
              {all.length > shown && <Button onPress={() => setShown(shown + PAGE)}>Show more of {all.length}</Button>}
            </Section>
          ) : (
            nothingElse && (
              <Empty title="Nothing waits for you" icon={Inbox}>
                Approvals, questions, draft plans and changes to review will appear here.
              </Empty>
            )
          )
        }
      </Loaded>
      {error && entries.data && !(drafts.data && runs.data) && <ErrorNote error={error} />}
      {drafts.data?.[0] && (
        <Section title="Plans to review">
          <PlanTable label="Plans to review" plans={drafts.data} />
        </Section>
      )}
      {unapplied.length > 0 && (
        <Section title="Changes to review">
          <RunTable label="Changes to review" runs={unapplied} hrefOf={({ id }) => `${links.run(id)}?tab=changes`} />
        </Section>
      )}
      {stopped.length > 0 && (
        <Section title="Runs that have stopped">
          <RunTable label="Runs that have stopped" runs={stopped} />
        </Section>
      )}
    </Page>
  );
}

export default function InboxPage({ id }: { id?: string }): ReactNode {
  return id ? <OneEntry id={id} /> : <Waiting />;
}
