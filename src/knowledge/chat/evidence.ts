import type { ChatCategory, PermissionAction } from "../../domain/chat-routing.ts";
import type { Clause } from "./clauses.ts";
import * as V from "./vocabulary.ts";

export interface Reading {
  category: ChatCategory;
  confidence: number;
  action?: PermissionAction;
}

/** The verb and its object both belong to the category. */
export const CLEAR = 0.9;
/** One of them does, and the rest of the clause agrees. */
export const LIKELY = 0.75;
/** A guess, to be put to the person. */
export const UNSURE = 0.55;

export type Words = ReadonlySet<string>;

export function has(words: readonly string[], ...kinds: Words[]): boolean {
  return words.some((word) => kinds.some((kind) => kind.has(word)));
}

/** Whether one of the words is of these kinds, and means little outside Reeve and software. */
export function names(words: readonly string[], ...kinds: Words[]): boolean {
  return words.some((word) => !V.EVERYDAY.has(word) && kinds.some((kind) => kind.has(word)));
}

export function is(verb: string, ...kinds: Words[]): boolean {
  return has([verb], ...kinds);
}

export const THINGS = [V.WORK, V.AGENT, V.PLANS, V.RUNS, V.TOOLS, V.FILES, V.ACCESS];

/** The last noun that Reeve knows in the object: "agent" in "a bug triage agent", "ticket" in "an agent ticket". */
export function headOf({ object }: Clause): string {
  // What follows "agent" mostly says what to do with it: "make the docs agent available org wide".
  const agentAt = object.findIndex((word) => V.AGENT.has(word));
  if (agentAt >= 0 && !is(object[agentAt + 1] ?? "", V.WORK, V.FILES)) return object[agentAt] as string;
  return object.findLast((word) => is(word, ...THINGS)) ?? "";
}

export function onlyPronoun({ object }: Clause): boolean {
  return V.PRONOUNS.has(object[0] ?? "") && object.length <= 2;
}

export function aboutWork({ rest }: Clause): boolean {
  return names(rest, V.WORK, V.SOFTWARE, V.RUNS, V.AGENT) || rest.includes("<plan>");
}

/** "Add a card to the board" is ours. "Cancel my card" may not be. */
export function sureness(clause: Clause, head: string): number {
  if (!V.EVERYDAY.has(head)) return CLEAR;
  if (has(clause.rest, V.PERSONAL) && !aboutWork(clause)) return UNSURE;
  const company = clause.rest.filter((word) => word !== head);
  const ours = has(company, V.WORK, V.WORK_FIELDS, V.SOFTWARE, V.SPACES, V.AGENT_FIELDS, V.SERVICES);
  return ours || has(company, new Set(["<quote>", "called", "named", "new", "this", "an", "these"]))
    ? LIKELY + 0.05
    : UNSURE;
}

export function actionOf(verb: string): PermissionAction | undefined {
  if (is(verb, V.PUBLISH)) return "publish";
  if (is(verb, V.REMOVE)) return "delete";
  if (is(verb, V.CREATE, V.WANT)) return "create";
  if (is(verb, V.CHANGE)) return "update";
  return is(verb, V.READ, V.DISCOVER) ? "read" : undefined;
}
