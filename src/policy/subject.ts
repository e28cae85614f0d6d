import type { PolicySubject } from "../domain/policy.ts";
import type { Access, Effect } from "../domain/ports/tool.ts";
import type { CallState, RunState } from "../domain/run-state.ts";
import { steeringValues } from "./authority.ts";
import { commandIsGranted } from "./commands.ts";

/** As much of a run and a call as policy needs, so that a call can also be imagined. */
interface Surroundings {
  request: Pick<RunState["request"], "principal" | "orgId" | "projectId" | "source" | "chat">;
  grant: { hosts: readonly string[]; commands?: readonly string[] };
  settings: { sandboxed: boolean };
}
type Call = Pick<CallState, "tool" | "args" | "label"> & Partial<Pick<CallState, "owner">>;

const DESTRUCTIVE_COMMAND =
  /(^|[\s;&|(])(rm\s+-\w*[rf]|chmod\s|chown\s|sudo\s|dd\s|mkfs|git\s+(push|reset\s+--hard|clean)\b)/;

/** Whether the call reaches past the run's own copy. A command does so only with hosts or no sandbox. */
export function isOutward({ grant, settings }: Surroundings, access: Access, effect: Effect): boolean {
  if (access.kind === "command") {
    const getsHosts =
      grant.hosts.length > 0 && (access.writable || commandIsGranted(grant.commands ?? [], access.line));
    return !settings.sandboxed || access.hosts.length > 0 || getsHosts;
  }
  return access.kind === "fetch" || (access.kind === "external" && effect !== "read");
}

/** High is destructive, outward, or changing permissions. */
export function riskOf(run: Surroundings, { tool }: Call, access: Access, effect: Effect): PolicySubject["risk"] {
  const destroys = tool === "delete_file" || (access.kind === "command" && DESTRUCTIVE_COMMAND.test(access.line));
  if (destroys || isOutward(run, access, effect) || (access.kind === "external" && access.destructive)) return "high";
  return effect === "read" || access.kind === "internal" ? "low" : "medium";
}

function authorityOf({ args }: Call, access: Access): Record<string, string[]> {
  if (access.kind === "read" || access.kind === "write") return { path: [access.target.path] };
  if (access.kind === "command") return { command: [access.line] };
  if (access.kind === "fetch") return { url: [access.url] };
  const found = new Map<string, string[]>();
  for (const { name, value, role } of access.kind === "external" ? steeringValues(args, access.authority) : []) {
    if (role === "authority") found.set(name, [...(found.get(name) ?? []), value]);
  }
  return Object.fromEntries(found);
}

function agentsAbove(owner: Call["owner"]): string[] {
  const above = owner?.kind === "thread" ? owner.thread.parentCall?.owner : undefined;
  return above?.kind === "thread" ? [above.thread.agent, ...agentsAbove(above)] : [];
}

/** A call as policy sees it, live or replayed from the journal. */
export function subjectOfCall(run: Surroundings, call: Call, access: Access, effect: Effect): PolicySubject {
  const { principal, orgId, projectId, source, chat } = run.request;
  return {
    principalId: principal.id,
    orgId,
    projectId,
    folder: source.kind === "remote" ? undefined : source.path,
    conversationId: chat?.conversationId,
    agent: call.owner?.kind === "thread" ? call.owner.thread.agent : undefined,
    delegatedBy: agentsAbove(call.owner),
    action: "call",
    tool: call.tool,
    args: call.args,
    access,
    effect,
    risk: riskOf(run, call, access, effect),
    trust: call.label.trust,
    authority: authorityOf(call, access),
  };
}
