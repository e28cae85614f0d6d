import type { Background, SupervisorPorts } from "../agents/supervisor/ports.ts";
import { ReeveError } from "../domain/errors.ts";
import { handoffSchema } from "../domain/items.ts";
import { asText } from "../domain/json.ts";
import { changedNothing } from "../domain/results.ts";
import type { RunState } from "../domain/run-state.ts";
import type { Toolbox } from "../domain/toolbox.ts";
import { pathsIn } from "../knowledge/agents/task.ts";
import { projectInstructions } from "./agents/instructions.ts";
import { route } from "./agents/route.ts";
import { type AgentUser, usableAgents } from "./agents/usable.ts";
import { retrieveBehaviors } from "./behaviors/retrieve.ts";
import { recordUses } from "./behaviors/uses.ts";
import { conversationContext } from "./chat/transcript.ts";
import type { Services } from "./context.ts";
import { createHandoff } from "./items/handoff.ts";
import { itemContext, noteRunOnItem } from "./items/runs.ts";
import { recallFor } from "./memory.ts";
import { search } from "./search.ts";

const MAX_RECALLED = 6;

function userOf({ request: { orgId, projectId, principal } }: RunState): AgentUser {
  return { orgId, projectId, principalId: principal.id };
}

async function backgroundOf(
  services: Services,
  run: RunState,
  goal: string,
): ReturnType<SupervisorPorts["background"]> {
  const { orgId, projectId, source, workItemId, chat } = run.request;
  const instructions = source.kind === "remote" ? [] : await projectInstructions(services, source.path);
  const item = workItemId === undefined ? undefined : await itemContext(services.store.read, orgId, workItemId);
  const talk = chat && (await conversationContext(services, orgId, chat.conversationId, projectId));
  // Earlier runs' answers go stale, so an agent gets those only by asking.
  const recalled = await recallFor(services, { orgId, projectId, text: goal, limit: MAX_RECALLED }, ["memory"]);
  const parts: Background[] = [
    // Anyone who can commit can write these, so they guide the work but cannot name a destination.
    ...instructions.map(
      ({ file, text }): Background => ({
        kind: "instructions",
        name: file,
        text,
        label: { trust: "untrusted", sources: [`file:${file}`] },
      }),
    ),
    ...(item && workItemId ? [{ kind: "item", name: workItemId, text: item.text, label: item.label } as const] : []),
    ...(chat && talk ? [{ kind: "conversation", name: chat.conversationId, ...talk } as const] : []),
    ...recalled.map(
      ({ id, text, provenance }): Background => ({
        kind: "memory",
        name: id,
        text,
        label: { trust: provenance.trust, sources: [`memory:${id}`, ...provenance.sources] },
      }),
    ),
  ];
  return { parts, tags: item?.tags ?? [] };
}

/** `services` is a function because the agents are made before the rest. */
export function supervisorPorts(services: () => Services, toolsOf: (run: RunState) => Toolbox): SupervisorPorts {
  return {
    toolsOf,
    agents: (run) => usableAgents(services(), userOf(run)),
    background: (run, goal) => backgroundOf(services(), run, goal),

    async route(run, request) {
      const hasBehaviors = await services().store.read.behaviors.anyApproved(run.request);
      const routed = await route(services(), { ...userOf(run), ...request, hasBehaviors });
      const { chat } = run.request;
      const from = chat && (await services().store.read.chat.conversation(chat.conversationId));
      if (from?.kind !== "group" || from.agents.includes(routed.agent.name)) return routed;
      // A group's limit on agents holds for what they delegate, too.
      if (request.named !== undefined || from.agents[0] === undefined) {
        throw new ReeveError(
          "denied",
          `This run came from a group whose agents are ${from.agents.join(", ") || "none"}.`,
        );
      }
      return route(services(), { ...userOf(run), ...request, named: from.agents[0], hasBehaviors });
    },

    behaviors: (run, goal, tags) =>
      retrieveBehaviors(services(), {
        ...userOf(run),
        runId: run.id,
        // A goal is in the Planner's words, and a behavior's examples are in a person's.
        request: goal === run.request.task ? goal : `${run.request.task.slice(0, 500)}\n${goal}`,
        phase: run.request.intent === "plan_only" ? "planning" : "executing",
        paths: [...run.grant.write.slice(0, 200), ...pathsIn(goal)],
        tags,
        holdout: run.settings.learning.holdout,
      }),

    recordUses: (run, used) =>
      recordUses(services(), { ...userOf(run), runId: run.id, request: run.request.task, ...used }),

    async findTools({ orgId, projectId }, text, limit) {
      return (await search(services(), { collection: "tools", orgId, projectIds: [projectId], text, limit })).map(
        ({ id }) => id,
      );
    },

    usableModel(name) {
      try {
        return services().models.get(name).name;
      } catch (error) {
        if (error instanceof ReeveError) return undefined;
        throw error;
      }
    },

    async handOff({ id: runId, request }, { id: task, label, thread }, result) {
      const { summary = "", data: _, ...rest } = result;
      const handoff = handoffSchema.parse(rest);
      const outcome = await createHandoff(services(), {
        orgId: request.orgId,
        project: { id: request.projectId, source: request.source },
        runId,
        task,
        fromItemId: request.workItemId,
        fromAgent: thread?.agent ?? "",
        by: request.principal.id,
        label,
        summary: asText(summary),
        handoff,
      });
      return { task, verdict: handoff.verdict ?? "", ...outcome };
    },

    async noteOnItem(run) {
      const { id: runId, changes } = run;
      const { orgId, workItemId: itemId, mode } = run.request;
      if (itemId === undefined) return;
      const { committer, clock } = services();
      // That no change was needed is the agent's word, and a person's to accept.
      const unseen = (mode === "isolated" && changes?.files.length) || changedNothing(run);
      const what = unseen ? "awaiting_review" : "finished";
      await committer.commit((tx) => noteRunOnItem(tx, { orgId, itemId, runId, what }, clock.now()), { flush: false });
    },
  };
}
