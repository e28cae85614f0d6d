import { basename, dirname, join } from "node:path";
import { ReeveError } from "../../../domain/errors.ts";
import type { Settlement, ToolContext } from "../../../domain/ports/tool.ts";
import type { Workspace } from "../../../domain/ports/workspace.ts";
import { removeFile, replaceFile } from "../disk.ts";
import {
  type Attempt,
  append,
  type CommandBegan,
  type EditBegan,
  type Ended,
  hashOf,
  readAttempts,
  readEntry,
  temporaryName,
} from "./log.ts";
import { editPath } from "./record.ts";
import { withTraffic } from "./traffic.ts";

type Writer = Attempt<CommandBegan & { snapshot: string }>;

/** What becomes of a file that was edited while a cut-off command ran. */
type Fate = { kind: "intact" } | { kind: "put_back"; edit: EditBegan } | { kind: "entangled" };

const UNKNOWN: Settlement = { outcome: "unknown" };
const NOT_HAPPENED: Settlement = { outcome: "not_happened" };

/**
 * Says what became of a call, for every tool that writes. Each verdict is logged before files change
 * on the strength of it, and a rollback is logged after it is whole, so this can itself be cut off.
 */
export async function settle(context: ToolContext): Promise<Settlement> {
  const workspace = await context.workspace();
  const attempts = await readAttempts(workspace);
  const attempt = attempts.findLast(({ began }) => began.callId === context.callId);
  if (!attempt) return NOT_HAPPENED;
  if (attempt.ended) return attempt.ended.settlement;

  let place = attempts.reduce((last, { from, to }) => Math.max(last, to === Infinity ? from : to), 0);
  const end = async (group: readonly Attempt[], settlement: Settlement, snapshot?: string): Promise<Settlement> => {
    const ended: Ended = { kind: "ended", callIds: group.map(({ began }) => began.callId), settlement, snapshot };
    await append(workspace, [ended]);
    place += 1;
    for (const member of group) Object.assign(member, { ended, to: place });
    await withTraffic(workspace, async ({ writers }) => {
      for (const callId of ended.callIds) writers.delete(callId);
    });
    return settlement;
  };

  if (isEdit(attempt)) return end([attempt], await settleEdit(workspace, attempt.began));
  if (!isWriter(attempt)) return end([attempt], UNKNOWN);

  // A rollback would destroy the evidence about the other calls that were cut off, so they go first.
  const cutOff = attempts.filter(({ ended }) => !ended);
  for (const edit of cutOff.filter(isEdit)) await end([edit], await settleEdit(workspace, edit.began));
  const now = await workspace.snapshot();
  const loose = cutOff.filter(isWriter).filter(({ began }) => !began.contained);
  if (loose.length > 0) await end(loose, UNKNOWN, now);
  if (!attempt.began.contained) return UNKNOWN;

  // Commands that were cut off together need not be told apart: all of them run again.
  const group = cutOff.filter(isWriter).filter(({ began }) => began.contained);
  const rolledBack = await rollBack(workspace, attempts, group[0] ?? attempt, now);
  return rolledBack ? end(group, NOT_HAPPENED) : end([attempt], UNKNOWN, now);
}

function isEdit(attempt: Attempt): attempt is Attempt<EditBegan> {
  return attempt.began.kind !== "command";
}

function isWriter(attempt: Attempt): attempt is Writer {
  return attempt.began.kind === "command" && attempt.began.snapshot !== undefined;
}

/** Undefined where something that is no file now stands in the way. */
async function currentHash(workspace: Workspace, edit: EditBegan): Promise<string | null | undefined> {
  try {
    return hashOf((await readEntry(await editPath(workspace, edit), edit.path))?.bytes);
  } catch (error) {
    if (error instanceof ReeveError) return undefined;
    throw error;
  }
}

async function settleEdit(workspace: Workspace, edit: EditBegan): Promise<Settlement> {
  const hash = await currentHash(workspace, edit);
  if (hash === undefined) return UNKNOWN;
  await removeFile(join(dirname(await editPath(workspace, edit)), temporaryName(edit.callId)));
  if (hash === edit.after) return { outcome: "happened", ok: true, output: edit.output };
  return hash === edit.before ? NOT_HAPPENED : UNKNOWN;
}

/**
 * Undoes all that changed since `first` began, except the work of calls that are not run again.
 * Returns false, having changed nothing, if that work cannot be told from the rest.
 */
async function rollBack(workspace: Workspace, attempts: Attempt[], first: Writer, now: string): Promise<boolean> {
  const start = first.began.snapshot;
  const kept = attempts.filter(
    ({ ended, to }) => ended && ended.settlement.outcome !== "not_happened" && to > first.from,
  );

  const editsByPath = new Map<string, Attempt<EditBegan>[]>();
  for (const edit of kept.filter(isEdit)) {
    editsByPath.set(edit.began.path, [...(editsByPath.get(edit.began.path) ?? []), edit]);
  }
  const fates = new Map<string, Fate>();
  for (const [path, edits] of editsByPath) fates.set(path, await fateOf(workspace, edits, start));
  if ([...fates.values()].some(({ kind }) => kind === "entangled")) return false;

  // A snapshot shows what changed while two commands ran, but not which of them changed it.
  for (const { began, ended, from } of kept.filter(isWriter)) {
    const changed = await workspace.changedBetween(from > first.from ? began.snapshot : start, ended?.snapshot ?? now);
    if (changed.some((path) => fates.get(path)?.kind !== "intact")) return false;
  }

  const restoreFrom = async (snapshot: string): Promise<string[]> => {
    const partial = (await workspace.changedBetween(start, snapshot)).filter((path) => !fates.has(path));
    if (partial.length > 0) await workspace.restore(start, partial);
    return partial;
  };
  // An ignore rule that the command added may have kept its other files out of the snapshot.
  const restored = await restoreFrom(now);
  if (restored.some((path) => basename(path) === ".gitignore")) await restoreFrom(await workspace.snapshot());
  for (const fate of fates.values()) if (fate.kind === "put_back") await putBack(workspace, fate.edit);
  return true;
}

/** Goes back from a file's last edit to content that no command can have had a hand in. */
async function fateOf(workspace: Workspace, edits: readonly Attempt<EditBegan>[], start: string): Promise<Fate> {
  const entangled: Fate = { kind: "entangled" };
  const last = edits.at(-1)?.began;
  if (!last || edits.some(({ ended }) => ended?.settlement.outcome === "unknown")) return entangled;

  for (const [index, { began }] of [...edits.entries()].reverse()) {
    if (began.kind !== "edit") break;
    const previous = edits[index - 1]?.began;
    const builtOnCommand = previous
      ? previous.after !== began.before
      : !began.snapshot || (await workspace.changedBetween(start, began.snapshot)).includes(began.path);
    if (builtOnCommand) return entangled;
  }

  const hash = await currentHash(workspace, last);
  if (hash === last.after) return { kind: "intact" };
  return hash !== undefined && (last.result || last.after === null) ? { kind: "put_back", edit: last } : entangled;
}

async function putBack(workspace: Workspace, edit: EditBegan): Promise<void> {
  const host = await editPath(workspace, edit);
  if (!edit.result) return removeFile(host);
  const content = { bytes: Buffer.from(edit.result.bytes, "base64"), attributes: edit.result.attributes };
  return replaceFile(host, content, temporaryName(edit.callId));
}
