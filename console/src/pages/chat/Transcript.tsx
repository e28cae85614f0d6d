import { MessageSquare } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { ChatMessage, ChatUpdate, Conversation } from "../../../../src/domain/chat.ts";
import { queries, useRead, useStream } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Markdown } from "../../ui/Markdown.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Composer } from "./Composer.tsx";
import { Bubble, MessageBubble } from "./MessageBubble.tsx";

const PAGE = 60;

/** The answers that are being written, each until its message has been read from the server. */
function Writing({ conversation, messages }: { conversation: string; messages: ChatMessage[] }): ReactNode {
  const [after] = useState(messages.at(-1)?.seq ?? 0);
  const [drafts, setDrafts] = useState<Record<string, string>>({});
  useStream<ChatUpdate>(`/v1/chat/${conversation}/watch?after=${after}`, (updates) => {
    const pieces = updates.flatMap((update) => ("note" in update && update.note.type === "text" ? [update.note] : []));
    setDrafts((before) =>
      pieces.reduce((all, { thread, text }) => Object.assign(all, { [thread]: (all[thread] ?? "") + text }), {
        ...before,
      }),
    );
    const posted = updates.flatMap((update) =>
      "event" in update && update.event.type === "chat:message" ? [update.event.message] : [],
    );
    if (posted.length === 0) return;
    // An answer that fails is followed by a refusal with another id, and its draft must go too.
    const failed = posted.some(({ error }) => error);
    const stays = ([id]: [string, string]): boolean => !failed && !posted.some((message) => message.id === id);
    void queries
      .invalidateQueries({ queryKey: ["chat.messages"] })
      .then(() => setDrafts((before) => Object.fromEntries(Object.entries(before).filter(stays))));
  });
  return Object.entries(drafts)
    .filter(([id]) => !messages.some((message) => message.id === id))
    .map(([id, text]) => (
      <div key={id} aria-hidden data-writing>
        <Bubble aside={<span className="muted">writing…</span>}>
          <Markdown text={text} />
        </Bubble>
      </div>
    ));
}

export function Transcript({ conversation }: { conversation: Conversation }): ReactNode {
  const { id } = conversation;
  const { can } = useSession();
  const [before, setBefore] = useParam("before");
  const scroller = useRef<HTMLDivElement>(null);
  // Read again and again, since a card changes with its run or plan, and not with the conversation.
  const query = useRead("chat.messages", { id, limit: PAGE, before: Number(before) || undefined }, { live: true });
  const turnTo = (place: string): void => {
    setBefore(place);
    scroller.current?.scrollTo(0, 0);
  };

  const show = (messages: ChatMessage[]): ReactNode => {
    const lastWords = new Map(messages.filter(({ author }) => author === "person").map(({ by, seq }) => [by, seq]));
    return (
      <div className="chat-messages stack" role="log" aria-label="Messages">
        {messages.length === 0 && (
          <Empty icon={MessageSquare} title="No messages yet">
            Ask what is waiting, add a work item, or have one planned. Anything risky is proposed first, and waits for
            approval.
          </Empty>
        )}
        {messages.length === PAGE && (
          <Button variant="quiet" onPress={() => turnTo(String(messages[0]?.seq))}>
            Earlier messages
          </Button>
        )}
        {messages.map((message) => (
          <MessageBubble
            key={message.id}
            message={message}
            passed={before !== "" || (lastWords.get(message.by) ?? 0) > message.seq}
          />
        ))}
        {before ? (
          <Button variant="quiet" onPress={() => turnTo("")}>
            Back to the latest
          </Button>
        ) : (
          <Writing conversation={id} messages={messages} />
        )}
      </div>
    );
  };
  return (
    <div className="chat">
      <div className="chat-scroll" ref={scroller} tabIndex={0}>
        <Loaded query={query}>{show}</Loaded>
      </div>
      <div className="chat-foot">
        {can("work") ? (
          <Composer conversation={conversation} onSent={() => turnTo("")} />
        ) : (
          <p className="composer card muted">You can read this conversation, but not write in it.</p>
        )}
      </div>
    </div>
  );
}
