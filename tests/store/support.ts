import { onTestFinished } from "vitest";
import { openStore } from "../../src/adapters/store/index.ts";
import type { Lease, NewRun, Store, Transaction } from "../../src/domain/ports/store.ts";
import type { RunSummary } from "../../src/domain/views.ts";
import { emptyHead } from "../../src/engine/journal.ts";
import { databaseEnv } from "../support/postgres.ts";
import { scratchFolder } from "../support/scratch.ts";

export const scope = { orgId: "org", projectId: "project" };
export const flush = { flush: true };

export const freshUrl = () => databaseEnv(scratchFolder()).REEVE_DATABASE_URL ?? "";

export async function open(home = scratchFolder(), url = databaseEnv(home).REEVE_DATABASE_URL) {
  const store = await openStore(home, url);
  onTestFinished(store.close);
  return store;
}

export const leaseOf = (owner: string, ms = 60_000): Lease => ({ owner, until: Date.now() + ms });

export async function createRun(tx: Transaction, id: string, lease?: Lease, more: Partial<NewRun> = {}) {
  const summary = { id, ...scope, status: "running", createdAt: 1_800_000_000_000 } as RunSummary;
  await tx.createStream(emptyHead(id), scope);
  await tx.createRun({ summary, needs: { tools: [], models: [] }, priority: "medium", ...more }, lease);
}

export const claim = (store: Store, id: string, owner: string) =>
  store.transaction((tx) => tx.claimRun(id, leaseOf(owner), Date.now()), { ...flush, only: id });
