import { ReeveError } from "../../domain/errors.ts";
import type { Failure } from "../../domain/events.ts";
import { asText, canonicalJson, type Json } from "../../domain/json.ts";
import type { Condition } from "../../domain/plan.ts";
import { fillReferences, kindOf, type Reference, referencesIn } from "../../domain/references.ts";
import { spill } from "../../domain/results.ts";
import { hasFailed, nextCallId, type RunState, startingLabel, type TaskState, taskOf } from "../../domain/run-state.ts";
import { type Label, mergeLabels } from "../../domain/trust.ts";
import { startThread } from "./brief.ts";
import type { Step, Steps } from "./ports.ts";

const MAX_INPUT_CHARS = 24_000;
const MAX_INPUTS = 50;
/** The plan's, and the items of all its maps. */
const MAX_TASKS_A_RUN = 50_000;
const MAX_FILLED_CHARS = 32_000_000;

/** A task starts the moment its own dependencies end. Each step here takes its task off the worklist. */
export function* advanceTasks(run: RunState): Steps {
  for (const task of run.dueTasks) yield task.status === "pending" ? start(task, run) : finish(task);
  for (const task of run.dueAgents) {
    if (run.liveAgents >= run.settings.concurrency.agents) return;
    yield start(task, run);
  }
}

function finish({ id, call, thread, items }: TaskState): Step {
  let failure: Failure | undefined = thread?.failure;
  if (call?.outcome?.ok === false)
    failure = { kind: call.refusedBy ? "denied" : "task", message: asText(call.outcome.content) };
  const failedItem = items?.find(hasFailed);
  if (failedItem?.failure)
    failure = { ...failedItem.failure, message: `${failedItem.id}: ${failedItem.failure.message}` };
  return failure
    ? { type: "task:end", task: id, status: "failed", failure }
    : { type: "task:end", task: id, status: "completed" };
}

function start(task: TaskState, run: RunState): Step {
  const { id, spec, item } = task;
  const blocker = item ? undefined : spec.dependencies.map((dependency) => taskOf(run, dependency)).find(hasFailed);
  if (blocker) {
    const what = blocker.status === "failed" ? "failed" : `was ${blocker.status}`;
    return {
      type: "task:end",
      task: id,
      status: "blocked",
      failure: { kind: "task", message: `It needs "${blocker.id}", which ${what}.` },
    };
  }

  let label = item?.parent.label ?? startingLabel(run);
  let skippedInput: string | undefined;
  const rootOf = ({ from }: Reference): Json => {
    if (typeof from === "string") return (from === "item" ? item?.value : item?.index) ?? null;
    const source = taskOf(run, from.task);
    label = mergeLabels(label, source.label);
    if (from.field === "status") return source.status;
    if (source.status !== "skipped") return source.output;
    skippedInput = source.id;
    throw new ReeveError("invalid", `It uses the output of "${source.id}", which was skipped.`);
  };

  try {
    if (spec.map && !item) {
      const list = itemsOf(filled(spec.map.over, rootOf), spec.map.max, run);
      return { type: "task:expand", task: id, label, content: list };
    }
    if (spec.when !== undefined && !holds(spec.when, rootOf)) {
      return { type: "task:end", task: id, status: "skipped", reason: "Its condition was not met." };
    }
    if ("tool" in spec) {
      const content = filled(spec.params, rootOf);
      return { type: "task:call", task: id, call: nextCallId(run), tool: spec.tool, label, content };
    }
    const goal = asText(filled(spec.goal, rootOf));
    const inputs = inputsOf(task, run);
    return startThread(run, {
      task,
      named: spec.agent,
      request: goal,
      goal: [...background(run, spec.goal), goal, ...inputs.texts].join("\n\n"),
      label: mergeLabels(label, inputs.label),
    });
  } catch (error) {
    if (!(error instanceof ReeveError)) throw error;
    if (skippedInput) return { type: "task:end", task: id, status: "skipped", reason: error.message };
    return { type: "task:end", task: id, status: "failed", failure: { kind: "task", message: error.message } };
  }
}

/** A reference can be repeated, so a chain of tasks could multiply one output without end. */
function filled(value: Json, rootOf: (reference: Reference) => Json): Json {
  let chars = 0;
  for (const { text } of referencesIn(value)) {
    chars += asText(fillReferences(text, rootOf)).length;
    if (chars > MAX_FILLED_CHARS)
      throw new ReeveError("invalid", `Its references come to more than ${MAX_FILLED_CHARS} characters.`);
  }
  return fillReferences(value, rootOf);
}

function itemsOf(list: Json, max: number, { tasks }: RunState): Json[] {
  if (!Array.isArray(list)) throw new ReeveError("invalid", `It maps over ${kindOf(list)}, which is not a list.`);
  if (list.length > max)
    throw new ReeveError("invalid", `It maps over ${list.length} items, and its map.max is ${max}.`);
  if (tasks.size + list.length > MAX_TASKS_A_RUN)
    throw new ReeveError("invalid", `Its ${list.length} items would take the run past ${MAX_TASKS_A_RUN} tasks.`);
  return list;
}

function holds(when: Condition, rootOf: (reference: Reference) => Json): boolean {
  const value = filled(typeof when === "string" ? when : when.value, rootOf);
  if (typeof when === "string") return Array.isArray(value) ? value.length > 0 : Boolean(value);
  const same = canonicalJson(value) === canonicalJson(filled(when.equals ?? when.notEquals ?? null, rootOf));
  return when.equals === undefined ? !same : same;
}

function background({ plan, request }: RunState, goal: string): string[] {
  if (request.intent === "plan_only" || !plan || request.task === goal) return [];
  return [`The request: ${request.task}`, "Your task in the approved plan:"];
}

/** An agent is given what its dependencies produced, unless its goal or its map has already placed it. */
function inputsOf({ spec }: TaskState, run: RunState): { texts: string[]; label: Label } {
  const given = JSON.stringify({ ...spec, when: undefined });
  const placed = (id: string): boolean => given.includes(`tasks.${id}.output`);
  const inputs = spec.dependencies.map((id) => taskOf(run, id)).filter(({ status }) => status === "completed");
  const shown = inputs.slice(0, MAX_INPUTS).filter(({ id }) => !placed(id));
  const texts = shown.map(
    ({ id, output }) =>
      `Output of task "${id}":\n${spill(asText(output), MAX_INPUT_CHARS / shown.length, `task:${id}`)}`,
  );
  if (inputs.length > MAX_INPUTS) {
    const rest = inputs.slice(MAX_INPUTS).map(({ id }) => `task:${id}`);
    texts.push(`More outputs, for read_artifact: ${rest.join(", ")}`);
  }
  return {
    texts,
    label: shown.reduce<Label>((all, input) => mergeLabels(all, input.label), { trust: "system", sources: [] }),
  };
}
