import {
  CATEGORY_RULES,
  CHAT_PRESETS,
  type ChatActionCandidate,
  type ChatCategory,
} from "../../domain/chat-routing.ts";
import { type Clause, clausesOf } from "./clauses.ts";
import { actionOf, type Reading, UNSURE } from "./evidence.ts";
import { readingsOf } from "./readings.ts";

/** Below this, a candidate that would change something asks first. */
const SURE = 0.7;
const ANSWER: Reading = { category: "read_synthesis", confidence: 0.5 };

function candidate(reading: Reading, text: string, requiresClarification: boolean): ChatActionCandidate {
  const { category } = reading;
  const { surface, risk, requiredScopes, action: usual } = CATEGORY_RULES[category];
  const action = reading.action ?? usual;
  return {
    category,
    confidence: Math.round(reading.confidence * 100) / 100,
    surface,
    action,
    requiredScopes: [...requiredScopes],
    risk,
    requiresApproval: risk === "high" && action !== "read",
    requiresClarification,
    text,
  };
}

/** A preset settles the category. The words after it can still name the action. */
function routePreset(preset: string, text: string): ChatActionCandidate {
  const category = CHAT_PRESETS.find((known) => known.preset === preset)?.category;
  if (!category) return candidate(ANSWER, `${preset} ${text}`.trim(), true);
  const [clause] = clausesOf(text);
  let action: Reading["action"];
  if (clause && category === "agent_management") action = actionOf(clause.verb);
  else if (clause) action = readingsOf(clause).find((reading) => reading.category === category)?.action;
  return { ...candidate({ category, action, confidence: 1 }, text, text === ""), preset };
}

/** The best reading for each category. The first clear request leads, since what follows it is mostly its content. */
function rank(clauses: readonly Clause[]): Reading[] {
  const best = new Map<ChatCategory, Reading>();
  let led = false;
  for (const clause of clauses) {
    const readings = readingsOf(clause);
    const changes = readings.some(({ category, confidence }) => category !== "read_synthesis" && confidence >= SURE);
    for (const reading of readings) {
      // A question beside a clear request is background to it.
      const ceiling = led ? UNSURE : reading.category === "read_synthesis" && clauses.length > 1 ? SURE - 0.01 : 1;
      const confidence = Math.min(reading.confidence, ceiling);
      if (confidence > (best.get(reading.category)?.confidence ?? 0))
        best.set(reading.category, { ...reading, confidence });
    }
    led ||= changes;
  }
  return [...best.values()].sort((a, b) => b.confidence - a.confidence);
}

/** "Fix it, but don't run anything" cannot start a run without a question. */
function forbidden(clauses: readonly Clause[]): Set<ChatCategory> {
  const categories = new Set<ChatCategory>();
  for (const { mood, rest } of clauses) {
    if (mood !== "negated") continue;
    const [verb = "", ...object] = rest;
    if (
      /^(?:run|execute|start|change|touch|implement|write)$/.test(verb) &&
      /^(?:anything|it|yet|)$/.test(object[0] ?? "")
    )
      categories.add("execution_start");
  }
  return categories;
}

/** The ChatActionRouter: what a message may be asking for, best first, and never nothing. It is deterministic. */
export function routeMessage(message: string): ChatActionCandidate[] {
  const text = message.trim();
  const preset = /^\/[a-z][a-z-]*(?=\s|$)/i.exec(text)?.[0];
  if (preset) return [routePreset(preset.toLowerCase(), text.slice(preset.length).trim())];

  const clauses = clausesOf(text);
  const ruledOut = forbidden(clauses);
  const readings = rank(clauses);
  if (!readings.some(({ category }) => category === "read_synthesis"))
    readings.push(readings.length === 0 ? ANSWER : { ...ANSWER, confidence: 0.2 });
  return readings.map((reading, place) => {
    if (reading.category === "read_synthesis") return candidate(reading, text, clauses.length === 0);
    return candidate(reading, text, place > 0 || reading.confidence < SURE || ruledOut.has(reading.category));
  });
}
