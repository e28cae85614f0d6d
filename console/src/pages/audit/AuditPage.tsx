import { Download, ScrollText, ShieldAlert, ShieldCheck } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link, useLocation, useSearch, useSearchParams } from "wouter";
import { plural, revealHidden } from "../../../../src/domain/text.ts";
import type { InputOf, ResultOf } from "../../api/client.ts";
import { useAction, useRead, useSettled } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Badge, Button, LinkButton, type Tone } from "../../ui/controls.tsx";
import { FilterChoice, TextInput } from "../../ui/forms.tsx";
import { type Column, Facts, Page, Table } from "../../ui/layout.tsx";
import { Dialog } from "../../ui/overlays.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Exact, Time, TrustBadge } from "../../ui/values.tsx";
import { download } from "../runs/download.ts";
import "./audit.css";

type Entry = ResultOf<"audit.list">[number];

const PAGE = 50;
const FILTERS = ["type", "who", "tool", "stream", "decision", "since", "until", "after"] as const;
const DECISIONS: Record<NonNullable<Entry["decision"]>, [string, Tone]> = {
  allow: ["Allowed", "neutral"],
  ask: ["Asked", "warning"],
  deny: ["Denied", "danger"],
  invalid: ["Invalid", "warning"],
  approve: ["Approved", "success"],
  answer: ["Answered", "accent"],
  resolve: ["Resolved", "accent"],
};
const DECISION_OPTIONS = Object.entries(DECISIONS).map(([id, [label]]) => ({ id, label }));

const decisionOf = ({ decision }: Entry): ReactNode =>
  decision && <Badge tone={DECISIONS[decision][1]}>{DECISIONS[decision][0]}</Badge>;

const COLUMNS: Column<Entry>[] = [
  { title: "When", kind: "extra", cell: ({ at }) => <Time at={at} /> },
  {
    title: "What",
    kind: "main",
    cell: ({ type, summary }) => (
      <>
        {type} <span className="muted">{revealHidden(summary)}</span>
      </>
    ),
  },
  { title: "Who", kind: "extra", cell: ({ who }) => who },
  { title: "Decision", cell: decisionOf },
];

function Filters(): ReactNode {
  const [params, setParams] = useSearchParams();
  const field = (name: (typeof FILTERS)[number]): { value: string; onChange(value: string): void } => ({
    value: params.get(name) ?? "",
    onChange(value) {
      const kept = [...params].filter(([key]) => key !== name && key !== "after");
      setParams(value ? [...kept, [name, value]] : kept, { replace: true });
    },
  });
  const decision = field("decision");
  return (
    <div className="audit-filters">
      <TextInput label="Event" type="search" placeholder="call, plan:approve" {...field("type")} />
      <TextInput label="Who" placeholder="Anyone" {...field("who")} />
      <TextInput label="Tool" placeholder="Any" {...field("tool")} />
      <TextInput label="Run, plan or item" placeholder="Its id" {...field("stream")} />
      <FilterChoice label="Decision" any="Any" options={DECISION_OPTIONS} {...decision} />
      <TextInput label="From" type="date" {...field("since")} />
      <TextInput label="Before" type="date" {...field("until")} />
    </div>
  );
}

function Report({
  report: { ok, records, streams, faults, unsigned },
}: {
  report: ResultOf<"audit.verify">;
}): ReactNode {
  const Icon = ok ? ShieldCheck : ShieldAlert;
  return (
    <div className="note" data-tone={ok ? "success" : "danger"} role="status">
      <Icon size={15} aria-hidden />
      <div>
        <strong>{ok ? "The log is sound." : "The log does not verify."}</strong> Checked the hashes and signatures of{" "}
        {plural(records, "record")} in {plural(streams, "stream")}.
        {faults.map(({ stream, seq, message }) => (
          <p key={stream}>
            {stream}
            {seq !== null && `, record ${seq}`}: {message}
          </p>
        ))}
        {unsigned.length > 0 && (
          <p>The latest records of {plural(unsigned.length, "unfinished run")} are chained, and not signed yet.</p>
        )}
      </div>
    </div>
  );
}

function RecordDrawer({ entry, onClose }: { entry: Entry; onClose(): void }): ReactNode {
  const { projects } = useSession();
  const { stream, type } = entry;
  const subject = stream.startsWith("run_") ? links.run(stream) : stream.startsWith("plan_") && links.plan(stream);
  return (
    <Dialog title={type} shape="drawer" onClose={onClose}>
      <Exact value={entry.summary} />
      <Facts
        rows={[
          ["When", new Date(entry.at).toLocaleString()],
          ["Who", entry.who],
          ["Tool", entry.tool],
          ["Decision", decisionOf(entry)],
          ["Rule", entry.rule],
          ["Trust", <TrustBadge key="trust" trust={entry.trust} />],
          ["Project", projects.find(({ id }) => id === entry.projectId)?.name ?? entry.projectId],
          [
            "Record",
            <>
              {entry.seq} of {subject ? <Link href={subject}>{stream}</Link> : stream}
            </>,
          ],
          [
            "Hash",
            <span key="hash" className="mono">
              {entry.hash}
            </span>,
          ],
        ]}
      />
      <div className="row">
        <LinkButton href={`/audit?stream=${encodeURIComponent(stream)}`}>Show its whole history</LinkButton>
      </div>
    </Dialog>
  );
}

export default function AuditPage({ id }: { id?: string }): ReactNode {
  const [, navigate] = useLocation();
  const search = useSearch();
  const params = new URLSearchParams(useSettled(search));
  const given = FILTERS.map((name) => [name, params.get(name)?.trim() || undefined]);
  const filter: InputOf<"audit.list"> = Object.fromEntries(given);
  const { can } = useSession();
  const mayRead = (name = ""): boolean => can("admin") || /^(run|plan)_/.test(name);
  const readable = mayRead(filter.stream);
  const entries = useRead("audit.list", readable ? { ...filter, limit: PAGE + 1 } : null, { keepPrevious: true });
  // A cursor lists what comes after it, so one record is found from the place just past it.
  const [, at, seq, stream] = /^(\d+)\.(\d+)\.(.+)$/.exec(id ?? "") ?? [];
  const opened = useRead(
    "audit.list",
    stream && mayRead(stream) ? { stream, after: `${at}.${Number(seq) + 1}.${stream}`, limit: 1 } : null,
  ).data?.[0];
  const verify = useAction("audit.verify");
  const exporting = useAction("audit.export");
  // Both another page of records and a verdict are read from the top.
  const view = `${filter.after} ${verify.submittedAt}`;
  useEffect(() => void (view && document.querySelector(".page-body")?.scrollTo(0, 0)), [view]);
  const only = { stream: filter.stream };
  const save = (lines: ResultOf<"audit.export">): void =>
    download(
      "reeve-audit.jsonl",
      "application/jsonl",
      [lines]
        .flat()
        .map((line) => `${JSON.stringify(line)}\n`)
        .join(""),
    );
  const pageAt = (cursor?: string): string =>
    `/audit?${new URLSearchParams([...[...params].filter(([key]) => key !== "after"), ...(cursor ? [["after", cursor]] : [])])}`;

  return (
    <Page
      title="Audit"
      width="wide"
      actions={
        <>
          {readable && (
            <Button
              icon={Download}
              isPending={exporting.isPending}
              onPress={() => exporting.mutate(only, { onSuccess: save })}
            >
              Export
            </Button>
          )}
          <Button icon={ShieldCheck} variant="primary" isPending={verify.isPending} onPress={() => verify.mutate(only)}>
            Verify
          </Button>
        </>
      }
    >
      <Filters />
      {verify.data && <Report report={verify.data} />}
      {!readable && (
        <Empty title="Name a run or a plan" icon={ScrollText}>
          Give its id above to read its records. Only an admin reads the whole log, but you can verify it.
        </Empty>
      )}
      {readable && (
        <Loaded query={entries}>
          {(rows) =>
            rows.length === 0 ? (
              <Empty
                icon={ScrollText}
                title="No records match"
                action={search && <LinkButton href="/audit">Clear the filters</LinkButton>}
              >
                Every call, decision and change is recorded here, refused ones too.
              </Empty>
            ) : (
              <div className="stack">
                <Table
                  label="Audit records"
                  columns={COLUMNS}
                  rows={rows.slice(0, PAGE)}
                  keyOf={({ cursor }) => cursor}
                  hrefOf={({ cursor }) => `/audit/${encodeURIComponent(cursor)}?${search}`}
                />
                <div className="row end">
                  {filter.after && <LinkButton href={pageAt()}>Newest</LinkButton>}
                  {rows.length > PAGE && <LinkButton href={pageAt(rows[PAGE - 1]?.cursor)}>Older</LinkButton>}
                </div>
              </div>
            )
          }
        </Loaded>
      )}
      {opened && <RecordDrawer entry={opened} onClose={() => navigate(`/audit?${search}`)} />}
    </Page>
  );
}
