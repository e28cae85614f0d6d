import { type Budget, withLimits } from "../../domain/budget.ts";
import type { Json, JsonObject } from "../../domain/json.ts";
import { InvalidInput, type Path, type Problem } from "../../domain/parse.ts";
import type { Grant, Plan, PlanDraft, Setup, Task } from "../../domain/plan.ts";
import { fillReferences, referencesIn } from "../../domain/references.ts";
import { type AnyTool, type Toolbox, takesText } from "../../domain/toolbox.ts";
import { roleOf } from "../../policy/authority.ts";
import { hidesFailure, syntaxErrorIn } from "../../policy/commands.ts";
import { literalGlob, tidyPath, whyNotWritable } from "../../policy/paths.ts";
import { compileTask } from "./compile-task.ts";
import { reviewPlan } from "./review-plan.ts";

export interface PlanContext {
  tools: Toolbox;
  /** For a task with a goal and no agent. Unset, such a task is routed when it runs. */
  agent?: string;
  agents: readonly { name: string }[];
  budget: Budget;
  setup: Setup;
}

const HOST = /^(\*\.)?([a-z\d_]([\w.-]*[a-z\d])?|\[[a-f\d:.]+\])(:\d{1,5})?$/i;

/** Validates a plan, and works out its effective grant. Throws `InvalidInput` with every problem that it finds. */
export function compilePlan(draft: PlanDraft, context: PlanContext): Plan {
  const problems: Problem[] = [];
  const ids = new Set<string>();
  draft.tasks.forEach(({ id }, index) => {
    if (ids.has(id)) problems.push({ path: ["tasks", index, "id"], message: `two tasks have the id "${id}"` });
    ids.add(id);
  });
  const tasks = draft.tasks.map((task, index) =>
    compileTask(task, { ...context, ids }, (path, message) =>
      problems.push({ path: ["tasks", index, ...path], message }),
    ),
  );
  if (problems.length === 0) problems.push(...cycleIn(tasks));
  problems.push(...grantProblems(draft, context.tools));
  if (problems.length > 0) throw new InvalidInput("The plan", problems);

  const checks = unique(draft.checks ?? []);
  const grant = effectiveGrant(draft, tasks, context);
  return {
    summary: draft.summary,
    tasks,
    grant,
    checks,
    setup: context.setup,
    warnings: reviewPlan(tasks, grant, context.tools),
  };
}

function unique(values: readonly string[]): string[] {
  return [...new Set(values)];
}

function grantProblems({ grant = {}, checks }: PlanDraft, tools: Toolbox): Problem[] {
  const each = (path: Path, values: string[] = [], why: (value: string) => string | undefined): Problem[] =>
    values.flatMap((value, index) => {
      const message = why(value);
      return message ? [{ path: [...path, index], message }] : [];
    });
  return [
    ...each(["grant", "write"], grant.write, (glob) => (glob.startsWith("!") ? undefined : whyNotWritable(glob))),
    ...each(["grant", "commands"], grant.commands, syntaxErrorIn),
    ...each(["grant", "tools"], grant.tools, (name) => (tools.has(name) ? undefined : `there is no tool "${name}"`)),
    ...each(["grant", "hosts"], grant.hosts, (host) =>
      HOST.test(host) ? undefined : `"${host}" is not a host; write example.com, *.example.com or localhost:3000`,
    ),
    ...each(["checks"], checks, (check) => {
      if (check.includes("${{")) return "a check cannot hold a reference";
      return hidesFailure(check)
        ? "it could not fail, as a filter or `||` hides the exit code; give the bare command"
        : syntaxErrorIn(check);
    }),
  ];
}

function cycleIn(tasks: readonly Task[]): Problem[] {
  const waiting = new Map(tasks.map((task) => [task.id, new Set(task.dependencies)]));
  const dependents = new Map(tasks.map((task): [string, string[]] => [task.id, []]));
  for (const task of tasks) for (const dependency of task.dependencies) dependents.get(dependency)?.push(task.id);

  const free = tasks.filter((task) => task.dependencies.length === 0).map((task) => task.id);
  for (const id of free) {
    waiting.delete(id);
    for (const dependent of dependents.get(id) ?? []) {
      const rest = waiting.get(dependent);
      if (rest?.delete(id) && rest.size === 0) free.push(dependent);
    }
  }

  // Every task that is left waits for another that is left, so following them must come round.
  const trail = new Set<string>();
  let [id] = waiting.keys();
  for (; id !== undefined && !trail.has(id); [id] = waiting.get(id) ?? []) trail.add(id);
  if (id === undefined) return [];
  const cycle = [...trail].slice([...trail].indexOf(id));
  const shown = cycle.length > 8 ? [...cycle.slice(0, 8), "…"] : cycle;
  const path = ["tasks", tasks.findIndex((task) => task.id === id), "dependencies"];
  return [{ path, message: `these tasks wait for each other in a cycle: ${[...shown, id].join(" → ")}` }];
}

/** The arguments that say where the call lands, if the plan spells them all out. */
function literalAuthority(tool: AnyTool, params: JsonObject): JsonObject | undefined {
  const declared = tool.lane === "edit" ? ["path"] : tool.authority;
  // Only plain text can be taken for content by its name: an object that a reference brings could hold a recipient.
  const isContent = ([name, value]: [string, Json]): boolean =>
    roleOf(name, declared) === "content" &&
    (declared !== undefined || (typeof value === "string" && takesText(tool, name)));
  const authority = Object.entries(params).filter((entry) => !isContent(entry));
  if (authority.some(([, value]) => referencesIn(value).length > 0)) return undefined;
  return Object.fromEntries(authority.map(([name, value]) => [name, fillReferences(value, () => null)]));
}

function effectiveGrant(draft: PlanDraft, tasks: readonly Task[], context: PlanContext): Grant {
  const { write = [], commands = [], tools = [], hosts = [], budget } = draft.grant ?? {};
  const grant: Grant = {
    write: write.map((glob) =>
      glob.replace(/^(!?)(.*)$/s, (_, not: string, path: string) => not + (tidyPath(path) || "**")),
    ),
    commands: [...commands, ...(draft.checks ?? [])],
    tools: unique(tools),
    hosts: unique(hosts.map((host) => host.toLowerCase())),
    calls: [],
    budget: withLimits(context.budget, budget),
  };
  for (const task of tasks) {
    const tool = "tool" in task ? context.tools.get(task.tool) : undefined;
    if (!tool || !("params" in task) || (tool.effect === "read" && tool.name !== "fetch_url")) continue;
    const params = literalAuthority(tool, task.params);
    if (!params) continue;
    if (tool.lane === "edit") grant.write.push(literalGlob(tidyPath(String(params.path))));
    else grant.calls.push({ task: task.id, tool: tool.name, params });
    if (tool.lane === "command") grant.commands.push(String(params.command).trim());
  }
  return { ...grant, write: unique(grant.write), commands: unique(grant.commands) };
}
