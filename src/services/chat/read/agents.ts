import { messageOf, ReeveError } from "../../../domain/errors.ts";
import type { JsonObject } from "../../../domain/json.ts";
import * as V from "../../../knowledge/chat/vocabulary.ts";
import { type ChatRequest, Unclear } from "../requests.ts";
import { anyOf, brief, firstOf, match, NAME, need, type Surroundings, splitProject, unquoted } from "./words.ts";

const NOT_A_NAME =
  "(?:an?|the|this|that|my|our|new|custom|another|agents?|bot|subagent|mcp|tools?|access|to|for|from|of|with|use|and|so|it|is|can|which|who|called|named|policy|publish|archive|delete|remove|create|add|make|give|grant|let|allow|deny|revoke|assign|update|change)(?![\\p{L}\\p{N}_-])";
const AGENT = String.raw`(?<![\p{L}\p{N}_.-])(?!${NOT_A_NAME})([\p{L}\p{N}][\p{L}\p{N}_-]*)(?![\p{L}\p{N}_-]|\.[\w*])`;
/** An MCP tool as `server.tool` or `server.*`, or a built-in one such as `read_file`. */
const TOOL = /(?<![\w@/.-])(?:[a-z][\w-]*\.(?:\*|[a-z][\w/-]*(?:\.[\w/-]+)*)|[a-z]+(?:_[a-z]+)+)/gi;
const TAKES_AWAY = "revoke|remove|deny|block|disable|forbid|take|stop|disallow";
const GIVES = "grant|give|allow|let|enable|add";
const LISTS = String.raw`^(?:$|(?:list|show|find|discover|search|which|what|who)\b)`;

const KIND = anyOf(V.AGENT);
const NEW_AGENT = String.raw`^((?:(?:create|new|build|define|set up)\b|${anyOf(V.CREATE, V.WANT)}(?: me)? (?:agent\b|(?:an?|another|new) (?:[\w-]+ ){0,4}?${KIND}\b)|(?:add|make)(?: me)? an?\b).*?)(?:(?::| that | which | who | to | for )(.+))?$`;
const MAX_NAME_WORDS = 3;

/** A new agent needs a name and a purpose, and either can be made from the words for the other. */
function readNewAgent(head: string, stated: string): { agent: string; purpose: string } {
  const [kind = ""] = match(head, String.raw`\b(?:an?|another) (?:new )?(?!new )(.+?) ${KIND} (?:called|named) `) ?? [];
  const [job = "", called] = match(stated, `^(.+?),? (?:called|named|(?:and )?(?:call|name) it) (${NAME})[.!]?$`) ?? [];
  const purpose = (called ? job : stated) || kind;
  const fromPurpose = purpose
    .match(/[\p{L}\p{N}]+/gu)
    ?.filter((word) => !V.DETERMINERS.has(word))
    .slice(0, MAX_NAME_WORDS)
    .join("-");
  const named = called
    ? unquoted(called)
    : agentIn(head.replace(new RegExp(`^${anyOf(V.CREATE, V.WANT)} `, "i"), "create "));
  const agent = need(
    named ?? fromPurpose,
    "What should the agent be called? Say: /agent create NAME: WHAT IT DOES",
  ).toLowerCase();
  return { agent, purpose: need(purpose, `What is it for? Say: /agent create ${agent}: WHAT IT DOES`) };
}

function agentIn(text: string): string | undefined {
  const words = text.replace(/["“”`]/g, "");
  const [name] =
    match(
      words,
      `@${AGENT}`,
      `(?:called|named) ${AGENT}`,
      String.raw` ${AGENT} ${KIND}\b`,
      String.raw`\bagent:? ${AGENT}`,
      String.raw`^\w+ (?:the )?${AGENT}(?! tool)`,
      String.raw`\b(?:to|for|from|of) (?:the )?${AGENT}`,
    ) ?? [];
  return name?.toLowerCase();
}

function toolsIn(text: string, agent?: string): string[] {
  const [server] = match(text, String.raw`\b(?!mcp|the)([\w-]+) (?:mcp )?server\b`) ?? [];
  const tools = (text.match(TOOL) ?? []).filter((tool) => tool !== agent);
  return tools.length === 0 && server ? [`${server}.*`] : tools;
}

export function readAgent(text: string, around: Surroundings): ChatRequest {
  const { project, rest } = splitProject(brief(text), around);
  if (match(rest, LISTS)) return { op: "agent.discover", project };
  const [head, purpose = ""] = match(rest, NEW_AGENT) ?? [];
  if (head) return { op: "agent.create", ...readNewAgent(head, purpose), project };

  const change = firstOf(rest, { take: TAKES_AWAY, give: GIVES });
  // An agent's name may look like a tool's, so tools are set aside only while a name is left.
  const agent = need(
    (change && agentIn(rest.replace(TOOL, "tool"))) ?? agentIn(rest),
    "Which agent? `/agent list` shows them.",
  );
  const [effect, rule] = match(rest, String.raw`\bpolicy\b.*?\b(allow|ask|deny)\b:?(?: (?:before|for))? (.+)$`) ?? [];
  if (effect && rule)
    return {
      op: "agent.policy",
      agent,
      effect: firstOf(effect, { allow: "allow", ask: "ask" }) ?? "deny",
      rule: unquoted(rule),
      project,
    };
  if (match(rest, String.raw`\bpolicy\b`))
    throw new Unclear(`Which rule? Say: /agent policy ${agent} deny|ask|allow RULE`);
  const access = firstOf(rest, { writable: "writable|(?:not|no longer) read[ -]?only", readOnly: "read[ -]?only" });
  if (access) return { op: "agent.access", agent, readOnly: access === "readOnly", project };
  const tools = toolsIn(rest, agent);
  if (tools.length > 0 && change) return { op: "agent.tools", agent, tools, grant: change === "give", project };
  if (tools.length > 0 || match(rest, String.raw`\b(?:tools?|access)\b`))
    throw new Unclear(`Which tools? Say: /agent grant ${agent} TOOL, or /agent revoke ${agent} TOOL`);

  const verb = firstOf(rest, {
    archive: "archive|retire|deactivate|unpublish|disable|decommission|deprecate|sunset|shelve|mothball",
    publish: `activate|${anyOf(V.PUBLISH)}`,
    delete: "delete|destroy|remove(?!.* from )",
    assign: "assign|add",
  });
  if (verb === "assign") {
    const [source, to] =
      match(
        text,
        String.raw`(?:\bfrom (?:the )?(?:project )?(${NAME})(?: project)?)? to (?:the )?(?:project )?(${NAME})`,
      ) ?? [];
    return {
      op: "agent.assign",
      agent,
      to: unquoted(need(to, `To which project? Say: /agent assign ${agent} to PROJECT`)),
      project: source ? unquoted(source) : undefined,
    };
  }
  if (verb) return { op: `agent.${verb}`, agent, project };
  const choices = ["publish", "archive", "delete"].map((each) => ({
    label: `${each} ${agent}`,
    text: `/agent ${each} ${agent}`,
  }));
  throw new Unclear(`What should happen to ${agent}?`, choices);
}

/** One JSON object, or `name=value` pairs, whose values are text. */
function paramsIn(text: string, tool: string): JsonObject {
  const [json] = match(text, String.raw`^(?:with )?(\{.*)$`) ?? [];
  try {
    if (json) return JSON.parse(json);
  } catch (cause) {
    throw new ReeveError("invalid", `The arguments of ${tool} are not JSON: ${messageOf(cause)}`, { cause });
  }
  const pair = /(?<![\w-])([\w-]+)=("[^"]*"|\S+)/g;
  if (!/^(?:with|and|tool|[\s,.])*$/i.test(text.replace(pair, "")))
    throw new Unclear(`With which arguments? Say: /tool call ${tool} name=value, or give them as JSON.`);
  return Object.fromEntries(
    [...text.matchAll(pair)].map(([, name = "", value = ""]) => [name, value.replace(/^"(.*)"$/s, "$1")]),
  );
}

export function readTool(text: string, around: Surroundings): ChatRequest {
  const [words = "", args = ""] = match(text, String.raw`^(.*?)(\{.*|(?<![\w-])[\w-]+=.*)?$`) ?? [];
  const { project, rest } = splitProject(brief(words), around);
  if (match(rest, LISTS)) return { op: "tool.list", project };
  const [tool, ...others] = toolsIn(rest);
  if (!tool)
    throw new Unclear("Which tool? Name it as server.tool.", [{ label: "List the tools", text: "/tool list" }]);
  const [lead = "", tail = ""] = rest.split(tool);
  const verb = firstOf(lead, { take: TAKES_AWAY, confirm: "confirm|trust|accept", give: GIVES });
  if (!verb && !tool.endsWith("*"))
    return { op: "tool.call", tool, params: paramsIn(`${tail} ${args}`.trim(), tool), project };
  if (others.length > 0)
    throw new Unclear("That names several tools. Ask for one at a time, or for server.* as a whole.");
  if (verb === "confirm") return { op: "tool.confirm", tool, project };
  const agent = need(
    verb && agentIn(rest.replace(/[\w-]+ (?:mcp )?server\b/i, "")),
    `For which agent? Say: /tool grant ${tool} to AGENT`,
  );
  return { op: "tool.access", tool, agent, grant: verb === "give", project };
}
