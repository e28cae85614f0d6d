import type { ChatCategory } from "../../domain/chat-routing.ts";
import type { Clause } from "./clauses.ts";
import { has, is, names, type Words } from "./evidence.ts";
import * as V from "./vocabulary.ts";

const ENOUGH = 1.5;

/** How strongly each kind of word points to a category, wherever it stands in the clause. */
const WEIGHTS: readonly [ChatCategory, readonly [Words, number][]][] = [
  [
    "invite_share",
    [
      [V.ACCESS, 2],
      [V.INVITE, 2],
      [V.ADMITTED, 1.2],
      [V.PEOPLE, 1.1],
      [V.SPACES, 0.7],
    ],
  ],
  [
    "attachment",
    [
      [V.ATTACH, 2.5],
      [V.FILES, 1.3],
      [V.WORK, 0.7],
      [V.SPACES, 0.5],
    ],
  ],
  [
    "mcp_tool",
    [
      [V.TOOLS, 1.4],
      [V.SERVICES, 1.5],
      [V.CALL, 0.5],
      [V.CONNECT, 0.5],
    ],
  ],
  [
    "agent_management",
    [
      [V.AGENT, 2.1],
      [V.BUILT_IN_AGENTS, 1.5],
      [V.AGENT_FIELDS, 0.8],
    ],
  ],
  [
    "execution_planning",
    [
      [V.PLANS, 1.7],
      [V.PLAN_ONLY, 1.5],
      [V.PLAN, 0.5],
    ],
  ],
  [
    "execution_start",
    [
      [V.UNDER_WAY, 2],
      [V.START, 0.8],
      [V.CODE, 0.8],
      [V.RUNS, 0.9],
      [V.SOFTWARE, 0.7],
    ],
  ],
  [
    "work_management",
    [
      [V.WORK, 1],
      [V.WORK_FIELDS, 0.9],
    ],
  ],
];

/** Whether anything says that the clause wants a change, and is not a report or a topic to look up. */
function wantsChange({ mood, verb, rest, object }: Clause, all: readonly string[]): boolean {
  if (has(all, V.CURIOSITY) || has(object, V.REPORTS) || is(verb, V.REPORTS, V.HALT, V.PLAN)) return false;
  if (has(all, V.WISHES, V.ATTACH))
    return !has(all, V.READ) || has(all, V.ATTACH, V.PEOPLE, V.CHANGE) || all.includes("be");
  if (mood === "request")
    return (
      !/^(?:open|give_me|get_me|send_me|here_is|here_are|i_have|i_have_got)$/.test(verb) &&
      !(is(verb, V.WANT) && object[0] === "the")
    );
  if (has(all, V.COPULAS)) return has(all, V.GO_AHEAD);
  // An unknown word before an article or an id is taken for a verb: "bin the docs agent".
  const verbLike =
    !V.KNOWN.has(verb) &&
    !/(?:ed|est|s)$|^(?:i|we|it|they)$/.test(verb) &&
    object.slice(0, 2).some((word) => is(word, V.DETERMINERS, V.PRONOUNS) || word.startsWith("<"));
  const labelled =
    is(verb, V.WORK, V.FILES, V.SERVICES, V.TOOLS) &&
    verb !== "<item>" &&
    (rest.length === 0 || has(rest, V.WORK) || is(verb, V.SERVICES));
  const fielded =
    (has(all, V.WORK_FIELDS, V.AGENT_FIELDS, V.ACCESS) && !is(verb, V.WORK_FIELDS)) ||
    (all.includes("to") && has(all, V.WORK_FIELDS));
  return (
    verbLike || labelled || fielded || has(all, V.GO_AHEAD) || (/^(?:a|an|another)$/.test(verb) && all.includes("for"))
  );
}

/** For a clause that no rule understood: the category that its words lean to, if any. It is only ever a question. */
export function guess(clause: Clause): ChatCategory | undefined {
  const all = [clause.verb, ...clause.rest];
  if (!wantsChange(clause, all)) return undefined;
  const bonus: Partial<Record<ChatCategory, boolean>> = {
    work_management: names(all, V.WORK),
    mcp_tool: names(all, V.TOOLS) || all.includes("tool"),
    execution_start:
      has(all, V.UNDER_WAY, V.GO_AHEAD) && has(all, V.WORK, V.PLANS, V.AGENT, V.BUILT_IN_AGENTS, V.GO_AHEAD),
  };
  const [best] = WEIGHTS.map(([category, weights]) => ({
    category,
    score: weights.reduce((sum, [kind, weight]) => sum + (has(all, kind) ? weight : 0), bonus[category] ? 0.7 : 0),
  })).sort((a, b) => b.score - a.score);
  return best && best.score >= ENOUGH ? best.category : undefined;
}
