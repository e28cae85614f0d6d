import { Activity, ClipboardCheck, Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useSearch } from "wouter";
import type { HandoffLink, ItemDetail, ItemLink } from "../../../../src/domain/items.ts";
import { useAction, useRead, useSettled } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Badge, Button, IconButton } from "../../ui/controls.tsx";
import { FormDialog } from "../../ui/FormDialog.tsx";
import { TextInput } from "../../ui/forms.tsx";
import { Section } from "../../ui/layout.tsx";
import { RunBadge } from "../../ui/run-controls.tsx";
import { cost, Time } from "../../ui/values.tsx";
import { StatusMark } from "./marks.tsx";

export function PlansAndRuns({ item: { plans, runs } }: { item: ItemDetail }): ReactNode {
  if (plans.length + runs.length === 0) return null;
  return (
    <Section title="Plans and runs">
      <ul className="item-links">
        {plans.map(({ id, summary, version, status, createdAt }) => (
          <li key={id} className="row">
            <ClipboardCheck size={14} className="muted" aria-hidden />
            <Link className="grow truncate" href={links.plan(id)}>
              Plan v{version}: {summary}
            </Link>
            <Badge tone={status === "draft" ? "warning" : "neutral"}>{status}</Badge>
            <Time at={createdAt} />
          </li>
        ))}
        {runs.map((run) => (
          <li key={run.id} className="row">
            <Activity size={14} className="muted" aria-hidden />
            <Link className="grow truncate" href={links.run(run.id)}>
              {run.runType === "plan_only" ? "Planning run" : "Run"} <span className="muted">{cost(run.usage)}</span>
            </Link>
            <RunBadge run={run} />
            <Time at={run.createdAt} />
          </li>
        ))}
      </ul>
    </Section>
  );
}

const VERDICTS = { ADOPT: "adopted", ADAPT: "adapted", DEFER: "deferred", REJECT: "rejected" };

function Handoff({ handoff, children }: { handoff: HandoffLink; children: ReactNode }): ReactNode {
  return (
    <div className="card stack tight">
      <p>
        {handoff.fromAgent} {VERDICTS[handoff.verdict]} the proposal in{" "}
        <Link href={links.run(handoff.runId)}>a run</Link>. {children}
      </p>
      <p className="prewrap">{handoff.rationale}</p>
      {handoff.sources.length > 0 && <p className="muted prewrap">Sources: {handoff.sources.join(", ")}</p>}
    </div>
  );
}

export function Handoffs({ item: { origin, handoffs } }: { item: ItemDetail }): ReactNode {
  if (!origin && handoffs.length === 0) return null;
  const linkTo = (id: string): ReactNode => <Link href={links.item(id)}>{id}</Link>;
  return (
    <Section title="Handoffs">
      {origin && (
        <Handoff handoff={origin}>
          That made this item{origin.fromItemId && <>, from {linkTo(origin.fromItemId)}</>}.
        </Handoff>
      )}
      {handoffs.map((handoff) => (
        <Handoff key={`${handoff.runId} ${handoff.task}`} handoff={handoff}>
          {handoff.outcome === "created" ? <>The work goes on in {linkTo(handoff.itemId)}.</> : handoff.reason}
        </Handoff>
      ))}
    </Section>
  );
}

export function Dependencies({ item }: { item: ItemDetail }): ReactNode {
  const editable = useSession().can("work");
  const search = useSearch();
  const [adding, setAdding] = useState(false);
  const undepend = useAction("items.undepend");
  const { id, version, blockers, successors } = item;
  const row = (relation: string, other: ItemLink, action?: ReactNode): ReactNode => (
    <li key={other.id} className="row">
      <span className="muted item-relation">{relation}</span>
      <StatusMark status={other.status} />
      <Link className="grow truncate" href={`${links.item(other.id)}${search && `?${search}`}`}>
        <span className="muted">{other.id}</span> {other.title}
      </Link>
      {action}
    </li>
  );
  const removal = ({ id: on }: ItemLink): ReactNode =>
    editable && (
      <IconButton label={`Stop waiting for ${on}`} icon={X} onPress={() => undepend.mutate({ id, version, on })} />
    );

  return (
    <Section
      title="Dependencies"
      actions={editable && <IconButton label="Wait for another item" icon={Plus} onPress={() => setAdding(true)} />}
    >
      {blockers.length + successors.length === 0 ? (
        <p className="muted">It waits for nothing, and nothing waits for it.</p>
      ) : (
        <ul className="item-links">
          {blockers.map((other) => row("Waits for", other, removal(other)))}
          {successors.map((other) => row("Blocks", other))}
        </ul>
      )}
      {adding && <AddBlocker item={item} onClose={() => setAdding(false)} />}
    </Section>
  );
}

function AddBlocker({ item, onClose }: { item: ItemDetail; onClose(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const text = useSettled(typed) || undefined;
  const found = useRead("items.list", { project: item.projectId, text, limit: 8 }, { keepPrevious: true }).data ?? [];
  const depend = useAction("items.depend", { inline: true });
  const add = (on: string): void => depend.mutate({ id: item.id, version: item.version, on }, { onSuccess: onClose });
  const taken = [item, ...item.blockers].map(({ id }) => id);
  return (
    <FormDialog
      title={`${item.id} waits for…`}
      submit="Add"
      saving={depend}
      onSubmit={() => add(typed)}
      onClose={onClose}
    >
      <TextInput label="An item's id, or words to find it by" value={typed} onChange={setTyped} isRequired autoFocus />
      <div className="item-choices">
        {found
          .filter(({ id }) => !taken.includes(id))
          .map(({ id, title, status }) => (
            <Button key={id} variant="quiet" onPress={() => add(id)}>
              <StatusMark status={status} /> {id} <span className="truncate">{title}</span>
            </Button>
          ))}
      </div>
    </FormDialog>
  );
}
