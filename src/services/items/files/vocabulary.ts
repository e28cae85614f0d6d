import { ReeveError } from "../../../domain/errors.ts";
import { ITEM_STATUSES, type ItemStatus, PRIORITIES, type Priority } from "../../../domain/items.ts";
import { quoted } from "../import-rows.ts";

/** Names are compared without case, accents, spaces, punctuation and emoji. */
export function plain(name: string): string {
  return name
    .slice(0, 200)
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}#]/gu, "");
}

/** The columns of each field, best first. Where a file has two of them, only the better is read. */
const COLUMNS = {
  id: "Issue key, Work item key, Identifier, Key, Issue ID, Task ID, Ticket ID, Card ID, Item ID, Number, ID, #, No, Nr",
  title:
    "Title, Summary, Task name, Card name, Subject, Task, Name, Item, Issue, Story, User story, Work item, Titel, Zusammenfassung, Titre, Título",
  description: "Description, Body, Details, Card description, Notes, Desc, Beschreibung, Descripción",
  status: "Status, State, Section/Column, List name, Stage, Column, Statut, Estado",
  priority: "Priority, Prio, Priority label, Priorität, Priorité, Prioridad",
  labels: "Labels, Label, Tags, Tag",
  assignee: "Assignee, Assignees, Assigned to, Assigned, Owner",
  board: "Board",
  dependsOn:
    "Depends on, Blocked by, Inward issue link (Blocks), Inward work item link (Blocks), Blocked by (Dependencies), Dependencies, Blockers",
  blocks: "Blocks, Outward issue link (Blocks), Outward work item link (Blocks), Blocking (Dependencies), Blocking",
  comments: "Comments, Comment",
  url: "HTML URL, Web URL, URL, Card URL",
  externalId: "External ID",
  // These only help to tell the status.
  category: "Status category",
  resolution: "Resolution, State reason",
  cancelledAt: "Canceled, Canceled at",
  completedAt: "Completed, Completed at",
  startedAt: "Started, Started at",
  // Reeve's own exports have these.
  stamp: "reeveStamp",
  order: "reeveOrder",
};

export type Field = keyof typeof COLUMNS;

const MAPPABLE: readonly Field[] = [
  "id",
  "title",
  "description",
  "status",
  "priority",
  "labels",
  "assignee",
  "board",
  "dependsOn",
  "blocks",
  "comments",
  "url",
];

function byName<Key extends string>(table: Record<Key, string>): Map<string, { key: Key; rank: number }> {
  return new Map(
    (Object.keys(table) as Key[]).flatMap((key) =>
      table[key].split(",").map((name, rank) => [plain(name), { key, rank }] as const),
    ),
  );
}

const KNOWN_COLUMNS = byName(COLUMNS);

const STATUSES = byName<ItemStatus>({
  backlog:
    "Backlog, Triage, Needs triage, Icebox, Idea, Ideas, Draft, Proposed, Later, Someday, Deferred, Postponed, On hold, Paused",
  todo: "To do, Open, Opened, New, Not started, Unstarted, Ready, Ready for dev, Ready for development, Ready to start, Selected for development, Planned, Next, Up next, Reopened, Blocked, Waiting, Pending, Waiting for support, Waiting for customer, Offen, Zu erledigen, À faire, Por hacer",
  in_progress:
    "In progress, Started, Doing, Active, WIP, Work in progress, Working on it, Ongoing, In development, In dev, Development, In Arbeit, En cours, En curso",
  in_review:
    "In review, Review, Code review, In code review, Peer review, Under review, Needs review, Ready for review, QA, In QA, Ready for QA, Test, Testing, In test, In testing, Ready for test, Ready for testing, UAT, Ready to merge",
  done: "Done, Closed, Resolved, Complete, Completed, Finished, Fixed, Shipped, Released, Deployed, Merged, Erledigt, Fertig, Terminé, Hecho",
  cancelled:
    "Cancelled, Canceled, Won't do, Won't fix, Will not do, Not planned, Duplicate, Rejected, Declined, Invalid, Obsolete, Abandoned, Dropped, Removed, Cannot reproduce",
});

/** Numbers count as Linear's and Azure's do: 1 is the most urgent, and 0 is none. */
const PRIORITY_NAMES = byName<Priority>({
  urgent: "Urgent, Highest, Blocker, Critical, Immediate, Very high, P0, 1",
  high: "High, Major, Important, P1, 2, Hoch, Haute, Alta",
  medium: "Medium, Med, Normal, Moderate, No priority, None, Undefined, P2, 3, 0, Mittel, Moyenne, Media",
  low: "Low, Lowest, Minor, Trivial, Very low, P3, P4, P5, 4, 5, Niedrig, Basse, Baja",
});

export interface Vocabulary {
  /** The field that each column gives, if any. */
  fieldsOf(columns: readonly string[]): (Field | undefined)[];
  status(name: string): ItemStatus | undefined;
  priority(name: string): Priority | undefined;
  /** The columns that the user named. */
  named: readonly string[];
}

function pairsOf<Target extends string>(
  option: string,
  given: readonly string[],
  targets: readonly Target[],
): [string, Target][] {
  return given.map((pair) => {
    const at = pair.lastIndexOf("=");
    const target = targets.find((known) => plain(known) === plain(pair.slice(at + 1)));
    if (at > 0 && target) return [pair.slice(0, at), target];
    throw new ReeveError("invalid", `--${option} ${quoted(pair)} must be NAME=one of ${targets.join(", ")}.`);
  });
}

/** A value that is all emoji or punctuation still has to be told from another. */
const keyOf = (name: string): string => plain(name) || name.trim();

export function vocabularyOf(columns: readonly string[] = [], values: readonly string[] = []): Vocabulary {
  const columnPairs = pairsOf("columns", columns, [...MAPPABLE, "none" as const]);
  const chosen = new Map(columnPairs.map(([name, field]) => [keyOf(name), field]));
  const valuePairs = pairsOf("values", values, [...ITEM_STATUSES, ...PRIORITIES]);

  function reader<Value extends string>(
    all: readonly Value[],
    names: Map<string, { key: Value }>,
  ): (name: string) => Value | undefined {
    const own = new Map(
      valuePairs.flatMap(([name, target]) =>
        all.filter((value) => value === target).map((value) => [keyOf(name), value]),
      ),
    );
    // People number their values to make them sort: "2 - High", "P1: Critical".
    const unnumbered = (name: string): string => plain(name.replace(/^\s*p?\d+\s*[-–.:)(]/i, ""));
    return (name) =>
      own.get(keyOf(name)) ??
      (names.get(plain(name.replace(/^(\d)[.,]0+$/, "$1"))) ?? names.get(unnumbered(name)))?.key;
  }

  return {
    named: columnPairs.map(([name]) => name),
    status: reader(ITEM_STATUSES, STATUSES),
    priority: reader(PRIORITIES, PRIORITY_NAMES),
    fieldsOf(names) {
      const found = names.map((name) => {
        const field = chosen.get(keyOf(name));
        if (field) return field === "none" ? undefined : { key: field, rank: -1 };
        // A spreadsheet or a data frame numbers the columns that Jira repeats: "Labels.1", "Comment_2".
        const repeated = /^(?:labels?|comment|(?:in|out)ward\w+blocks)(?=\d+$)/.exec(plain(name))?.[0];
        return KNOWN_COLUMNS.get(repeated ?? plain(name));
      });
      const best = new Map<Field, number>();
      for (const column of found)
        if (column) best.set(column.key, Math.min(column.rank, best.get(column.key) ?? column.rank));
      return found.map((column) => (column && column.rank === best.get(column.key) ? column.key : undefined));
    },
  };
}
