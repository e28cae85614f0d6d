import { ReeveError } from "../../domain/errors.ts";
import { MAX_DEPENDENCIES, type WorkItem } from "../../domain/items.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import type { Principal } from "../../domain/request.ts";
import { excerpt } from "../../domain/text.ts";
import { loadItem, recordEvent, recountBlockers } from "./records.ts";

const MAX_CYCLE_CHARS = 1000;

/** The shortest chain of dependencies that leads from `start` to `goal`, with both ends. */
async function chainBetween(reads: StoreReads, start: WorkItem, goal: string): Promise<string[] | undefined> {
  const blockersOf = new Map<string, string[]>();
  for (const { id, on } of await reads.items.upstream(start)) blockersOf.set(id, [...(blockersOf.get(id) ?? []), on]);
  // A map is walked in the order of insertion, new keys included, which makes this a breadth-first search.
  const reachedFrom = new Map<string, string | undefined>([[start.id, undefined]]);
  for (const id of reachedFrom.keys()) {
    for (const blocker of blockersOf.get(id) ?? []) if (!reachedFrom.has(blocker)) reachedFrom.set(blocker, id);
  }
  if (!reachedFrom.has(goal)) return undefined;
  const chain: string[] = [];
  for (let id: string | undefined = goal; id !== undefined; id = reachedFrom.get(id)) chain.push(id);
  return chain.reverse();
}

export async function addBlocker(
  tx: Transaction,
  principal: Principal,
  item: WorkItem,
  on: string,
  at: number,
): Promise<WorkItem> {
  const blocker = await loadItem(tx, principal, on);
  // Whoever sees an item must be able to see why it waits.
  if (blocker.projectId !== item.projectId) {
    throw new ReeveError("invalid", `${blocker.id} is in another project. An item depends only on its own project's.`);
  }
  const blockers = await tx.items.blockers(item);
  if (blockers.some(({ id }) => id === blocker.id)) return item;
  if (blockers.length >= MAX_DEPENDENCIES) {
    throw new ReeveError("invalid", `${item.id} has ${MAX_DEPENDENCIES} blockers, which is the most.`);
  }
  if ((await tx.items.successors(blocker)).length >= MAX_DEPENDENCIES) {
    throw new ReeveError("invalid", `${blocker.id} blocks ${MAX_DEPENDENCIES} items, which is the most.`);
  }
  const chain = await chainBetween(tx, blocker, item.id);
  if (chain) {
    const cycle = excerpt([item.id, ...chain].join(" → "), MAX_CYCLE_CHARS);
    throw new ReeveError("conflict", `That would make a cycle, in which each waits for the next: ${cycle}.`);
  }
  await tx.items.addDependencies(item, [{ id: item.id, on: blocker.id }]);
  await recordEvent(tx, item, { type: "item:depend", by: principal.id, on: blocker.id }, at);
  return recountBlockers(tx, item, at);
}

export async function removeBlocker(
  tx: Transaction,
  principal: Principal,
  item: WorkItem,
  on: string,
  at: number,
): Promise<WorkItem> {
  const blocker = (await tx.items.blockers(item)).find(({ id }) => id === on.toUpperCase());
  if (!blocker) throw new ReeveError("not_found", `${item.id} does not depend on "${on}".`);
  await tx.items.removeDependency(item, blocker.id);
  await recordEvent(tx, item, { type: "item:undepend", by: principal.id, on: blocker.id }, at);
  return recountBlockers(tx, item, at);
}
