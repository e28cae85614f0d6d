import type { ReactNode } from "react";
import { oneLine } from "../../../../src/domain/text.ts";
import type { RunSummary } from "../../../../src/domain/views.ts";
import { links } from "../../app/links.ts";
import { type Column, Table } from "../../ui/layout.tsx";
import { RunBadge } from "../../ui/run-controls.tsx";
import { cost, Time } from "../../ui/values.tsx";

/** An item's run has the item's title as the first line of its task. */
export const titleOf = ({ task }: Pick<RunSummary, "task">): string => oneLine(task.split("\n", 1)[0] ?? "", 160);

const COLUMNS: Column<RunSummary>[] = [
  { title: "Run", kind: "main", cell: titleOf },
  { title: "Item", kind: "extra", cell: ({ workItemId }) => <span className="muted">{workItemId}</span> },
  {
    title: "Kind",
    kind: "extra",
    cell: ({ runType }) => <span className="muted">{runType === "plan_only" ? "Planning" : "Execution"}</span>,
  },
  { title: "Status", cell: (run) => <RunBadge run={run} /> },
  { title: "Cost", kind: "extra", cell: ({ usage }) => cost(usage) },
  { title: "Updated", kind: "extra", cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

interface Props {
  label: string;
  runs: readonly RunSummary[];
  hrefOf?(run: RunSummary): string;
}

export function RunTable({ label, runs, hrefOf = ({ id }) => links.run(id) }: Props): ReactNode {
  return <Table label={label} columns={COLUMNS} rows={runs} keyOf={({ id }) => id} hrefOf={hrefOf} />;
}
