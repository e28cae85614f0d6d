import { z } from "zod";
import { FIND_TOOLS, type HandoffResult } from "../../domain/assignment.ts";
import { messageOf } from "../../domain/errors.ts";
import type { EventOf } from "../../domain/events.ts";
import { isJsonObject, type JsonObject } from "../../domain/json.ts";
import type { Tool } from "../../domain/ports/tool.ts";
import { SUBMIT_RESULT } from "../../domain/results.ts";
import { callOf, type RunState, type TaskState, type ThreadState, threadOf } from "../../domain/run-state.ts";
import { breaches } from "../../knowledge/behaviors/adherence.ts";
import { isLearningTask } from "../../knowledge/behaviors/reflection.ts";
import { conductOf } from "../../knowledge/conduct.ts";
import { ROLES } from "../../knowledge/roles.ts";
import type { Advances, Agent } from "../agent.ts";
import { assign } from "./assign.ts";
import type { SupervisorPorts } from "./ports.ts";
import { TOOLS_FOUND } from "./rights.ts";

type Emits =
  | "supervisor:assign"
  | "supervisor:breach"
  | "supervisor:escalate"
  | "supervisor:conclude"
  | "supervisor:handoff"
  | "thread:end"
  | "agent:error";

export interface Supervisor
  extends Agent<"call:end" | "model:reply" | "thread:note", Emits, "supervisor:brief" | "supervisor:conclude">,
    Advances<Emits> {
  tools: Tool[];
}

/** One failed check is ordinary. A second says that the routine way is not working. */
const ESCALATE_AT_FIX = 2;

/** Each breach is fed back once, so an agent that will not mend it can still end, and is reported. */
function* newBreaches(thread: ThreadState, run: RunState): Generator<EventOf<"supervisor:breach">> {
  const behaviors = thread.assignment?.behaviors.filter(({ rules }) => rules.length > 0) ?? [];
  if (behaviors.length === 0 || thread.problem) return;
  // What must be done by the end is owed by a task's own agent, not by the Planner or a subagent.
  const ended = thread.answer !== undefined && !thread.parentCall && run.request.intent === "execute";
  for (const { name, message } of breaches(behaviors, conductOf(thread), ended)) {
    if (!thread.breaches.includes(message))
      yield { type: "supervisor:breach", thread: thread.id, behavior: name, content: message };
  }
}

/** Each task's last submitted verdict. It stands through a later round of fixes that ends in plain words. */
function verdictsOf(run: RunState): { task: TaskState; result: JsonObject }[] {
  if (run.request.intent === "plan_only" || isLearningTask(run.request.task)) return [];
  return [...run.threads.values()].flatMap(({ parentCall, task, history }) => {
    const results = history.flatMap(({ tool, outcome }) =>
      tool === SUBMIT_RESULT && outcome?.ok && isJsonObject(outcome.content) ? [outcome.content] : [],
    );
    const result = results.findLast(({ verdict }) => verdict !== undefined);
    return result && !parentCall && task.status === "completed" ? [{ task, result }] : [];
  });
}

/** The Supervisor picks each agent, gives it the team's know-how, holds it to that, and passes work on. */
export function createSupervisor(ports: SupervisorPorts): Supervisor {
  const findTools: Tool<{ query: string }> = {
    name: FIND_TOOLS,
    description: "Search for more tools by what they do. Those found can then be called.",
    input: z.strictObject({ query: z.string().min(1) }),
    effect: "read",
    outputTrust: "system",
    inspect: async () => ({ kind: "internal" }),
    run: ({ query }, { scope }) => ports.findTools(scope, query, TOOLS_FOUND),
  };

  return {
    tools: [findTools],

    *advance(run) {
      if (run.stage !== "captured" || run.handoffs) return;
      const onItem = run.request.workItemId !== undefined && run.request.intent === "execute";
      if (onItem || verdictsOf(run).length > 0) yield { type: "supervisor:conclude" };
    },

    on: {
      *"call:end"({ call }, run) {
        const { owner } = callOf(run, call);
        if (owner.kind === "thread") yield* newBreaches(owner.thread, run);
      },

      "model:reply": ({ thread }, run) => newBreaches(threadOf(run, thread), run),

      *"thread:note"({ thread, kind }, run) {
        const stuck = kind === "repetition" || (kind === "fix" && run.fixes >= ESCALATE_AT_FIX);
        if (!stuck || threadOf(run, thread).role !== "student") return;
        const reason = kind === "fix" ? "The checks failed again after a fix." : "It was repeating itself.";
        yield { type: "supervisor:escalate", thread, role: "strategist", reason, content: ROLES.strategist.prompt };
      },
    },

    perform: {
      async "supervisor:brief"({ thread }, run) {
        try {
          const content = await assign(ports, threadOf(run, thread), run);
          return { type: "supervisor:assign", thread, agent: content.agent, role: content.role, content };
        } catch (error) {
          return { type: "thread:end", thread, failure: { kind: "task", message: messageOf(error) } };
        }
      },

      async "supervisor:conclude"(_, run) {
        try {
          const results: HandoffResult[] = [];
          for (const { task, result } of verdictsOf(run)) results.push(await ports.handOff(run, task, result));
          await ports.noteOnItem(run);
          return { type: "supervisor:handoff", results };
        } catch (error) {
          return { type: "agent:error", agent: "supervisor", error: { kind: "internal", message: messageOf(error) } };
        }
      },
    },
  };
}
