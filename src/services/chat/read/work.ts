import { type ItemStatus, MAX_TITLE_CHARS, type Priority } from "../../../domain/items.ts";
import { oneLine } from "../../../domain/text.ts";
import * as V from "../../../knowledge/chat/vocabulary.ts";
import { type ChatRequest, type ItemRequest, Unclear } from "../requests.ts";
import { readControl } from "./execution.ts";
import { anyOf, firstOf, match, NAME, need, type Surroundings, splitProject, unquoted } from "./words.ts";

const ID = String.raw`[A-Z][A-Z0-9]{0,9}-\d+`;
const MAKE = `(?:put in|start|${anyOf(V.CREATE, V.WANT)})`;
const THING = anyOf(V.ITEMS, V.FAULTS);
const LATER = String.raw`\b(?:${anyOf(V.CONDITIONS)}|after|when(?:ever)?|as soon as|next (?:week|month|sprint)|(?:on|by) \w+day|in (?:an?|\d+) (?:minute|hour|day|week)s?)\b`;
/** Stands in for the item that the message is about. */
const IT = "§";

const STATUSES: Record<ItemStatus, string> = {
  in_progress: "in[ _-]progress|doing|started",
  in_review: "in[ _-]review|review",
  todo: "to[ -]?do|re-?open",
  backlog: "backlog",
  cancelled: "cancel(?:l?ed)?|won'?t (?:fix|do)",
  done: "done|closed?|completed?|finish(?:ed)?|resolved?",
};
const PRIORITIES: Record<Priority, string> = {
  urgent: "urgent|critical|p0",
  high: "high|p1",
  medium: "medium|normal|p2",
  low: "low|p3",
};

function readPlace(text: string): ChatRequest | undefined {
  const [kind, named] =
    match(
      text,
      String.raw`^${MAKE} (?:an? |the )?(?:new )?(project|board|org)(?:ani[sz]ation)?\b:?(?: (?:called|named))?\s*(.*)$`,
    ) ??
    match(text, String.raw`^${MAKE} (?:an? |the )(?:new )?(?!${THING})(${NAME}) (project|board)\.?$`)?.reverse() ??
    [];
  if (kind !== undefined) {
    const op = ({ project: "project.create", board: "board.create" } as const)[kind.toLowerCase()] ?? "org.create";
    return { op, name: need(unquoted(named ?? ""), `What should the ${kind.toLowerCase()} be called?`) };
  }
  const [archived] = match(text, `^archive (?:the )?project (${NAME})`, `^archive (?:the )?(${NAME}) project`) ?? [];
  return archived === undefined ? undefined : { op: "project.archive", name: unquoted(archived) };
}

function newItem(words: string, qualities = ""): ItemRequest {
  const [first = "", ...lines] = words.split("\n");
  const [plain = first, stated = ""] =
    match(first, String.raw`^(.+?),? (?:with |at |as )?(urgent|high|medium|low)[ -]priority\.?$`) ?? [];
  const title = need(unquoted(plain), "What should the item's title be? Say: /work-item TITLE");
  const description = [title.length > MAX_TITLE_CHARS ? title : "", ...lines].join("\n").trim();
  return {
    op: "item.create",
    title: oneLine(title, MAX_TITLE_CHARS),
    description: description || undefined,
    priority: firstOf(`${qualities} ${stated}`, PRIORITIES),
    labels: match(qualities, String.raw`\b${anyOf(V.FAULTS)}\b`) ? ["bug"] : undefined,
  };
}

function readCreation(text: string): ItemRequest | undefined {
  const [qualities, words] =
    match(
      text,
      String.raw`^(?:${MAKE} )(?:me )?(?:an? |one |another )?((?:new |urgent |critical |(?:high|medium|low)[ -]priority )*${THING})\b[\s:,-]*(?:(?:called|named|titled|for|to|about|that|saying)\b:?)?(.*)$`,
      `^(${THING}):(.*)$`,
      String.raw`^()(?:add|put) (?!${ID}\b)(.+) (?:to|on|in) (?:the|my|our) (?:backlog|board|to-?do list)\.?$`,
    ) ?? [];
  return words === undefined ? undefined : newItem(words, qualities);
}

/** Free text comes first, so that a comment which says "close" closes nothing. */
function readChange(text: string, id: string): ItemRequest | undefined {
  const [comment] =
    match(
      text,
      String.raw`^(?:(?:add|leave|post|write|put) (?:an? )?)?(?:comment|note)(?: (?:on|to|in|for))? ${IT}[\s:,-]*(?:saying\b|that\b)?:?(.*)$`,
      String.raw`^(?:(?:add|leave|post|write) (?:an? )?)?(?:comment|note):? (.+) (?:on|to) ${IT}\.?$`,
      String.raw`^${IT}:? comment\b:?(.*)$`,
    ) ?? [];
  if (comment !== undefined)
    return { op: "item.comment", id, text: need(unquoted(comment), "What should the comment say?") };
  const [title] =
    match(text, `^(?:rename|retitle) ${IT}(?: to| as|:)? (.+)$`, String.raw`^[^:"]*?\btitle\b[^:"]*?(?: to|:) (.+)$`) ??
    [];
  if (title) return { op: "item.update", id, title: unquoted(title) };
  const [description] = match(text, String.raw`^[^:"]*?\bdescription\b[^:"]*?(?: to|:) (.+)$`) ?? [];
  if (description) return { op: "item.update", id, description: unquoted(description) };

  const [on] = match(text, `${IT} (?:as |is )?(?:depends? on|dependent on|blocked by|waits? (?:for|on)) (${ID})`) ?? [];
  if (on) return { op: "item.depend", id, on };
  const [blocked] = match(text, `${IT} blocks (${ID})`) ?? [];
  if (blocked) return { op: "item.depend", id: blocked, on: id };
  if (match(text, String.raw`\b${ID}\b`)) throw new Unclear("That names several items. Ask for one change at a time.");
  // What follows the last "to" is where it goes, and a reason after it says nothing about that.
  const [clause = ""] = text.split(/,|;| because | since /i);
  const [wish = ""] = text.replace(/"[^"]*"/g, "").split(/ because | since /i);
  if (match(wish, LATER))
    throw new Unclear(`I cannot put a change off, so ${id} is as it was. Ask again when it is time.`);

  const [verb, label] =
    match(
      text,
      `^(add|remove|drop) (?:the |an? )?(?:label|tag) (${NAME})`,
      `^(add|remove|drop) (?:the |an? )?(${NAME}) (?:label|tag)`,
      `^(label|tag) ${IT} (?:as |with )?(${NAME})`,
    ) ?? [];
  if (verb && label) return { op: "item.label", id, label: unquoted(label), add: !/remove|drop/i.test(verb) };
  if (match(text, "^unassign")) return { op: "item.assign", id, to: "none" };
  const [to] =
    match(
      text,
      String.raw`^(?:(?:re)?assign|give|hand) ${IT} (?:over )?to (?:the )?(?:agent )?@?(.+?)(?: agent)?\.?$`,
    ) ?? [];
  if (to) return { op: "item.assign", id, to: unquoted(to).replace(/^myself$/i, "me") };
  const [board] =
    match(text, `^move ${IT} to (?:the )?board (${NAME})`, `^move ${IT} to (?:the )?(${NAME}) board`) ?? [];
  if (board) return { op: "item.move", id, board: unquoted(board) };
  if (match(text, String.raw`^(?:delete|remove) ${IT}\.?$`)) return { op: "item.delete", id };
  if (match(text, String.raw`^(?:(?:show|view|open|display)(?: me)? )?${IT}\.?$`)) return { op: "item.show", id };

  const goal = clause.split(/ (?:to|into) (?!do\b)/i).at(-1) ?? "";
  if (/\b(?:not|never)\b|n't\b/i.test(clause.replace(/won'?t (?:fix|do)/i, ""))) return undefined;
  const priority = firstOf(goal, PRIORITIES);
  const status = firstOf(goal, STATUSES);
  if (priority && !status) return { op: "item.update", id, priority };
  return status && !priority ? { op: "item.move", id, status } : undefined;
}

const THE_ITEM = String.raw`(?:(?:the )?${THING} )?\b(${ID})\b`;
const THIS_ITEM = String.raw`\b(?:(?:this|that|the) ${THING}|it|this)\b`;
const CHANGE = String.raw`^(?:${IT}|(?:close|reopen|cancel|complete|finish|resolve|delete|remove|show|view|open|mark|move|set|make|put|bump|raise|lower|rename|retitle|(?:re|un)?assign|give|hand|label|tag|update|change|edit) (?:the \w+ (?:of|on|for) )?${IT}|(?:(?:add|leave|post|write|put|remove|drop) .{0,60})?\b(?:comment|note|label|tag)\b(?:.* (?:on|to|from|in|for))? ${IT})`;

/** In "SHOP-1 is not done, reopen it", only the second part asks for anything. */
const REMARK_THEN_REQUEST = new RegExp(
  String.raw`^${IT} ${anyOf(V.COPULAS)}(?:n['’]t)?\b[^,;.]{0,200}[,;.] (?:${anyOf(V.FILLERS, V.POLITE)} ){0,3}(${anyOf(V.CHANGE, V.REMOVE)}) it\b`,
  "i",
);

export function readWork(text: string, around: Surroundings, hasPreset: boolean): ChatRequest {
  const { project, rest } = splitProject(text, around);
  const made = readPlace(rest) ?? readCreation(rest) ?? readControl(rest, around);
  if (made) return { ...made, project };

  const [named] = match(text, THE_ITEM) ?? [];
  const marked = text
    .replace(new RegExp(named ? THE_ITEM : THIS_ITEM, "i"), IT)
    .replace(/^(comment|note):/i, `$1 on ${IT}:`)
    .replace(REMARK_THEN_REQUEST, `$1 ${IT}`);
  const isChange = match(marked, CHANGE) !== undefined;
  if (hasPreset && !isChange) return { ...newItem(rest.replace(/^(?:create|new)\b:?\s*/i, "")), project };
  if (!marked.includes(IT) || (!isChange && around.items.length === 0))
    throw new Unclear("Which item? Give its id, or make a new one.", [
      { label: "Create an item from this", text: `/work-item ${text}` },
    ]);
  const id = need(named?.toUpperCase() ?? around.focus.work_item, "Which item? Give its id, such as SHOP-12.");
  return need(
    readChange(marked, id),
    `What should change in ${id}? You can move, assign, label, rename, comment on or delete it, or set its priority.`,
  );
}
