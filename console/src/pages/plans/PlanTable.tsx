import type { ReactNode } from "react";
import type { PlanStatus } from "../../../../src/domain/plan.ts";
import type { PlanSummary } from "../../../../src/domain/views.ts";
import { links } from "../../app/links.ts";
import { Badge, type Tone } from "../../ui/controls.tsx";
import { type Column, Table } from "../../ui/layout.tsx";
import { Time } from "../../ui/values.tsx";

export const PLAN_STATES: Record<PlanStatus, [string, Tone]> = {
  draft: ["Draft", "warning"],
  approved: ["Approved", "accent"],
  executed: ["Started", "success"],
  discarded: ["Discarded", "neutral"],
};

export function PlanBadge({ status }: { status: PlanStatus }): ReactNode {
  const [label, tone] = PLAN_STATES[status];
  return <Badge tone={tone}>{label}</Badge>;
}

const COLUMNS: Column<PlanSummary>[] = [
  { title: "Plan", kind: "main", cell: ({ summary }) => summary },
  { title: "Item", kind: "extra", cell: ({ workItemId }) => <span className="muted">{workItemId}</span> },
  { title: "Version", kind: "extra", cell: ({ version }) => version },
  { title: "Status", cell: ({ status }) => <PlanBadge status={status} /> },
  { title: "Drafted", kind: "extra", cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function PlanTable({ label, plans }: { label: string; plans: readonly PlanSummary[] }): ReactNode {
  return (
    <Table label={label} columns={COLUMNS} rows={plans} keyOf={({ id }) => id} hrefOf={({ id }) => links.plan(id)} />
  );
}
