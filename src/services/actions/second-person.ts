import type { AgentRecord } from "../../domain/agents.ts";
import { ReeveError } from "../../domain/errors.ts";
import { DAY_MS } from "../../domain/identity.ts";
import { fingerprint, type JsonObject } from "../../domain/json.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import { appendTo, readStream } from "../../engine/journal.ts";
import type { Context } from "../context.ts";
import { findProject } from "../project.ts";
import { textIn } from "./target.ts";

const MAX_PROJECTS = 100_000;
const KEEP_MS = 7 * DAY_MS;

interface AgentChange {
  name: string;
  input: JsonObject;
  projectId: string;
  record?: AgentRecord;
  /** Who has agreed to it in chat. */
  people: readonly string[];
}

interface Consent {
  type: "change:propose" | "change:approve";
  by: string;
  action: string;
}

/** A project that needs two people, and whose runs could use the agent. */
async function guardedProject(
  { store: { read }, principal }: Context,
  { input, projectId, record }: AgentChange,
): Promise<string | undefined> {
  const to = textIn(input, "to");
  const assigned = to === undefined ? undefined : await findProject(read, principal, to);
  const reached = [projectId, record?.projectId, assigned?.id, ...(record?.assignedTo ?? [])];
  const everywhere = (record ?? input).visibility === "org";
  const projects = await read.items.projects({ orgId: principal.orgId, archived: false, limit: MAX_PROJECTS });
  return projects.find(({ id, approvers = 1 }) => approvers > 1 && (everywhere || reached.includes(id)))?.id;
}

/** The first person's call is kept, and the same call by another carries it out. */
export async function requireSecondPerson(context: Context, change: AgentChange): Promise<void> {
  const { committer, clock, principal } = context;
  const { name, input, record, people } = change;
  if (new Set(people).size > 1) return;
  const projectId = await guardedProject(context, change);
  if (projectId === undefined) return;
  if ((record ?? input).visibility === "private") {
    if (name === "agents.archive" || name === "agents.delete") return;
    throw new ReeveError("denied", "This project needs two people, and nobody else can see a private agent.");
  }

  const { orgId, id: by } = principal;
  const { project: _, ...asked } = input;
  const state = record && [record.latestVersion, record.publishedVersion, record.status];
  const same = { orgId, projectId, name, state, asked: { ...asked, id: record?.id ?? input.id } };
  const stream = `change_${fingerprint(JSON.parse(JSON.stringify(same))).slice(0, 32)}`;
  const agree = async (tx: Transaction): Promise<boolean> => {
    let last: { at: number; event: Consent } | undefined;
    for await (const page of readStream<Consent>(tx, stream)) last = page.at(-1) ?? last;
    const first = last?.event.type === "change:propose" && clock.now() - last.at < KEEP_MS ? last.event.by : by;
    const isSecond = first !== by && !(await tx.identity.member(orgId, first))?.removed;
    const event: Consent = { type: isSecond ? "change:approve" : "change:propose", by, action: name };
    await appendTo(tx, stream, { orgId, projectId }, [{ at: clock.now(), event }]);
    return isSecond;
  };
  if (await committer.commit(agree, { flush: true })) return;
  throw new ReeveError(
    "waiting",
    `Your approval of ${name} is kept. It needs two people, so it happens when a second person asks for exactly the same.`,
  );
}
