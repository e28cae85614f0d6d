import { messageOf } from "../../domain/errors.ts";
import type { EventOf } from "../../domain/events.ts";
import type { Vote } from "../../domain/inbox.ts";
import { type CallState, callOf, type RunState, threadOf, workspaceSpecOf } from "../../domain/run-state.ts";
import type { Ruling } from "../../policy/rulings.ts";
import type { Advances, Agent } from "../agent.ts";
import { act, inspect, settle } from "./act.ts";
import { advanceCalls, beginControlCall, passGate, takeDecision } from "./calls.ts";
import { advanceStage, setUp, setUpAgain } from "./checks.ts";
import { advanceTasks } from "./graph.ts";
import type { Inspection } from "./inspection.ts";
import { advanceThreads } from "./loop.ts";
import { cutOff, letThrough, takeReport } from "./outside/calls.ts";
import { inspectOutside } from "./outside/inspect.ts";
import { listen } from "./outside/listen.ts";
import { createSessions } from "./outside/sessions.ts";
import type { ExecutorEmits, ExecutorPorts } from "./ports.ts";
import { think } from "./think.ts";
import { doubtUnchanged } from "./unchanged.ts";

type Handles = "model:reply" | "call:start" | "inbox:decide" | "changes:record";
type Performs = "model:request" | "call:start" | "call:settle" | "changes:capture";

export interface Executor extends Agent<Handles, ExecutorEmits, Performs>, Advances<ExecutorEmits> {
  /** Works out what a proposed call would touch. It changes nothing, so it needs no intent. */
  inspect(call: CallState, run: RunState): Promise<Inspection>;
  /** The only source of `call:start`, and so the only way to a tool. */
  judge(
    call: CallState,
    inspection: Inspection,
    run: RunState,
    votesOn: (ruling: Ruling) => Vote[] | undefined,
  ): EventOf<ExecutorEmits>;
  /** Ends the run's outside agents, for when this process lets go of it. */
  release(run: RunState): Promise<unknown> | undefined;
}

/** The Executor runs ready tasks and the think, act, observe loop. It alone holds models and tools. */
export function createExecutor(ports: ExecutorPorts): Executor {
  const { toolsOf, workspaces } = ports;
  const sessions = createSessions(ports);
  return {
    *advance(run) {
      yield* advanceCalls(run);
      yield* setUpAgain(run);
      if (run.stage === "working" && (yield* setUp(run))) yield* advanceTasks(run);
      yield* advanceThreads(run);
      yield* advanceStage(run);
    },

    inspect: (call, run) => (call.outside ? inspectOutside : inspect)(ports, call, run),
    judge: passGate,
    release: sessions.release,

    on: {
      "model:reply": takeReport,
      "call:start": (event, run) => beginControlCall(event, run, toolsOf(run)),
      "inbox:decide": takeDecision,
      "changes:record": (_, run) => doubtUnchanged(run),
    },

    perform: {
      "model:request": (intent, run, signal) =>
        threadOf(run, intent.thread).assignment?.outside
          ? listen(ports, sessions, intent, run, signal)
          : think(ports, intent, run, signal),
      "call:start": (intent, run, signal) =>
        callOf(run, intent.call).outside
          ? letThrough(ports, sessions, intent, run, signal)
          : act(ports, intent, run, signal),
      "call:settle": async (intent, run, signal) =>
        callOf(run, intent.call).outside ? cutOff(callOf(run, intent.call), run) : settle(ports, intent, run, signal),
      async "changes:capture"(_, run) {
        try {
          const changes = await workspaces.capture(workspaceSpecOf(run), [...run.writtenPaths]);
          return { type: "changes:record", content: changes ?? null };
        } catch (error) {
          return { type: "agent:error", agent: "executor", error: { kind: "internal", message: messageOf(error) } };
        }
      },
    },
  };
}
