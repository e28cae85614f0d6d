import { canSee } from "../domain/access.ts";
import { ReeveError } from "../domain/errors.ts";
import { type Lineage, type MemoryEntry, type MemoryWrite, withDescendants } from "../domain/memory.ts";
import type { MemoryReads } from "../domain/ports/memory-store.ts";
import type { Transaction } from "../domain/ports/store.ts";
import { appendTo } from "../engine/journal.ts";
import type { Context } from "./context.ts";
import { entryFrom, eraseEntry, eraseExpired, saveEntry } from "./memory.ts";

type Placed = Pick<MemoryEntry, "id" | "orgId" | "projectId" | "partition">;
export type Forgetting = { id: string } | { runId: string } | { source: string; projectId: string };

/** The journal is never erased, so none of these holds an entry's text. */
type MemoryEvent = { type: "memory:add" | "memory:release" } | { type: "memory:forget"; asked: Forgetting };

async function record(
  context: Context,
  tx: Transaction,
  { id, orgId, projectId }: Placed,
  event: MemoryEvent,
): Promise<void> {
  const signed = { ...event, by: context.principal.id };
  await appendTo(tx, id, { orgId, projectId }, [{ at: context.clock.now(), event: signed }]);
}

/** Through these, an action's result goes to a model. */
const MODEL_SURFACES: readonly string[] = ["mcp", "chat"];

export const showsSensitive = ({ surface }: Context): boolean => !MODEL_SURFACES.includes(surface);

function canRead(context: Context, { orgId, projectId, partition }: Placed): boolean {
  if (partition === "sensitive" && !showsSensitive(context)) return false;
  return canSee(context.principal, { orgId, projectId: partition === "public" ? null : projectId });
}

const missing = (id: string): ReeveError =>
  new ReeveError("not_found", `There is no memory entry "${id}". It may have expired or been forgotten.`);

async function readable(context: Context, memory: MemoryReads, id: string): Promise<MemoryEntry> {
  const [entry] = await memory.get(context.principal.orgId, [id]);
  if (!entry || !canRead(context, entry)) throw missing(id);
  return entry;
}

function refuseOthers({ principal }: Context, entry: Placed): void {
  if (!canSee(principal, entry))
    throw new ReeveError("denied", `${entry.id} is public, but only its own project's members can change it.`);
}

export async function showEntry(context: Context, id: string): Promise<MemoryEntry> {
  await eraseExpired(context, context.principal.orgId);
  return readable(context, context.store.read.memory, id);
}

export async function addEntry(
  context: Context,
  { source, ...given }: Pick<MemoryWrite, "projectId" | "partition" | "text" | "expiresInDays"> & { source?: string },
): Promise<MemoryEntry> {
  const { id, orgId, trust } = context.principal;
  const sources = [`user:${id}`, ...(source ? [context.redactor.text(source)] : [])];
  const provenance = { trust, sources, runId: null };
  const entry = entryFrom(context, { key: context.newId("memory"), orgId, type: "fact", ...given, provenance });
  const add = async (tx: Transaction): Promise<void> => {
    if (!(await saveEntry(tx, entry))) throw new ReeveError("conflict", `The source ${source} has been forgotten.`);
    await record(context, tx, entry, { type: "memory:add" });
  };
  await context.committer.commit(add, { flush: true });
  return entry;
}

/** Lets it be recalled, with the trust that it had. */
export async function releaseEntry(context: Context, id: string): Promise<MemoryEntry> {
  await eraseExpired(context, context.principal.orgId);
  const release = async (tx: Transaction): Promise<MemoryEntry> => {
    const held = await readable(context, tx.memory, id);
    refuseOthers(context, held);
    if (held.status !== "quarantined") throw new ReeveError("conflict", `${id} is not in quarantine.`);
    const entry: MemoryEntry = { ...held, status: "active" };
    await saveEntry(tx, entry);
    await record(context, tx, entry, { type: "memory:release" });
    return entry;
  };
  return context.committer.commit(release, { flush: true });
}

function isNamed(asked: Forgetting, { id, runId, projectId, sources }: Lineage): boolean {
  if ("id" in asked) return id === asked.id;
  if ("runId" in asked) return runId === asked.runId || sources.includes(`run:${asked.runId}`);
  return projectId === asked.projectId && sources.includes(asked.source);
}

/** What was derived goes in every project of the org. Gives the ids of those that this person could see. */
export function forgetEntries(context: Context, asked: Forgetting): Promise<string[]> {
  const { principal, committer } = context;
  const forget = async (tx: Transaction): Promise<string[]> => {
    const all = await tx.memory.lineage(principal.orgId);
    if ("id" in asked) {
      const named = all.find((entry) => entry.id === asked.id && canRead(context, entry));
      if (!named) throw missing(asked.id);
      refuseOthers(context, named);
    }
    const doomed = withDescendants(all, (entry) => isNamed(asked, entry) && canSee(principal, entry));
    for (const entry of doomed) {
      await eraseEntry(tx, principal.orgId, entry, "forgotten");
      await record(context, tx, entry, { type: "memory:forget", asked });
    }
    return doomed.filter((entry) => !entry.expired && canRead(context, entry)).map(({ id }) => id);
  };
  return committer.commit(forget, { flush: true });
}
