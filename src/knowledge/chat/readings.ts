import type { ChatCategory, PermissionAction } from "../../domain/chat-routing.ts";
import type { Clause } from "./clauses.ts";
import * as V from "./vocabulary.ts";

export interface Reading {
  category: ChatCategory;
  confidence: number;
  action?: PermissionAction;
}

/** The verb and its object both belong to the category. */
const CLEAR = 0.9;
/** One of them does, and the rest of the clause agrees. */
const LIKELY = 0.75;
/** A guess, to be put to the person. */
export const UNSURE = 0.55;

type Words = ReadonlySet<string>;

function has(words: readonly string[], ...kinds: Words[]): boolean {
  return words.some((word) => kinds.some((kind) => kind.has(word)));
}

/** Whether one of the words is of these kinds, and means little outside Reeve and software. */
function names(words: readonly string[], ...kinds: Words[]): boolean {
  return words.some((word) => !V.EVERYDAY.has(word) && kinds.some((kind) => kind.has(word)));
}

function is(verb: string, ...kinds: Words[]): boolean {
  return has([verb], ...kinds);
}

const THINGS = [V.WORK, V.AGENT, V.PLANS, V.RUNS, V.TOOLS, V.FILES, V.ACCESS];

/** The last noun that Reeve knows in the object: "agent" in "a bug triage agent", "ticket" in "an agent ticket". */
function headOf({ object }: Clause): string {
  return object.findLast((word) => is(word, ...THINGS)) ?? "";
}

function onlyPronoun({ object }: Clause): boolean {
  return V.PRONOUNS.has(object[0] ?? "") && object.length <= 2;
}

function aboutWork({ rest }: Clause): boolean {
  return names(rest, V.WORK, V.SOFTWARE, V.RUNS, V.AGENT) || rest.includes("<plan>");
}

/** "Add a card to the board" is ours. "Cancel my card" may not be. */
function sureness(clause: Clause, head: string): number {
  if (!V.EVERYDAY.has(head)) return CLEAR;
  if (has(clause.rest, V.PERSONAL) && !aboutWork(clause)) return UNSURE;
  const company = clause.rest.filter((word) => word !== head);
  const ours = has(company, V.WORK, V.WORK_FIELDS, V.SOFTWARE, V.SPACES, V.AGENT_FIELDS, V.SERVICES);
  return ours || has(company, new Set(["<quote>", "called", "named", "new", "this"])) ? LIKELY + 0.05 : UNSURE;
}

export function actionOf(verb: string): PermissionAction | undefined {
  if (is(verb, V.PUBLISH)) return "publish";
  if (is(verb, V.REMOVE)) return "delete";
  if (is(verb, V.CREATE, V.WANT)) return "create";
  if (is(verb, V.CHANGE)) return "update";
  return is(verb, V.READ, V.DISCOVER) ? "read" : undefined;
}

function work(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "work_management";
  const head = headOf(clause);
  if (verb === "turn" || verb === "convert") return has(rest, V.WORK) ? { category, confidence: LIKELY } : undefined;
  if (!is(verb, V.CREATE, V.CHANGE, V.REMOVE, V.WANT)) return undefined;
  const opensExisting = verb === "open" && !has(object, new Set(["a", "an", "new", "another"])) && object[0] !== head;
  if (opensExisting || (verb === "open" && head === "<item>")) return undefined;
  // "Give me the open tickets" asks to see them.
  if (is(verb, V.WANT) && !(has(object, new Set(["a", "an", "new"])) && V.WORK.has(head))) return undefined;
  const field = has(object, V.WORK_FIELDS) || head === "<item>";
  const action = field && actionOf(verb) === "create" ? "update" : actionOf(verb);
  if (V.WORK.has(head)) return { category, action, confidence: sureness(clause, head) };
  if (names(rest, V.WORK) || (has(rest, V.WORK) && has(rest, V.WORK_FIELDS)))
    return { category, action, confidence: LIKELY };
  if (has(rest, V.WORK, V.WORK_FIELDS) || /assign|prioriti|reopen/.test(verb))
    return { category, action, confidence: UNSURE };
  return undefined;
}

function agent(clause: Clause): Reading | undefined {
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
    const confidence = sureness(clause, V.AGENT.has(head) ? head : subject);
    return { category, action, confidence: confidence + 0.02 };
  }
  if (builtIn) return { category, action, confidence: has(rest, V.AGENT_FIELDS, V.TOOLS, V.SPACES) ? 0.82 : UNSURE };
  if (has(rest, V.AGENT, V.BUILT_IN_AGENTS) && !is(head, V.WORK, V.PLANS, V.FILES) && !is(verb, V.WANT))
    return { category, action: "update", confidence: names(rest, V.AGENT) ? (changesPart ? 0.91 : LIKELY) : UNSURE };
  return undefined;
}

function planning(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "execution_planning";
  const head = headOf(clause);
  const ours = aboutWork(clause) || has(rest, V.SOFTWARE, V.PLAN_ONLY);
  const sure = ours ? CLEAR + 0.03 : UNSURE;
  const plan = V.PLANS.has(head) || (has(object, V.PLANS) && !V.WORK.has(head) && !V.AGENT.has(head));
  if (plan && is(verb, V.HALT) && !is(verb, V.REMOVE)) return { category, action: "update", confidence: UNSURE };
  if (plan && is(verb, V.CREATE, V.PLAN, V.CHANGE, V.REMOVE, V.WANT)) {
    if (is(verb, V.WANT) && object[0] === "the") return undefined;
    const existing = head === "<plan>" || /\b(?:the|this|that|execution|implementation) plan\b/.test(object.join(" "));
    return { category, action: actionOf(verb), confidence: existing ? CLEAR : sure };
  }
  if (has(rest, V.APPROACH) && ours) return { category, confidence: is(verb, V.PLAN) ? sure : CLEAR };
  if (is(verb, V.PLAN) && !(is(verb, V.CREATE) && !has(rest, V.PLANS)) && !V.AGENT.has(head)) {
    if (verb.includes("plan")) return { category, confidence: onlyPronoun(clause) ? LIKELY : sure };
    return ours ? { category, confidence: LIKELY + 0.05 } : undefined;
  }
  if (verb === "break" && has(rest, V.PLANS)) return { category, confidence: sure };
  if (has(rest, V.PLAN_ONLY) && aboutWork(clause) && !is(verb, V.READ, V.ADMIT)) return { category, confidence: sure };
  if (is(verb, V.START) && object.includes("planning")) return { category, confidence: sure + 0.01 };
  return !is(verb, V.READ, V.START, V.PLACE, V.INVITE) && names(rest, V.PLANS) && ours
    ? { category, action: "update", confidence: UNSURE + 0.1 }
    : undefined;
}

function execution(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "execution_start";
  if (is(verb, V.START)) {
    if (verb === "start" && /\b(?:a|new) (?:project|board|sprint|ticket|epic)\b/.test(object.join(" ")))
      return undefined;
    if (aboutWork(clause) || /\b(?:the|this|that|approved) plan\b/.test(rest.join(" ")))
      return { category, confidence: /^(?:do|go)$/.test(verb) ? LIKELY : CLEAR - 0.02 };
    if (has(rest, V.SOFTWARE, V.RUNS, V.WORK) && !has(rest, V.PERSONAL))
      return { category, confidence: /^(?:run|execute|rerun|kick_off)$/.test(verb) ? LIKELY : UNSURE };
    const bare = rest.length === 0 || onlyPronoun(clause);
    return bare || /^(?:run|execute|rerun|kick_off|proceed)$/.test(verb) ? { category, confidence: UNSURE } : undefined;
  }
  if (is(verb, V.CODE)) {
    if (aboutWork(clause) || has(rest, V.PLANS) || rest.includes("<file>"))
      return { category, confidence: LIKELY + 0.05 };
    return { category, confidence: UNSURE };
  }
  // "Have the engineer fix it."
  const delegated = /^(?:have|get|tell|ask|let|put|set|send|<agent>)$/.test(verb);
  const doer = verb === "<agent>" || has(object, V.AGENT, V.BUILT_IN_AGENTS);
  if (delegated && doer && (has(rest, V.START, V.CODE) || rest.includes("<item>")))
    return { category, confidence: aboutWork(clause) ? 0.95 : UNSURE };
  if (is(verb, V.CREATE, V.WANT) && names([headOf(clause)], V.RUNS) && object[0] !== "the")
    return { category, confidence: LIKELY };
  if (verb === "get" && has(rest, V.START, V.WORK_FIELDS) && aboutWork(clause)) return { category, confidence: UNSURE };
  // "Add pagination to the API" could as well be a work item.
  if (is(verb, V.CREATE, V.CHANGE, V.REMOVE) && verb !== "open" && !headOf(clause) && names(rest, V.SOFTWARE))
    return { category, confidence: UNSURE - 0.02 };
  return undefined;
}

function tool(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "mcp_tool";
  const head = headOf(clause);
  if (verb === "<tool>") return { category, confidence: UNSURE };
  const explicit =
    names(rest, V.TOOLS) && !(has(rest, V.SOFTWARE) && rest.includes("integration") && !has(rest, V.SERVICES));
  const named = explicit || (has(rest, V.TOOLS) && has(rest, V.SERVICES, V.SOFTWARE));
  const action = is(verb, V.CONNECT, V.CHANGE, V.REMOVE) || has(rest, V.ACCESS) ? "administer" : "execute";
  const through = rest.some(
    (word, at) => /^(?:via|using|through|with)$/.test(word) && has(rest.slice(at, at + 5), V.TOOLS, V.SERVICES),
  );
  if (through && (named || has(rest, V.SERVICES)) && !is(verb, V.INVITE))
    return { category, action: "execute", confidence: 0.94 };
  if (is(verb, V.READ, V.WANT, V.CODE, V.PLAN) && !has(rest, V.ACCESS))
    return has(rest, V.SERVICES) && /^(?:search|look_up|check|find)$/.test(verb)
      ? { category, confidence: 0.68 }
      : undefined;
  if (V.TOOLS.has(head) || (has(object, V.TOOLS) && is(verb, V.CALL))) {
    const pointed = head === "tool" && object[0] === "the" && is(verb, V.CALL, V.CONNECT);
    if (named || pointed) return { category, action, confidence: CLEAR };
    return head === "tool" ? { category, action, confidence: UNSURE } : undefined;
  }
  if (has(rest, V.ACCESS) && (named || rest.includes("tool"))) return { category, action, confidence: 0.93 };
  if (has(object, V.SERVICES) && is(verb, V.CALL, V.CONNECT)) return { category, action, confidence: LIKELY + 0.05 };
  if (named && !is(head, V.WORK, V.AGENT, V.PLANS))
    return { category, action, confidence: is(verb, V.CALL, V.CONNECT) ? CLEAR : 0.68 };
  return has(rest, V.SERVICES) ? { category, confidence: UNSURE + 0.01 } : undefined;
}

function attachment(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "attachment";
  const action = is(verb, V.REMOVE) && verb !== "drop" ? "delete" : verb === "detach" ? "delete" : "create";
  const placed = has(rest, V.WORK, V.SPACES, V.RUNS) || rest.includes("here");
  if (is(verb, V.ATTACH)) {
    if (is(headOf(clause), V.AGENT, V.TOOLS) && headOf(clause) !== "<tool>") return undefined;
    const sure = names(rest, V.FILES) || placed || (has(rest, V.FILES) && !has(rest, V.PERSONAL));
    return { category, action, confidence: sure ? 0.96 : UNSURE };
  }
  if (!is(verb, V.PLACE) && !(verb === "share" && rest.includes("here"))) return undefined;
  const file = V.FILES.has(headOf(clause)) || (has(object, V.FILES) && !is(headOf(clause), V.WORK, V.AGENT, V.TOOLS));
  if (!file) return has(rest, new Set(["attachment"])) ? { category, action, confidence: CLEAR } : undefined;
  if (placed || object.includes("attachment")) return { category, action, confidence: 0.93 };
  return /^(?:take|use|keep)$/.test(verb) ? undefined : { category, action, confidence: UNSURE };
}

function sharing(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "invite_share";
  const person = has(rest, V.PEOPLE);
  const ours = has(rest, V.SPACES, V.WORK, V.RUNS, V.PLANS, V.AGENT) || has(rest, new Set(["<email>", "<mention>"]));
  if (is(verb, V.INVITE)) {
    if (verb === "share" && !rest.includes("with") && !ours && !person) return undefined;
    return { category, confidence: ours || (person && !has(rest, V.PERSONAL)) ? 0.92 : UNSURE };
  }
  if (!is(verb, V.ADMIT, V.WANT, V.CHANGE) || has(object, V.AGENT, V.BUILT_IN_AGENTS)) return undefined;
  if (has(rest, V.ACCESS) && !(V.WORK.has(headOf(clause)) && is(verb, V.CREATE) && verb !== "make" && verb !== "open"))
    return { category, confidence: ours || (person && !has(rest, V.PERSONAL)) ? 0.91 : UNSURE };
  if (!is(verb, V.ADMIT) || is(verb, V.CREATE) !== /^(?:add|make|put|set_up)$/.test(verb)) return undefined;
  if (headOf(clause) && !V.PEOPLE.has(object.at(-1) ?? ""))
    return /^(?:send|forward|email)$/.test(verb) && ours ? { category, confidence: LIKELY } : undefined;
  if (has(object, V.WORK_FIELDS, V.SOFTWARE, V.PRONOUNS) && !has(object, V.PEOPLE)) return undefined;
  if (person && (ours || rest.includes("as"))) return { category, confidence: 0.85 };
  // "Add Priya to the project": an object with no article and no known word is taken for a name.
  const name = object.length > 0 && !has(object, V.DETERMINERS) && !V.KNOWN.has(object[0] as string);
  if (name && has(rest, V.SPACES)) return { category, confidence: has(rest, V.PERSONAL) ? UNSURE : LIKELY + 0.02 };
  return name && person ? { category, confidence: UNSURE } : undefined;
}

/** A clause with no verb in front can only hint. */
function hints({ verb, rest }: Clause): Reading[] {
  const all = [verb, ...rest];
  const needs = has(all, new Set(["need", "should", "want", "must", "please", "pls", "can"]));
  const found: [ChatCategory, boolean][] = [
    ["invite_share", has(all, V.ACCESS) && (needs || has(all, V.PEOPLE)) && !has(all, V.AGENT, V.TOOLS)],
    ["attachment", has(all, V.FILES) && (all.includes("attached") || (is(verb, V.FILES) && has(rest, V.WORK)))],
    ["agent_management", names(all, V.AGENT) && (needs || has(all, V.AGENT_FIELDS))],
    ["mcp_tool", names(all, V.TOOLS) && (needs || is(verb, V.TOOLS, V.SERVICES))],
    [
      "execution_planning",
      names(all, V.PLANS, V.PLAN_ONLY) && (needs || all.includes("for")) && has(all, V.WORK, V.SOFTWARE),
    ],
    [
      "work_management",
      names(all, V.WORK) &&
        (needs || has(all, V.WORK_FIELDS) || (is(verb, V.WORK) && verb !== "<item>" && rest.length < 1)),
    ],
  ];
  const category = found.find(([, matches]) => matches)?.[0];
  return category && !all.includes("status") ? [{ category, confidence: UNSURE }] : [];
}

/** What one clause may be asking for. */
export function readingsOf(clause: Clause): Reading[] {
  const { mood, verb, rest, hedged } = clause;
  if (mood === "negated" || mood === "hypothetical") return [];
  if (mood === "question") {
    const approach = V.APPROACH.has(verb) && aboutWork(clause);
    return [
      approach
        ? { category: "execution_planning", confidence: UNSURE }
        : { category: "read_synthesis", confidence: 0.85 },
    ];
  }
  const acts = mood === "request" || /^(?:have|turn|convert|break|<agent>|<tool>)$/.test(verb);
  const rules = acts ? [work, agent, planning, execution, tool, attachment, sharing] : [];
  const found = rules.flatMap((rule) => rule(clause) ?? []);
  if (mood === "remark" && found.length === 0 && !(hedged && !rest.includes("please"))) found.push(...hints(clause));
  if (is(verb, V.READ) && !is(verb, V.CREATE) && found.length === 0)
    return [{ category: "read_synthesis", confidence: 0.85 }];
  // Hedging scales, so that the readings keep their order.
  return hedged ? found.map((reading) => ({ ...reading, confidence: 0.45 + reading.confidence / 5 })) : found;
}
