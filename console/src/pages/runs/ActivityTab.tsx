import type { ReactNode } from "react";
import { Link } from "wouter";
import { isWorking } from "../../../../src/domain/execution-control.ts";
import type { RunView } from "../../../../src/domain/views.ts";
import { useParam } from "../../app/address.ts";
import { links } from "../../app/links.ts";
import { Choice } from "../../ui/forms.tsx";
import { Section } from "../../ui/layout.tsx";
import { Markdown } from "../../ui/Markdown.tsx";
import { Exact } from "../../ui/values.tsx";
import { RunFacts } from "./RunFacts.tsx";
import { titleOf } from "./RunTable.tsx";
import { RunTasks } from "./RunTasks.tsx";
import type { Row, Story } from "./story.ts";
import { Timeline } from "./Timeline.tsx";

function isProblem(row: Row): boolean {
  if (row.kind === "note") return row.tone === "warning" || row.tone === "danger";
  if (row.kind !== "call") return false;
  const { status, threats, verdicts } = row.call;
  return status === "failed" || threats !== undefined || verdicts.some(({ tone }) => tone !== "success");
}

const FILTERS = [
  { id: "all", label: "Everything", keeps: () => true },
  { id: "calls", label: "Calls", keeps: ({ kind }: Row) => kind === "call" },
  { id: "problems", label: "Problems and decisions", keeps: isProblem },
] as const;

function Handoffs({ run }: { run: RunView }): ReactNode {
  return run.handoffs.map((handoff) => (
    <p key={handoff.task}>
      <strong>{handoff.task}</strong> ended with {handoff.verdict}.{" "}
      {handoff.outcome === "created" ? (
        <>
          The work goes on in <Link href={links.item(handoff.itemId)}>{handoff.itemId}</Link>.
        </>
      ) : (
        handoff.reason
      )}
    </p>
  ));
}

export function ActivityTab({ run, story }: { run: RunView; story: Story }): ReactNode {
  const [chosen, choose] = useParam("task");
  const [show, setShow] = useParam("show");
  const filter = FILTERS.find(({ id }) => id === show) ?? FILTERS[0];
  const working = isWorking(run.status);
  const manyTasks = run.tasks.length > 1;
  const rows = [...story.rows, ...(working ? story.speaking.values() : [])].filter(
    (row) => filter.keeps(row) && (!chosen || row.task === chosen || row.task?.startsWith(`${chosen}[`)),
  );
  return (
    <div className="run-columns">
      <div className="stack loose">
        {run.task !== titleOf(run) && (
          <details className="run-task">
            <summary>The task in full</summary>
            <Markdown text={run.task} />
          </details>
        )}
        {run.answer && run.runType === "execute" && (
          <Section title="Answer">
            {run.usage.turns === 0 ? (
              <Exact value={run.answer} />
            ) : (
              <div className="card run-answer" tabIndex={0}>
                <Markdown text={run.answer} />
              </div>
            )}
          </Section>
        )}
        {run.handoffs.length > 0 && (
          <Section title="Handoffs">
            <Handoffs run={run} />
          </Section>
        )}
        {manyTasks && <RunTasks run={run} chosen={chosen} onChoose={choose} />}
        <Section
          title={chosen ? `Timeline of ${chosen}` : "Timeline"}
          actions={
            <Choice
              label="Show"
              hideLabel
              options={FILTERS}
              value={filter.id}
              onChange={(id) => setShow(id === "all" ? "" : id)}
            />
          }
        >
          {rows.length > 0 ? (
            <Timeline key={`${chosen} ${show}`} rows={rows} working={working} tagged={manyTasks && !chosen} />
          ) : (
            <p className="card muted">{story.seq === 0 ? "Loading…" : working ? "Nothing yet." : "Nothing to show."}</p>
          )}
        </Section>
      </div>
      <RunFacts run={run} story={story} />
    </div>
  );
}
