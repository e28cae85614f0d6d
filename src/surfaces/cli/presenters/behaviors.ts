import type { Behavior, BehaviorReport, BehaviorView, Estimate, Sample } from "../../../domain/behaviors.ts";
import { oneLine, plural } from "../../../domain/text.ts";
import type { RunView } from "../../../domain/views.ts";
import type { behaviorActions } from "../../../services/actions/behaviors.ts";
import type { SkillImport } from "../../../services/behaviors/skills.ts";
import { EXIT, exitOfRun } from "../exit.ts";
import { commands, labelled, table, timeOf } from "../render/parts.ts";
import { colour, safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

function statusOf({ status, version, approvedVersion }: Behavior): string {
  const inForce = approvedVersion !== null && approvedVersion !== version ? ` (v${approvedVersion} in force)` : "";
  return `${status.replace("_", " ")}${inForce}`;
}

function renderList(behaviors: readonly Behavior[]): string {
  const rows = behaviors.map((behavior) => [
    safe(behavior.name),
    statusOf(behavior),
    String(behavior.version),
    behavior.projectId === null ? "org" : "project",
    safe(oneLine(behavior.description, 60)),
  ]);
  return table(["BEHAVIOR", "STATUS", "VERSION", "FOR", "DESCRIPTION"], rows);
}

function renderHistory({ versions }: BehaviorView): string {
  const lines = versions.flatMap(({ version, createdAt, createdBy, decision, comments }) => [
    `v${version} ${timeOf(createdAt)} by ${createdBy}`,
    ...comments.map(({ runId, text }) => `  ${runId} comments: ${text}`),
    ...(decision ? [`  ${decision.verdict} by ${decision.by}${decision.reason ? `: ${decision.reason}` : ""}`] : []),
  ]);
  return lines.join("\n");
}

/** All of it, since a person approves what is shown here. */
function renderBehavior(view: BehaviorView): string {
  const { id, name, version, conditions, rules, examples, proposals } = view;
  const label = view.versions.find((each) => each.version === version)?.label;
  const proposed = proposals.map(({ runId, basedOn, outcome, wording }) =>
    [`${runId} (${outcome})`, basedOn && `from ${basedOn}`, wording && `as: ${wording}`].filter(Boolean).join(" "),
  );
  const rows: [string, string | undefined][] = [
    ["Id", id],
    ["For", view.projectId === null ? "the whole org" : "this project"],
    ["When", view.description],
    ["Conditions", Object.keys(conditions).length > 0 ? JSON.stringify(conditions) : undefined],
    ["Rules", rules.map((rule) => JSON.stringify(rule)).join("\n")],
    ["Examples", examples.join("\n")],
    ["Trust", label && `${label.trust}, from ${label.sources.join(", ")}`],
    ["Allowed tools", [view.allowedTools ?? []].flat().join(", ")],
    ["Proposed by", proposed.join("\n")],
    ["History", renderHistory(view)],
  ];
  const next = commands([
    ["Approve", `behaviors approve ${id} --version ${version}`],
    ["Reject", `behaviors reject ${id}`],
  ]);
  return [
    `${colour.bold(safe(name))} v${version} · ${statusOf(view)}`,
    labelled(rows.map(([title, value]) => [title, value && safe(value)])),
    safe(view.instruction),
    ...Object.entries(view.files ?? {}).map(([path, text]) => `${colour.bold(safe(path))}\n${safe(text.trimEnd())}`),
    ...(view.status === "draft" || view.status === "in_review" ? [next] : []),
  ].join("\n\n");
}

function renderChange(view: BehaviorView): string {
  return `${safe(view.name)} v${view.version} is ${statusOf(view)}.`;
}

export function renderLeftOut(imported: SkillImport["imported"]): string[] {
  return imported.flatMap(({ name, leftOut }) =>
    leftOut.map(({ file, reason }) => `${colour.yellow("!")} ${safe(`${name} is without ${file}: ${reason}`)}`),
  );
}

function renderImport({ imported, problems }: SkillImport): string {
  const rows = imported.map(({ name, outcome, status, file }) => [safe(name), outcome, status, safe(file)]);
  const waiting = imported.filter(({ status }) => status === "in_review").length;
  return [
    rows.length > 0 ? table(["BEHAVIOR", "IMPORT", "STATUS", "FILE"], rows) : "Nothing was imported.",
    ...renderLeftOut(imported),
    ...problems.map(({ file, message }) => `${colour.red("✗")} ${safe(`${file}: ${message}`)}`),
    ...(waiting > 0 ? [`${waiting} in review. Approve each with reeve behaviors approve, or all with --approve.`] : []),
  ].join("\n");
}

function renderEstimate(estimate: Estimate | null, scale: number, unit = ""): string {
  if (!estimate) return "-";
  const [value, low, high] = [estimate.value, estimate.low, estimate.high].map((each) => Math.round(each * scale));
  return `${value}${unit} (${low} to ${high})`;
}

function renderReports(reports: readonly BehaviorReport[]): string {
  const row = (
    title: string,
    { runs, successRate, meanTokens }: Omit<Sample, "runs"> & { runs?: number },
  ): string[] => [title, String(runs ?? ""), renderEstimate(successRate, 100, "%"), renderEstimate(meanTokens, 1)];
  const blocks = reports.flatMap(({ name, versions }) =>
    versions.map(({ version, comparison, difference, finding, ...sides }) => {
      const rows = [row("with", sides.with), row("without", sides.without)];
      if (difference) rows.push(row("difference", difference));
      const kind = comparison === "randomised" ? "randomised holdout" : "observational only";
      const figures = table(["", "RUNS", "SUCCESS (95%)", "MEAN TOKENS (95%)"], rows);
      return `${colour.bold(safe(name))} v${version} · ${kind}\n${figures}\n${finding}`;
    }),
  );
  return blocks.join("\n\n") || "No version has been in force yet.";
}

/** Why a learning run gave no result, if it did not. */
function unfinished({ id, status, label, failure }: RunView): string[] {
  if (status === "completed") return [];
  return [`${id}: ${label}. ${safe(failure?.message ?? "")}\n${commands([["See it", `runs show ${id}`]])}`];
}

export const behaviorPresenters: Presenters<typeof behaviorActions> = {
  create: printed(renderBehavior),
  update: printed(renderBehavior),
  show: printed(renderBehavior),
  submit: printed(renderChange),
  approve: printed(renderChange),
  reject: printed((view) => `Rejected. ${renderChange(view)}`),
  deprecate: printed(renderChange),
  list: printed((behaviors) =>
    behaviors.length > 0 ? renderList(behaviors) : "No behaviors here. Add a few with: reeve behaviors starters",
  ),
  starters: printed((added) => (added.length > 0 ? renderList(added) : "The starter behaviors are already here.")),
  search: printed((found) => {
    const rows = found.map(({ name, score }) => [safe(name), score.toPrecision(3)]);
    return rows.length > 0 ? table(["BEHAVIOR", "SCORE"], rows) : "No approved behavior matches.";
  }),
  import: printed(renderImport, ({ problems }) => (problems.length > 0 ? EXIT.badInput : EXIT.done)),
  export: printed(({ files }) => [...files.map(safe), `Exported ${plural(files.length, "behavior")}.`].join("\n")),
  reflect: printed(
    ({ run, proposals }) =>
      [...proposals.map(renderBehavior), ...unfinished(run)].join("\n\n") ||
      `Nothing was proposed. ${safe(run.answer ?? "")}`,
    ({ run }) => exitOfRun(run),
  ),
  review: printed(
    ({ run, behavior }) => [renderBehavior(behavior), ...unfinished(run)].join("\n\n"),
    ({ run }) => exitOfRun(run),
  ),
  report: printed(renderReports),
};
