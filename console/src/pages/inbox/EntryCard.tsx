import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Approvals, CallInQuestion, InboxEntry } from "../../../../src/domain/inbox.ts";
import { revealHidden } from "../../../../src/domain/text.ts";
import { useRead } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Badge, type Tone } from "../../ui/controls.tsx";
import { Facts } from "../../ui/layout.tsx";
import { Exact, Time } from "../../ui/values.tsx";
import { Approvers } from "./Approvers.tsx";
import { Arguments, Codes, fieldsOf, Provenance, Result, Votes } from "./call-parts.tsx";
import { Allow, Answer, Resolve } from "./decisions.tsx";

type Entry = InboxEntry & Partial<Approvals>;

const KINDS: Record<InboxEntry["kind"], [string, Tone]> = {
  approval: ["Approval", "warning"],
  question: ["Question", "accent"],
  in_doubt: ["In doubt", "danger"],
};

function Evidence({ id }: { id: string }): ReactNode {
  const evidence = useRead("inbox.show", { id }, { live: true }).data?.evidence;
  if (!evidence) return null;
  return (
    <div className="stack tight">
      <strong>Word came later that it {evidence.ok ? "finished" : "failed"}:</strong>
      <Result content={evidence.content} />
    </div>
  );
}

function ExactCall({ entry, call }: { entry: InboxEntry; call: CallInQuestion }): ReactNode {
  const { tool, args, access, label } = call;
  const { strays = [], votes = [], policy = [] } = entry.kind === "approval" && entry.call ? entry : {};
  const target = "target" in access ? access.target.path : undefined;
  return (
    <>
      {strays.map(({ name, value, origin }) => (
        <div key={`${name} ${value}`} className="note" data-tone={origin ? "danger" : "warning"}>
          <TriangleAlert size={15} aria-hidden />
          <span className="grow prewrap">
            {revealHidden(
              `No person chose “${name}”: ${value}${origin ? ` came from ${origin}` : " is not in the plan"}.`,
            )}
          </span>
        </div>
      ))}
      <div className="stack tight">
        <strong className="mono">{revealHidden(tool)}</strong>
        <Arguments args={args} />
      </div>
      <Facts
        rows={[
          ["Resolves to", target && target !== fieldsOf(args)?.path && <Codes values={[target]} />],
          ["Came from", <Provenance key="label" label={label} />],
          ["Policy", policy.length > 0 && <Codes values={policy} />],
          ["Votes", votes.length > 0 && <Votes votes={votes} />],
        ]}
      />
    </>
  );
}

function Decide({ entry }: { entry: Entry }): ReactNode {
  const { can, me } = useSession();
  if (entry.status !== "open") return <p className="muted">This has been {entry.status}.</p>;
  if (!can("decide")) return <p className="muted">This waits for someone who may decide.</p>;
  if (entry.kind === "question") return <Answer id={entry.id} choices={entry.choices} />;
  return entry.kind === "in_doubt" ? (
    <Resolve id={entry.id} />
  ) : (
    <Allow entry={entry} approved={entry.approvals?.some(({ by }) => by === me.id) ?? false} />
  );
}

/** `runTitle` links to the run, for a card that is shown away from it. */
export function EntryCard({ entry, runTitle }: { entry: Entry; runTitle?: string }): ReactNode {
  const [kind, tone] = KINDS[entry.kind];
  return (
    <article className="card stack entry" aria-label={kind} tabIndex={-1} data-row>
      <div className="row">
        <Badge tone={tone}>{kind}</Badge>
        <span className="grow truncate">{runTitle && <Link href={links.run(entry.runId)}>{runTitle}</Link>}</span>
        <Link href={links.entry(entry.id)}>
          <Time at={entry.createdAt} />
        </Link>
      </div>
      <p className="prewrap entry-reason">{revealHidden(entry.reason)}</p>
      {entry.call ? (
        entry.kind !== "question" && <ExactCall entry={entry} call={entry.call} />
      ) : (
        <Exact value={entry.message} />
      )}
      {entry.kind === "in_doubt" && <Evidence id={entry.id} />}
      {entry.status === "open" && <Approvers {...entry} />}
      <Decide entry={entry} />
    </article>
  );
}
