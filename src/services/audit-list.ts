import { messageOf, ReeveError } from "../domain/errors.ts";
import type { JsonObject } from "../domain/json.ts";
import type { RecordPlace, StoredRecord } from "../domain/ports/audit-store.ts";
import type { Trust } from "../domain/trust.ts";
import { eventOf, loadRun, outlinesOf } from "../engine/journal.ts";
import { requireStream } from "./audit-read.ts";
import { type CallFacts, firstText, objectIn, summaryOf } from "./audit-summary.ts";
import type { Context } from "./context.ts";
import { callerOf } from "./receipt-body.ts";

export const DECISIONS = ["allow", "ask", "deny", "invalid", "approve", "answer", "resolve"] as const;
type AuditDecision = (typeof DECISIONS)[number];

export interface AuditEntry extends RecordPlace {
  type: string;
  projectId: string;
  trust: Trust;
  /** A person, or for a call `agent:NAME`, `task:ID` or `reeve:check`. */
  who: string | null;
  tool: string | null;
  decision: AuditDecision | null;
  rule: string | null;
  summary: string;
  hash: string;
  /** As `after`, it lists the entries that follow this one. */
  cursor: string;
}

export interface AuditFilter {
  stream?: string;
  type?: string;
  who?: string;
  tool?: string;
  decision?: AuditDecision;
  since?: number;
  until?: number;
  after?: string;
  limit: number;
}

const SCAN_RECORDS = 10_000;
const MAX_CACHED_RUNS = 200;
const CALL_TYPES = ["call:%", "inbox:%", "%:call", "guardian:flag"];
const DECISION_TYPES: Record<AuditDecision, string[]> = {
  allow: ["call:start"],
  ask: ["inbox:open"],
  deny: ["%:refuse%", "inbox:decide"],
  invalid: ["%:refuse%"],
  approve: ["%:approve", "inbox:decide"],
  answer: ["inbox:decide"],
  resolve: ["inbox:decide"],
};
/** Those whom only a run's state names. A person is named in the record itself. */
const CALLER = /^(agent|task|reeve):/;

function decisionOf(type: string, { rule, code, decision }: JsonObject): AuditDecision | null {
  if (type === "call:start") return "allow";
  if (type === "inbox:open") return "ask";
  if (type === "inbox:decide") return DECISIONS.find((verb) => verb === objectIn(decision).verb) ?? null;
  if (/:refused?$/.test(type))
    return rule === "invalid" || code === "invalid" || code === "not_found" ? "invalid" : "deny";
  return type.endsWith(":approve") ? "approve" : null;
}

function placeOf(cursor: string): RecordPlace {
  const [, at, seq, stream] = /^(\d+)\.(\d+)\.(.+)$/.exec(cursor) ?? [];
  if (!stream) throw new ReeveError("invalid", `"${cursor}" is not a cursor. Give the cursor of an earlier entry.`);
  return { at: Number(at), seq: Number(seq), stream };
}

/** Events name a call only by its id. Its tool and arguments come from folding the run. */
function callFinder({ store }: Context): (runId: string, call: string) => Promise<CallFacts | undefined> {
  const runs = new Map<string, Map<string, CallFacts>>();
  return async (runId, id) => {
    if (!runs.has(runId)) {
      if (runs.size >= MAX_CACHED_RUNS) runs.clear();
      const calls = new Map<string, CallFacts>();
      for (const call of (await loadRun(store.read, runId)).calls.values())
        calls.set(call.id, { tool: call.tool, who: callerOf(call), args: call.args });
      runs.set(runId, calls);
    }
    return runs.get(runId)?.get(id);
  };
}

export async function listAudit(context: Context, filter: AuditFilter): Promise<AuditEntry[]> {
  const { store, principal } = context;
  const { who, tool, decision, after, limit, ...columns } = filter;
  if (filter.stream !== undefined) await requireStream(context, filter.stream);
  const findCall = callFinder(context);

  async function entryOf(record: StoredRecord & { stream: string; projectId: string }): Promise<AuditEntry> {
    const { stream, seq, at, type, projectId, trust, hash } = record;
    const bytes = record.blob === null ? undefined : await store.read.blob(record.blob);
    const event = eventOf<JsonObject>(record, bytes);
    if (record.blob !== null && !bytes) event.content = (await outlinesOf(store.read, stream))[seq] ?? null;
    const asked = type === "inbox:open" ? objectIn(event.content) : {};
    const callId = stream.startsWith("run_") ? firstText(event.call, objectIn(asked.call).id) : null;
    const call = callId === null ? undefined : await findCall(stream, callId);
    return {
      stream,
      seq,
      at,
      type,
      projectId,
      trust,
      who: firstText(event.by, event.createdBy, objectIn(objectIn(event.request).principal).id, call?.who),
      tool: call?.tool ?? null,
      decision: decisionOf(type, event),
      rule: firstText(event.rule, asked.rule),
      summary: summaryOf(event, call),
      hash,
      cursor: `${at}.${seq}.${stream}`,
    };
  }

  const wanted = Object.entries({ who, tool, decision }).filter(([, value]) => value !== undefined);
  const query = {
    ...columns,
    orgId: principal.orgId,
    projectIds: principal.projectIds,
    typePatterns: decision ? DECISION_TYPES[decision] : tool ? CALL_TYPES : undefined,
    rulings: decision !== undefined && decision !== "allow",
    mentions: who === undefined || CALLER.test(who) ? undefined : JSON.stringify(who),
    limit: Math.min(limit, SCAN_RECORDS),
  };
  const entries: AuditEntry[] = [];
  for (let before = after === undefined ? undefined : placeOf(after); ; ) {
    const records = await store.read.audit.search({ ...query, before });
    for (const record of records) {
      const entry = await entryOf(record).catch((cause) => {
        const problem = `${record.stream} cannot be read at record ${record.seq} (${messageOf(cause)})`;
        throw new ReeveError("failed", `${problem}. \`reeve audit verify\` says where it is damaged.`, { cause });
      });
      if (wanted.every(([name, value]) => Reflect.get(entry, name) === value) && entries.push(entry) === limit)
        return entries;
    }
    if (records.length < query.limit) return entries;
    before = records.at(-1);
    // The first page is enough where most records match. Where few do, larger pages take fewer queries.
    query.limit = Math.min(query.limit * 4, SCAN_RECORDS);
  }
}
