import { ReeveError } from "../domain/errors.ts";
import { sha256 } from "../domain/json.ts";
import type { Delivered, Output } from "../domain/output.ts";
import type { ChangeSet, FileChange } from "../domain/ports/workspace.ts";
import type { RunState } from "../domain/run-state.ts";
import { oneLine } from "../domain/text.ts";
import type { DiffView, RunView } from "../domain/views.ts";
import type { Recorder } from "../engine/engine.ts";
import { loadRun } from "../engine/journal.ts";
import { summarize } from "../engine/summary.ts";
import { changeIsGranted, describeChange } from "../policy/changes.ts";
import { hideLoginsOf } from "./agents/outside.ts";
import type { Context } from "./context.ts";
import { changesOf } from "./copies.ts";
import type { PullRequestOptions } from "./github/pull-request.ts";
import { noteDelivery } from "./learning.ts";
import { resolveOutput } from "./output-choice.ts";
import { requireAction } from "./run-control.ts";
import { checksOf, requireRun, viewOf } from "./run-view.ts";

export interface ApplyOptions extends PullRequestOptions {
  output?: Output;
  /** Also the changes outside the grant. */
  all?: boolean;
  file?: string;
}

const pullRequests = (): Promise<typeof import("./github/pull-request.ts")> => import("./github/pull-request.ts");

export async function diffOfRun(context: Context, id: string): Promise<DiffView> {
  await requireRun(context, id);
  const run = await loadRun(context.store.read, id);
  const { head, files } = await changesOf(context, run);
  await hideLoginsOf(context, run);
  const diffOf = async (granted: boolean): Promise<string> => {
    const chosen = files.filter((file) => changeIsGranted(run, file) === granted);
    return chosen.length > 0 ? context.redactor.text(await context.delivery.diff({ head, files: chosen })) : "";
  };
  const [diff, outsideDiff] = await Promise.all([diffOf(true), diffOf(false)]);
  return { id, files: files.map((file) => describeChange(run, file)), diff, outsideDiff, checks: checksOf(run) };
}

/** Gives `work` sole use of a stopped run, with its changes on the record. */
async function withChanges(
  context: Context,
  id: string,
  action: "apply" | "undo",
  work: (run: RunState, changes: ChangeSet, record: Recorder) => Promise<void>,
): Promise<RunView> {
  const allow = (summary: ReturnType<typeof summarize>): void => {
    if (summary.pruned)
      throw new ReeveError("conflict", `Run ${id} was pruned, so its changes can no longer be applied or undone.`);
    if (action === "apply" && summary.actions.includes("undo")) {
      throw new ReeveError("conflict", `The changes of ${id} have already been applied.`);
    }
    if (summary.status === "completed" && summary.actions.length === 0) {
      throw new ReeveError("conflict", `Run ${id} changed no files, so there is nothing to ${action}.`);
    }
    requireAction(summary, action);
  };
  allow((await requireRun(context, id)).summary);
  return context.engine.hold(id, async (run, record) => {
    allow(summarize(run));
    const changes = await changesOf(context, run);
    if (!run.changes) await record({ type: "changes:record", content: changes });
    await work(run, changes, record);
    await noteDelivery(context, run, action);
    return viewOf(run);
  });
}

/** Records the exact edits before making any, so that one cut off by a crash is finished and can still be undone. */
async function editFiles(
  context: Context,
  run: RunState,
  record: Recorder,
  action: "apply" | "undo",
  wanted: readonly FileChange[],
): Promise<FileChange[]> {
  const { delivery, principal } = context;
  const remaining = await delivery.prepare(run.request.source, wanted);
  const unfinished = run.delivering?.action === action ? run.delivering.content : [];
  const paths = new Set(remaining.map(({ path }) => path));
  const edits = [...unfinished.filter(({ path }) => !paths.has(path)), ...remaining];
  await record({ type: "output:begin", action, by: principal.id, content: edits });
  await delivery.write(run.request.source, remaining);
  return edits;
}

/** Nothing is pushed unless the person who applies has said `pull_request`, now or when they started the run. */
function chosenOutput({ principal }: Context, { id, request }: RunState, options: ApplyOptions): Output {
  const { output, branch, file, repository, base, draft } = options;
  const { output: planned, principal: starter } = request;
  const implied = branch && planned !== "pull_request" ? "branch" : file ? "patch" : planned;
  const chosen = output ?? implied;
  if (chosen !== "pull_request" && (repository || base || draft))
    throw new ReeveError("invalid", "A repository, a base and a draft go with the output pull_request.");
  const choseItThemselves = output !== undefined || (starter.id === principal.id && starter.scopes.includes("decide"));
  if (chosen === "pull_request" && !choseItThemselves) {
    const ways = `\`reeve github preview ${id}\` shows where. Apply with --output pull_request to agree, or name another output.`;
    throw new ReeveError("invalid", `An agent or another person started ${id} to be pushed as a pull request. ${ways}`);
  }
  return chosen;
}

export function applyRun(context: Context, id: string, options: ApplyOptions): Promise<RunView> {
  const { delivery, principal } = context;
  return withChanges(context, id, "apply", async (run, { head, files: all }, record) => {
    const { source, task } = run.request;
    const files = options.all ? all : all.filter((file) => changeIsGranted(run, file));
    if (files.length === 0) {
      const why = all.length > 0 ? "are all outside its grant. Review them, then apply with --all" : "are empty";
      throw new ReeveError("conflict", `The changes of ${id} ${why}.`);
    }

    const deliver = async (output: Output): Promise<Delivered> => {
      if (output === "local_sync") return { output, edits: await editFiles(context, run, record, "apply", files) };
      if (output === "pull_request")
        return (await pullRequests()).openPullRequest({ context, run, record }, { head, files }, options);
      if (output === "patch") {
        if (!principal.onHost)
          throw new ReeveError("invalid", "A patch file would be written on the server. Use `runs patch` to fetch it.");
        const patch = await delivery.patch(source, { head, files });
        return {
          output,
          file: await context.files.create(options.file ?? `${id}.patch`, patch),
          sha256: sha256(patch),
        };
      }
      const name = options.branch ?? `reeve/${id}`;
      const message = `${oneLine(run.plan?.summary ?? task, 72)}\n\nReeve-Run: ${id}\n`;
      return { output, branch: name, commit: await delivery.branch(source, { head, files }, { name, message }) };
    };
    await record({
      type: "output:apply",
      by: principal.id,
      content: await deliver(resolveOutput(chosenOutput(context, run, options), source)),
    });
  });
}

export function undoRun(context: Context, id: string): Promise<RunView> {
  return withChanges(context, id, "undo", async (run, changes, record) => {
    // A run in place has no delivery on record: its changes are its edits.
    const delivered: Delivered = run.delivered ?? { output: "local_sync", edits: changes.files };
    if (delivered.output === "branch")
      await context.delivery.deleteBranch(run.request.source, delivered.branch, delivered.commit);
    if (delivered.output === "pull_request")
      await (await pullRequests()).closePullRequest({ context, run, record }, delivered);
    if (delivered.output === "local_sync") {
      const reversed = delivered.edits.map(({ path, before, after, added, removed }) => ({
        path,
        before: after,
        after: before,
        added: removed,
        removed: added,
      }));
      await editFiles(context, run, record, "undo", reversed);
    }
    await record({ type: "output:undo", by: context.principal.id });
  });
}

/** The run's changes as a patch, for a caller who is not at the machine that holds them. */
export async function patchOfRun(
  context: Context,
  id: string,
  all: boolean,
): Promise<{ name: string; mediaType: string; base64: string }> {
  await requireRun(context, id);
  const run = await loadRun(context.store.read, id);
  const { head, files } = await changesOf(context, run);
  const patch = await context.delivery.patch(run.request.source, {
    head,
    files: files.filter((file) => all || changeIsGranted(run, file)),
  });
  return { name: `${id}.patch`, mediaType: "text/x-diff", base64: Buffer.from(patch).toString("base64") };
}
