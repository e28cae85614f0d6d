import type { ChatStore } from "../../domain/ports/chat-store.ts";
import type { Database, Dialect } from "./dialect.ts";

export type ChatTables = object;

export async function createChatTables(_db: Database, _dialect: Dialect): Promise<void> {}

export function chatStore(_db: Database, _dialect: Dialect): ChatStore {
  return {};
}
