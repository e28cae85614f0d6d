import { noUsage, spent, withLimits } from "../../domain/budget.ts";
import { present } from "../../domain/errors.ts";
import type { EventOf, Failure, Phase, RunEvent } from "../../domain/events.ts";
import { callOf, type RunState, type Stage, threadOf } from "../../domain/run-state.ts";
import { mergeLabels } from "../../domain/trust.ts";
import { evolveCall, evolveInbox, interruptCalls, openCopy, proposeCall } from "./calls.ts";
import { addTasks, evolveTask, reopenTasks } from "./tasks.ts";
import { carryBackOffs, evolveThread, interruptThreads, steerThreads } from "./threads.ts";

export function initialState(
  id: string,
  { request, settings, content: plan }: EventOf<"run:create">,
  at: number,
): RunState {
  const granted = request.intent === "execute" ? plan?.grant : undefined;
  return {
    id,
    request,
    settings,
    plan,
    grant: { write: [], commands: [], tools: [], hosts: [], calls: [], ...granted, budget: request.budget },
    createdAt: at,
    updatedAt: at,
    stage: "new",
    phases: [],
    usage: noUsage(),
    spentBefore: spent(noUsage()),
    crashes: { count: 0, during: [] },
    steering: [],
    steeringLabel: { trust: "system", sources: [] },
    tasks: new Map(),
    openTasks: 0,
    threads: new Map(),
    calls: new Map(),
    scripts: [],
    checkRound: 0,
    fixes: 0,
    inbox: new Map(),
    inboxCount: 0,
    dueTasks: new Set(),
    dueAgents: new Set(),
    liveAgents: 0,
    dueThreads: new Set(),
    dueCalls: new Set(),
    thinking: new Set(),
    proposed: new Set(),
    running: new Set(),
    unsettled: new Set(),
    awaitingSetup: new Set(),
    touchedWorkspace: false,
    writtenPaths: new Set(),
    corrections: [],
    answer: null,
    copyRemoved: false,
  };
}

const STAGE_OF_PHASE: Record<EventOf<"run:phase">["phase"], Stage> = {
  planning: "working",
  executing: "working",
  testing: "testing",
  fixing: "fixing",
  verifying: "verifying",
};

/** Where to go back to when a stage's effect fails or is cut off. */
const REDONE_FROM: Partial<Record<Stage, Stage>> = {
  capturing: "verifying",
  concluding: "captured",
  storing: "captured",
};

/**
 * Folds one event into the state. It reads nothing but its arguments and decides nothing, so a new prompt
 * or policy cannot change what an old journal means.
 */
export function evolve(run: RunState, event: RunEvent, at: number): void {
  if (!run.halt && event.type !== "run:resume" && event.type !== "run:dequeue")
    run.usage.activeMs += Math.max(0, at - run.updatedAt);
  if (event.type === "run:resume") carryBackOffs(run, at);
  run.updatedAt = at;

  switch (event.type) {
    case "run:resume":
      resume(run, event);
      break;
    case "run:retry":
      retry(run, event);
      break;
    case "run:revise":
      revise(run, event, at);
      break;
    case "run:phase":
      run.stage = STAGE_OF_PHASE[event.phase];
      if (event.phase === "testing") run.checkRound++;
      if (event.phase === "fixing") run.fixes++;
      enterPhase(run, event.phase, at);
      break;
    case "run:steer":
      run.steering.push(event.text);
      run.steeringLabel = mergeLabels(run.steeringLabel, { trust: event.trust, sources: [`user:${event.by}`] });
      steerThreads(run, event.text);
      break;
    case "run:pause":
      run.halt = { status: "paused", failure: event.failure };
      break;
    case "run:cancel":
      stop(run, "cancelled", { kind: "cancelled", message: `Cancelled by ${event.by}.` });
      break;
    case "run:fail":
      stop(run, "failed", event.failure);
      break;
    case "run:complete":
      run.halt = { status: "completed" };
      run.answer = event.content;
      enterPhase(run, "completed", at);
      break;

    case "guardian:assess":
      run.stage = "assessing";
      break;
    case "executor:execute":
      addTasks(run, event.content ?? run.plan?.tasks ?? []);
      break;
    case "changes:capture":
      run.stage = "capturing";
      break;
    case "changes:record":
      run.changes = event.content ?? { head: null, files: [] };
      if (!run.halt) run.stage = "captured";
      break;
    case "supervisor:conclude":
      run.stage = "concluding";
      break;
    case "supervisor:handoff":
      run.handoffs = event.results;
      run.stage = "captured";
      break;
    case "run:correct":
      run.corrections.push({ by: event.by, text: event.content });
      break;
    case "memory:store":
      run.stage = "storing";
      break;
    case "agent:error":
      if (event.thread === undefined) run.stage = REDONE_FROM[run.stage] ?? "stuck";
      else evolveThread(run, threadOf(run, event.thread), event);
      break;

    case "task:call":
    case "task:expand":
    case "task:end":
      evolveTask(run, event);
      break;
    case "thread:start":
    case "supervisor:brief":
    case "supervisor:assign":
    case "supervisor:breach":
    case "supervisor:escalate":
    case "thread:note":
    case "thread:compact":
    case "thread:end":
    case "model:reply":
    case "core:recover":
      evolveThread(run, run.threads.get(event.thread), event);
      break;
    case "model:request": {
      const thread = threadOf(run, event.thread);
      thread.backOff = event.delayMs ? { until: at + event.delayMs, ms: event.delayMs } : undefined;
      evolveThread(run, thread, event);
      break;
    }
    case "script:call": {
      const owner = { kind: "script", purpose: event.purpose, command: event.command, round: run.checkRound } as const;
      const label = { trust: "operator", sources: [] } as const;
      run.scripts.push(
        proposeCall(run, { id: event.call, tool: "run_command", args: { command: event.command }, owner, label }),
      );
      break;
    }
    case "call:start":
    case "call:refuse":
    case "call:end":
    case "call:settle":
    case "call:redo":
    case "call:evidence":
    case "copy:await":
    case "guardian:flag":
      evolveCall(run, callOf(run, event.call), event);
      break;
    case "inbox:open":
    case "inbox:decide":
    case "inbox:withdraw":
      evolveInbox(run, event);
      trackClarifying(run, at);
      break;

    case "output:begin":
      run.delivering = event;
      break;
    case "output:apply":
    case "output:undo":
      run.delivering = undefined;
      run.delivered = event.type === "output:apply" ? event.content : null;
      break;
    case "copy:open":
      openCopy(run, event);
      break;
    case "copy:remove":
      run.copyRemoved = true;
      break;

    // These are on the record for those who read it, and for the agents that react to them.
    case "run:create":
    case "run:dequeue":
    case "core:guardian_result":
    case "planner:decompose":
    case "core:aggregate":
    case "core:agent_failure":
    case "audit:log":
      break;
    default:
      event satisfies never;
  }
}

function enterPhase(run: RunState, phase: Phase, at: number): void {
  if (run.phases.at(-1)?.phase !== phase) run.phases.push({ phase, at });
}

function trackClarifying(run: RunState, at: number): void {
  const asking = [...run.inbox.values()].some(({ kind }) => kind === "question");
  const phase = asking ? "clarifying" : run.phases.findLast((entry) => entry.phase !== "clarifying")?.phase;
  if (phase) enterPhase(run, phase, at);
}

function stop(run: RunState, status: "cancelled" | "failed", failure: Failure): void {
  run.halt = { status, failure };
  if (run.stage === "assessing") run.stage = "new";
}

function resume(run: RunState, { cause }: EventOf<"run:resume">): void {
  const during = [...run.running, ...run.unsettled].map(({ tool }) => tool);
  if (run.thinking.size > 0) during.push("a model call");
  if (cause === "crash") run.crashes = { count: run.crashes.count + 1, during: [...new Set(during)] };
  if (cause === "person") run.crashes = { count: 0, during: [] };
  run.halt = undefined;
  if (run.stage === "assessing" && run.inbox.size === 0) run.stage = "new";
  run.stage = REDONE_FROM[run.stage] ?? run.stage;
  interruptThreads(run);
  interruptCalls(run);
}

function retry(run: RunState, { skip, budget }: EventOf<"run:retry">): void {
  run.spentBefore = spent(run.usage);
  run.grant = { ...run.grant, budget: withLimits(run.grant.budget, budget) };
  run.fixes = 0;
  run.delivered = undefined;
  if ((REDONE_FROM[run.stage] ?? run.stage) !== "captured") run.changes = undefined;
  if (run.stage === "stuck") {
    run.stage = "working";
    run.checkRound++;
  }
  reopenTasks(run, skip);
}

function revise(run: RunState, { by, trust, content: text }: EventOf<"run:revise">, at: number): void {
  const thread = present(run.lastWriter, "the agent to revise");
  Object.assign(run, {
    stage: "fixing",
    fixes: 0,
    spentBefore: spent(run.usage),
    answer: null,
    changes: undefined,
    handoffs: undefined,
    delivered: undefined,
  });
  run.corrections.push({ by, text });
  enterPhase(run, "fixing", at);
  evolveThread(run, thread, {
    type: "thread:note",
    thread: thread.id,
    kind: "fix",
    content: `A reviewer read your changes and says:\n${text}`,
  });
  thread.label = mergeLabels(thread.label, { trust, sources: [`user:${by}`] });
}
