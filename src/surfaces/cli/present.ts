import { present as required } from "../../domain/errors.ts";
import type { PlanView, RunView } from "../../domain/views.ts";
import type { Catalogue } from "../../services/catalogue.ts";
import type { CompactRun } from "../../services/dispatch.ts";
import { EXIT, exitOfRun } from "./exit.ts";
import { follow } from "./follow.ts";
import { carryOn, showWarnings } from "./main-job.ts";
import { agentPresenters, initPresenters } from "./presenters/agents.ts";
import { auditPresenters, receiptPresenters, verifyPresenters } from "./presenters/audit.ts";
import { schedulePresenters, triggerPresenters } from "./presenters/automations.ts";
import { backlogPresenters } from "./presenters/backlog.ts";
import { behaviorPresenters } from "./presenters/behaviors.ts";
import { attachmentPresenters, chatPresenters } from "./presenters/chat.ts";
import { githubPresenters } from "./presenters/github.ts";
import { itemPresenters, projectPresenters } from "./presenters/items.ts";
import { memoryPresenters } from "./presenters/memory.ts";
import { operationPresenters } from "./presenters/operations.ts";
import { policyPresenters } from "./presenters/policy.ts";
import { type Input, type Presenter, type Presenters, printed } from "./presenters/presenter.ts";
import { setupPresenters } from "./presenters/setup.ts";
import {
  accountPresenters,
  invitePresenters,
  memberPresenters,
  orgPresenters,
  tokenPresenters,
} from "./presenters/team.ts";
import { toolPresenters } from "./presenters/tools.ts";
import { usagePresenters } from "./presenters/usage.ts";
import { webhookPresenters } from "./presenters/webhooks.ts";
import { renderDiff } from "./render/diff.ts";
import { renderEntry } from "./render/inbox.ts";
import {
  renderEvents,
  renderFindings,
  renderInbox,
  renderJobs,
  renderPlans,
  renderRuns,
  renderValue,
} from "./render/lists.ts";
import { renderPlan, whatNextForPlan } from "./render/plan.ts";
import { renderDelivery, renderRun } from "./render/run.ts";
import { type Host, withSession } from "./session.ts";
import { safe } from "./terminal.ts";

/** A command that sets a run going stays with it until it ends or needs a person. */
const followed: Presenter<RunView> = async (session, call) => carryOn(session, await call(), {});

const compactlyFollowed: Presenter<CompactRun> = async (session, call) => {
  const started = await call();
  const run = await follow(session, await session.reeve.runs.show({ id: started.run_id }));
  session.terminal.result({ ...started, status: run.status, phase: run.phase }, () => renderRun(run));
  return exitOfRun(run);
};

const showPlan = printed<PlanView>((plan) => `${renderPlan(plan)}${whatNextForPlan(plan)}`);

/** With a task or feedback the Planner works first, and that is shown as it happens. */
function drafted(key: "task" | "feedback"): Presenter<PlanView> {
  return async (session, call, input) => {
    if (key === "task") await showWarnings(session, input);
    if (input[key] === undefined || input.file !== undefined || input.plan !== undefined)
      return showPlan(session, call, input);
    const run = await follow(session, await session.reeve.plans.draft(input));
    if (run.status !== "completed") return printed(renderRun, exitOfRun)(session, async () => run, input);
    return showPlan(session, () => session.reeve.plans.show({ id: required(run.planId, "the run's plan") }), input);
  };
}

const PRESENTERS: { [Group in keyof Catalogue]: Presenters<Catalogue[Group]> } = {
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
    ...receiptPresenters,
    start: followed,
    list: printed(renderRuns),
    queue: printed(renderJobs),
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
    correct: followed,
    revise: followed,
    async patch(session, call, input) {
      const patch = await call();
      // A patch is bytes for git, so it goes out untouched, and never to a screen.
      if (session.terminal.json || process.stdout.isTTY)
        return printed<typeof patch>(({ name }) => `Redirect it: reeve runs patch ${input.id} > ${name}`)(
          session,
          async () => patch,
          input,
        );
      process.stdout.write(Buffer.from(patch.base64, "base64"));
      return EXIT.done;
    },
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
  audit: auditPresenters,
  tools: toolPresenters,
  policy: policyPresenters,
  memory: memoryPresenters,
  behaviors: behaviorPresenters,
  agents: agentPresenters,
  items: { ...itemPresenters, ...backlogPresenters, execute: compactlyFollowed },
  projects: projectPresenters,
  guardian: {
    assess: printed(({ safe: isSafe, riskScore, threats }) =>
      [
        `${isSafe ? "Safe" : "Unsafe"}, risk ${riskScore.toFixed(2)}`,
        ...threats.map((threat) => `  ${safe(threat)}`),
      ].join("\n"),
    ),
  },
  account: accountPresenters,
  orgs: orgPresenters,
  members: memberPresenters,
  invites: invitePresenters,
  tokens: tokenPresenters,
  chat: chatPresenters,
  attachments: attachmentPresenters,
  schedules: schedulePresenters,
  triggers: triggerPresenters,
  webhooks: webhookPresenters,
  github: githubPresenters,
  usage: usagePresenters,
  setup: setupPresenters,
  system: {
    ...verifyPresenters,
    ...initPresenters,
    ...operationPresenters,
    doctor: printed(renderFindings, (findings) =>
      findings.some(({ status }) => status === "missing") ? EXIT.failed : EXIT.done,
    ),
    warnings: printed((warnings) => safe(warnings.join("\n")) || "None."),
    settings: printed(renderValue),
    trust: printed(({ path, config, trusted }) =>
      trusted ? `Trusted ${path}, until it changes:\n${renderValue(config)}` : `${path} is no longer trusted.`,
    ),
  },
};

export function present(host: Host, group: string, verb: string, input: Input): Promise<number> {
  if (group === "system" && verb === "verify") return verifyPresenters.verify(host, () => host.verify(input), input);
  const presenter: Presenter<unknown> = Reflect.get(Reflect.get(PRESENTERS, group), verb);
  return withSession(host, {}, (session) =>
    presenter(session, () => Reflect.get(Reflect.get(session.reeve, group), verb)(input), input),
  );
}
