import { z } from "zod";
import { present, ReeveError } from "../../domain/errors.ts";
import type { PullRequestTarget } from "../../domain/github.ts";
import type { Output } from "../../domain/output.ts";
import { parseInput } from "../../domain/parse.ts";
import type { PlanView, RunView } from "../../domain/views.ts";
import { planActions } from "../../services/actions/plans.ts";
import { EXIT, exitOfRun } from "./exit.ts";
import { follow } from "./follow.ts";
import { renderPreview } from "./presenters/github.ts";
import { renderDiff } from "./render/diff.ts";
import { renderPlan, whatNextForPlan } from "./render/plan.ts";
import { renderDelivery, renderOutcome, renderRun, whatNextForRun } from "./render/run.ts";
import type { Session } from "./session.ts";

const { mode, output, unsandboxed } = planActions.approve.input.shape;
export const mainJobInputs = z.strictObject({
  ...planActions.create.input.omit({ plan: true }).shape,
  mode,
  output,
  unsandboxed,
});

/** What `reeve run` was told, kept for the start that follows approval. */
type StartOptions = Pick<z.output<typeof mainJobInputs>, "mode" | "output" | "unsandboxed" | "model" | "budget">;

export async function showWarnings({ reeve, terminal }: Session, { source }: { source?: unknown }): Promise<void> {
  if (source === undefined) for (const warning of await reeve.system.warnings()) terminal.warn(warning);
}

/** `reeve run`: plan, ask, execute, show the diff, ask, apply. */
export async function mainJob(session: Session, given: unknown): Promise<number> {
  const { mode, output, unsandboxed, ...subject } = parseInput(mainJobInputs, given, "The command");
  if (subject.task === undefined && subject.file === undefined) {
    throw new ReeveError("invalid", 'Say what you want done: reeve run "Make the failing test pass"');
  }
  await showWarnings(session, subject);
  const options = { mode, output, unsandboxed, model: subject.model, budget: subject.budget };
  if (subject.file !== undefined) return reviewPlan(session, await session.reeve.plans.create(subject), options);
  return carryOn(session, await session.reeve.plans.draft(subject), options);
}

/** `npm start`. Undefined when there is no model, or no task and nobody to ask for one: then the tour runs. */
export async function startHere(session: Session, input: Record<string, unknown>): Promise<number | undefined> {
  const { reeve, terminal } = session;
  if ((input.model ?? (await reeve.system.settings()).model) === undefined) return undefined;
  const task =
    input.task ??
    (terminal.interactive ? await terminal.ask("What should Reeve do here? (Enter for the tour)") : undefined);
  return task ? mainJob(session, { ...input, task }) : undefined;
}

/** Follows a run, then takes the main job on from wherever that run leaves it. */
export async function carryOn(session: Session, started: RunView, options: StartOptions): Promise<number> {
  const { reeve, terminal } = session;
  const run = await follow(session, started);
  if (run.runType === "plan_only" && run.status === "completed") {
    return reviewPlan(session, await reeve.plans.show({ id: present(run.planId, "the run's plan") }), options);
  }
  if (!terminal.interactive) {
    terminal.result(run, () => renderRun(run));
    return exitOfRun(run);
  }
  await reviewResult(session, run);
  return exitOfRun(await reeve.runs.show({ id: run.id }));
}

async function reviewPlan(session: Session, plan: PlanView, options: StartOptions): Promise<number> {
  const { reeve, terminal } = session;
  const { id, version } = plan;
  const budget = Object.entries(options.budget ?? {})
    .map((pair) => pair.join("="))
    .join();
  const flags = Object.entries({ mode: options.mode, output: options.output, model: options.model, budget })
    .map(([name, value]) => (value ? ` --${name} ${value}` : ""))
    .join("");
  if (!terminal.interactive || plan.status === "executed" || plan.status === "discarded") {
    terminal.result(plan, () => `${renderPlan(plan)}${whatNextForPlan(plan, flags)}`);
    return plan.status === "executed" ? EXIT.done : EXIT.waiting;
  }

  terminal.show(`\n${renderPlan(plan)}\n`);
  const place = options.mode === "direct" ? " in place" : "";
  const question = plan.unprotected ? `Start this plan${place} WITHOUT a sandbox?` : `Start this plan${place}?`;
  const choice = await terminal.choose(question, ["yes", "revise", "no", "later"]);
  if (choice === "yes") {
    // The version on the screen is the one approved, whatever has happened to the plan since.
    return carryOn(
      session,
      await reeve.plans.approve({ ...options, id, version, start: true, unsandboxed: Boolean(plan.unprotected) }),
      {},
    );
  }
  if (choice === "no") {
    await reeve.plans.discard({ id });
    terminal.show("Discarded. Nothing was changed.");
    return EXIT.denied;
  }
  if (choice === "revise") {
    const feedback = await terminal.ask("What should change?");
    if (!feedback) return reviewPlan(session, plan, options);
    return carryOn(
      session,
      await reeve.plans.draft({ id, feedback, model: options.model, budget: options.budget }),
      options,
    );
  }
  terminal.show(whatNextForPlan(plan, flags).trimStart());
  return EXIT.waiting;
}

const QUESTIONS: Record<Output, string> = {
  local_sync: "Apply to your files?",
  branch: "Commit to a new branch?",
  patch: "Write a patch?",
  pull_request: "Push, and open this pull request?",
};

/** Shows where a pull request would go. If none can be opened, it says why and offers the changes another way. */
async function whereTo(
  { reeve, terminal }: Session,
  { id, output, source }: RunView,
): Promise<{ output: Output } & Partial<PullRequestTarget>> {
  if (output !== "pull_request") return { output };
  try {
    const preview = await reeve.github.preview({ run: id });
    terminal.show(`${renderPreview(preview)}\n`);
    if (!preview.denied) return { output, base: preview.base, branch: preview.branch };
  } catch (error) {
    if (!(error instanceof ReeveError)) throw error;
    terminal.warn(`${error.message} \`reeve runs apply ${id}\` tries the pull request again.`);
  }
  return { output: source.kind === "remote" ? "patch" : "local_sync" };
}

async function reviewResult(session: Session, run: RunView): Promise<void> {
  const { reeve, terminal } = session;
  const { id } = run;
  terminal.show(`\n${renderOutcome(run)}`);
  if (run.status !== "completed" || !run.changes?.length) return terminal.show(whatNextForRun(run));

  terminal.show(`\n${renderDiff(await reeve.runs.diff({ id }))}\n`);
  if (!run.actions.includes("apply")) return terminal.show(whatNextForRun(run));
  const target = await whereTo(session, run);
  const choices = [
    ...(run.changes.some(({ granted }) => granted) ? ["yes"] : []),
    ...(run.changes.some(({ granted }) => !granted) ? ["all, outside the grant too"] : []),
    ...(run.revisable ? ["revise"] : []),
    "not now",
  ];
  const choice = await terminal.choose(QUESTIONS[target.output], choices);
  if (choice === undefined || choice === "not now") return terminal.show(whatNextForRun(run));
  if (choice !== "revise")
    return terminal.show(renderDelivery(await reeve.runs.apply({ ...target, id, all: choice !== "yes" })));
  const feedback = await terminal.ask("What should change?");
  return reviewResult(session, feedback ? await follow(session, await reeve.runs.revise({ id, feedback })) : run);
}
