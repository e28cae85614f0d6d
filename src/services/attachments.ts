import { canSee } from "../domain/access.ts";
import type { Attachment } from "../domain/chat.ts";
import { present, ReeveError } from "../domain/errors.ts";
import { sha256 } from "../domain/json.ts";
import type { Transaction } from "../domain/ports/store.ts";
import type { Source } from "../domain/ports/workspace.ts";
import { appendTo } from "../engine/journal.ts";
import { canRead } from "../policy/chat-permissions.ts";
import { type Content, mediaTypeOf, readLocalFile, requireSize } from "./attachments-content.ts";
import { requireConversation } from "./chat/conversations.ts";
import { judge } from "./chat/judge.ts";
import type { Context } from "./context.ts";
import { loadItem } from "./items/records.ts";
import { ensureProject, projectRefFor } from "./project.ts";

export interface Holder {
  item?: string;
  project?: string;
  conversation?: string;
}

export interface Upload {
  name?: string;
  base64?: string;
  file?: string;
  /** Another attachment, to copy. */
  from?: string;
}

type Place = Pick<Attachment, "projectId" | "itemId" | "conversationId"> & { holder: string; source?: Source };

async function placeOf(context: Context, { item, project, conversation }: Holder): Promise<Place> {
  const { store, principal } = context;
  if ([item, project, conversation].filter((given) => given !== undefined).length !== 1)
    throw new ReeveError("invalid", "An attachment needs a scope. Give exactly one of: item, project, conversation.");
  if (item !== undefined) {
    const { id, projectId } = await loadItem(store.read, principal, item);
    return { holder: id, itemId: id, projectId };
  }
  if (conversation !== undefined) {
    const { id, projectId } = await requireConversation(store.read, principal, conversation);
    return { holder: id, conversationId: id, projectId };
  }
  const { id, source } = await projectRefFor(context, project);
  return { holder: id, projectId: id, source };
}

export async function requireAttachment({ store, principal }: Context, id: string): Promise<Attachment> {
  const found = await store.read.chat.attachment(id);
  const conversation = found?.conversationId && (await store.read.chat.conversation(found.conversationId));
  if (found && canSee(principal, found) && (!conversation || canRead(principal, conversation))) return found;
  throw new ReeveError("not_found", `There is no attachment "${id}".`);
}

export async function readAttachment(context: Context, id: string): Promise<Attachment & { content: Buffer }> {
  const attachment = await requireAttachment(context, id);
  return { ...attachment, content: Buffer.from(present(await context.store.read.chat.attachmentContent(id), id)) };
}

export async function contentOf(context: Context, { name, base64, file, from }: Upload): Promise<Content> {
  if ([base64, file, from].filter((given) => given !== undefined).length !== 1)
    throw new ReeveError("invalid", "Give exactly one of: file, base64, from.");
  if (from !== undefined) return readAttachment(context, from);
  if (file !== undefined) return readLocalFile(context.workingFolder, file);
  if (name === undefined) throw new ReeveError("invalid", "Give a name with base64.");
  return { name, content: Buffer.from(base64 ?? "", "base64") };
}

async function recordChange(
  context: Context,
  tx: Transaction,
  attachment: Attachment,
  verb: "add" | "delete",
): Promise<void> {
  const { id, orgId, projectId, itemId, conversationId, bytes, sha256 } = attachment;
  const event = { type: `attachment:${verb}`, by: context.principal.id, itemId, conversationId, bytes, sha256 };
  await appendTo(tx, id, { orgId, projectId: projectId ?? "" }, [{ at: context.clock.now(), event }]);
}

export async function addAttachment(context: Context, input: Holder & Upload): Promise<Attachment> {
  const { committer, clock, principal, redactor, chat } = context;
  const { holder, source, ...place } = await placeOf(context, input);
  const given = await contentOf(context, input);
  const name = redactor.text(input.name ?? given.name);
  requireSize(name, given.content.length);
  const mediaType = mediaTypeOf(given.content);
  const content = mediaType === "text/plain" ? Buffer.from(redactor.text(given.content.toString())) : given.content;
  const facts = { name, mediaType, bytes: content.length };

  const { decision, rules } = await judge(context, {
    action: "attachments.add",
    projectId: place.projectId,
    conversationId: place.conversationId ?? chat?.conversationId,
    attachment: facts,
    risk: "medium",
  });
  if (decision === "deny") throw new ReeveError("denied", `Policy denies this attachment: ${rules.join("; ")}`);
  // Chat has put such a file to a person before it comes here.
  if (decision === "review" && !chat)
    throw new ReeveError(
      "denied",
      `Policy wants a person to approve this attachment (${rules.join("; ")}). Ask in chat, with /attach.`,
    );

  const attachment: Attachment = {
    id: context.newId("file"),
    orgId: principal.orgId,
    ...place,
    ...facts,
    image: mediaType.startsWith("image/"),
    sha256: sha256(content),
    createdBy: principal.id,
    createdAt: clock.now(),
  };
  const save = async (tx: Transaction): Promise<void> => {
    if (place.projectId)
      await ensureProject(tx, principal.orgId, { id: place.projectId, source }, attachment.createdAt);
    await tx.chat.addAttachment(attachment, holder, content);
    await recordChange(context, tx, attachment, "add");
  };
  await committer.commit(save, { flush: true });
  return attachment;
}

export async function listAttachments(
  context: Context,
  { limit, ...on }: Holder & { limit: number },
): Promise<Attachment[]> {
  return context.store.read.chat.attachments(context.principal.orgId, (await placeOf(context, on)).holder, limit);
}

export async function deleteAttachment(context: Context, id: string): Promise<Attachment> {
  const { committer, principal } = context;
  const attachment = await requireAttachment(context, id);
  if (attachment.createdBy !== principal.id && !principal.scopes.includes("admin"))
    throw new ReeveError("denied", `Only the person who added ${attachment.name}, or an admin, may delete it.`);
  const remove = async (tx: Transaction): Promise<void> => {
    await tx.chat.removeAttachment(id);
    await recordChange(context, tx, attachment, "delete");
  };
  await committer.commit(remove, { flush: true });
  return attachment;
}
