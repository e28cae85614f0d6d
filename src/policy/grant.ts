import { urlIsGranted } from "../domain/hosts.ts";
import type { Grant } from "../domain/plan.ts";
import type { Access, Permit } from "../domain/ports/tool.ts";
import type { ResolvedPath } from "../domain/ports/workspace.ts";
import type { CallState, RunState } from "../domain/run-state.ts";
import { commandIsGranted } from "./commands.ts";
import { literalGlob, pathIsGranted } from "./paths.ts";
import type { Allow, Deny, Facts, Ruling } from "./rulings.ts";

interface Case extends Facts {
  run: RunState;
  call: CallState;
  /** Why this caller may not write, if it may not. */
  readOnly: string | undefined;
}

/** Judges a call on the invariants and the grant, which a standing `allow` rule extends. */
export function ruleByGrant(run: RunState, call: CallState, facts: Facts): Ruling {
  return rule({ ...facts, run, call, readOnly: whyReadOnly(run, call, facts.access) }, facts.access);
}

function whyReadOnly(run: RunState, { owner }: CallState, access: Access): string | undefined {
  if (run.request.intent === "plan_only") return "Nothing is written while planning. Put the change in the plan.";
  // An agent that only reads may still propose a behavior: that touches Reeve's records alone.
  return owner.kind === "thread" && owner.thread.readOnly && access.kind !== "internal"
    ? `The ${owner.thread.agent} agent only reads.`
    : undefined;
}

function rule(facts: Case, access: Access): Ruling {
  const { call, effect, readOnly } = facts;
  if (readOnly && effect !== "read" && access.kind !== "command") return refuseWrite(readOnly);
  if (call.owner.kind === "thread" && !call.owner.thread.tools.includes(call.tool)) {
    return { decision: "deny", rule: "invariant.tool_not_offered", reason: `${call.tool} is not available here.` };
  }
  switch (access.kind) {
    case "internal":
      return { decision: "allow", rule: "default.internal", effect };
    case "read":
    case "write":
      return rulePath(facts, access.kind, access.target);
    case "command":
      return ruleCommand(facts, access);
    case "fetch":
      return ruleFetch(facts, new URL(access.url));
    case "external":
      return ruleExternal(facts, access.unconfirmed);
  }
}

function refuseWrite(reason: string): Deny {
  return { decision: "deny", rule: "invariant.read_only", reason };
}

function rulePath(
  { run, effect, policy }: Case,
  use: "read" | "write",
  { path, zone, suggestion }: ResolvedPath,
): Ruling {
  if (zone === "outside") {
    const hint = suggestion ? `Did you mean ${suggestion}?` : "Give a path relative to the workspace.";
    return {
      decision: "deny",
      rule: "invariant.outside_workspace",
      reason: `${path} is outside the workspace. ${hint}`,
    };
  }
  if (zone === "reserved") {
    return { decision: "deny", rule: "invariant.reserved_path", reason: `${path} belongs to git or Reeve.` };
  }
  if (zone === "secret") return { decision: "ask", rule: "default.secret_file", reason: `${path} may hold secrets.` };
  if (use === "read") return { decision: "allow", rule: "default.read", effect };
  if (pathIsGranted(run.grant.write, path)) return { decision: "allow", rule: "grant.write", effect };
  if (policy.decision === "allow") return { decision: "allow", rule: "policy.allow", effect };
  // What the plan took out with `!` stays out, and is allowed only once at a time.
  const amendment = pathIsGranted([...run.grant.write, literalGlob(path)], path)
    ? { write: [literalGlob(path)] }
    : undefined;
  return { decision: "ask", rule: "grant.write", reason: `The grant does not cover writing ${path}.`, amendment };
}

function ruleCommand({ run, call, readOnly, policy }: Case, access: Extract<Access, { kind: "command" }>): Ruling {
  const { grant, settings, request } = run;
  const { sandboxed } = settings;
  const { owner } = call;
  const wantsMore = access.writable || access.hosts.length > 0;
  const look: Allow = {
    decision: "allow",
    rule: "default.read_only_command",
    effect: "read",
    permit: { writable: false, hosts: [], sandboxed },
  };
  if (readOnly) return sandboxed && !wantsMore ? look : refuseWrite(readOnly);

  const isSetup = owner.kind === "script" && run.plan?.setup.commands.includes(owner.command);
  const hosts = isSetup ? (run.plan?.setup.hosts ?? []) : grant.hosts;
  const newHosts = access.hosts.filter((host) => !hosts.includes(host));
  const permit: Permit = { writable: true, hosts: [...hosts, ...newHosts], sandboxed };
  const planned = owner.kind === "script" || isPlannedCall(grant, call);

  if (!sandboxed) {
    const listed = planned || (access.args.length === 0 && grant.commands.includes(access.line.trim()));
    if (listed && request.approval?.unsandboxed)
      return { decision: "allow", rule: "grant.unsandboxed", effect: "write", permit };
    const reason = "There is no sandbox here, so this command could do anything that you can.";
    return { decision: "ask", rule: "default.unsandboxed", reason, permit };
  }

  // Arguments land on the line's last part, so they are judged there.
  const line = [access.line.trim(), ...access.args.map((arg) => `'${arg.replaceAll("'", "'\\''")}'`)].join(" ");
  const covered = planned || commandIsGranted(grant.commands, line);
  if (planned || (covered && newHosts.length === 0))
    return { decision: "allow", rule: "grant.commands", effect: "write", permit };
  if (policy.decision === "allow" && newHosts.length === 0)
    return { decision: "allow", rule: "policy.allow", effect: "write", permit };
  // A task cannot ask for more as an agent can, so it is taken to need it.
  if (!wantsMore && owner.kind === "thread") return look;
  const reason = covered
    ? `The grant does not cover reaching ${newHosts.join(", ")}.`
    : "The grant does not cover this command.";
  return { decision: "ask", rule: "grant.commands", reason, permit, amendment: { commands: [line], hosts: newHosts } };
}

function ruleFetch({ run, call, effect, policy }: Case, url: URL): Ruling {
  const permit: Permit = { writable: false, hosts: [...run.grant.hosts, url.host], sandboxed: false };
  if (isPlannedCall(run.grant, call)) return { decision: "allow", rule: "grant.calls", effect, permit };
  if (urlIsGranted(run.grant.hosts, url)) {
    return { decision: "allow", rule: "grant.hosts", effect, permit: { ...permit, hosts: run.grant.hosts } };
  }
  if (policy.decision === "allow") return { decision: "allow", rule: "policy.allow", effect, permit };
  const reason = `Fetching sends data to ${url.host}, which the grant does not cover.`;
  return { decision: "ask", rule: "grant.hosts", reason, permit, amendment: { hosts: [url.host] } };
}

function ruleExternal({ run, call, effect, policy }: Case, unconfirmed: string | undefined): Ruling {
  if (unconfirmed) return { decision: "ask", rule: "tool.unconfirmed", reason: unconfirmed };
  if (effect === "read") return { decision: "allow", rule: "default.read", effect };
  if (isPlannedCall(run.grant, call)) return { decision: "allow", rule: "grant.calls", effect };
  if (run.grant.tools.includes(call.tool)) return { decision: "allow", rule: "grant.tools", effect };
  if (policy.decision === "allow") return { decision: "allow", rule: "policy.allow", effect };
  const reason = `The grant does not cover ${call.tool}.`;
  return { decision: "ask", rule: "grant.tools", reason, amendment: { tools: [call.tool] } };
}

const plannedTasks = new WeakMap<Grant["calls"], Set<string>>();

function isPlannedCall({ calls }: Grant, { owner }: CallState): boolean {
  if (owner.kind !== "task") return false;
  const ids = plannedTasks.get(calls) ?? new Set(calls.map(({ task }) => task));
  plannedTasks.set(calls, ids);
  return ids.has(owner.task.spec.id);
}
