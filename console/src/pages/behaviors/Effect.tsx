import type { ReactNode } from "react";
import type { Estimate, Sample, VersionReport } from "../../../../src/domain/behaviors.ts";
import { useRead } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Badge } from "../../ui/controls.tsx";
import { Section, Table } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/states.tsx";
import { count } from "../../ui/values.tsx";

type Row = Omit<Sample, "runs"> & { title: string; runs?: number };

const percent = (share: number): string => `${Math.round(share * 100)}%`;
const points = (share: number): string => `${share > 0 ? "+" : ""}${Math.round(share * 100)} points`;

/** Never a figure without its interval. */
function figure(estimate: Estimate | null, format: (value: number) => string): ReactNode {
  if (!estimate) return <span className="muted">–</span>;
  return (
    <>
      {format(estimate.value)}
      <div className="muted">
        {format(estimate.low)} to {format(estimate.high)}
      </div>
    </>
  );
}

function Comparison({ report }: { report: VersionReport }): ReactNode {
  const { version, comparison, difference, finding } = report;
  const rows: Row[] = [
    { title: "With it", ...report.with },
    { title: "Without it", ...report.without },
    ...(difference ? [{ title: "Difference", ...difference }] : []),
  ];
  return (
    <div className="stack tight">
      <p>
        <strong>Version {version}.</strong> {finding}{" "}
        <Badge>{comparison === "randomised" ? "Randomised" : "Not randomised"}</Badge>
      </p>
      <Table
        label={`Runs with and without version ${version}`}
        rows={rows}
        keyOf={({ title }) => title}
        columns={[
          { title: "Sample", cell: ({ title }) => title },
          { title: "Runs", kind: "number", cell: ({ runs }) => runs },
          {
            title: "Succeeded",
            kind: "number",
            cell: ({ successRate, runs }) => figure(successRate, runs === undefined ? points : percent),
          },
          { title: "Mean tokens", kind: "number", cell: ({ meanTokens }) => figure(meanTokens, count) },
        ]}
      />
    </div>
  );
}

export function Effect({ id }: { id: string }): ReactNode {
  const query = useRead("behaviors.report", { id, project: useSession().project?.id });
  return (
    <Section title="Effect">
      <Loaded query={query}>
        {([report]) =>
          report?.versions.length ? (
            <div className="stack">
              {report.versions.map((each) => (
                <Comparison key={each.version} report={each} />
              ))}
              <p className="muted">Under each figure is its 95% interval.</p>
            </div>
          ) : (
            <p className="muted">No version has been in force, so there is nothing to compare yet.</p>
          )
        }
      </Loaded>
    </Section>
  );
}
