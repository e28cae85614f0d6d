import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import type { MemoryPort } from "../../domain/memory.ts";
import type { Clock } from "../../domain/ports/system.ts";
import type { Tool } from "../../domain/ports/tool.ts";
import { resultOf } from "../../domain/results.ts";
import { excerpt } from "../../domain/text.ts";
import type { Agent } from "../agent.ts";

export interface Memory extends Agent<never, "core:aggregate" | "agent:error", "memory:store"> {
  tools: Tool[];
}

const MAX_ENTRY_CHARS = 4000;
const RECALL_LIMIT = 8;

/** Memory stores and recalls, within one project, and always with provenance. */
export function createMemory({ memory, clock }: { memory: MemoryPort; clock: Clock }): Memory {
  const remember: Tool<{ text: string }> = {
    name: "remember",
    description: "Keep a fact about this project for later runs.",
    input: z.strictObject({ text: z.string().min(1).max(MAX_ENTRY_CHARS) }),
    effect: "idempotent",
    outputTrust: "system",
    inspect: async () => ({ kind: "internal" }),
    async run({ text }, { scope, runId, idempotencyKey, label }) {
      const provenance = { ...label, runId, at: clock.now() };
      await memory.store({ id: idempotencyKey, ...scope, type: "fact", text, provenance });
      return "Remembered.";
    },
  };

  const recall: Tool<{ query: string }> = {
    name: "recall",
    description: "Search the facts and results that earlier runs kept.",
    input: z.strictObject({ query: z.string().min(1) }),
    effect: "read",
    // An entry may have been shaped by anything that an earlier run read.
    outputTrust: "untrusted",
    inspect: async () => ({ kind: "internal" }),
    async run({ query }, { scope }) {
      const entries = await memory.recall({ ...scope, text: query, limit: RECALL_LIMIT });
      return entries.map(({ type, text, provenance: { trust, runId } }) => ({ type, text, trust, runId }));
    },
  };

  return {
    tools: [remember, recall],
    on: {},
    perform: {
      async "memory:store"({ trust, sources }, run) {
        const { intent, orgId, projectId, task } = run.request;
        if (intent === "plan_only") return { type: "core:aggregate" };
        const text = `${excerpt(task, MAX_ENTRY_CHARS / 4)}\n\n${excerpt(resultOf(run).text, MAX_ENTRY_CHARS / 2)}`;
        const provenance = { trust, sources, runId: run.id, at: clock.now() };
        try {
          await memory.store({ id: run.id, orgId, projectId, type: "result", text, provenance });
          return { type: "core:aggregate" };
        } catch (error) {
          return { type: "agent:error", agent: "memory", error: { kind: "internal", message: messageOf(error) } };
        }
      },
    },
  };
}
