import { isWorking } from "../../../domain/execution-control.ts";
import { REPLAYED_NOTE } from "../../../domain/output.ts";
import { excerpt, oneLine, plural } from "../../../domain/text.ts";
import type { RunView, TaskView } from "../../../domain/views.ts";
import { colour, indent, safe } from "../terminal.ts";
import { renderChecks, renderFiles } from "./diff.ts";
import { renderEntry, whatNextForEntry } from "./inbox.ts";
import { commands, duration, renderUsage } from "./parts.ts";
import { renderAgents, renderHandoffs } from "./supervision.ts";

const MAX_TASKS_SHOWN = 40;
const MAX_ANSWER_CHARS = 2_000_000;

function renderAnswer(answer: string | null | undefined): string {
  return safe(
    excerpt(answer ?? "", MAX_ANSWER_CHARS, (omitted) => `${omitted} characters left out: --json gives them all`),
  );
}

function section(title: string, body: string): string {
  return body && `${colour.bold(title)}\n${indent(body)}`;
}

function headline({ id, status, label, verified, usage }: RunView): string {
  const paint =
    status === "failed" || status === "cancelled"
      ? colour.red
      : status === "completed" && verified !== false
        ? colour.green
        : colour.yellow;
  const facts = [id, usage.turns > 0 && renderUsage(usage), duration(usage.activeMs)].filter(Boolean);
  return `${paint(colour.bold(label))}  ${colour.dim(facts.join(" · "))}`;
}

function renderTasks(tasks: readonly TaskView[]): string {
  const shown =
    tasks.length > MAX_TASKS_SHOWN
      ? tasks.filter(({ status }) => status !== "completed").slice(0, MAX_TASKS_SHOWN)
      : tasks;
  const width = Math.max(0, ...shown.map(({ id }) => id.length));
  const lines = shown.map(({ id, status, tool, agent, reason = "" }) =>
    safe(
      `${id.padEnd(width)}  ${status.padEnd(9)}  ${tool ?? `${agent ?? "an"} agent`}  ${oneLine(reason, 100)}`,
    ).trimEnd(),
  );
  return [
    ...lines,
    ...(shown.length < tasks.length ? [`and ${plural(tasks.length - shown.length, "more task")}`] : []),
  ].join("\n");
}

/** For a person who has just watched the run, and so has read what its agents said. */
export function renderOutcome(run: RunView): string {
  const unseen = run.usage.turns === 0 || run.tasks.some(({ tool }) => tool) ? run.answer : undefined;
  return [renderAnswer(unseen), headline(run), run.failure && safe(run.failure.message), renderHandoffs(run)]
    .filter(Boolean)
    .join("\n");
}

export function renderRun(run: RunView): string {
  return [
    `${headline(run)}\n${safe(oneLine(run.task, 300))}`,
    run.failure && colour.red(safe(run.failure.message)),
    run.runType === "execute" && section("Answer", renderAnswer(run.answer)),
    run.tasks.length > 1 && section("Tasks", renderTasks(run.tasks)),
    section("Agents", renderAgents(run)),
    section("Handoff", renderHandoffs(run)),
    section("Checks", renderChecks(run.checks)),
    section("Changes", renderFiles(run.changes ?? [])),
    run.delivered && renderDelivery(run),
    ...run.waitingFor.map((entry) => renderEntry(entry)),
    whatNextForRun(run),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function renderDelivery({ id, delivered, changes }: RunView): string {
  if (!delivered) return "";
  if (delivered.output === "patch") return `${colour.green("Wrote")} ${safe(delivered.file)}. Apply it with git apply.`;
  const undo = colour.dim(`Undo: reeve runs undo ${id}`);
  if (delivered.output === "branch")
    return `${colour.green("Committed")} ${delivered.commit.slice(0, 10)} to ${safe(delivered.branch)}. ${undo}`;
  if (delivered.output === "pull_request") {
    const { url, branch, base, replayed } = delivered;
    const opened = `${colour.green("Opened")} ${safe(`${url} from ${branch} into ${base}`)}. ${undo}`;
    return replayed ? `${opened}\n${colour.yellow(REPLAYED_NOTE)}` : opened;
  }
  const left = changes?.filter(({ path, granted }) => !granted && !delivered.files.includes(path)) ?? [];
  const note =
    left.length > 0 ? ` Left out, as outside the grant: ${safe(left.map(({ path }) => path).join(", "))}.` : "";
  return `${colour.green("Applied")} ${plural(delivered.files.length, "file")}.${note} ${undo}`;
}

export function whatNextForRun({
  id,
  status,
  actions,
  tasks,
  waitingFor,
  runType,
  planId,
  delivered,
  output,
}: RunView): string {
  const culprit =
    tasks.length > 1 ? tasks.find((task) => task.status === "failed" || task.status === "cancelled") : undefined;
  const offers: [boolean, string, string][] = [
    [isWorking(status), "Follow", `runs watch ${id}`],
    [runType === "plan_only" && status === "completed", "Plan", `plans show ${planId}`],
    [actions.includes("resume"), "Resume", `runs resume ${id}`],
    [actions.includes("retry"), "Retry", `runs retry ${id}`],
    [actions.includes("skip") && culprit !== undefined, "Skip", `runs skip ${id} ${culprit?.id}`],
    [actions.includes("cancel") && (status === "paused" || culprit !== undefined), "Cancel", `runs cancel ${id}`],
    [actions.includes("apply"), "Review", `runs diff ${id}`],
    [actions.includes("apply") && output !== "pull_request", "Apply", `runs apply ${id}`],
    [actions.includes("apply") && output === "pull_request", "Push", `runs apply ${id} --output pull_request`],
    [actions.includes("undo") && !delivered, "Undo", `runs undo ${id}`],
  ];
  const next = commands(offers.filter(([offered]) => offered).map(([, label, command]) => [label, command]));
  return [...waitingFor.map(whatNextForEntry), next].filter(Boolean).join("\n");
}
