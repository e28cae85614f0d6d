import { ReeveError } from "../../domain/errors.ts";
import type { ItemChanges, ItemComment, ItemStatus, ItemView, Priority, WorkItem } from "../../domain/items.ts";
import { canonicalJson } from "../../domain/json.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import type { Principal } from "../../domain/request.ts";
import { type Label, mergeLabels } from "../../domain/trust.ts";
import type { Context } from "../context.ts";
import { ensureProject, projectRefFor, requireUnarchived } from "../project.ts";
import { resolveAssignee } from "./assignees.ts";
import { addBlocker, removeBlocker } from "./dependencies.ts";
import { addItem, loadItem, moveItem, projectOfItem, recordEvent, revise } from "./records.ts";
import { boardOf, viewOfItem } from "./views.ts";

interface Target {
  id: string;
  /** The version that the caller read. */
  version?: number;
}

interface Fields {
  title?: string;
  description?: string;
  priority?: Priority;
  labels?: string[];
  assignee?: string;
}

function labelOf({ id, trust }: Principal): Label {
  return { trust, sources: [`user:${id}`] };
}

function cleanLabels({ redactor }: Context, labels: readonly string[]): string[] {
  return [...new Set(labels.map((label) => redactor.text(label).toLowerCase()))];
}

/** Reads the item in the transaction that changes it, so that the version check cannot be overtaken. */
function changing<Result>(
  { committer, clock, principal }: Context,
  { id, version }: Target,
  change: (tx: Transaction, item: WorkItem, at: number) => Promise<Result>,
): Promise<Result> {
  const work = async (tx: Transaction): Promise<Result> => {
    const item = await loadItem(tx, principal, id);
    requireUnarchived(await projectOfItem(tx, item));
    if (version !== undefined && version !== item.version) {
      throw new ReeveError("conflict", `${item.id} is at version ${item.version}, not ${version}. Read it again.`);
    }
    return change(tx, item, clock.now());
  };
  return committer.commit(work, { flush: true });
}

export async function createItem(
  context: Context,
  input: Fields & { title: string; project?: string; status?: ItemStatus; board?: string; dependsOn?: string[] },
): Promise<ItemView> {
  const { committer, clock, principal, redactor } = context;
  const { title, description = "", status = "backlog", priority = "medium", labels = [], assignee = "none" } = input;
  const place = await projectRefFor(context, input.project);
  const work = async (tx: Transaction): Promise<ItemView> => {
    const at = clock.now();
    const project = await ensureProject(tx, principal.orgId, place, at);
    const fields = {
      title: redactor.text(title),
      description: redactor.text(description),
      status,
      priority,
      labels: cleanLabels(context, labels),
      assignee: await resolveAssignee(tx, principal, project.id, assignee),
      board: boardOf(project, input.board),
    };
    let item = await addItem(tx, project, { ...fields, label: labelOf(principal), createdBy: principal.id }, at);
    for (const on of input.dependsOn ?? []) item = await addBlocker(tx, principal, item, on, at);
    return viewOfItem(tx, item);
  };
  return committer.commit(work, { flush: true });
}

export function updateItem(
  context: Context,
  { id, version, ...given }: Target & Fields & { removeLabels?: string[] },
): Promise<ItemView> {
  const { principal, redactor } = context;
  if (Object.values(given).every((value) => value === undefined)) {
    throw new ReeveError("invalid", "Say what to change: title, description, priority, labels or assignee.");
  }
  const unwanted = cleanLabels(context, given.removeLabels ?? []);
  return changing(context, { id, version }, async (tx, item, at) => {
    const wanted = {
      title: given.title === undefined ? item.title : redactor.text(given.title),
      description: given.description === undefined ? item.description : redactor.text(given.description),
      priority: given.priority ?? item.priority,
      labels: cleanLabels(context, given.labels ?? item.labels).filter((label) => !unwanted.includes(label)),
      assignee: given.assignee ? await resolveAssignee(tx, principal, item.projectId, given.assignee) : item.assignee,
    };
    const changed = Object.entries(wanted).filter(
      ([field, value]) => canonicalJson(value) !== canonicalJson(Reflect.get(item, field)),
    );
    if (changed.length === 0) return viewOfItem(tx, item);
    const content: ItemChanges = Object.fromEntries(changed.map(([field, value]) => [field, value ?? null]));
    // What is left of the old text is no safer for having been edited.
    const rewritten = "title" in content || "description" in content;
    const label = rewritten ? mergeLabels(item.label, labelOf(principal)) : item.label;
    await recordEvent(tx, item, { type: "item:update", by: principal.id, label, content }, at);
    return viewOfItem(tx, await revise(tx, item, { ...wanted, label }, at));
  });
}

export function placeItem(
  context: Context,
  input: Target & { status?: ItemStatus; board?: string; before?: string },
): Promise<ItemView> {
  const { principal } = context;
  if ((input.status ?? input.board ?? input.before) === undefined) {
    throw new ReeveError("invalid", "Say where it goes: a status, a board, or before another item.");
  }
  return changing(context, input, async (tx, item, at) => {
    const next = input.before === undefined ? undefined : await loadItem(tx, principal, input.before);
    const status = input.status ?? (next ?? item).status;
    const board = boardOf(await projectOfItem(tx, item), input.board ?? item.board);
    if (next && (next.projectId !== item.projectId || next.board !== board || next.status !== status)) {
      throw new ReeveError("conflict", `${next.id} is not in the ${status} column of the board ${board}.`);
    }
    return viewOfItem(tx, await moveItem(tx, item, { status, board, before: next?.position, by: principal.id }, at));
  });
}

export function commentOn(context: Context, { id, text }: { id: string; text: string }): Promise<ItemComment> {
  const { principal, redactor, newId } = context;
  return changing(context, { id }, async (tx, item, at) => {
    const said = { by: principal.id, label: labelOf(principal) };
    const comment = { id: newId("comment"), text: redactor.text(text), ...said, at };
    await tx.items.addComments(item, [{ id: item.id, comment }]);
    await recordEvent(tx, item, { type: "item:comment", ...said, comment: comment.id, content: comment.text }, at);
    return comment;
  });
}

export function dependOn(context: Context, input: Target & { on: string }): Promise<ItemView> {
  return changing(context, input, async (tx, item, at) =>
    viewOfItem(tx, await addBlocker(tx, context.principal, item, input.on, at)),
  );
}

export function stopDepending(context: Context, input: Target & { on: string }): Promise<ItemView> {
  return changing(context, input, async (tx, item, at) =>
    viewOfItem(tx, await removeBlocker(tx, context.principal, item, input.on, at)),
  );
}

export function deleteItem(context: Context, target: Target): Promise<{ id: string }> {
  const { principal } = context;
  return changing(context, target, async (tx, item, at) => {
    const runId = await tx.activeRunOn(item, item.id);
    if (runId)
      throw new ReeveError("conflict", `${item.id} has an active run, ${runId}. Cancel that first.`, { runId });
    for (const { id } of await tx.items.successors(item)) {
      await removeBlocker(tx, principal, await loadItem(tx, principal, id), item.id, at);
    }
    await tx.items.remove(item);
    await recordEvent(tx, item, { type: "item:delete", by: principal.id }, at);
    return { id: item.id };
  });
}
