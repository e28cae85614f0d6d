import type { Attachment, ChatMessage, ChatUpdate, ConversationView, StructuredPayload } from "../../../domain/chat.ts";
import { isWorking } from "../../../domain/execution-control.ts";
import type { attachmentActions, chatActions } from "../../../services/actions/chat.ts";
import { EXIT, EXIT_OF_ERROR, exitOfRun } from "../exit.ts";
import { follow } from "../follow.ts";
import { renderItemLine } from "../render/items.ts";
import { renderValue } from "../render/lists.ts";
import { commands, labelled, renderUsage, table, timeOf } from "../render/parts.ts";
import { renderPlan } from "../render/plan.ts";
import { renderRun } from "../render/run.ts";
import type { Session } from "../session.ts";
import { colour, indent, safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

function renderCard(payload: StructuredPayload): string | undefined {
  if (payload.card_kind === "work_item") return indent(renderItemLine(payload.item));
  if (payload.card_kind === "plan") return renderPlan(payload.plan);
  if (payload.card_kind === undefined) return undefined;
  const { run, control } = payload;
  return labelled([
    [run.id, control.label],
    ["Why", payload.card_kind === "recovery" ? safe(payload.reason) : undefined],
    ["Actions", control.actions.join(", ")],
  ]);
}

function renderApproval({ approval }: StructuredPayload): string | undefined {
  if (!approval) return undefined;
  const { id, status, decidedBy = "", action, input } = approval;
  if (status !== "pending") return colour.dim(`  ${status} by ${safe(decidedBy)}`);
  const next = commands([
    ["Approve", `chat decide ${id} approve`],
    ["Decline", `chat decide ${id} decline`],
  ]);
  return `${indent(safe(`${action} ${JSON.stringify(input)}`))}\n${next}`;
}

function renderBody({ text, conversationId, attachments, usage, structured_payload: payload }: ChatMessage): string {
  return [
    safe(text),
    ...attachments.map(({ id, name }) => `  ${id}  ${safe(name)}`),
    renderCard(payload),
    renderApproval(payload),
    ...(payload.choices ?? []).map(
      ({ id, label }) => `  ${safe(label)}\n    ${colour.dim(`reeve chat send --id ${conversationId} --choice ${id}`)}`,
    ),
    usage && colour.dim(renderUsage(usage)),
  ]
    .filter(Boolean)
    .join("\n");
}

function renderMessage(message: ChatMessage): string {
  const who = message.author === "reeve" ? "Reeve" : safe(message.by);
  return `${colour.bold(who)} ${colour.dim(timeOf(message.at))}\n${indent(renderBody(message))}`;
}

function exitOf({ error, structured_payload: { approval, choices } }: ChatMessage): number {
  if (error) return EXIT_OF_ERROR[error];
  return approval?.status === "pending" || choices ? EXIT.waiting : EXIT.done;
}

/** This process drives the run that a reply started, so it stays until the run ends or needs a person. */
async function settle(
  session: Session,
  reply: ChatMessage,
  text: string,
): Promise<{ reply: ChatMessage; exit: number }> {
  const { reeve, terminal } = session;
  const payload = reply.structured_payload;
  if (payload.card_kind !== "run" || reply.error || reply.model || !isWorking(payload.run.status)) {
    terminal.show(renderBody({ ...reply, text }));
    return { reply, exit: exitOf(reply) };
  }
  terminal.show(safe(text));
  const run = await follow(session, await reeve.runs.show({ id: payload.run.id }));
  const [now = reply] = await reeve.chat.messages({ id: reply.conversationId, after: reply.seq - 1, limit: 1 });
  const card = now.structured_payload;
  terminal.show(
    card.card_kind === "plan"
      ? `${renderPlan(card.plan)}\n${commands([["Start", `chat send "/run ${card.plan.id}"`]])}`
      : renderRun(run),
  );
  return { reply: now, exit: exitOfRun(run) };
}

async function showReplies(
  session: Session,
  result: { replies: ChatMessage[] },
  streamed = new Map<string, string>(),
): Promise<number> {
  const settled = [];
  for (const reply of result.replies) {
    const said = streamed.get(reply.id)?.trim();
    if (said !== undefined)
      process.stdout.write(
        `${safe(reply.text.startsWith(said) ? reply.text.slice(said.length) : `\n${reply.text}`)}\n`,
      );
    settled.push(await settle(session, reply, said === undefined ? reply.text : ""));
  }
  if (session.terminal.json)
    session.terminal.result({ ...result, replies: settled.map(({ reply }) => reply) }, () => "");
  return settled.find(({ exit }) => exit !== EXIT.done)?.exit ?? EXIT.done;
}

async function stream(updates: AsyncIterable<ChatUpdate>, streamed: Map<string, string>): Promise<void> {
  for await (const update of updates) {
    if (!("note" in update) || update.note.type !== "text") continue;
    const { thread, text } = update.note;
    streamed.set(thread, (streamed.get(thread) ?? "") + text);
    process.stdout.write(safe(text));
  }
}

function renderConversation({ id, kind, title, members, agents }: ConversationView): string {
  return labelled([
    [id, `${safe(title)} (${kind})`],
    ["People", kind === "group" ? safe(members.join(", ")) : undefined],
    ["Agents", safe(agents.join(", "))],
  ]);
}

export const chatPresenters: Presenters<typeof chatActions> = {
  async send(session, call, input) {
    const { reeve, terminal } = session;
    if (terminal.json) return showReplies(session, await call());
    const id = typeof input.id === "string" ? input.id : (await reeve.chat.open()).id;
    const [latest] = await reeve.chat.messages({ id, limit: 1 });
    const updates = await reeve.chat.watch({ id, after: latest?.seq });
    const streamed = new Map<string, string>();
    const [exchange] = await Promise.all([call().finally(() => updates.return(undefined)), stream(updates, streamed)]);
    return showReplies(session, exchange, streamed);
  },
  async decide(session, call) {
    const decided = await call();
    const exit = await showReplies(session, decided);
    const holdsSecret = ["invites.create", "orgs.create"].includes(decided.approval.action);
    if (holdsSecret && decided.result !== undefined) session.terminal.show(renderValue(decided.result));
    return exit;
  },
  open: printed(renderConversation),
  list: printed((conversations) =>
    conversations.length === 0
      ? "No conversations yet."
      : table(
          ["ID", "KIND", "LATEST", "TITLE"],
          conversations.map(({ id, kind, updatedAt, title }) => [id, kind, timeOf(updatedAt), safe(title)]),
        ),
  ),
  messages: printed((messages) => messages.map(renderMessage).join("\n\n") || "No messages yet."),
  async watch({ terminal }, call) {
    const updates = await call();
    const messages: ChatMessage[] = [];
    const stop = (): void => void updates.return(undefined);
    // Nothing else keeps the process alive on a quiet conversation.
    const alive = setInterval(() => {}, 1 << 30);
    process.once("SIGINT", stop);
    try {
      for await (const update of updates) {
        if ("note" in update || update.event.type !== "chat:message") continue;
        messages.push(update.event.message);
        terminal.show(`${renderMessage(update.event.message)}\n`);
      }
    } finally {
      clearInterval(alive);
      process.off("SIGINT", stop);
    }
    if (terminal.json) terminal.result(messages, () => "");
    return EXIT.done;
  },
  join: printed(renderConversation),
  leave: printed(renderConversation),
  route: printed((candidates) =>
    table(
      ["CATEGORY", "CONFIDENCE", "RISK", "NEEDS"],
      candidates.map(({ category, confidence, risk, requiresApproval, requiresClarification }) => [
        category,
        confidence.toFixed(2),
        risk,
        [requiresApproval && "approval", requiresClarification && "clarification"].filter(Boolean).join(", "),
      ]),
    ),
  ),
};

function renderAttachments(attachments: readonly Attachment[]): string {
  const rows = attachments.map(({ id, mediaType, bytes, name }) => [id, mediaType, String(bytes), safe(name)]);
  return rows.length === 0 ? "No attachments." : table(["ID", "TYPE", "BYTES", "NAME"], rows);
}

export const attachmentPresenters: Presenters<typeof attachmentActions> = {
  add: printed((attachment) => renderAttachments([attachment])),
  list: printed(renderAttachments),
  async read({ terminal }, call) {
    const file = await call();
    const content = Buffer.from(file.base64, "base64");
    if (!terminal.json && !process.stdout.isTTY) process.stdout.write(content);
    else
      terminal.result(file, () =>
        file.mediaType === "text/plain"
          ? safe(content.toString())
          : `It is ${file.mediaType}. Redirect the output to a file.`,
      );
    return EXIT.done;
  },
  delete: printed(({ name }) => `Erased ${safe(name)}.`),
};
