import {
  Bot,
  ChevronDown,
  ChevronsUp,
  ChevronUp,
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleX,
  Contrast,
  Equal,
  User,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Assignee, ItemStatus, ItemView, Priority } from "../../../../src/domain/items.ts";
import { Badge } from "../../ui/controls.tsx";
import { RunBadge } from "../../ui/run-controls.tsx";
import { PRIORITY_NAMES, STATUS_NAMES } from "./words.ts";

const STATUS_ICONS = {
  backlog: [CircleDashed, "neutral"],
  todo: [Circle, "neutral"],
  in_progress: [Contrast, "warning"],
  in_review: [CircleDot, "accent"],
  done: [CircleCheck, "success"],
  cancelled: [CircleX, "neutral"],
} as const;

const PRIORITY_ICONS = {
  urgent: [ChevronsUp, "danger"],
  high: [ChevronUp, "warning"],
  medium: [Equal, "neutral"],
  low: [ChevronDown, "neutral"],
} as const;

export function StatusMark({ status, silent }: { status: ItemStatus; silent?: boolean }): ReactNode {
  const [Icon, tone] = STATUS_ICONS[status];
  const name = silent ? {} : { role: "img", "aria-label": STATUS_NAMES[status] };
  return <Icon className="item-mark" data-tone={tone} size={14} {...name} />;
}

export function PriorityMark({ priority }: { priority: Priority }): ReactNode {
  const [Icon, tone] = PRIORITY_ICONS[priority];
  return (
    <Icon
      className="item-mark"
      data-tone={tone}
      size={14}
      role="img"
      aria-label={`${PRIORITY_NAMES[priority]} priority`}
    />
  );
}

export function AssigneeMark({ assignee }: { assignee: Assignee | undefined }): ReactNode {
  if (!assignee) return null;
  const Icon = assignee.kind === "agent" ? Bot : User;
  return (
    <span className="item-assignee muted">
      <Icon size={13} role="img" aria-label={assignee.kind} />
      <span className="truncate">{assignee.name}</span>
    </span>
  );
}

const LABELS_SHOWN = 3;

/** Its run, what it waits for, and its first labels. */
export function ItemBadges({ item: { run, waitingOn, labels } }: { item: ItemView }): ReactNode {
  return (
    <span className="item-badges">
      {run && <RunBadge run={run} />}
      {waitingOn.length > 0 && (
        <Badge tone="warning">Waits for {waitingOn.length === 1 ? waitingOn[0] : `${waitingOn.length} items`}</Badge>
      )}
      {labels.slice(0, LABELS_SHOWN).map((label) => (
        <span key={label} className="item-label truncate">
          {label}
        </span>
      ))}
      {labels.length > LABELS_SHOWN && <span className="item-label">+{labels.length - LABELS_SHOWN}</span>}
    </span>
  );
}
