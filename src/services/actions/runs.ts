import { z } from "zod";
import type { Recorded, RunEvent } from "../../domain/events.ts";
import { isWorking, RUN_STATUSES } from "../../domain/execution-control.ts";
import { readStream } from "../../engine/journal.ts";
import { reviseRun } from "../another-pass.ts";
import { KEEP_COPY_DAYS, removeCopies } from "../copies.ts";
import { startRun } from "../gateway.ts";
import { correctRun } from "../learning.ts";
import { applyRun, diffOfRun, patchOfRun, undoRun } from "../output.ts";
import { requireListener, requireTask, signalRun, waitForRun } from "../run-control.ts";
import { requireRun, showRun, viewOf } from "../run-view.ts";
import { watchStream } from "../watch.ts";
import { action } from "./action.ts";
import { pullRequestInputs } from "./github.ts";
import {
  executionInputs,
  listInputs,
  listQuery,
  name,
  pageLimit,
  requestOf,
  startInputs,
  statusFilter,
  subjectInputs,
  text,
} from "./inputs.ts";

const id = name.describe("The run's id");
const after = z.int().min(0).default(0).describe("Only events after this sequence number");
const onRun = { input: { id }, positional: ["id"] };

export const runActions = {
  start: action({
    summary: "Start a run without a plan: it may read and answer, and each write asks",
    input: { task: text.describe("What you want done"), ...subjectInputs, ...executionInputs, ...startInputs },
    scope: "work",
    local: ["source"],
    positional: ["task"],
    handle: async (context, input) => viewOf(await startRun(context, requestOf(context, "execute", input.task, input))),
  }),

  list: action({
    summary: "List runs",
    input: { status: statusFilter(RUN_STATUSES), ...listInputs },
    scope: "read",
    handle: async (context, query) => context.store.read.runs(await listQuery(context, query)),
  }),

  queue: action({
    summary: "List the jobs that wait for a worker, in the order in which they will be taken",
    input: { limit: listInputs.limit },
    scope: "read",
    handle: ({ store, principal: { orgId, projectIds } }, { limit }) => store.read.jobs({ orgId, projectIds, limit }),
  }),

  show: action({
    summary: "Show a run: its tasks, checks, changes and cost",
    ...onRun,
    scope: "read",
    handle: (context, input) => showRun(context, input.id),
  }),

  events: action({
    summary: "List a run's journal",
    input: { id, after, limit: pageLimit },
    scope: "read",
    positional: ["id"],
    async handle(context, input) {
      await requireRun(context, input.id);
      const { limit = Number.POSITIVE_INFINITY } = input;
      const events: Recorded[] = [];
      for await (const page of readStream<RunEvent>(context.store.read, input.id, input.after, limit))
        if (events.push(...page) >= limit) break;
      return events.slice(0, limit).map(({ seq, at, event }) => ({ seq, at, ...event }));
    },
  }),

  watch: action({
    summary: "Follow a run until it ends or needs a person",
    input: { id, after, follow: z.boolean().optional().describe("Keep following after it stops") },
    scope: "read",
    positional: ["id"],
    async handle(context, input) {
      await requireRun(context, input.id);
      return watchStream<RunEvent>(
        context,
        input.id,
        input.after,
        input.follow ? undefined : () => context.engine.settle(input.id),
      );
    },
  }),

  wait: action({
    summary: "Wait until a run ends or needs a person",
    ...onRun,
    scope: "read",
    handle: (context, input) => waitForRun(context, input.id),
  }),

  pause: action({
    summary: "Pause a run",
    ...onRun,
    scope: "work",
    handle: (context, input) => signalRun(context, input.id, "pause", { type: "run:pause", by: context.principal.id }),
  }),

  resume: action({
    summary: "Go on with a run that was paused or interrupted",
    ...onRun,
    scope: "work",
    async handle(context, input) {
      const { summary } = await requireRun(context, input.id);
      if (summary.status === "paused" || summary.actions.includes("retry")) {
        return signalRun(context, input.id, "resume", {
          type: "run:resume",
          cause: "person",
          by: context.principal.id,
        });
      }
      // An interrupted run needs no word, only a process: this one takes it once the dead one's lease runs out.
      if (isWorking(summary.status)) context.engine.chore(context.engine.settle(input.id));
      return showRun(context, input.id);
    },
  }),

  steer: action({
    summary: "Tell a run's agents something before their next turn",
    input: { id, message: text.describe("What its agents should know") },
    scope: "work",
    positional: ["id", "message"],
    async handle(context, input) {
      await requireListener(context, input.id);
      return signalRun(context, input.id, "steer", {
        type: "run:steer",
        text: context.redactor.text(input.message),
        trust: context.principal.trust,
        by: context.principal.id,
      });
    },
  }),

  cancel: action({
    summary: "Cancel a run, or one of its tasks",
    input: { id, task: name.optional().describe("Cancel only this task") },
    scope: "work",
    positional: ["id"],
    async handle(context, { id: runId, task }) {
      const by = context.principal.id;
      if (task === undefined) return signalRun(context, runId, "cancel", { type: "run:cancel", by });
      await requireTask(context, runId, task, ["pending", "running"]);
      return signalRun(context, runId, "cancel", { type: "task:cancel", task, by });
    },
  }),

  retry: action({
    summary: "Go on with a failed or cancelled run, with a fresh budget, keeping what finished",
    input: { id, budget: startInputs.budget },
    scope: "work",
    positional: ["id"],
    handle: (context, { id: runId, budget }) =>
      signalRun(context, runId, "retry", { type: "run:retry", by: context.principal.id, skip: [], budget }),
  }),

  skip: action({
    summary: "Go on with a failed run without one of its tasks",
    input: { id, task: name.describe("A task that failed, was blocked or was cancelled") },
    scope: "decide",
    positional: ["id", "task"],
    async handle(context, { id: runId, task }) {
      await requireTask(context, runId, task, ["failed", "blocked", "cancelled"]);
      return signalRun(context, runId, "skip", { type: "run:retry", by: context.principal.id, skip: [task] });
    },
  }),

  diff: action({
    summary: "Show what a run changed",
    ...onRun,
    scope: "read",
    handle: (context, input) => diffOfRun(context, input.id),
  }),

  apply: action({
    summary: "Bring a run's changes into your files, onto a branch, into a patch or a pull request",
    input: {
      id,
      all: z.boolean().optional().describe("Also the changes outside the grant"),
      output: executionInputs.output,
      branch: name.optional().describe("The new branch's name"),
      ...pullRequestInputs,
      draft: z.boolean().optional().describe("Open the pull request as a draft"),
      file: name.optional().describe("Where to write the patch"),
    },
    scope: "decide",
    local: ["file"],
    positional: ["id"],
    handle: (context, input) => applyRun(context, input.id, input),
  }),

  undo: action({
    summary: "Take back what applying a run did",
    ...onRun,
    scope: "decide",
    handle: (context, input) => undoRun(context, input.id),
  }),

  patch: action({
    summary: "Fetch a run's changes as a patch for git apply",
    input: { id, all: z.boolean().optional().describe("Also the changes outside the grant") },
    scope: "read",
    positional: ["id"],
    handle: (context, input) => patchOfRun(context, input.id, input.all ?? false),
  }),

  revise: action({
    summary: "Send feedback on a run's changes back to its agent, for another pass",
    input: { id, feedback: text.describe("What should change") },
    scope: "decide",
    positional: ["id", "feedback"],
    handle: (context, input) => reviseRun(context, input.id, input.feedback),
  }),

  correct: action({
    summary: "Say what a run should have done differently, so that the Strategist can propose a behavior",
    input: { id, correction: text.describe("What it should have done") },
    scope: "decide",
    positional: ["id", "correction"],
    handle: (context, input) => correctRun(context, input.id, input.correction),
  }),

  clean: action({
    summary: "Remove the copies of failed and cancelled runs; their diffs stay, but they cannot be retried",
    input: {
      days: z
        .number()
        .min(0)
        .default(0)
        .describe(`Only those older than this; after ${KEEP_COPY_DAYS} it happens by itself`),
    },
    scope: "admin",
    local: true,
    handle: async (context, { days }) => ({ removed: await removeCopies(context, days) }),
  }),
};
