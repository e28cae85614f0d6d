import type { EventOf } from "../../domain/events.ts";
import type { Task } from "../../domain/plan.ts";
import { labelOfOutcome } from "../../domain/results.ts";
import { hasFailed, type RunState, type TaskState, taskOf, taskOfCall } from "../../domain/run-state.ts";
import { mergeLabels } from "../../domain/trust.ts";
import { endCall, proposeCall } from "./calls.ts";
import { endThread, reopenThread } from "./threads.ts";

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
  if (event.status === "cancelled") cutOff(run, task);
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

/** Gives every open call of a cancelled task a result, so that a retry finds calls and results paired. */
function cutOff(run: RunState, task: TaskState): void {
  for (const call of run.calls.values()) {
    if (call.outcome || taskOfCall(call) !== task) continue;
    const begun = call.intent !== undefined && call.intent.effect !== "read";
    const content = begun ? "Cancelled while it ran. It may have taken effect." : "Cancelled.";
    if (begun) task.reason = `${task.failure?.message} ${call.tool} was running and may have taken effect.`;
    endCall(run, call, { ok: false, trust: "system", content });
  }
  for (const thread of run.threads.values()) {
    if (thread.task === task && thread.status !== "ended") endThread(run, thread, task.failure);
  }
  run.dueTasks.delete(task);
}

/** A retry keeps what finished. An agent goes on from where it was, so that it does not make its calls again. */
export function reopenTasks(run: RunState, skip: readonly string[]): void {
  for (const task of run.tasks.values()) {
    if (!hasFailed(task)) continue;
    task.failure = undefined;
    task.reason = undefined;
    if (skip.includes(task.id) || (task.item && skip.includes(task.item.parent.id))) {
      task.status = "skipped";
      task.reason = "Skipped by a person.";
      continue;
    }
    run.openTasks++;
    task.status = task.thread || task.items ? "running" : "pending";
    task.call = undefined;
    if (task.thread) reopenThread(run, task.thread);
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
