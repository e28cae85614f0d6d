import * as V from "../../../knowledge/chat/vocabulary.ts";
import { type ChatRequest, Unclear } from "../requests.ts";
import {
  anyOf,
  brief,
  firstOf,
  ITEM_ID,
  match,
  NAME,
  need,
  type Surroundings,
  splitProject,
  unquoted,
} from "./words.ts";

const FILE = String.raw`("[^"]+"|(?<!\S)[^\s"]*[^\s".]\.[a-z0-9]{1,8}(?![\w/]))`;
const PERSON = String.raw`@?("[^"]+"|[^\s,]+@[^\s,]+\w|.+?)`;
const ROLE = String.raw`,? as (?:an? |the )?(owner|admin|member|viewer|\w+)\b`;

const RULED_OUT =
  /,? (?:(?:but|and) )?(?:not|rather than|instead of) (?:as )?(?:an? |the )?(?:owner|admin\w*|member|viewer)\b/gi;
const INVITATION = "(?:an? |the )?invit(?:e|ation)(?: link)?";
const EXCLUDES = `^${anyOf(V.EXCLUDE)} `;

/** One request for each file that came with the message. */
export function readAttachments(text: string, around: Surroundings): ChatRequest[] {
  const { project, rest } = splitProject(text, around);
  const [named] = match(rest, String.raw`\b(?:to|on|of|for|in) (?:(?:work )?item |ticket )?(${ITEM_ID.source})`) ?? [];
  const meansFocus = match(rest, String.raw`\b(?:to|on) (?:it|(?:the|this|that) (?:item|ticket|task))\b`);
  const item = named ?? (meansFocus ? need(around.focus.work_item, "Which item? Give its id.") : around.items[0]);
  if (match(rest, String.raw`^(?:list|show|which|what)\b`)) return [{ op: "attachment.list", item, project }];
  if (match(rest, String.raw`^(?:delete|remove|detach)\b`))
    throw new Unclear("`reeve attachments delete ID` deletes an attachment.");
  if (around.attachmentIds.length > 0)
    return around.attachmentIds.map((from) => ({ op: "attachment.add", from, item, project }));
  const [from] = match(rest, String.raw`\b(file_[a-z0-9]{8,})\b(?!\.\w)`) ?? [];
  if (from) return [{ op: "attachment.add", from, item, project }];
  const file = need(match(rest, FILE)?.[0], "Which file? Send it with the message.");
  return [{ op: "attachment.add", file: unquoted(file), item, project }];
}

export function readSharing(message: string, around: Surroundings, hasPreset: boolean): ChatRequest {
  const text = brief(message).replace(RULED_OUT, "");
  const [what, whom] =
    match(text, String.raw`^(?:un|stop )?shar(?:e|ing) (.*?) ?\b(?:with|from) ${PERSON}[.?]?$`) ??
    match(text, `^(?:give|grant|revoke|remove) ${PERSON}(?:'s)? access to (.+?)[.?]?$`)?.reverse() ??
    match(text, `${EXCLUDES}${PERSON} (?:from|off(?: of)?|out of) (.+?)[.?]?$`)?.reverse() ??
    [];
  if (whom) {
    const isThis = match(what ?? "", "^(?:|it|this|(?:this|the|our) (?:project|board))$");
    const [named] = match(what ?? "", `^(?:the )?(?:project )?(${NAME})(?: project)?$`) ?? [];
    if (!isThis && !named)
      throw new Unclear("Only a whole project can be shared. Say: /invite share PROJECT with PERSON");
    if (match(named ?? "", "^(?:team|org|organi[sz]ation)$"))
      throw new Unclear("`reeve members remove ID` takes someone out of the org. Or name a project to take them off.");
    const remove = match(text, "^(?:un|stop)", EXCLUDES) !== undefined;
    return { op: "project.share", person: unquoted(whom), remove, project: isThis ? undefined : unquoted(named ?? "") };
  }

  if (match(text, EXCLUDES)) throw new Unclear("Out of which project? Say: /invite unshare PROJECT from PERSON");
  const [stated] = match(text, ROLE) ?? [];
  const role =
    stated === undefined
      ? "member"
      : firstOf(stated, {
          owner: "owner",
          admin: "admin(?:istrator)?",
          member: "member",
          viewer: "viewer|reader|guest",
        });
  const { project, rest } = splitProject(text.replace(new RegExp(ROLE, "i"), ""), around);
  const verb = String.raw`(?:(?:${anyOf(V.INVITE)}|add|bring|loop|pull|put|include)\s+)${hasPreset ? "?" : ""}`;
  const where = "(?: (?:to|into|onto|on|in|aboard)(?: .*)?)?[.?!]?$";
  const [person] =
    match(
      rest,
      `^${anyOf(V.ADMIT)} ${INVITATION} (?:to|for) ${PERSON}${where}`,
      `^${anyOf(V.ADMIT)} ${PERSON} ${INVITATION}${where}`,
      `^${verb}${PERSON}${where}`,
    ) ?? [];
  if (person && /,| and /i.test(person)) throw new Unclear("That names several people. Invite one at a time.");
  return {
    op: "invite.create",
    person: unquoted(need(person, "Whom? Say: /invite NAME as member, or /invite share PROJECT with PERSON")),
    role: need(role, "In which role: owner, admin, member or viewer?"),
    project,
  };
}
