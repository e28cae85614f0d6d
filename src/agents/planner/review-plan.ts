import type { Grant, Task } from "../../domain/plan.ts";
import { referencesIn } from "../../domain/references.ts";
import { type Toolbox, takesText } from "../../domain/toolbox.ts";
import { isBelow } from "../../domain/trust.ts";
import { roleOf } from "../../policy/authority.ts";

const MAX_WARNINGS = 20;

/** The tasks whose output could be shaped by outside text: an agent's, an outside tool's, and whatever uses theirs. */
function untrustedTasks(tasks: readonly Task[], tools: Toolbox): Set<string> {
  const users = new Map<string, string[]>();
  for (const task of tasks) {
    for (const { from } of referencesIn(["tool" in task ? task.params : "", task.map?.over ?? ""])) {
      if (typeof from === "object") users.set(from.task, (users.get(from.task) ?? []).concat(task.id));
    }
  }
  const readsOutside = (task: Task): boolean =>
    "goal" in task || isBelow(tools.get(task.tool)?.outputTrust ?? "untrusted", "standard");
  const untrusted = new Set(tasks.filter(readsOutside).map(({ id }) => id));
  for (const id of untrusted) for (const user of users.get(id) ?? []) untrusted.add(user);
  return untrusted;
}

/** What a reviewer should see first: the places where untrusted data could decide where a call lands. */
export function reviewPlan(tasks: readonly Task[], grant: Grant, tools: Toolbox): string[] {
  const untrusted = untrustedTasks(tasks, tools);
  const warnings = tasks.flatMap((task) => {
    const tool = "tool" in task ? tools.get(task.tool) : undefined;
    if (!tool || !("params" in task) || (tool.effect === "read" && tool.name !== "fetch_url")) return [];
    return Object.entries(task.params).flatMap(([name, value]) => {
      const references = referencesIn(value).flatMap((reference) =>
        reference.from === "item" ? referencesIn(task.map?.over) : [reference],
      );
      const source = references.find(
        ({ from }) => typeof from === "object" && from.field === "output" && untrusted.has(from.task),
      );
      const steers =
        tool.lane === "edit"
          ? name === "path"
          : roleOf(name, tool.authority) !== "content" || !(tool.authority || takesText(tool, name));
      return source && steers
        ? [`Task "${task.id}" takes the ${name} of ${tool.name} from untrusted data, ${source.text}.`]
        : [];
    });
  });
  const reach = [...grant.tools.filter((name) => tools.get(name)?.effect !== "read"), ...grant.hosts];
  if (reach.length > 0 && tasks.some((task) => "goal" in task)) {
    warnings.push(
      `Agents that read untrusted text can reach outside through ${reach.join(", ")}. A destination that this plan does not name will ask.`,
    );
  }
  return warnings.length > MAX_WARNINGS
    ? [...warnings.slice(0, MAX_WARNINGS), `And ${warnings.length - MAX_WARNINGS} more.`]
    : warnings;
}
