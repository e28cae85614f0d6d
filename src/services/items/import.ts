import { ReeveError } from "../../domain/errors.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import { DEFAULT_BOARD, type ProjectRecord } from "../../domain/projects.ts";
import type { Context } from "../context.ts";
import { ensureProject, projectRefFor, requireUnarchived } from "../project.ts";
import { assignableAgents } from "./assignees.ts";
import { digestOf } from "./import-merge.ts";
import { type ImportPlan, planImport } from "./import-plan.ts";
import { checkRows, type ImportRow, type Note, type Notes, noteOn, quoted, refusalOf } from "./import-rows.ts";
import { changesItem, writeImport } from "./import-write.ts";

export type { ImportRow } from "./import-rows.ts";

export interface ImportRequest {
  project?: string;
  rows: readonly ImportRow[];
  /** What the caller found while reading the rows. */
  notes?: Notes;
  /** Import the sound rows, and report the others. Unset, one problem refuses all. */
  skipInvalid?: boolean;
  /** The source's values replace edits made here. */
  overwrite?: boolean;
  dryRun?: boolean;
  /** Set where two sources could use the same ids, as two spreadsheets that both count from 1 do. */
  doubtIds?: boolean;
}

/** `deleted` is a row whose item was deleted in Reeve, and stays so. */
export type ImportOutcome = "created" | "updated" | "unchanged" | "deleted";

export interface ImportResult extends Record<ImportOutcome, number> {
  projectId: string;
  /** In the rows' order. A deleted item has no id, and neither has a new one in a dry run. */
  items: { externalId: string; id?: string; outcome: ImportOutcome }[];
  problems: Note[];
  warnings: Note[];
}

/** A source cannot add a board or an agent. A row that names an unknown one goes without it. */
async function withKnownNames(
  { principal }: Context,
  reads: StoreReads,
  { id: projectId, boards }: Pick<ProjectRecord, "id" | "boards">,
  rows: readonly ImportRow[],
  { warnings }: Notes,
): Promise<ImportRow[]> {
  const agents = rows.some(({ assignee }) => assignee?.kind === "agent")
    ? await assignableAgents(reads, { orgId: principal.orgId, projectId, principalId: principal.id })
    : [];
  return rows.map((row) => {
    const known = { ...row };
    if (row.board !== undefined && !boards.includes(row.board)) {
      const fix = "add it with `reeve projects update --boards`, and import again";
      warnings.push(noteOn(row, `the project has no board ${quoted(row.board)}; ${fix}`));
      known.board = undefined;
    }
    if (row.assignee?.kind === "agent" && !agents.includes(row.assignee.name)) {
      warnings.push(noteOn(row, `there is no agent ${quoted(row.assignee.name)} to assign it to`));
      known.assignee = undefined;
    }
    return known;
  });
}

/** When nearly every known id has a new title, the rows are other work, which would replace the items. */
function refuseOtherSource({ steps, records }: ImportPlan): void {
  const known = steps.flatMap(({ item, own, row }) => (item && !own ? { item, row } : []));
  const retitled = known.filter(
    ({ item, row }) => row.title !== item.title && digestOf(row.title) !== records.get(item.id)?.digests.title,
  );
  const enough = known.every(({ row }) => /^\d+$/.test(row.key ?? "")) ? 2 : 5;
  const [first] = retitled;
  if (!first || retitled.length < Math.max(enough, 0.8 * known.length)) return;
  const { place, message } = noteOn(
    first.row,
    `${quoted(first.row.title)} would replace ${first.item.id}, ${quoted(first.item.title)}`,
  );
  throw new ReeveError(
    "conflict",
    `Nothing was imported: ${retitled.length} of these ids were imported before with other titles (${place}: ${message}). If this is another backlog, give it a name with --from NAME. If it is the same, pass --from file.`,
  );
}

function resultOf(projectId: string, plan: ImportPlan, ids: Map<string, string>, notes: Notes): ImportResult {
  const relinked = new Set([...plan.added, ...plan.removed].map(({ id }) => id));
  const counts = { created: 0, updated: 0, unchanged: 0, deleted: 0 };
  const items = plan.steps.map((step) => {
    const { row, node, item, deleted } = step;
    let outcome: ImportOutcome = deleted ? "deleted" : "created";
    if (item) outcome = changesItem(step) || relinked.has(node) ? "updated" : "unchanged";
    counts[outcome]++;
    return { externalId: row.externalId, id: item?.id ?? ids.get(node), outcome };
  });
  return { projectId, ...counts, items, ...notes };
}

/**
 * Makes an item of each row whose external id is new to the project, and gives the others what changed at the source
 * and not here. It is planned and written in one transaction: whole or not at all, and never beside another import.
 */
export async function importItems(context: Context, request: ImportRequest): Promise<ImportResult> {
  const { committer, store, clock, principal, redactor } = context;
  const { skipInvalid = false, overwrite = false, notes: read = { problems: [], warnings: [] } } = request;
  const place = await projectRefFor(context, request.project);
  const checked = { problems: [...read.problems], warnings: [...read.warnings] };
  const rows = checkRows(request.rows, redactor, checked);
  if (checked.problems.length > 0 && !skipInvalid) throw refusalOf(checked.problems);

  const plan = async (reads: StoreReads, boards = [DEFAULT_BOARD]): Promise<[ImportPlan, Notes]> => {
    const notes = { problems: [...checked.problems], warnings: [...checked.warnings] };
    const known = await withKnownNames(context, reads, { id: place.id, boards }, rows, notes);
    const planned = await planImport(reads, { orgId: principal.orgId, projectId: place.id }, known, overwrite, notes);
    if (request.doubtIds) refuseOtherSource(planned);
    if (notes.problems.length > 0 && !skipInvalid) throw refusalOf(notes.problems);
    return [planned, notes];
  };

  if (request.dryRun) {
    const project = await store.read.items.project(principal.orgId, place.id);
    if (project) requireUnarchived(project);
    const [planned, notes] = await plan(store.read, project?.boards);
    return resultOf(place.id, planned, new Map(), notes);
  }
  const work = async (tx: Transaction): Promise<ImportResult> => {
    const project = await ensureProject(tx, principal.orgId, place, clock.now());
    const [planned, notes] = await plan(tx, project.boards);
    return resultOf(project.id, planned, await writeImport(context, tx, project, planned), notes);
  };
  return committer.commit(work, { flush: true });
}
