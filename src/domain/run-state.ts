import type { Role } from "./agents.ts";
import type { Assignment, HandoffResult } from "./assignment.ts";
import type { Budget, Usage } from "./budget.ts";
import { present } from "./errors.ts";
import type { CallOutcome, EventOf, Failure, Phase, ReplyProblem, ScriptPurpose } from "./events.ts";
import type { InboxRequest } from "./inbox.ts";
import type { Json } from "./json.ts";
import type { Delivered } from "./output.ts";
import type { OutsideMark } from "./outside-agents.ts";
import type { Grant, Task } from "./plan.ts";
import type { Message } from "./ports/model.ts";
import type { Access, Effect } from "./ports/tool.ts";
import type { ChangeSet, CopyRecord, WorkspaceSpec } from "./ports/workspace.ts";
import type { ResolvedRequest, RunPlan, RunSettings } from "./request.ts";
import { type Label, mergeLabels } from "./trust.ts";

export type TaskStatus = "pending" | "running" | "completed" | "skipped" | "failed" | "blocked" | "cancelled";

export interface TaskState {
  id: string;
  spec: Task;
  status: TaskStatus;
  /** Dependencies that have not ended; for a task that maps, then its items. */
  waitingOn: number;
  dependents: TaskState[];
  /** What carries it out. */
  call?: CallState;
  thread?: ThreadState;
  items?: TaskState[];
  /** For one item of a map. */
  item?: { parent: TaskState; value: Json; index: number };
  output: Json;
  label: Label;
  failure?: Failure;
  reason?: string;
}

export interface ThreadState {
  id: string;
  task: TaskState;
  parentCall?: CallState;
  depth: number;
  /** The agent that was asked for, if one was. */
  named?: string;
  request: string;
  goal: string;
  /** Unset until the Supervisor has briefed it. The fields below start from it, and change as the work goes on. */
  assignment?: Assignment;
  agent: string;
  role?: Role;
  escalation?: { role: Role; reason: string };
  system: string;
  models: string[];
  tools: string[];
  offered: string[];
  readOnly: boolean;
  /** `held` is while its task is cancelled. */
  status: "due" | "thinking" | "acting" | "held" | "ended";
  messages: Message[];
  /** The calls of the latest reply. */
  calls: CallState[];
  history: CallState[];
  /** All that it has said, and the breaches that it has been told of. */
  said: string[];
  breaches: string[];
  turns: number;
  /** To be said before the next turn. */
  notes: string[];
  /** Of all that the model has seen here. */
  label: Label;
  problem?: ReplyProblem;
  /** What it would end with now: its last reply's text, or what it submitted through a tool. */
  answer?: { output: Json; submitted: boolean };
  failure?: Failure;
  /** Ends it before its next turn, as when a person gives up on a call that the model could simply make again. */
  abandoned?: Failure;
  modelIndex: number;
  failedAttempts: number;
  delayMs: number;
  /** The wait before its latest request, which outlasts the process that began it. */
  backOff?: { until: number; ms: number };
  repairs: number;
  /** Whether it has been told once of a call that its answer seems to stand in for. */
  reminded?: true;
  context: ThreadContext;
  repetition: Repetition;
}

interface ThreadContext {
  /** The size of the messages now, and when the provider last counted them. */
  chars: number;
  counted?: { chars: number; tokens: number };
  window?: number;
  /** The smallest size that a provider has refused, and whether it has just done so. */
  refusedAtChars?: number;
  overflowed: boolean;
  /** A longer result is spilled: the model gets an excerpt, and can page through the rest. */
  resultChars: number;
  spilled: boolean;
  /** What stands in for the turns that compaction dropped. */
  digest: string[];
}

export interface Repetition {
  /** Hashes of every call with its result. */
  seen: Set<string>;
  /** Turns in a row that brought nothing new. */
  staleTurns: number;
  /** Turns in a row that made the same calls, whatever came back. */
  sameTurns: number;
  lastCalls: string;
  /** Turns in a row in which every call was a mistake, though perhaps a new one each time. */
  mistakenTurns: number;
}

type CallOwner =
  | { kind: "thread"; thread: ThreadState; partId: string }
  | { kind: "task"; task: TaskState }
  | { kind: "script"; purpose: ScriptPurpose; command: string; round: number };

export interface CallState {
  id: string;
  tool: string;
  args: Json;
  /** Why the model's arguments could not be read as JSON. */
  malformed?: string;
  /** Set when an outside agent makes the call itself. */
  outside?: OutsideMark["how"];
  /** It was allowed, but its agent was no longer there to make it. */
  unmade?: true;
  owner: CallOwner;
  label: Label;
  /** `waiting` is for a person, a subagent or setup. `interrupted` has an intent and no outcome. `held` is as for a thread. */
  status: "proposed" | "waiting" | "running" | "interrupted" | "settling" | "held" | "done";
  /** A person gave up on it while it was in doubt, so a retry must ask again. */
  givenUp?: boolean;
  /** The fingerprint that a person approved. */
  approved?: string;
  /** What it was last judged on. */
  access?: Access;
  effect?: Effect;
  intent?: EventOf<"call:start">;
  /** On a shared database, the copy in which it was last started. */
  copyId?: string;
  child?: ThreadState;
  evidence?: CallOutcome;
  outcome?: CallOutcome;
  refusedBy?: string;
}

/** Where the pipeline stands. `capturing`, `concluding` and `storing` have an effect in flight. */
export type Stage =
  | "new"
  | "assessing"
  | "working"
  | "testing"
  | "fixing"
  | "verifying"
  | "capturing"
  | "captured"
  | "concluding"
  | "storing"
  | "stuck";

/** The fold of a run's journal. Only `evolve` changes it; it does so in place, to keep a step's cost flat. */
export interface RunState {
  id: string;
  request: ResolvedRequest;
  settings: RunSettings;
  plan: RunPlan | null;
  /** The approved grant, with what people have added for this run. */
  grant: Grant;
  createdAt: number;
  updatedAt: number;
  stage: Stage;
  halt?: { status: "paused" | "cancelled" | "failed" | "completed"; failure?: Failure };
  phases: { phase: Phase; at: number }[];
  usage: Usage;
  /** What had been spent at the last retry. The budget counts from there. */
  spentBefore: Budget;
  /** Crashes since the last progress, and what the latest one cut off. */
  crashes: { count: number; during: string[] };
  steering: string[];
  steeringLabel: Label;

  tasks: Map<string, TaskState>;
  openTasks: number;
  threads: Map<string, ThreadState>;
  calls: Map<string, CallState>;
  scripts: CallState[];
  checkRound: number;
  fixes: number;
  /** The agent to whom a failed check goes back. */
  lastWriter?: ThreadState;
  inbox: Map<string, InboxRequest>;
  inboxCount: number;

  /** Worklists, so that a step costs the same in a graph of ten tasks or ten thousand. */
  dueTasks: Set<TaskState>;
  /** Agent tasks that are ready, and wait for one of the others to end. */
  dueAgents: Set<TaskState>;
  liveAgents: number;
  dueThreads: Set<ThreadState>;
  /** Calls whose subagent has ended. */
  dueCalls: Set<CallState>;
  thinking: Set<ThreadState>;
  proposed: Set<CallState>;
  running: Set<CallState>;
  unsettled: Set<CallState>;
  awaitingSetup: Set<CallState>;

  /** Whether anything may have changed the workspace, and the paths that file tools were let write. */
  touchedWorkspace: boolean;
  writtenPaths: Set<string>;
  copy?: CopyRecord;
  handoffs?: HandoffResult[];
  corrections: { by: string; text: string }[];
  answer: string | null;
  changes?: ChangeSet;
  delivering?: EventOf<"output:begin">;
  /** Null once undone. */
  delivered?: Delivered | null;
  copyRemoved: boolean;
  /** Its large content and changed files have been given up. */
  pruned?: boolean;
}

export function taskOf(run: RunState, id: string): TaskState {
  return present(run.tasks.get(id), `task ${id}`);
}

export function threadOf(run: RunState, id: string): ThreadState {
  return present(run.threads.get(id), `thread ${id}`);
}

export function callOf(run: RunState, id: string): CallState {
  return present(run.calls.get(id), `call ${id}`);
}

export function nextCallId(run: RunState): string {
  return `c${run.calls.size + 1}`;
}

export function nextThreadId(run: RunState): string {
  return `t${run.threads.size + 1}`;
}

export function nextInboxId(run: RunState): string {
  return `${run.id.replace(/^run_/, "ask_")}_${run.inboxCount + 1}`;
}

export function taskOfCall({ owner }: CallState): TaskState | undefined {
  if (owner.kind === "script") return undefined;
  return owner.kind === "task" ? owner.task : owner.thread.task;
}

export function hasFailed({ status }: TaskState): boolean {
  return status === "failed" || status === "blocked" || status === "cancelled";
}

export function workspaceSpecOf(run: RunState): WorkspaceSpec {
  const { intent, mode, source } = run.request;
  return {
    runId: run.id,
    source,
    mode: intent === "plan_only" ? "read_only" : mode,
    settings: run.settings.workspace,
    copy: run.copy,
  };
}

/** What the person who started the run said, and the plan if there is one. */
export function startingLabel({ request, plan, steeringLabel }: RunState): Label {
  const own = { trust: request.principal.trust, sources: [`user:${request.principal.id}`] };
  return [request.basedOn?.label, plan?.label, steeringLabel].reduce<Label>(
    (all, label) => (label ? mergeLabels(all, label) : all),
    own,
  );
}

/** The message that started the run. */
export function messageOfRun({ request }: RunState): string {
  return request.feedback ?? request.task;
}

/** The latest run of one of Reeve's own commands. */
export function latestScript(run: RunState, purpose: ScriptPurpose, command: string): CallState | undefined {
  return run.scripts.findLast(
    ({ owner }) => owner.kind === "script" && owner.purpose === purpose && owner.command === command,
  );
}
