import type { Clause } from "./clauses.ts";
import {
  aboutWork,
  actionOf,
  CLEAR,
  has,
  headOf,
  is,
  LIKELY,
  names,
  onlyPronoun,
  type Reading,
  sureness,
  THINGS,
  UNSURE,
} from "./evidence.ts";
import * as V from "./vocabulary.ts";

export function work(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "work_management";
  const head = headOf(clause);
  if (verb === "turn" || verb === "convert") return has(rest, V.WORK) ? { category, confidence: LIKELY } : undefined;
  if (/^(?:start|get|queue)$/.test(verb) && /^(?:up )?(?:a|an|new) /.test(object.join(" ")) && V.WORK.has(head))
    return { category, confidence: sureness(clause, head) };
  if (!is(verb, V.CREATE, V.CHANGE, V.REMOVE, V.WANT)) return undefined;
  const opensExisting = verb === "open" && !has(object, new Set(["a", "an", "new", "another"])) && object[0] !== head;
  if (opensExisting || (verb === "open" && head === "<item>")) return undefined;
  // "Give me the open tickets" asks to see them.
  if (is(verb, V.WANT) && !(has(object, new Set(["a", "an", "new"])) && V.WORK.has(head))) return undefined;
  const field = has(object, V.WORK_FIELDS) || head === "<item>";
  const action = field && actionOf(verb) === "create" ? "update" : actionOf(verb);
  if (V.WORK.has(head))
    return {
      category,
      action,
      confidence: /assign|prioriti|label|triage|reopen/.test(verb) ? CLEAR : sureness(clause, head),
    };
  if (names(rest, V.WORK) || (has(rest, V.WORK) && has(rest, V.WORK_FIELDS)))
    return { category, action, confidence: LIKELY };
  if (
    has(rest, V.WORK, V.WORK_FIELDS) ||
    /assign|prioriti|reopen|label|tag|triage/.test(verb) ||
    (verb === "mark" && rest.includes("as"))
  )
    return { category, action, confidence: UNSURE };
  return undefined;
}

export function agent(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "agent_management";
  const head = headOf(clause);
  const builtIn = has(object, V.BUILT_IN_AGENTS) && !V.WORK.has(head);
  if (is(verb, V.DISCOVER)) return names(object, V.AGENT) ? { category, action: "read", confidence: CLEAR } : undefined;
  if (!is(verb, V.CREATE, V.CHANGE, V.REMOVE, V.PUBLISH, V.CONNECT, V.WANT)) return undefined;
  const changesPart = has(object, V.AGENT_FIELDS, V.TOOLS) || (is(verb, V.CREATE) && object[0] === "the");
  const action = changesPart ? "update" : (actionOf(verb) ?? "update");
  const subject = object.find((word) => is(word, ...THINGS)) ?? "";
  if (V.AGENT.has(head) || (V.AGENT.has(subject) && !V.WORK.has(head))) {
    // "Give the reviewer agent the GitHub tool" changes the agent.
    const confidence =
      is(verb, V.HALT) && !rest.includes("from") ? UNSURE : sureness(clause, V.AGENT.has(head) ? head : subject);
    return { category, action, confidence: confidence + 0.02 };
  }
  if (builtIn) return { category, action, confidence: has(rest, V.AGENT_FIELDS, V.TOOLS, V.SPACES) ? 0.82 : UNSURE };
  if (has(rest, V.AGENT, V.BUILT_IN_AGENTS) && !is(head, V.WORK, V.PLANS, V.FILES) && !is(verb, V.WANT))
    return { category, action: "update", confidence: names(rest, V.AGENT) ? (changesPart ? 0.91 : LIKELY) : UNSURE };
  return undefined;
}

export function planning(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "execution_planning";
  const head = headOf(clause);
  const ours = aboutWork(clause) || has(rest, V.SOFTWARE, V.PLAN_ONLY);
  const sure = ours ? CLEAR + 0.03 : UNSURE;
  const plan = V.PLANS.has(head) || (has(object, V.PLANS) && !V.WORK.has(head) && !V.AGENT.has(head));
  if (plan && is(verb, V.HALT) && !is(verb, V.REMOVE)) return { category, action: "update", confidence: UNSURE - 0.02 };
  if (plan && is(verb, V.CREATE, V.PLAN, V.CHANGE, V.REMOVE, V.WANT)) {
    if (is(verb, V.WANT) && object[0] === "the") return undefined;
    const existing = head === "<plan>" || /\b(?:the|this|that|execution|implementation) plan\b/.test(object.join(" "));
    const plain = head === "plan" && !has(rest, V.PERSONAL) && (rest.length > object.length || is(verb, V.PLAN));
    return { category, action: actionOf(verb), confidence: existing ? CLEAR : Math.max(sure, plain ? LIKELY : 0) };
  }
  if (plan && is(verb, V.READ) && (/^(?:me )?an? /.test(object.join(" ")) || has(rest, new Set(["before", "first"]))))
    return { category, confidence: UNSURE };
  if (
    is(verb, V.CREATE, V.CHANGE, V.REMOVE, V.PLACE) &&
    !headOf({ ...clause, object: object.filter((word) => word !== "task") }) &&
    /\b(?:to|in|into|from) (?:<plan>|(?:the|this|that) plan)/.test(rest.join(" "))
  )
    return { category, action: "update", confidence: CLEAR + 0.01 };
  if (has(rest, V.APPROACH) && (ours || is(verb, V.PLAN))) return { category, confidence: sure };
  if (verb === "break_down" && rest.includes("by")) return undefined;
  if (is(verb, V.PLAN) && !(is(verb, V.CREATE) && !has(rest, V.PLANS)) && !V.AGENT.has(head)) {
    if (verb.includes("plan"))
      return { category, confidence: onlyPronoun(clause) || verb === "plan_only" ? LIKELY : sure };
    if (ours) return { category, confidence: LIKELY + 0.05 };
    return /_/.test(verb) && verb !== "work_out" && verb !== "figure_out"
      ? { category, confidence: UNSURE }
      : undefined;
  }
  if (verb === "break" && has(rest, V.PLANS)) return { category, confidence: sure };
  if (has(rest, V.PLAN_ONLY) && aboutWork(clause) && is(verb, V.START, V.CODE, V.WANT))
    return { category, confidence: sure };
  if (is(verb, V.START) && object.includes("planning")) return { category, confidence: sure + 0.01 };
  return !is(verb, V.READ, V.START, V.PLACE, V.INVITE) && names(rest, V.PLANS) && ours
    ? { category, action: "update", confidence: UNSURE + 0.1 }
    : undefined;
}

export function execution(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "execution_start";
  if (is(verb, V.HALT)) {
    const halts =
      /^(?:stop|cancel|pause|abort)$/.test(verb) && /^(?:<run>|(?:the|this|that) (?:<run>|run))/.test(object.join(" "));
    return halts ? { category, action: "update", confidence: LIKELY } : undefined;
  }
  if (/^(?:put|set)$/.test(verb) && /^(?:action|motion|effect)$/.test(rest.at(-1) ?? ""))
    return { category, confidence: has(rest, V.PLANS, V.WORK) ? 0.95 : UNSURE };
  if (verb === "make" && /^(?:the|those|these) (?:change|fix|edit)/.test(object.join(" ")))
    return { category, confidence: UNSURE };
  if (is(verb, V.START)) {
    if (/^(?:start|queue)$/.test(verb) && /^(?:up )?(?:a|an|new) /.test(object.join(" ")) && V.WORK.has(headOf(clause)))
      return undefined;
    if (aboutWork(clause) || /\b(?:the|this|that|approved) plan\b/.test(rest.join(" ")))
      return { category, confidence: /^(?:do|go)$/.test(verb) && !rest.includes("<item>") ? UNSURE : CLEAR - 0.02 };
    if (has(rest, V.SOFTWARE, V.RUNS, V.WORK) && !has(rest, V.PERSONAL))
      return { category, confidence: /^(?:run|execute|rerun|kick_off)$/.test(verb) ? LIKELY : UNSURE };
    const bare = rest.length === 0 || onlyPronoun(clause);
    return bare || !/^(?:do|go|apply|continue|finish|handle|fire|kick|carry|pick_up)$/.test(verb)
      ? { category, confidence: UNSURE }
      : undefined;
  }
  if (is(verb, V.CODE)) {
    if (aboutWork(clause) || has(rest, V.PLANS) || rest.includes("<file>"))
      return { category, confidence: LIKELY + 0.05 };
    return { category, confidence: UNSURE };
  }
  // "Put the engineer on PAY-7."
  const sent = /^(?:get|put|set|send|unleash)$/.test(verb) && has(object, V.AGENT, V.BUILT_IN_AGENTS);
  if (sent && rest.includes("on") && names(rest.slice(object.length), V.WORK, V.SOFTWARE))
    return { category, confidence: aboutWork(clause) ? 0.95 : UNSURE };
  if (is(verb, V.CREATE, V.WANT) && names([headOf(clause)], V.RUNS) && object[0] !== "the")
    return { category, confidence: LIKELY };
  if (
    is(verb, V.WANT, new Set(["get"])) &&
    /\b(?:run|start|started|going|done|fixed|executed|implemented|moving)\b/.test(rest.join(" ")) &&
    (aboutWork(clause) || has(rest, V.PLANS))
  )
    return { category, confidence: UNSURE };
  // "Add pagination to the API" could as well be a work item.
  if (is(verb, V.CREATE, V.CHANGE, V.REMOVE) && verb !== "open" && !headOf(clause) && names(rest, V.SOFTWARE))
    return { category, confidence: UNSURE - 0.02 };
  return undefined;
}
