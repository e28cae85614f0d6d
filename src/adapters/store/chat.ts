import type { Conversation } from "../../domain/chat.ts";
import type { ChatStore } from "../../domain/ports/chat-store.ts";
import { key, required } from "./columns.ts";
import type { Database, Dialect } from "./dialect.ts";

interface Row {
  id: string;
  org_id: string;
  record: string;
}

export interface ChatTables {
  /** `project_id` is empty for a global chat. */
  conversations: Row & { project_id: string; kind: string; updated_at: number };
  conversation_members: { conversation_id: string; org_id: string; person_id: string };
  chat_messages: Row & { conversation_id: string; seq: number };
  chat_approvals: Row & { status: string };
  attachments: Row & { holder: string; created_at: number; content: Uint8Array };
}

export async function createChatTables(db: Database, { bytesType }: Dialect): Promise<void> {
  const table = (name: string): ReturnType<Database["schema"]["createTable"]> =>
    db.schema
      .createTable(name)
      .addColumn("id", "text", key)
      .addColumn("org_id", "text", required)
      .addColumn("record", "text", required);
  const index = (name: string, on: string, columns: string[]): Promise<void> =>
    db.schema.createIndex(name).on(on).columns(columns).execute();

  await table("conversations")
    .addColumn("project_id", "text", required)
    .addColumn("kind", "text", required)
    .addColumn("updated_at", "bigint", required)
    .execute();
  await index("conversations_by_time", "conversations", ["org_id", "updated_at"]);
  await db.schema
    .createTable("conversation_members")
    .addColumn("conversation_id", "text", required)
    .addColumn("org_id", "text", required)
    .addColumn("person_id", "text", required)
    .addPrimaryKeyConstraint("conversation_members_key", ["conversation_id", "person_id"])
    .execute();
  await table("chat_messages")
    .addColumn("conversation_id", "text", required)
    .addColumn("seq", "integer", required)
    .execute();
  await index("chat_messages_in_order", "chat_messages", ["conversation_id", "seq"]);
  await table("chat_approvals").addColumn("status", "text", required).execute();
  await table("attachments")
    .addColumn("holder", "text", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("content", bytesType, required)
    .execute();
  await index("attachments_by_holder", "attachments", ["org_id", "holder", "created_at"]);
}

const parsed = <Value>({ record }: { record: string }): Value => JSON.parse(record);

const rowOf = (value: { id: string }, orgId: string): Row => ({
  id: value.id,
  org_id: orgId,
  record: JSON.stringify(value),
});

export function chatStore(db: Database): ChatStore {
  const byId =
    <Value>(table: Exclude<keyof ChatTables, "conversation_members">) =>
    async (id: string): Promise<Value | undefined> => {
      const row = await db.selectFrom(table).select("record").where("id", "=", id).executeTakeFirst();
      return row && parsed<Value>(row);
    };

  async function upsert(conversation: Conversation): Promise<void> {
    const { orgId, projectId, kind, updatedAt } = conversation;
    const row = { ...rowOf(conversation, orgId), project_id: projectId ?? "", kind, updated_at: updatedAt };
    await db
      .insertInto("conversations")
      .values(row)
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ record: row.record, updated_at: updatedAt }))
      .execute();
  }

  return {
    conversation: byId("conversations"),
    message: byId("chat_messages"),
    approval: byId("chat_approvals"),
    attachment: byId("attachments"),

    async conversations({ orgId, personId, projectIds, kind, limit }) {
      let query = db
        .selectFrom("conversations")
        .select("record")
        .where("org_id", "=", orgId)
        .where((eb) =>
          eb.or([
            eb("kind", "not in", ["global", "group"]),
            eb.exists(
              eb
                .selectFrom("conversation_members")
                .select("person_id")
                .whereRef("conversation_id", "=", "conversations.id")
                .where("person_id", "=", personId),
            ),
          ]),
        );
      if (projectIds) query = query.where("project_id", "in", ["", ...projectIds]);
      if (kind) query = query.where("kind", "=", kind);
      return (await query.orderBy("updated_at", "desc").orderBy("id").limit(limit).execute()).map((row) => parsed(row));
    },

    async messages(conversationId, { after, before, limit }) {
      let query = db.selectFrom("chat_messages").select("record").where("conversation_id", "=", conversationId);
      if (before !== undefined) query = query.where("seq", "<", before);
      const rows =
        after === undefined
          ? (await query.orderBy("seq", "desc").limit(limit).execute()).reverse()
          : await query.where("seq", ">", after).orderBy("seq").limit(limit).execute();
      return rows.map((row) => parsed(row));
    },

    attachmentContent: async (id) =>
      (await db.selectFrom("attachments").select("content").where("id", "=", id).executeTakeFirst())?.content,

    async attachments(orgId, holder, limit) {
      const query = db
        .selectFrom("attachments")
        .select("record")
        .where("org_id", "=", orgId)
        .where("holder", "=", holder);
      return (await query.orderBy("created_at", "desc").orderBy("id").limit(limit).execute()).map((row) => parsed(row));
    },

    async saveConversation(conversation) {
      const { id, orgId, members } = conversation;
      await upsert(conversation);
      await db.deleteFrom("conversation_members").where("conversation_id", "=", id).execute();
      const rows = members.map((person) => ({ conversation_id: id, org_id: orgId, person_id: person }));
      if (rows.length > 0) await db.insertInto("conversation_members").values(rows).execute();
    },

    async addMessage(conversation, message) {
      const row = { ...rowOf(message, conversation.orgId), conversation_id: conversation.id, seq: message.seq };
      await db.insertInto("chat_messages").values(row).execute();
      await upsert({ ...conversation, updatedAt: message.at });
    },

    async addApproval(approval) {
      const row = { ...rowOf(approval, approval.orgId), status: approval.status };
      await db.insertInto("chat_approvals").values(row).execute();
    },

    async decideApproval(approval) {
      const { numUpdatedRows } = await db
        .updateTable("chat_approvals")
        .set({ status: approval.status, record: JSON.stringify(approval) })
        .where("id", "=", approval.id)
        .where("status", "=", "pending")
        .executeTakeFirst();
      return numUpdatedRows > 0;
    },

    async addAttachment(attachment, holder, content) {
      const row = { ...rowOf(attachment, attachment.orgId), holder, created_at: attachment.createdAt, content };
      await db.insertInto("attachments").values(row).execute();
    },

    async removeAttachment(id) {
      await db.deleteFrom("attachments").where("id", "=", id).execute();
    },
  };
}
