import type { Assignee, ItemStatus, Priority } from "../../../../src/domain/items.ts";
import { useRead } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";

/** In the order of the board's columns. */
export const STATUS_NAMES: Record<ItemStatus, string> = {
  backlog: "Backlog",
  todo: "To do",
  in_progress: "In progress",
  in_review: "In review",
  done: "Done",
  cancelled: "Cancelled",
};
export const STATUSES = Object.keys(STATUS_NAMES) as ItemStatus[];

export const PRIORITY_NAMES: Record<Priority, string> = {
  urgent: "Urgent",
  high: "High",
  medium: "Medium",
  low: "Low",
};

export function assigneeId(assignee: Assignee | undefined): string {
  return assignee ? `${assignee.kind}:${assignee.name}` : "none";
}

/** Whom a project's items can go to. `current` stays a choice even if they have left. */
export function useAssignees(project: string, current = "none"): { id: string; label: string }[] {
  const { me } = useSession();
  const members = useRead("members.list", {}).data ?? [];
  const agents = useRead("agents.list", { project }).data ?? [];
  const labels = new Map([["none", "Unassigned"]]);
  for (const { id, name, projectIds } of members) {
    if (projectIds?.includes(project) ?? true) labels.set(`person:${id}`, id === me.id ? `${name} (you)` : name);
  }
  for (const { name, publishedVersion } of agents) {
    if (publishedVersion !== null) labels.set(`agent:${name}`, `${name} (agent)`);
  }
  if (!labels.has(current)) labels.set(current, current.slice(current.indexOf(":") + 1));
  return [...labels].map(([id, label]) => ({ id, label }));
}
