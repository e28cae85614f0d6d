import type { Choice, Conversation, Exchange, StoredMessage } from "../../domain/chat.ts";
import { CHAT_PRESETS, type ChatActionCandidate, type ChatCategory } from "../../domain/chat-routing.ts";
import { ReeveError } from "../../domain/errors.ts";
import { routeMessage } from "../../knowledge/chat/router.ts";
import { requireAttachment } from "../attachments.ts";
import type { Context } from "../context.ts";
import { answer } from "./answer.ts";
import { type Turn, turnOf } from "./command.ts";
import { openConversation, requireConversation } from "./conversations.ts";
import { audited, govern } from "./govern.ts";
import { isShownTo, messageFor, post } from "./messages.ts";
import { readAgent, readTool } from "./read/agents.ts";
import { readPlanning, readStart } from "./read/execution.ts";
import { readAttachments, readSharing } from "./read/sharing.ts";
import { type Surroundings, withoutCourtesy } from "./read/words.ts";
import { readWork } from "./read/work.ts";
import { postReply, type Reply, refusalOf } from "./replies.ts";
import { type ChatRequest, Unclear } from "./requests.ts";
import { surroundingsOf } from "./surroundings.ts";

const MAX_READINGS_OFFERED = 3;

export interface Sending {
  text?: string;
  id?: string;
  attachments?: string[];
  choice?: string;
  project?: string;
}

type Reader = (text: string, around: Surroundings, hasPreset: boolean) => ChatRequest | ChatRequest[];

const READERS: Record<Exclude<ChatCategory, "read_synthesis">, Reader> = {
  work_management: readWork,
  agent_management: readAgent,
  execution_planning: readPlanning,
  execution_start: readStart,
  mcp_tool: readTool,
  attachment: readAttachments,
  invite_share: readSharing,
};

function whichReading(text: string, candidates: readonly ChatActionCandidate[]): Unclear {
  const categories = new Set<ChatCategory>(
    candidates.slice(0, MAX_READINGS_OFFERED).map(({ category }) => category),
  ).add("read_synthesis");
  const presets = [...categories].flatMap((each) => CHAT_PRESETS.find(({ category }) => category === each) ?? []);
  return new Unclear(
    "I am not sure what you would like. Which is it?",
    presets.map(({ preset, hint }) => ({ label: hint, text: `${preset} ${text}` })),
  );
}

async function* respond(turn: Turn, project: string | undefined): AsyncGenerator<Reply> {
  const candidates = routeMessage(turn.message.text);
  const [best] = candidates;
  if (!best || best.category === "read_synthesis") {
    yield await answer(turn, best?.text ?? turn.message.text, project);
    return;
  }
  const { category, preset, text } = best;
  const around = await surroundingsOf(turn);
  const requests = await audited(turn, category, async () => {
    // With a preset the category is certain, and its reader asks a better question.
    if (best.requiresClarification && !preset) throw whichReading(text, candidates);
    return [READERS[category](preset ? text : withoutCourtesy(text), around, preset !== undefined)].flat();
  });
  for (const request of requests) yield await govern(turn, { ...request, project: request.project ?? project });
}

async function choiceIn(
  context: Context,
  { id }: Conversation,
  choiceId: string,
): Promise<Choice & Pick<StoredMessage, "attachmentIds">> {
  const { chat } = context.store.read;
  const question = await chat.message(choiceId.replace(/\.\d+$/, ""));
  const isOffered = question?.conversationId === id && isShownTo(context.principal, question);
  const choice = isOffered ? question.choices?.find((each) => each.id === choiceId) : undefined;
  if (!choice) throw new ReeveError("not_found", `There is no choice "${choiceId}" in this conversation.`);
  return { ...choice, attachmentIds: (await chat.message(question?.replyTo ?? ""))?.attachmentIds };
}

/** A request that is refused or unclear is still an exchange: the reply says why. */
export async function sendMessage(caller: Context, sending: Sending): Promise<Exchange> {
  const { store, principal } = caller;
  if (sending.text === undefined && sending.choice === undefined)
    throw new ReeveError("invalid", "Give a text, or a choice.");
  const conversation = await (sending.id === undefined
    ? openConversation(caller, {})
    : requireConversation(store.read, principal, sending.id));
  const choice = sending.choice === undefined ? undefined : await choiceIn(caller, conversation, sending.choice);
  const attachmentIds = sending.attachments ?? choice?.attachmentIds;
  for (const id of attachmentIds ?? []) {
    if ((await requireAttachment(caller, id)).conversationId !== conversation.id)
      throw new ReeveError("invalid", `${id} is not in this conversation. Add it there first.`);
  }

  const message = await post(caller, {
    id: caller.newId("message"),
    conversationId: conversation.id,
    author: "person",
    text: choice?.text ?? sending.text ?? "",
    label: { trust: principal.trust, sources: [`user:${principal.id}`] },
    projectIds: [],
    attachmentIds,
  });
  const turn = turnOf(caller, conversation, message);
  const replies: StoredMessage[] = [];
  try {
    for await (const reply of respond(turn, choice?.projectId ?? sending.project))
      replies.push(await postReply(turn, reply));
  } catch (error) {
    if (!(error instanceof ReeveError)) throw error;
    replies.push(await postReply(turn, refusalOf(error)));
  }
  return {
    conversationId: conversation.id,
    message: await messageFor(caller, message),
    replies: await Promise.all(replies.map((reply) => messageFor(caller, reply))),
  };
}
