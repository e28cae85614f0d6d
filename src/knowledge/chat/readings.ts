import { type Clause, isVerb, objectIn } from "./clauses.ts";
import { aboutWork, has, is, type Reading, UNSURE } from "./evidence.ts";
import { guess } from "./guess.ts";
import { attachment, sharing, tool } from "./outward-rules.ts";
import * as V from "./vocabulary.ts";
import { agent, execution, planning, work } from "./work-rules.ts";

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
  if (V.APPROACH.has(verb) && (aboutWork(clause) || has(rest, V.SOFTWARE)))
    return { category: "execution_planning", confidence: UNSURE };
  const wantsIn = /^(?:can|could)$/.test(verb) && /\b(?:get|have|be given) (?:\w+ )?access\b/.test(rest.join(" "));
  return wantsIn ? { category: "invite_share", confidence: UNSURE } : ANSWER;
}

/** What one clause may be asking for. */
export function readingsOf(whole: Clause): Reading[] {
  if (whole.mood === "negated" || whole.mood === "hypothetical") return [];
  if (whole.mood === "question") return [readQuestion(whole)];
  const clause = delegated(whole) ?? whole;
  const { mood, verb, object, hedged } = clause;
  const fetches =
    is(verb, V.CREATE, V.WANT, V.START, V.PLAN, new Set(["get", "give"])) &&
    !/^(?:add|put|file|log|raise|submit)$/.test(verb);
  if (fetches && V.REPORTS.has(object.at(-1) ?? "") && !has(clause.rest, V.TOOLS, V.PLANS)) return [ANSWER];

  const acts = mood === "request" || /^(?:turn|convert|break|unleash|<tool>)$/.test(verb);
  const found = acts ? RULES.flatMap((rule) => rule(clause) ?? []) : [];
  if (found.length === 0) {
    if (is(verb, V.READ)) return [ANSWER];
    const category = hedged && mood === "remark" ? undefined : guess(clause);
    return category ? [{ category, confidence: UNSURE - 0.01 }] : [];
  }
  // Hedging scales, so that the readings keep their order.
  return hedged ? found.map((reading) => ({ ...reading, confidence: 0.45 + reading.confidence / 5 })) : found;
}
