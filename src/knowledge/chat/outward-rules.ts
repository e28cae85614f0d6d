import type { Clause } from "./clauses.ts";
import { CLEAR, has, headOf, is, LIKELY, names, type Reading, UNSURE } from "./evidence.ts";
import * as V from "./vocabulary.ts";

export function tool(clause: Clause): Reading | undefined {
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
  if (through && (named || has(rest, V.SERVICES)) && !is(verb, V.INVITE) && !V.AGENT.has(head))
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

export function attachment(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "attachment";
  const action = is(verb, V.REMOVE) && verb !== "drop" ? "delete" : verb === "detach" ? "delete" : "create";
  const placed = has(rest, V.WORK, V.SPACES, V.RUNS) || rest.includes("here");
  if (is(verb, V.ATTACH)) {
    if (is(headOf(clause), V.AGENT, V.TOOLS) && headOf(clause) !== "<tool>") return undefined;
    const sure = names(rest, V.FILES) || placed || (has(rest, V.FILES) && !has(rest, V.PERSONAL));
    return { category, action, confidence: sure ? 0.96 : UNSURE };
  }
  if (rest.includes("attached") && verb === "see") return { category, confidence: UNSURE };
  const onto = /^(?:file|swap|move)$/.test(verb) && placed;
  if (
    !is(verb, V.PLACE) &&
    !onto &&
    !(verb === "share" && !rest.includes("with") && has(rest, new Set(["here", "in"])))
  )
    return undefined;
  const file = V.FILES.has(headOf(clause)) || (has(object, V.FILES) && !is(headOf(clause), V.WORK, V.AGENT, V.TOOLS));
  if (!file) return has(rest, new Set(["attachment"])) ? { category, action, confidence: CLEAR } : undefined;
  if (verb.startsWith("i_have"))
    return has(rest, V.PLACE, V.ATTACH, V.WORK) ? { category, confidence: UNSURE + 0.02 } : undefined;
  if (placed || object.includes("attachment")) return { category, action, confidence: 0.93 };
  return /^(?:take|use|keep)$/.test(verb) ? undefined : { category, action, confidence: UNSURE };
}

export function sharing(clause: Clause): Reading | undefined {
  const { verb, rest, object } = clause;
  const category = "invite_share";
  const person = has(rest, V.PEOPLE);
  const ours = has(rest, V.SPACES, V.WORK, V.RUNS, V.PLANS, V.AGENT) || has(rest, new Set(["<email>", "<mention>"]));
  if (is(verb, V.INVITE)) {
    if (verb === "share" && !rest.includes("with") && !ours && !person) return undefined;
    return { category, confidence: ours || (person && !has(rest, V.PERSONAL)) ? 0.92 : UNSURE };
  }
  if (
    is(verb, V.WANT, new Set(["let", "allow"])) &&
    has(rest, V.SEEING) &&
    ours &&
    !has(object, V.AGENT, V.BUILT_IN_AGENTS, V.WORK_FIELDS) &&
    !V.SEEING.has(rest[0] ?? "")
  )
    return { category, confidence: is(verb, V.WANT) ? UNSURE : 0.94 };
  if (
    is(verb, V.WANT) &&
    /\b(?:invited|shared|added)\b/.test(rest.join(" ")) &&
    has(rest, V.SPACES, V.PEOPLE) &&
    !has(object, V.FILES, V.AGENT)
  )
    return { category, confidence: UNSURE + 0.01 };
  if (!is(verb, V.ADMIT, V.WANT, V.CHANGE) || has(object, V.AGENT, V.BUILT_IN_AGENTS)) return undefined;
  if (V.AGENT.has(rest.at(-1) ?? "") && !has(object, V.PEOPLE) && rest.at(rest.indexOf("access") + 1) !== "to")
    return undefined;
  if (/^(?:make|promote|demote|upgrade)$/.test(verb) && !V.KNOWN.has(rest[0] ?? "") && has(rest, V.ROLES))
    return { category, confidence: ours ? LIKELY + 0.02 : UNSURE + 0.01 };
  if (verb === "open" && person && rest.includes("to") && ours) return { category, confidence: LIKELY };
  const leaves =
    /^(?:take|drop|move)$/.test(verb) && has(object, V.PEOPLE) && has(rest, V.SPACES) && !has(rest, V.WORK_FIELDS);
  if (leaves) return { category, confidence: UNSURE + 0.02 };
  if (verb === "add" && /^(?:him|her)$/.test(rest.join(" "))) return { category, confidence: UNSURE };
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
