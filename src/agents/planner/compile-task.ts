import { unknownAgent } from "../../domain/agents.ts";
import { FIND_TOOLS, PROPOSE_BEHAVIOR } from "../../domain/assignment.ts";
import { messageOf } from "../../domain/errors.ts";
import type { Json, JsonObject } from "../../domain/json.ts";
import { type Path, problemsOf } from "../../domain/parse.ts";
import { DEFAULT_MAP_ITEMS, type Task, type TaskDraft } from "../../domain/plan.ts";
import { referencesIn } from "../../domain/references.ts";
import { READ_ARTIFACT, SUBMIT_PLAN, SUBMIT_RESULT } from "../../domain/results.ts";
import type { Toolbox } from "../../domain/toolbox.ts";
import { syntaxErrorIn } from "../../policy/commands.ts";
import { whyNotWritable } from "../../policy/paths.ts";

type Report = (path: Path, message: string) => void;

interface TaskContext {
  tools: Toolbox;
  agent?: string;
  agents: readonly { name: string }[];
  ids: ReadonlySet<string>;
}

const FOR_AGENTS_ONLY = [SUBMIT_PLAN, SUBMIT_RESULT, READ_ARTIFACT, FIND_TOOLS, PROPOSE_BEHAVIOR];

export function compileTask(draft: TaskDraft, context: TaskContext, report: Report): Task {
  const { id, tool, params = {}, goal, agent = context.agent, when, map } = draft;
  const dependencies = dependenciesOf(draft, context.ids, report);
  const max = map?.max ?? (Array.isArray(map?.over) ? map.over.length : DEFAULT_MAP_ITEMS);
  const common = { id, dependencies, when, map: map && { over: map.over, max } };

  if (typeof when === "object" && (when.equals === undefined) === (when.notEquals === undefined)) {
    report(["when"], "give one of equals and notEquals");
  }
  if (Array.isArray(map?.over) && map.over.length > max) report(["map"], `the list is longer than max, ${max}`);

  if (tool === undefined) {
    if (goal === undefined) report([], `task "${id}" needs a goal or a tool`);
    if (draft.params && Object.keys(params).length > 0) report(["params"], "only a task with a tool takes params");
    if (agent !== undefined && !context.agents.some(({ name }) => name === agent))
      report(["agent"], unknownAgent(agent, context.agents));
    return { ...common, agent, goal: goal ?? "" };
  }
  if (goal !== undefined || draft.agent !== undefined)
    report([], `task "${id}" has a tool, so it takes no goal or agent`);
  checkParams(tool, params, context.tools, report);
  return { ...common, tool, params };
}

/** A task that uses another's output depends on it, whether or not it says so. */
function dependenciesOf(draft: TaskDraft, ids: ReadonlySet<string>, report: Report): string[] {
  const dependencies = new Set<string>();
  const depend = (path: Path, id: string): void => {
    if (ids.has(id)) dependencies.add(id);
    else report(path, `there is no task "${id}"`);
  };
  const scan = (key: keyof TaskDraft, value: Json | undefined, perItem: boolean): void => {
    try {
      for (const { from, text } of referencesIn(value)) {
        if (typeof from === "object") depend([key], from.task);
        else if (!(perItem && draft.map))
          report([key], `${text} belongs in the params, goal or when of a task with a map`);
      }
    } catch (error) {
      report([key], messageOf(error));
    }
  };
  const mustBeReference = (key: keyof TaskDraft, value: unknown): void => {
    if (typeof value !== "string" || /^\$\{\{[^{}]*\}\}$/.test(value)) return;
    report([key], `"${value}" must be one reference, such as \${{ tasks.ID.output }}`);
  };

  for (const [index, id] of (draft.dependencies ?? []).entries()) depend(["dependencies", index], id);
  scan("params", draft.params, true);
  scan("goal", draft.goal, true);
  scan("when", draft.when, true);
  scan("map", draft.map?.over, false);
  mustBeReference("when", typeof draft.when === "object" ? draft.when.value : draft.when);
  mustBeReference("map", draft.map?.over);
  return [...dependencies];
}

function holdsReference(value: unknown): boolean {
  return /(?<!\$)\$\{\{/.test(JSON.stringify(value) ?? "");
}

function checkParams(name: string, params: JsonObject, tools: Toolbox, report: Report): void {
  const tool = FOR_AGENTS_ONLY.includes(name) ? undefined : tools.get(name);
  if (!tool) {
    const known = [...tools.keys()].filter((candidate) => !FOR_AGENTS_ONLY.includes(candidate));
    report(["tool"], `there is no tool "${name}"; the tools are ${known.slice(0, 40).join(", ")}`);
    return;
  }
  // What a reference will bring is checked when the task runs.
  const parsed = tool.input.safeParse(params);
  for (const { path, message } of parsed.success ? [] : problemsOf(parsed.error)) {
    const deferred =
      holdsReference(path.length > 0 ? params[String(path[0])] : params) && !message.startsWith("unknown key");
    if (!deferred) report(["params", ...path], message);
  }

  const { command, path } = params;
  if (tool.lane === "command" && typeof command === "string") {
    const why = holdsReference(command)
      ? "a reference is never put into a shell line; pass it in args or stdin"
      : syntaxErrorIn(command);
    if (why) report(["params", "command"], why);
  }
  const why = tool.lane === "edit" && typeof path === "string" ? whyNotWritable(path) : undefined;
  if (why) report(["params", "path"], why);
}
