import type { Behavior, BehaviorContent, BehaviorVersion } from "../../domain/behaviors.ts";
import { present } from "../../domain/errors.ts";
import type { BehaviorReads, BehaviorScope } from "../../domain/ports/behaviors-store.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import type { Label } from "../../domain/trust.ts";
import { appendTo } from "../../engine/journal.ts";
import { isStanding } from "../../knowledge/behaviors/conditions.ts";
import type { Services } from "../context.ts";

/** One commit's change, and the person or run that makes it. */
export interface Change {
  tx: Transaction;
  by: string;
  at: number;
  label: Label;
}

type Verb = "create" | "update" | "submit" | "approve" | "reject" | "deprecate" | "merge" | "comment";
type Pending = "draft" | "in_review";

/** Of a long instruction, the opening says what it is about; the rest would match any request. */
const MAX_INDEXED_CHARS = 1000;

export async function versionOf(reads: BehaviorReads, id: string, version: number): Promise<BehaviorVersion> {
  return present(await reads.version(id, version), `version ${version} of ${id}`);
}

/** The project's own, else the org's. */
export async function findByName(
  reads: BehaviorReads,
  { orgId, projectId }: BehaviorScope,
  name: string,
  accept: (behavior: Behavior) => boolean = () => true,
): Promise<Behavior | undefined> {
  const own = await reads.named(orgId, projectId, name);
  if (own && accept(own)) return own;
  const shared = await reads.named(orgId, null, name);
  return shared && accept(shared) ? shared : undefined;
}

export function contentOf(
  { redactor }: Pick<Services, "redactor">,
  given: Pick<BehaviorContent, "description" | "instruction"> & Partial<BehaviorContent>,
): BehaviorContent {
  const files = Object.entries(given.files ?? {}).map(([path, text]) => [path, redactor.text(text)]);
  return {
    description: redactor.text(given.description),
    instruction: redactor.text(given.instruction),
    examples: (given.examples ?? []).map((example) => redactor.text(example)),
    conditions: given.conditions ?? {},
    rules: given.rules ?? [],
    ...(given.allowedTools !== undefined && { allowedTools: given.allowedTools }),
    ...(files.length > 0 && { files: Object.fromEntries(files) }),
  };
}

/** Saves the behavior, with the event that says how it changed. */
export async function record(
  { tx, by, at, label }: Change,
  verb: Verb,
  changed: Behavior,
  details: { version?: number; reason?: string; content?: unknown } = {},
): Promise<Behavior> {
  const behavior = { ...changed, updatedAt: at };
  const { id, orgId, projectId, name, version, approvedVersion } = behavior;
  const inForce = approvedVersion === null ? undefined : await versionOf(tx.behaviors, id, approvedVersion);
  const conditions = inForce?.content.conditions;
  await tx.behaviors.save(behavior, conditions && isStanding(conditions) ? conditions : undefined);
  const event = { type: `behavior:${verb}`, name, version, by, label, ...details };
  await appendTo(tx, id, { orgId, projectId: projectId ?? "" }, [{ at, event }]);
  return behavior;
}

/** Makes search find the approved version, or nothing if there is none. */
export async function reindex(tx: Transaction, behavior: Behavior): Promise<void> {
  const { id, orgId, projectId, name, approvedVersion } = behavior;
  if (approvedVersion === null) return tx.search.remove("behaviors", orgId, id);
  const { description, instruction, examples } = (await versionOf(tx.behaviors, id, approvedVersion)).content;
  const opening = instruction.slice(0, MAX_INDEXED_CHARS);
  await tx.search.put({
    collection: "behaviors",
    id,
    orgId,
    projectId,
    name,
    text: description.includes(opening) ? description : `${description}\n${opening}`,
    examples: [...examples, ...(await tx.behaviors.served(id))],
  });
}

export function addBehavior(
  change: Change,
  identity: Pick<Behavior, "id" | "orgId" | "projectId" | "name" | "origin">,
  content: BehaviorContent,
  status: Pending,
): Promise<Behavior> {
  const { at } = change;
  const numbers = { version: 0, latestVersion: 0, approvedVersion: null, createdAt: at, updatedAt: at };
  return addVersion(change, { ...identity, status, description: content.description, ...numbers }, content, status);
}

export async function addVersion(
  change: Change,
  behavior: Behavior,
  content: BehaviorContent,
  status: Pending,
): Promise<Behavior> {
  const { tx, by, at, label } = change;
  const version = behavior.latestVersion + 1;
  await tx.behaviors.saveVersion(behavior, { version, content, label, createdBy: by, createdAt: at, comments: [] });
  const next = { ...behavior, status, description: content.description, version, latestVersion: version };
  return record(change, version === 1 ? "create" : "update", next, { content });
}
