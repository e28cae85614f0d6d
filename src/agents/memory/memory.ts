import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import { labelOfEntries, MAX_DAYS_KEPT, MAX_ENTRY_CHARS, type MemoryPort } from "../../domain/memory.ts";
import type { Tool } from "../../domain/ports/tool.ts";
import { resultOf } from "../../domain/results.ts";
import { type RunState, startingLabel } from "../../domain/run-state.ts";
import { excerpt } from "../../domain/text.ts";
import { type Label, mergeLabels } from "../../domain/trust.ts";
import type { Agent } from "../agent.ts";

export interface Memory extends Agent<never, "core:aggregate" | "agent:error", "memory:store"> {
  tools: Tool[];
}

const RECALL_LIMIT = 8;
const RESULT_DAYS_KEPT = 90;

/** A label keeps only its first sources, and forgetting needs them all. */
function labelOfResult(run: RunState, answer: Label): Label {
  const start = startingLabel(run);
  const labels = [answer, start, ...[...run.tasks.values()].map(({ label }) => label)];
  const read = [...run.calls.values()].flatMap(({ outcome }) => outcome?.sources ?? []);
  return { trust: mergeLabels(answer, start).trust, sources: [...labels.flatMap(({ sources }) => sources), ...read] };
}

/** Memory stores and recalls, always with provenance. */
export function createMemory({ memory }: { memory: MemoryPort }): Memory {
  const remember: Tool<{ text: string; expiresInDays?: number | undefined }> = {
    name: "remember",
    description: "Keep a fact about this project for later runs.",
    input: z.strictObject({
      text: z.string().trim().min(1).max(MAX_ENTRY_CHARS),
      expiresInDays: z.number().positive().max(MAX_DAYS_KEPT).optional(),
    }),
    effect: "idempotent",
    outputTrust: "system",
    inspect: async () => ({ kind: "internal" }),
    async run({ text, expiresInDays }, { scope, runId, idempotencyKey, label, sourcesSeen }) {
      const entry = await memory.store({
        key: idempotencyKey,
        ...scope,
        type: "fact",
        partition: "internal",
        text,
        expiresInDays,
        provenance: { trust: label.trust, sources: [...label.sources, ...sourcesSeen()], runId },
      });
      if (!entry) return "Not kept: a person has had something that this run recalled forgotten.";
      return entry.status === "active" ? "Remembered." : "Held until a person has reviewed it.";
    },
  };

  const recall: Tool<{ query: string }> = {
    name: "recall",
    description: "Search the facts and results that people and earlier runs kept.",
    input: z.strictObject({ query: z.string().min(1) }),
    effect: "read",
    // The entries' own labels take the place of this.
    outputTrust: "untrusted",
    inspect: async () => ({ kind: "internal" }),
    async run({ query }, { scope, cite }) {
      const entries = await memory.recall({ ...scope, text: query, limit: RECALL_LIMIT });
      cite(labelOfEntries(entries));
      return entries.map(({ type, text, provenance: { trust, runId, at } }) => ({
        type,
        text,
        trust,
        runId,
        date: new Date(at).toISOString().slice(0, 10),
      }));
    },
  };

  return {
    tools: [remember, recall],
    on: {},
    perform: {
      async "memory:store"({ trust, sources }, run) {
        const { intent, orgId, projectId, task } = run.request;
        if (intent === "plan_only") return { type: "core:aggregate" };
        try {
          await memory.store({
            key: run.id,
            orgId,
            projectId,
            type: "result",
            partition: "internal",
            request: excerpt(task, MAX_ENTRY_CHARS / 4),
            text: excerpt(resultOf(run).text, MAX_ENTRY_CHARS / 2),
            expiresInDays: RESULT_DAYS_KEPT,
            provenance: { ...labelOfResult(run, { trust, sources }), runId: run.id },
          });
          return { type: "core:aggregate" };
        } catch (error) {
          return { type: "agent:error", agent: "memory", error: { kind: "internal", message: messageOf(error) } };
        }
      },
    },
  };
}
