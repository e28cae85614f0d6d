import type { ItemView } from "../../domain/items.ts";
import { itemActions } from "../actions/items.ts";
import { assignableAgents } from "../items/assignees.ts";
import { loadItem } from "../items/records.ts";
import { type Command, command, type Outcome, projectOf, type Turn } from "./command.ts";
import { peopleNamed } from "./people.ts";
import type { InProject, ItemRequest } from "./requests.ts";

async function assigneeOf({ audience }: Turn, projectId: string, name: string): Promise<string> {
  if (name === "me" || name === "none") return name;
  const { orgId } = audience.principal;
  const agents = await assignableAgents(audience.store.read, { orgId, projectId, principalId: "" });
  if (agents.includes(name.toLowerCase())) return `agent:${name.toLowerCase()}`;
  const [person] = await peopleNamed(audience, projectId, [name]);
  return `person:${person}`;
}

const shown = (text: string, { id }: Pick<ItemView, "id">): Outcome => ({ text, card: { kind: "work_item", id } });

export async function itemCommand(turn: Turn, request: InProject<ItemRequest>): Promise<Command> {
  if (request.op === "item.create") {
    const { op: _, ...fields } = request;
    const project = await projectOf(turn, request.project);
    return command(
      "items.create",
      itemActions.create,
      { ...fields, project },
      {
        permission: "manage",
        risk: "medium",
        projectId: project,
        summary: `Create the item "${fields.title}"`,
        outcome: (item) => shown(`Created ${item.id}.`, item),
      },
    );
  }

  const { store, principal } = turn.audience;
  const item = await loadItem(store.read, principal, request.id);
  const { id, projectId, version } = item;
  const terms = (summary: string, done: string): Omit<Command, "name" | "action" | "input"> => ({
    permission: "manage",
    risk: "medium",
    projectId,
    summary,
    outcome: () => shown(done, item),
  });
  const update = (changes: object, what: string): Command =>
    command(
      "items.update",
      itemActions.update,
      { id, ...changes },
      terms(`Change the ${what} of ${id}`, `Changed the ${what} of ${id}.`),
    );

  switch (request.op) {
    case "item.show":
      return command(
        "items.show",
        itemActions.show,
        { id },
        { ...terms(`Show ${id}`, `Here is ${id}.`), permission: "read", risk: "low" },
      );
    case "item.comment":
      return command(
        "items.comment",
        itemActions.comment,
        { id, text: request.text },
        terms(`Comment on ${id}`, `Commented on ${id}.`),
      );
    case "item.move": {
      const { status, board } = request;
      const to = status ?? `the board ${board}`;
      return command(
        "items.move",
        itemActions.move,
        { id, status, board },
        terms(`Move ${id} to ${to}`, `Moved ${id} to ${to}.`),
      );
    }
    case "item.update": {
      const { op: _, id: __, project: ___, ...changes } = request;
      return update(changes, Object.keys(changes).join(" and "));
    }
    case "item.assign":
      return update({ assignee: await assigneeOf(turn, projectId, request.to) }, "assignee");
    case "item.label":
      return update(
        request.add ? { labels: [...item.labels, request.label], version } : { removeLabels: [request.label] },
        "labels",
      );
    case "item.depend": {
      const { id: on } = await loadItem(store.read, principal, request.on);
      return command(
        "items.depend",
        itemActions.depend,
        { id, on },
        terms(`Make ${id} wait for ${on}`, `${id} now waits for ${on}.`),
      );
    }
    case "item.delete":
      return command(
        "items.delete",
        itemActions.delete,
        { id, version },
        {
          ...terms(`Delete ${id}, "${item.title}"`, ""),
          risk: "high",
          needsApproval: true,
          outcome: () => ({ text: `Deleted ${id}.` }),
        },
      );
  }
}
