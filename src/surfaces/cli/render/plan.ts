import { asText } from "../../../domain/json.ts";
import type { Task } from "../../../domain/plan.ts";
import { excerpt } from "../../../domain/text.ts";
import type { PlanView } from "../../../domain/views.ts";
import { colour, indent, safe } from "../terminal.ts";
import { commands, labelled, renderApprovals, renderBudget } from "./parts.ts";

const MAX_CONTENT_CHARS = 600;

function renderTask(task: Task): string {
  const notes = [
    task.dependencies.length > 0 && `after ${task.dependencies.join(", ")}`,
    task.map && `for each of ${asText(task.map.over)}, at most ${task.map.max}`,
    task.when !== undefined && `if ${asText(task.when)}`,
  ].filter(Boolean);
  const head = `${colour.cyan(task.id)}  ${"tool" in task ? task.tool : `${task.agent ? `${safe(task.agent)} ` : ""}agent`}`;
  // What is written to a file is reviewed in the diff. Every other argument is approved here, so it is shown whole.
  const isFileText = (name: string): boolean =>
    "tool" in task && /^(write|edit)_file$/.test(task.tool) && name !== "path";
  const body =
    "tool" in task
      ? Object.entries(task.params).map(
          ([name, value]) => `${name}: ${isFileText(name) ? excerpt(asText(value), MAX_CONTENT_CHARS) : asText(value)}`,
        )
      : [task.goal];
  return [
    notes.length > 0 ? `${head}  ${colour.dim(safe(notes.join("; ")))}` : head,
    ...body.map((text) => indent(safe(text))),
  ].join("\n");
}

export function renderPlan(plan: PlanView): string {
  const { grant, checks, setup, source } = plan;
  const lines = (values: readonly string[]): string => safe(values.join("\n"));
  const calls = grant.calls
    .filter(({ tool }) => tool !== "run_command")
    .map(({ tool, params }) => `${tool} ${JSON.stringify(params)}`);
  const commandHosts = grant.calls.flatMap(({ task, params }) =>
    Array.isArray(params.hosts) ? params.hosts.map((host) => `${asText(host)} (${task})`) : [],
  );
  const hosts = [...grant.hosts, ...commandHosts, ...setup.hosts.map((host) => `${host} (setup)`)];
  return [
    `${colour.bold(safe(plan.summary))}`,
    colour.dim(
      safe(
        `${plan.id} · version ${plan.version} · ${plan.status} · ${source.kind === "remote" ? source.url : source.path}`,
      ),
    ),
    ...renderApprovals(plan),
    ...plan.warnings.map((warning) => colour.yellow(`! ${safe(warning)}`)),
    "",
    colour.bold("Tasks"),
    indent(plan.tasks.map(renderTask).join("\n")),
    "",
    colour.bold("Grant"),
    labelled([
      ["Write", lines(grant.write) || "no file"],
      ["Run", lines(grant.commands) || "read-only commands"],
      ["Setup", lines(setup.commands)],
      ["Calls", lines(calls)],
      ["Tools", lines(grant.tools)],
      ["Network", lines(hosts) || (calls.length > 0 ? "" : "none")],
      ["Budget", renderBudget(grant.budget)],
    ]),
    "",
    colour.bold("Checks"),
    indent(lines(checks) || colour.yellow("None, so the result will be unverified.")),
    ...(plan.unprotected ? ["", colour.red(plan.unprotected)] : []),
  ].join("\n");
}

export function whatNextForPlan(
  { id, status, version, unprotected, approval, runId, supersededBy }: PlanView,
  flags = "",
): string {
  if (supersededBy) return `\n\nVersion ${supersededBy} has replaced this one.`;
  if (status === "discarded") return "";
  if (status === "executed") return `\n\n${commands([["Run", `runs show ${runId}`]])}`;
  const consent = unprotected && !approval?.unsandboxed ? " --unsandboxed" : "";
  return `\n\n${commands([
    ["Start", `plans approve ${id} --version ${version} --start${consent}${flags}`],
    ["Revise", `plans revise ${id} "what should change"`],
    ["Discard", `plans discard ${id}`],
  ])}`;
}
