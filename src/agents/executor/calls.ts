import { present } from "../../domain/errors.ts";
import type { EventOf } from "../../domain/events.ts";
import type { CallInQuestion, Vote } from "../../domain/inbox.ts";
import type { Access } from "../../domain/ports/tool.ts";
import { type CallState, callOf, nextInboxId, type RunState } from "../../domain/run-state.ts";
import type { Toolbox } from "../../domain/toolbox.ts";
import { conclude, ruleOn } from "../../policy/gate.ts";
import type { Ruling } from "../../policy/rulings.ts";
import { awaitsSetup } from "./checks.ts";
import type { Inspection } from "./inspection.ts";
import { changesCopy } from "./moving.ts";
import type { Step, Steps } from "./ports.ts";

export function inQuestion({ id, tool, args, label }: CallState, access: Access): CallInQuestion {
  return { id, tool, args, access, label };
}

export function inDoubt(call: CallState, run: RunState, detail: string): EventOf<"inbox:open"> {
  const reason = `${call.tool} was cut off before its outcome was recorded, so it may or may not have happened.${detail}`;
  const { access } = present(call.intent, "the call's intent");
  return {
    type: "inbox:open",
    content: { id: nextInboxId(run), kind: "in_doubt", reason, call: inQuestion(call, access) },
  };
}

/** Turns the gate's verdict into an intent, a question for a person, or a refusal that the caller reads as a result. */
export function passGate(
  call: CallState,
  inspection: Inspection,
  run: RunState,
  votesOn: (ruling: Ruling) => Vote[] | undefined,
): Step {
  if ("first" in inspection) return inspection.first;
  if (!inspection.valid) return { type: "call:refuse", call: call.id, rule: "invalid", content: inspection.reason };
  const usesFiles = ["read", "write", "command"].includes(inspection.access.kind);
  if (usesFiles && awaitsSetup(call, run)) return { type: "copy:await", call: call.id };
  const { access, effect } = inspection;
  const ruling = ruleOn(run, call, inspection);
  const verdict = conclude(call, inspection, ruling, votesOn(ruling));
  const { rule, policy, votes } = verdict;
  switch (verdict.decision) {
    case "allow":
      return {
        type: "call:start",
        call: call.id,
        rule,
        effect: verdict.effect,
        access,
        permit: verdict.permit,
        policy,
        votes,
      };
    case "deny":
      return {
        type: "call:refuse",
        call: call.id,
        rule,
        effect,
        access,
        policy,
        votes,
        content: `Refused: ${verdict.reason}`,
      };
    case "ask": {
      const { decision: _, ...asked } = verdict;
      return {
        type: "inbox:open",
        content: { id: nextInboxId(run), kind: "approval", call: inQuestion(call, access), effect, ...asked },
      };
    }
  }
}

export function* beginControlCall({ call: id }: EventOf<"call:start">, run: RunState, tools: Toolbox): Steps {
  const call = callOf(run, id);
  const tool = tools.get(call.tool);
  if (tool && "begin" in tool) yield tool.begin(tool.input.parse(call.args), call, run);
}

export function* advanceCalls(run: RunState): Steps {
  for (const { id, child } of run.dueCalls) {
    const { failure, answer, label, agent } = present(child, "the subagent");
    const content = failure ? `The ${agent} agent failed: ${failure.message}` : (answer?.output ?? null);
    yield { type: "call:end", call: id, ok: !failure, ...label, content };
  }

  // Calls that were cut off are settled one at a time, and nothing new starts until all are.
  for (const call of run.unsettled) {
    if (call.status === "settling") return;
    if (call.intent?.effect !== "write") yield { type: "call:redo", call: call.id };
    // Late word of a change to files is no use unless they are the files that the run goes on with.
    else if (call.evidence && !(call.copyId && changesCopy(call)))
      yield { type: "call:end", call: call.id, ...call.evidence };
    else return yield { type: "call:settle", call: call.id };
  }
}

export function* takeDecision({ decision, by, call: id }: EventOf<"inbox:decide">, run: RunState): Steps {
  const call = callOf(run, present(id, "the decided call"));
  switch (decision.verb) {
    case "approve":
      // The call goes back through the gate by itself.
      return;
    case "deny": {
      const content = `Denied by ${by}${decision.reason ? `: ${decision.reason}` : "."}`;
      return yield { type: "call:refuse", call: call.id, rule: "person.denied", content };
    }
    case "answer":
      return yield {
        type: "call:end",
        call: call.id,
        ok: true,
        trust: decision.trust,
        sources: [`user:${by}`],
        content: decision.text,
      };
    case "resolve": {
      if (decision.outcome === "retry") return yield { type: "call:redo", call: call.id };
      const ok = decision.outcome === "happened";
      const told = ok
        ? (decision.output ?? `${by} says that this call happened.`)
        : `${by} gave up on ${call.tool}, which was in doubt.`;
      const known = ok && decision.output === undefined && call.evidence?.ok ? call.evidence : undefined;
      return yield { type: "call:end", call: call.id, ...(known ?? { ok, trust: "untrusted", content: told }) };
    }
  }
}
