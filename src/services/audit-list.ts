import { messageOf, ReeveError } from "../domain/errors.ts";
import { asText, isJsonObject, type Json, type JsonObject } from "../domain/json.ts";
import type { RecordPlace, StoredRecord } from "../domain/ports/audit-store.ts";
import { oneLine } from "../domain/text.ts";
import type { Trust } from "../domain/trust.ts";
import { eventOf, loadRun, outlinesOf } from "../engine/journal.ts";
import { requireStream } from "./audit-verify.ts";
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
  /** Lists the entries after this one. */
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
  cursor?: string;
  limit: number;
}

interface CallFacts {
  tool: string;
  who: string;
  text: string;
}

const SCAN_RECORDS = 10_000;
const MAX_CACHED_RUNS = 200;
const SUMMARY_CHARS = 300;
const CALL_TYPES = ["call:%", "inbox:%", "%:call", "guardian:flag"];
const DECISION_TYPES = ["call:start", "%:refuse%", "inbox:%", "%:approve"];

const objectIn = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
const firstText = (...values: (Json | undefined)[]): string | null =>
  values.find((value): value is string => typeof value === "string") ?? null;

function decisionOf(type: string, { rule, code, decision }: JsonObject): AuditDecision | null {
  if (type === "call:start") return "allow";
  if (type === "inbox:open") return "ask";
  if (type === "inbox:decide") return DECISIONS.find((verb) => verb === objectIn(decision).verb) ?? null;
  if (/:refused?$/.test(type))
    return rule === "invalid" || code === "invalid" || code === "not_found" ? "invalid" : "deny";
  return type.endsWith(":approve") ? "approve" : null;
}

/** Any stream's event, in words: what it was about, and why. */
function summaryOf(event: JsonObject, call: CallFacts | undefined): string {
  const { type, by: _by, trust: _trust, label: _label, content, ...fields } = event;
  const { reason, summary, output } = objectIn(content);
  const said = objectIn(fields.decision);
  if (call) {
    const ending = type === "call:end" ? (fields.ok ? "ok" : "failed") : undefined;
    const why = firstText(type === "call:refuse" ? content : reason, said.reason, said.text, said.outcome, ending);
    return why === null ? call.text : `${call.text}: ${why}`;
  }
  if (type === "run:prune") return "Its large content and changed files were pruned.";
  if (type === "audit:refused") return `${fields.action}: ${fields.reason}`;
  const told = firstText(
    objectIn(fields.request).task,
    summary,
    reason,
    output,
    objectIn(fields.failure).message,
    content,
  );
  const pairs = Object.entries(fields).map(([name, value]) => `${name}=${oneLine(asText(value), 60)}`);
  return told ?? pairs.join(" ");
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
      for (const call of (await loadRun(store.read, runId)).calls.values()) {
        const text = `${call.tool} ${oneLine(asText(call.args), SUMMARY_CHARS / 2)}`;
        calls.set(call.id, { tool: call.tool, who: callerOf(call), text });
      }
      runs.set(runId, calls);
    }
    return runs.get(runId)?.get(id);
  };
}

export async function listAudit(context: Context, filter: AuditFilter): Promise<AuditEntry[]> {
  const { store, principal } = context;
  const { who, tool, decision, cursor, limit, ...columns } = filter;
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
      summary: oneLine(summaryOf(event, call), SUMMARY_CHARS),
      hash,
      cursor: `${at}.${seq}.${stream}`,
    };
  }

  const wanted = Object.entries({ who, tool, decision }).filter(([, value]) => value !== undefined);
  const query = {
    ...columns,
    orgId: principal.orgId,
    projectIds: principal.projectIds,
    typePatterns: decision ? DECISION_TYPES : tool ? CALL_TYPES : undefined,
    limit: wanted.length > 0 ? SCAN_RECORDS : Math.min(limit, SCAN_RECORDS),
  };
  const entries: AuditEntry[] = [];
  for (let before = cursor === undefined ? undefined : placeOf(cursor); ; ) {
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
  }
}
