import { createArbiter } from "../agents/arbiter/arbiter.ts";
import { createCore } from "../agents/core/core.ts";
import { controlTools } from "../agents/executor/control-tools.ts";
import { createExecutor } from "../agents/executor/executor.ts";
import { assess } from "../agents/guardian/assess.ts";
import { createGuardian } from "../agents/guardian/guardian.ts";
import { createMemory } from "../agents/memory/memory.ts";
import { createPlanner } from "../agents/planner/planner.ts";
import { createSupervisor } from "../agents/supervisor/supervisor.ts";
import { messageOf } from "../domain/errors.ts";
import type { RunNeeds } from "../domain/ports/store.ts";
import type { RunState } from "../domain/run-state.ts";
import { type AnyTool, addTools, checkTool, type Toolbox } from "../domain/toolbox.ts";
import { createBus } from "../engine/bus.ts";
import { createCommitter } from "../engine/committer.ts";
import { Engine } from "../engine/engine.ts";
import { createRateMeter } from "../policy/rates.ts";
import { behaviorTools } from "./behaviors/tools.ts";
import type { Ports, Services } from "./context.ts";
import { tidyAfter } from "./copies.ts";
import type { ReeveOptions } from "./instance.ts";
import { learnFrom } from "./learning.ts";
import { memoryPort } from "./memory.ts";
import { saveDraftOfRun } from "./plan-drafts.ts";
import { evaluatePolicy } from "./policy.ts";
import { supervisorPorts } from "./supervision.ts";
import { projectOfRun, toolboxFor } from "./toolbox.ts";

/** Builds the five agents, hands each only its own ports, and starts the engine. */
export function assemble(
  ports: Ports,
  { takeUpRuns = true, worker = {} }: Pick<ReeveOptions, "takeUpRuns" | "worker">,
): Services {
  const { store, clock, models, workspaces, redactor, report } = ports;
  const committer = createCommitter(ports);
  const bus = createBus();
  const tools = new Map<string, AnyTool>();

  const toolboxes = new WeakMap<RunState, Toolbox>();
  const toolsOf = (run: RunState): Toolbox => toolboxes.get(run) ?? tools;
  const memory = memoryPort(() => services);
  const agents = {
    core: createCore(),
    guardian: createGuardian({ models }),
    arbiter: createArbiter(),
    supervisor: createSupervisor(supervisorPorts(() => services, toolsOf)),
    planner: createPlanner({ saveDraft: (runId, draft, label) => saveDraftOfRun(services, runId, draft, label) }),
    executor: createExecutor({
      toolsOf,
      evaluatePolicy: (subject) => evaluatePolicy(services, subject),
      models,
      workspaces,
      redactor,
      clock,
      announce: bus.announce,
      outsideAgents: ports.outsideAgents,
    }),
    memory: createMemory({ memory }),
  };
  addTools(tools, [
    ...ports.builtinTools,
    ...agents.memory.tools,
    ...controlTools(),
    ...agents.planner.tools,
    ...agents.supervisor.tools,
    ...behaviorTools(() => services),
    ...ports.hostTools,
  ]);
  ports.hostTools.forEach(checkTool);

  function lacks(needs: RunNeeds): string | undefined {
    const missing = needs.tools.filter((name) => !tools.has(name));
    if (missing.length > 0) return `It needs the tools of the program that started it: ${missing.join(", ")}.`;
    try {
      for (const name of needs.models) models.get(name);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  const engine = new Engine({
    agents,
    toolsOf,
    async prepare(run) {
      // A run must still be stoppable when its folder or config has gone bad. It then has the common tools only.
      const found = await projectOfRun(services, run)
        .then((project) => toolboxFor(services, project, run.request.orgId))
        .catch(report);
      if (found) toolboxes.set(run, found.tools);
    },
    store,
    committer,
    bus,
    clock,
    owner: ports.newId("process"),
    takeUpRuns,
    limits: {
      concurrency: worker.concurrency ?? 8,
      perProject: worker.perProject ?? Number.POSITIVE_INFINITY,
      drainMs: worker.drainMs,
    },
    lacks,
    report,
    async onEnded(run) {
      if (run.halt?.status === "completed") await tidyAfter(services, run);
      // A command that takes up no runs must see the reflection through, since it will not be there later.
      await learnFrom(services, run, { wait: !takeUpRuns });
    },
  });
  const services: Services = {
    ...ports,
    screen: assess,
    guardian: agents.guardian,
    noteMessage: createRateMeter(),
    tools,
    committer,
    bus,
    engine,
  };
  return services;
}
