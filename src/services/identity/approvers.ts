import type { Scope, StoreReads } from "../../domain/ports/store.ts";

/** How many different people must approve a plan or a call in this project. */
export async function approversNeeded({ items }: StoreReads, { orgId, projectId }: Scope): Promise<number> {
  return (await items.project(orgId, projectId))?.approvers ?? 1;
}
