import type { EventOf } from "../../domain/events.ts";
import type { Task } from "../../domain/plan.ts";
import { labelOfOutcome } from "../../domain/results.ts";
import { hasFailed, type RunState, type TaskState, taskOf, taskOfCall } from "../../domain/run-state.ts";
import { mergeLabels } from "../../domain/trust.ts";
import { proposeCall, setCallStatus } from "./calls.ts";
import { reopenThread } from "./threads.ts";
import { setThreadStatus } from "./turns.ts";

function newTask(run: RunState, id: string, spec: Task): TaskState {
  const task: TaskState = {
    id,
    spec,
    status: "pending",
    waitingOn: 0,
    dependents: [],
    output: null,
    label: { trust: "system", sources: [] },
  };
  run.tasks.set(id, task);
  run.openTasks++;
  return task;
}

function isOpen({ status }: TaskState): boolean {
  return status === "pending" || status === "running";
}

function makeReady(run: RunState, task: TaskState): void {
  const needsAgent = "goal" in task.spec && (task.item !== undefined || task.spec.map === undefined);
  (needsAgent ? run.dueAgents : run.dueTasks).add(task);
}

export function addTasks(run: RunState, specs: readonly Task[]): void {
  const tasks = specs.map((spec) => newTask(run, spec.id, spec));
  for (const task of tasks) {
    task.waitingOn = task.spec.dependencies.length;
    for (const dependency of task.spec.dependencies) taskOf(run, dependency).dependents.push(task);
    if (task.waitingOn === 0) makeReady(run, task);
  }
}

export function evolveTask(run: RunState, event: EventOf<"task:call" | "task:expand" | "task:end">): void {
  const task = taskOf(run, event.task);
  run.dueTasks.delete(task);
  run.dueAgents.delete(task);
  if (event.type === "task:end") {
    endTask(run, task, event);
    return;
  }
  task.status = "running";
  task.label = event.label;
  if (event.type === "task:call") {
    const { call: id, tool, content: args, label } = event;
    task.call = proposeCall(run, { id, tool, args, label, owner: { kind: "task", task } });
    return;
  }
  task.items = event.content.map((value, index) => {
    const item = Object.assign(newTask(run, `${task.id}[${index}]`, task.spec), {
      item: { parent: task, value, index },
    });
    makeReady(run, item);
    return item;
  });
  task.waitingOn = task.items.length;
  if (task.waitingOn === 0) run.dueTasks.add(task);
}

function endTask(run: RunState, task: TaskState, event: EventOf<"task:end">): void {
  task.status = event.status;
  task.failure = "failure" in event ? event.failure : undefined;
  task.reason = "failure" in event ? event.failure.message : event.reason;
  run.openTasks--;
  if (event.status === "cancelled") hold(run, task);
  if (event.status === "completed") collectOutput(task);

  const parent = task.item?.parent;
  if (parent && --parent.waitingOn === 0) run.dueTasks.add(parent);
  for (const dependent of task.dependents) {
    if (dependent.status !== "pending") continue;
    dependent.waitingOn--;
    // A failure blocks its dependents at once, whatever else they wait for.
    if (hasFailed(task)) run.dueTasks.add(dependent);
    else if (dependent.waitingOn === 0 && !run.dueTasks.has(dependent)) makeReady(run, dependent);
  }
}

function collectOutput(task: TaskState): void {
  if (task.call?.outcome) {
    task.output = task.call.outcome.content;
    task.label = mergeLabels(task.label, labelOfOutcome(task.call.outcome));
  } else if (task.items) {
    task.output = task.items.map(({ output }) => output);
    task.label = task.items.reduce((label, item) => mergeLabels(label, item.label), task.label);
  }
}

/** Sets a cancelled task's work aside as it stands. Nothing is settled, so a retry treats it as cut off by a crash. */
function hold(run: RunState, task: TaskState): void {
  for (const call of run.calls.values()) {
    if (call.outcome || taskOfCall(call) !== task) continue;
    setCallStatus(run, call, "held");
    run.dueCalls.delete(call);
  }
  for (const thread of run.threads.values()) {
    if (thread.task !== task || thread.status === "ended") continue;
    setThreadStatus(run, thread, "held");
    if (!thread.parentCall) run.liveAgents--;
  }
}

function release(run: RunState, task: TaskState): void {
  for (const call of run.calls.values()) {
    if (call.status !== "held" || taskOfCall(call) !== task) continue;
    setCallStatus(run, call, call.child ? "waiting" : call.intent ? "interrupted" : "proposed");
    if (call.child?.status === "ended") run.dueCalls.add(call);
  }
  for (const thread of run.threads.values()) {
    if (thread.task !== task || thread.status !== "held") continue;
    setThreadStatus(run, thread, thread.calls.some(({ outcome }) => !outcome) ? "acting" : "due");
    if (!thread.parentCall) run.liveAgents++;
  }
}

/** An agent goes on from where it was, so that it does not make its calls again. */
function reopen(run: RunState, task: TaskState): void {
  const { call, thread, status } = task;
  if (call?.givenUp) {
    Object.assign(call, { outcome: undefined, givenUp: false });
    setCallStatus(run, call, "interrupted");
  } else if (call?.outcome) task.call = undefined;
  if (thread?.status === "ended") reopenThread(run, thread);
  if (status === "cancelled") release(run, task);
  task.status = thread || task.items || task.call ? "running" : "pending";
  run.openTasks++;
}

/** A retry keeps what finished. A skip goes on only with what was blocked, and leaves other failures as they are. */
export function reopenTasks(run: RunState, skip: readonly string[]): void {
  for (const task of run.tasks.values()) {
    const skipped = skip.includes(task.id) || (task.item !== undefined && skip.includes(task.item.parent.id));
    const waited = task.status === "blocked" || task.items?.some(({ id }) => skip.includes(id));
    if (!hasFailed(task) || !(skipped || waited || skip.length === 0)) continue;
    task.failure = undefined;
    task.reason = skipped ? "Skipped by a person." : undefined;
    if (skipped) task.status = "skipped";
    else reopen(run, task);
  }

  for (const task of run.tasks.values()) {
    if (task.status === "running" && task.items) {
      task.waitingOn = task.items.filter(isOpen).length;
      if (task.waitingOn === 0) run.dueTasks.add(task);
      else run.dueTasks.delete(task);
    } else if (task.status === "pending") {
      task.waitingOn = task.item ? 0 : task.spec.dependencies.filter((id) => isOpen(taskOf(run, id))).length;
      run.dueTasks.delete(task);
      if (task.waitingOn === 0) makeReady(run, task);
    }
  }
}
