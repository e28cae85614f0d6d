import type { ChatCategory } from "../../domain/chat-routing.ts";
import { type Clause, isVerb, objectIn } from "./clauses.ts";
import { aboutWork, has, headOf, is, names, type Reading, THINGS, UNSURE, type Words } from "./evidence.ts";
import { attachment, sharing, tool } from "./outward-rules.ts";
import * as V from "./vocabulary.ts";
import { agent, execution, planning, work } from "./work-rules.ts";

const WISHES = new Set(["need", "should", "want", "must", "please", "pls", "can", "deserves", "ready"]);

const CATEGORY_OF_HEAD: readonly [Words, ChatCategory][] = [
  [V.ACCESS, "invite_share"],
  [V.AGENT, "agent_management"],
  [V.TOOLS, "mcp_tool"],
  [V.PLANS, "execution_planning"],
  [V.WORK, "work_management"],
  [V.FILES, "attachment"],
];

/** A clause with no known verb in front can only hint. */
function hint(clause: Clause): ChatCategory | undefined {
  const { verb, rest, object } = clause;
  const all = [verb, ...rest];
  const wished = has(all, WISHES);
  const states = has(all, V.COPULAS) && !wished;
  if (has(all, V.REPORTS) || (states && !all.includes("attached"))) return undefined;
  // An unknown word before an article is taken for a verb: "bin the docs agent".
  const head = headOf(clause);
  if (!V.KNOWN.has(verb) && !verb.endsWith("ed") && has(object.slice(0, 2), V.DETERMINERS) && names([head], ...THINGS))
    return CATEGORY_OF_HEAD.find(([kind]) => kind.has(head))?.[1];
  const found: [ChatCategory, boolean][] = [
    ["invite_share", has(all, V.ACCESS) && (wished || has(all, V.PEOPLE)) && !has(all, V.AGENT, V.TOOLS)],
    [
      "invite_share",
      wished && /\b(?:invited|shared|added)\b/.test(all.join(" ")) && has(all, V.SPACES) && !has(all, V.FILES, V.AGENT),
    ],
    [
      "attachment",
      has(all, V.FILES) && (has(all, new Set(["attached", "uploaded"])) || (is(verb, V.FILES) && has(rest, V.WORK))),
    ],
    ["agent_management", names(all, V.AGENT) && (wished || has(all, V.AGENT_FIELDS))],
    ["mcp_tool", is(verb, V.SERVICES) || (names(all, V.TOOLS) && (wished || is(verb, V.TOOLS)))],
    [
      "execution_start",
      has(all, V.PLANS, V.WORK) && /\b(?:ready_to|be|good to) (?:run|go|executed|started)\b/.test(all.join(" ")),
    ],
    ["execution_planning", names(all, V.PLANS, V.PLAN_ONLY) && (wished || all.includes("for"))],
    [
      "work_management",
      names(all, V.WORK) &&
        (wished || has(all, V.WORK_FIELDS) || (verb !== "<item>" && is(verb, V.WORK) && rest.length < 1)),
    ],
  ];
  return found.find(([, matches]) => matches)?.[0];
}

/** "Have the architect draft a plan" asks for what "draft a plan" asks for. */
function delegated(clause: Clause): Clause | undefined {
  const { verb, rest } = clause;
  if (!/^(?:have|get|tell|ask|let|<agent>)$/.test(verb) && !is(verb, V.WANT)) return undefined;
  const doerAt =
    verb === "<agent>" ? -1 : clause.object.slice(0, 4).findLastIndex((word) => is(word, V.AGENT, V.BUILT_IN_AGENTS));
  if (verb !== "<agent>" && (doerAt < 0 || (is(verb, V.WANT) && rest[0] !== "the"))) return undefined;
  const [inner = "", ...after] = rest.slice(doerAt + 1).filter((word, at) => at > 0 || !V.FILLERS.has(word));
  // "Let the reviewer use the shell" changes the agent.
  if (!isVerb(inner) || inner === "use") return undefined;
  return { ...clause, mood: "request", verb: inner, rest: after, object: objectIn(after) };
}

const ANSWER: Reading = { category: "read_synthesis", confidence: 0.85 };
const RULES = [work, agent, planning, execution, tool, attachment, sharing];

function readQuestion(clause: Clause): Reading {
  const { verb, rest } = clause;
  if (V.APPROACH.has(verb) && aboutWork(clause)) return { category: "execution_planning", confidence: UNSURE };
  const wantsIn = /^(?:can|could)$/.test(verb) && /\b(?:get|have|be given) (?:\w+ )?access\b/.test(rest.join(" "));
  return wantsIn ? { category: "invite_share", confidence: UNSURE } : ANSWER;
}

/** What one clause may be asking for. */
export function readingsOf(whole: Clause): Reading[] {
  if (whole.mood === "negated" || whole.mood === "hypothetical") return [];
  if (whole.mood === "question") return [readQuestion(whole)];
  const clause = delegated(whole) ?? whole;
  const { mood, verb, object, hedged } = clause;
  const fetches = is(verb, V.CREATE, V.WANT, V.START, V.PLAN, new Set(["get", "give"])) && !/^(?:add|put)$/.test(verb);
  if (fetches && V.REPORTS.has(object.at(-1) ?? "") && !has(clause.rest, V.TOOLS, V.PLANS)) return [ANSWER];

  const acts = mood === "request" || /^(?:turn|convert|break|unleash|<tool>)$/.test(verb);
  const found = acts ? RULES.flatMap((rule) => rule(clause) ?? []) : [];
  if (found.length === 0) {
    if (is(verb, V.READ)) return [ANSWER];
    const category = mood === "remark" && !hedged ? hint(clause) : undefined;
    return category ? [{ category, confidence: UNSURE }] : [];
  }
  // Hedging scales, so that the readings keep their order.
  return hedged ? found.map((reading) => ({ ...reading, confidence: 0.45 + reading.confidence / 5 })) : found;
}
