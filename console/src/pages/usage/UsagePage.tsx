import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import { plural } from "../../../../src/domain/text.ts";
import type { Tally, UsageReport } from "../../../../src/services/usage.ts";
import { useRead } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { useSession } from "../../app/session.ts";
import { Tabs } from "../../ui/controls.tsx";
import { Choice } from "../../ui/forms.tsx";
import { Page, Section, Table } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { cost, count, dollars } from "../../ui/values.tsx";
import { DayPlot, dayName, type Measure } from "./DayPlot.tsx";
import "./usage.css";

const tokens = ({ inputTokens, outputTokens }: Tally): number => inputTokens + outputTokens;
const MEASURES = [
  { id: "cost", label: "Cost", of: ({ usd }) => usd, tick: dollars, text: cost },
  { id: "tokens", label: "Tokens", of: tokens, tick: count, text: (tally) => count(tokens(tally)) },
  { id: "runs", label: "Runs", of: ({ runs }) => runs, tick: count, text: ({ runs }) => count(runs) },
] as const satisfies (Measure & { id: string })[];
const PERIODS = ["7", "30", "90", "365"].map((id) => ({ id, label: `Last ${id} days` }));
const SHARE_WIDTH = 160;

function Breakdown({
  title,
  rows,
  measure,
}: {
  title: string;
  rows: (Tally & { name: string })[];
  measure: Measure;
}): ReactNode {
  const most = Math.max(...rows.map(measure.of)) || 1;
  const bar = (row: Tally): ReactNode => (
    <svg width={SHARE_WIDTH} height={8} role="img" aria-label={measure.text(row)}>
      <rect className="usage-bar" width={(measure.of(row) / most) * SHARE_WIDTH} height={8} rx={2} />
    </svg>
  );
  return (
    <div className="usage-breakdown">
      <Table<(typeof rows)[number]>
        label={`Usage by ${title.toLowerCase()}`}
        rows={rows}
        keyOf={({ name }) => name}
        columns={[
          { title, kind: "main", cell: ({ name }) => name },
          { title: `${measure.label}, compared`, kind: "extra", cell: bar },
          ...[...MEASURES].reverse().map(({ label, text }) => ({ title: label, kind: "number" as const, cell: text })),
        ]}
      />
    </div>
  );
}

function Report({ report: { total, days, projects, statuses } }: { report: UsageReport }): ReactNode {
  const [shown, show] = useParam(
    "show",
    MEASURES.map(({ id }) => id),
  );
  const measure = MEASURES.find(({ id }) => id === shown) ?? MEASURES[0];
  if (total.runs === 0)
    return (
      <Empty icon={ChartColumn} title="No runs in this period">
        Once agents have worked, their cost and tokens are added up here.
      </Empty>
    );
  const completed = statuses.find(({ status }) => status === "completed")?.runs ?? 0;
  const cached = Math.round((total.cachedInputTokens / (total.inputTokens || 1)) * 100);
  const totals = [
    [
      "Cost",
      total.usd > 0 ? dollars(total.usd) : cost(total),
      total.unpriced
        ? `${plural(total.unpricedRuns, "run")} with unpriced use`
        : `${dollars(total.usd / total.runs)} a run`,
    ],
    ["Tokens", count(tokens(total)), `${cached}% of the input was cached`],
    ["Runs", count(total.runs), `${count(completed)} completed`],
  ];
  const markUnpriced = measure.id === "cost" && total.unpriced;
  const byStatus = statuses.map((row) => ({
    ...row,
    name: row.status.replace("_", " ").replace(/^./, (first) => first.toUpperCase()),
  }));
  return (
    <>
      <div className="usage-totals">
        {totals.map(([label, value, note]) => (
          <div key={label} className="card">
            <span className="muted">{label}</span>
            <strong>{value}</strong>
            <span className="muted">{note}</span>
          </div>
        ))}
      </div>
      <Tabs label="What to plot" tabs={MEASURES} value={measure.id} onChange={show}>
        <div className="stack">
          <DayPlot days={days} measure={measure} markUnpriced={markUnpriced} />
          {markUnpriced && (
            <p className="muted">
              A dot marks a day with use of a model that has no known price. Its bar leaves that use out.
            </p>
          )}
          <details className="usage-days">
            <summary>The days as a table</summary>
            <Breakdown
              title="Day"
              measure={measure}
              rows={days.filter(({ runs }) => runs > 0).map((row) => ({ ...row, name: dayName(row.day) }))}
            />
          </details>
        </div>
      </Tabs>
      <Section title="By project">
        <Breakdown title="Project" rows={projects} measure={measure} />
      </Section>
      <Section title="By status">
        <Breakdown title="Status" rows={byStatus} measure={measure} />
      </Section>
    </>
  );
}

export default function UsagePage(): ReactNode {
  const { projects } = useSession();
  const [days, setDays] = useParam("days", ["30", "7", "90", "365"]);
  const [project, setProject] = useParam("project", ["all", ...projects.map(({ id }) => id)]);
  const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
  const report = useRead(
    "usage.report",
    { days: Number(days), timezone, project: project === "all" ? undefined : project },
    { keepPrevious: true },
  );
  const options = [{ id: "all", label: "All projects" }, ...projects.map(({ id, name }) => ({ id, label: name }))];
  return (
    <Page
      title="Usage"
      actions={
        <>
          <Choice label="Projects to count" hideLabel options={options} value={project} onChange={setProject} />
          <Choice label="Period" hideLabel options={PERIODS} value={days} onChange={setDays} />
        </>
      }
    >
      <Loaded query={report}>{(data) => <Report report={data} />}</Loaded>
    </Page>
  );
}
