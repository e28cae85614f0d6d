import { ClipboardCheck, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { ItemDetail } from "../../../../src/domain/items.ts";
import { isBelow } from "../../../../src/domain/trust.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button, IconButton, LinkButton } from "../../ui/controls.tsx";
import { optionsOf } from "../../ui/fields.ts";
import { Choice } from "../../ui/forms.tsx";
import { Facts } from "../../ui/layout.tsx";
import { Markdown } from "../../ui/Markdown.tsx";
import { Dialog, Prompt } from "../../ui/overlays.tsx";
import { RunActions, RunBadge } from "../../ui/run-controls.tsx";
import { ErrorNote, Loaded } from "../../ui/states.tsx";
import { Time, TrustBadge } from "../../ui/values.tsx";
import { Attachments } from "./Attachments.tsx";
import { EditItem } from "./ItemForms.tsx";
import { Dependencies, Handoffs, PlansAndRuns } from "./ItemLinks.tsx";
import { Thread } from "./Thread.tsx";
import { assigneeId, PRIORITY_NAMES, STATUS_NAMES, useAssignees } from "./words.ts";
import "./drawer.css";

export default function WorkItemDrawer({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const query = useRead("items.show", { id }, { live: true });
  return (
    <Dialog shape="drawer" title={<span className="muted">{query.data?.id ?? id}</span>} onClose={onClose}>
      {query.error?.status === 404 ? (
        <ErrorNote error={query.error} />
      ) : (
        <Loaded query={query}>{(item) => <Details key={item.id} item={item} onDeleted={onClose} />}</Loaded>
      )}
    </Dialog>
  );
}

function Details({ item, onDeleted }: { item: ItemDetail; onDeleted(): void }): ReactNode {
  const { can } = useSession();
  const [open, setOpen] = useState<"edit" | "delete" | null>(null);
  const remove = useAction("items.delete", { inline: true, done: `${item.id} was deleted.` });
  const { id, version, label } = item;
  return (
    <div className="stack loose">
      <div className="stack">
        <div className="row item-head">
          <h3 className="grow prewrap">{item.title}</h3>
          {can("work") && <IconButton label="Edit" icon={Pencil} onPress={() => setOpen("edit")} />}
          {can("decide") && <IconButton label="Delete" icon={Trash2} onPress={() => setOpen("delete")} />}
        </div>
        <NextStep item={item} />
        {isBelow(label.trust, "standard") && (
          <p className="note prewrap" data-tone="warning">
            This text is {label.trust}: it came from {label.sources.join(", ")}. Read it, and its plan, with care.
          </p>
        )}
        {item.description ? <Markdown text={item.description} /> : <p className="muted">No description.</p>}
      </div>
      <Properties item={item} />
      <PlansAndRuns item={item} />
      <Handoffs item={item} />
      <Dependencies item={item} />
      <Attachments item={id} />
      <Thread item={item} />
      {open === "edit" && <EditItem item={item} onClose={() => setOpen(null)} />}
      {open === "delete" && (
        <Prompt
          title={`Delete ${id}?`}
          submit="Delete"
          danger
          onSubmit={() => remove.mutateAsync({ id, version }).then(onDeleted)}
          onClose={() => setOpen(null)}
        >
          <p>Its comments go with it. Its runs and its place in the audit log stay.</p>
        </Prompt>
      )}
    </div>
  );
}

function NextStep({ item: { id, run, control, plans, waitingOn } }: { item: ItemDetail }): ReactNode {
  const { can } = useSession();
  const [, navigate] = useLocation();
  const plan = useAction("items.plan", { inline: true });
  const waiting = control.active ? undefined : plans.find(({ status }) => status === "draft" || status === "approved");
  const hasOtherStep = waiting !== undefined || (run?.actions.length ?? 0) > 0;
  return (
    <div className="card stack tight">
      <div className="row wrap">
        <span className="item-state">
          {run ? <RunBadge run={run} /> : <span className="muted">{control.label}</span>}
          {waitingOn.length > 0 && <span className="muted"> · waits for {waitingOn.join(", ")}</span>}
        </span>
        {run && <RunActions run={run} />}
        {waiting && (
          <LinkButton variant="primary" href={links.plan(waiting.id)}>
            {can("decide") ? "Review the plan" : "Read the plan"}
          </LinkButton>
        )}
        {control.actions.includes("start") && can("work") && (
          <Button
            variant={hasOtherStep ? undefined : "primary"}
            icon={ClipboardCheck}
            isPending={plan.isPending}
            onPress={() => plan.mutate({ id }, { onSuccess: (started) => navigate(links.run(started.id)) })}
          >
            {plans.length > 0 ? "Plan again" : "Plan this item"}
          </Button>
        )}
      </div>
      {plan.error && <ErrorNote error={plan.error} />}
    </div>
  );
}

function Properties({ item }: { item: ItemDetail }): ReactNode {
  const { can, projects } = useSession();
  const update = useAction("items.update");
  const move = useAction("items.move");
  const assignee = assigneeId(item.assignee);
  const assignees = useAssignees(item.projectId, assignee);
  const project = projects.find(({ id }) => id === item.projectId);
  const boards = project?.boards.map((name) => ({ id: name, label: name })) ?? [];
  // A save answers with the new version before the next read does.
  const target = { id: item.id, version: Math.max(item.version, update.data?.version ?? 0, move.data?.version ?? 0) };

  function row<Id extends string>(
    label: string,
    value: Id,
    options: { id: Id; label: string }[],
    onChange: (id: Id) => void,
  ): [string, ReactNode] {
    const shown = options.find(({ id }) => id === value)?.label;
    return [label, can("work") ? <Choice key={label} hideLabel {...{ label, value, options, onChange }} /> : shown];
  }

  return (
    <div className="item-properties">
      <Facts
        rows={[
          row("Status", item.status, optionsOf(STATUS_NAMES), (status) => move.mutate({ ...target, status })),
          row("Priority", item.priority, optionsOf(PRIORITY_NAMES), (priority) =>
            update.mutate({ ...target, priority }),
          ),
          row("Assignee", assignee, assignees, (to) => update.mutate({ ...target, assignee: to })),
          ...(boards.length > 1
            ? [row("Board", item.board, boards, (board) => move.mutate({ ...target, board }))]
            : []),
        ]}
      />
      <Facts
        rows={[
          ["Project", project?.name],
          [
            "Labels",
            item.labels.length > 0 && (
              <span className="item-badges">
                {item.labels.map((label) => (
                  <span key={label} className="item-label truncate">
                    {label}
                  </span>
                ))}
              </span>
            ),
          ],
          ["Trust", <TrustBadge key="trust" trust={item.label.trust} />],
          [
            "Added",
            <>
              by {item.createdBy} <Time at={item.createdAt} />
            </>,
          ],
        ]}
      />
    </div>
  );
}
