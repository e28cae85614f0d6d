import { present as required } from "../../domain/errors.ts";
import type { RunView } from "../../domain/views.ts";
import type { Client } from "../../services/catalogue.ts";
import { EXIT, exitOfRun } from "./exit.ts";
import { follow } from "./follow.ts";
import { carryOn, warnOfUntrustedConfig } from "./main-job.ts";
import { renderDiff } from "./render/diff.ts";
import { renderEntry } from "./render/inbox.ts";
import { renderEvents, renderFindings, renderInbox, renderPlans, renderRuns, renderValue } from "./render/lists.ts";
import { renderPlan, whatNextForPlan } from "./render/plan.ts";
import { renderDelivery, renderRun } from "./render/run.ts";
import type { Session } from "./session.ts";

type Input = Record<string, unknown>;
type Group = keyof Client;
type ResultOf<Method> = Method extends (...input: never[]) => Promise<infer Result> ? Result : never;
type Presenter<Result> = (session: Session, call: () => Promise<Result>, input: Input) => Promise<number>;

function printed<Result>(render: (result: Result) => string, exit?: (result: Result) => number): Presenter<Result> {
  return async ({ terminal }, call) => {
    const result = await call();
    terminal.result(result, () => render(result));
    return exit?.(result) ?? EXIT.done;
  };
}

/** A command that sets a run going stays with it until it ends or needs a person. */
const followed: Presenter<RunView> = async (session, call) => carryOn(session, await call(), {});

const showPlan = printed<ResultOf<Client["plans"]["show"]>>((plan) => `${renderPlan(plan)}${whatNextForPlan(plan)}`);

/** With a task or feedback the Planner works first, and that is shown as it happens. */
function drafted(key: "task" | "feedback"): Presenter<ResultOf<Client["plans"]["show"]>> {
  return async (session, call, input) => {
    if (key === "task") await warnOfUntrustedConfig(session, input);
    if (input[key] === undefined || input.file !== undefined || input.plan !== undefined)
      return showPlan(session, call, input);
    const run = await follow(session, await session.reeve.plans.draft(input));
    if (run.status !== "completed") return printed(renderRun, exitOfRun)(session, async () => run, input);
    return showPlan(session, () => session.reeve.plans.show({ id: required(run.planId, "the run's plan") }), input);
  };
}

/** How each action's result is shown. These add a presentation, and no logic. */
const PRESENTERS: { [G in Group]: { [Verb in keyof Client[G]]: Presenter<ResultOf<Client[G][Verb]>> } } = {
  plans: {
    create: drafted("task"),
    draft: followed,
    list: printed(renderPlans),
    show: showPlan,
    revise: drafted("feedback"),
    discard: printed(({ id }) => `Discarded ${id}.`),
    async approve(session, call, input) {
      const result = await call();
      return "runType" in result ? carryOn(session, result, {}) : showPlan(session, async () => result, input);
    },
  },
  runs: {
    start: followed,
    list: printed(renderRuns),
    show: printed(renderRun),
    events: printed(renderEvents),
    async watch(session, _, input) {
      const run = await session.reeve.runs.show({ id: String(input.id) });
      return printed(renderRun, exitOfRun)(
        session,
        () => follow(session, run, { after: Number(input.after ?? 0), watching: true }),
        input,
      );
    },
    wait: printed(renderRun, exitOfRun),
    pause: printed(renderRun),
    resume: followed,
    steer: printed(() => "The run's agents will read that before their next turn."),
    cancel: printed(renderRun),
    retry: followed,
    skip: followed,
    diff: printed(renderDiff),
    apply: printed(renderDelivery),
    undo: printed(({ id }) => `Undid ${id}. \`reeve runs apply ${id}\` brings it back.`),
    clean: printed(({ removed }) =>
      removed.length > 0 ? `Removed the copies of ${removed.join(", ")}.` : "No copy to remove.",
    ),
  },
  inbox: {
    list: printed(renderInbox),
    show: printed((entry) => renderEntry(entry, entry.evidence)),
    approve: followed,
    deny: followed,
    answer: followed,
    resolve: followed,
  },
  system: {
    doctor: printed(renderFindings, (findings) =>
      findings.some(({ status }) => status === "missing") ? EXIT.failed : EXIT.done,
    ),
    settings: printed(renderValue),
    trust: printed(({ path, config, trusted }) =>
      trusted ? `Trusted ${path}, until it changes:\n${renderValue(config)}` : `${path} is no longer trusted.`,
    ),
  },
};

export function present(session: Session, group: string, verb: string, input: Input): Promise<number> {
  const presenter: Presenter<unknown> = Reflect.get(Reflect.get(PRESENTERS, group), verb);
  return presenter(session, () => Reflect.get(Reflect.get(session.reeve, group), verb)(input), input);
}
