import type { EventOf } from "../../domain/events.ts";
import { asText, type Json, type JsonObject } from "../../domain/json.ts";
import type { Message, ReplyPart } from "../../domain/ports/model.ts";
import type { CallState, RunState, ThreadState } from "../../domain/run-state.ts";
import type { SpanAttributes } from "../../domain/telemetry.ts";
import { excerpt, oneLine } from "../../domain/text.ts";

// Names that start with gen_ai are those of OpenTelemetry's GenAI semantic conventions.

export interface Described {
  name: string;
  attributes: SpanAttributes;
}

const MAX_TEXT_CHARS = 8000;
const MAX_NAME_CHARS = 128;
const PROVIDER_NAMES: Record<string, string> = { google: "gcp.gemini" };

function modelAttributes(name: string | undefined): SpanAttributes {
  const [, provider, id] = /^([^/]+)\/(.+)$/.exec(name ?? "") ?? [];
  return {
    "gen_ai.provider.name": provider === undefined ? name : (PROVIDER_NAMES[provider] ?? provider),
    "gen_ai.request.model": id ?? name,
  };
}

export function describeRun({ request, usage }: RunState): Described {
  const workflow = request.intent === "plan_only" ? "plan" : "execute";
  return {
    name: `invoke_workflow ${workflow}`,
    attributes: {
      "gen_ai.operation.name": "invoke_workflow",
      "gen_ai.workflow.name": workflow,
      "reeve.org.id": request.orgId,
      "reeve.project.id": request.projectId,
      "reeve.plan.id": request.planId,
      "reeve.item.id": request.workItemId,
      "reeve.surface": request.surface,
      "reeve.run.cost_usd": usage.unpriced ? undefined : usage.usd,
    },
  };
}

export function describeAgent({ agent, assignment, role, task, models, modelIndex }: ThreadState): Described {
  return {
    name: `invoke_agent ${agent}`.trim(),
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": agent || undefined,
      "gen_ai.agent.version": assignment?.version?.toString(),
      ...modelAttributes(models[modelIndex]),
      "reeve.agent.role": role,
      "reeve.task.id": task.id,
    },
  };
}

export function describeChat(model: string): Described {
  const attributes = modelAttributes(model);
  return {
    name: `chat ${attributes["gen_ai.request.model"]}`,
    attributes: { "gen_ai.operation.name": "chat", ...attributes },
  };
}

export function describeCall({ id, tool, owner, effect, outside }: CallState): Described {
  // A model can ask for a tool of any name.
  const name = oneLine(tool, MAX_NAME_CHARS);
  return {
    name: `execute_tool ${name}`,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.call.id": owner.kind === "thread" ? oneLine(owner.partId, MAX_NAME_CHARS) : id,
      "reeve.call.id": id,
      "reeve.call.effect": effect,
      "reeve.call.outside": outside,
      "reeve.call.purpose": owner.kind === "script" ? owner.purpose : undefined,
      "reeve.task.id": owner.kind === "task" ? owner.task.id : undefined,
    },
  };
}

export function usageOf({ usage }: EventOf<"model:reply">): Record<string, number> {
  return {
    "gen_ai.usage.input_tokens": usage.input,
    "gen_ai.usage.cache_read.input_tokens": usage.cachedInput,
    "gen_ai.usage.output_tokens": usage.output,
  };
}

export function finishReasonOf({ problem, content }: EventOf<"model:reply">): string {
  if (problem === "cut_off") return "length";
  if (problem === "refusal") return "content_filter";
  return content.some(({ type }) => type === "call") ? "tool_call" : "stop";
}

/** The attributes that hold what people, models and tools wrote. Each text is redacted, and then shortened. */
export interface Content {
  text(value: Json): string;
  exchange(input: string, output: Json | undefined): SpanAttributes;
  agent(thread: ThreadState): SpanAttributes;
  request(thread: ThreadState): SpanAttributes;
  reply(event: EventOf<"model:reply">): SpanAttributes;
  call(call: CallState): SpanAttributes;
}

export function contentOf(redact: (text: string) => string): Content {
  const text = (value: Json): string => excerpt(redact(asText(value)), MAX_TEXT_CHARS);
  const textParts = (value: Json): JsonObject[] => [{ type: "text", content: text(value) }];

  const partOf = (part: ReplyPart): JsonObject =>
    part.type === "call"
      ? { type: "tool_call", id: part.id, name: part.name, arguments: text(part.input) }
      : { type: part.type, content: text(part.text) };

  function partsOf(message: Message): JsonObject[] {
    if (message.role === "user") return textParts(message.text);
    if (message.role === "assistant") return message.parts.map(partOf);
    return message.results.map((result) => ({
      type: "tool_call_response",
      id: result.id,
      response: text(result.text),
    }));
  }

  const output = (parts: JsonObject[], finish_reason: string): string =>
    JSON.stringify([{ role: "assistant", parts, finish_reason }]);

  const exchange: Content["exchange"] = (input, answer) => ({
    "gen_ai.input.messages": JSON.stringify([{ role: "user", parts: textParts(input) }]),
    "gen_ai.output.messages": answer === undefined ? undefined : output(textParts(answer), "stop"),
  });

  return {
    text,
    exchange,
    agent: ({ system, goal, answer }) => ({
      "gen_ai.system_instructions": JSON.stringify(textParts(system)),
      ...exchange(goal, answer?.output),
    }),
    request({ messages }) {
      // Earlier spans hold the rest. The whole history in each would grow with the square of the turns.
      const fresh = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
      return {
        "gen_ai.input.messages": JSON.stringify(fresh.map((each) => ({ role: each.role, parts: partsOf(each) }))),
      };
    },
    reply: (event) => ({ "gen_ai.output.messages": output(event.content.map(partOf), finishReasonOf(event)) }),
    call: ({ args, outcome }) => ({
      "gen_ai.tool.call.arguments": text(args),
      "gen_ai.tool.call.result": outcome?.ok ? text(outcome.content) : undefined,
    }),
  };
}
