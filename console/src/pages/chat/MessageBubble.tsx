import { Paperclip } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { Attachment, ChatMessage, Choice } from "../../../../src/domain/chat.ts";
import { useAction } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Markdown } from "../../ui/Markdown.tsx";
import { cost, Time } from "../../ui/values.tsx";
import { LiveCard } from "./cards.tsx";
import { Proposal } from "./Proposal.tsx";

/** Without a person, it is Reeve's. */
export function Bubble({
  person,
  aside,
  children,
}: {
  person?: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <article className="message" aria-label={`From ${person ?? "Reeve"}`} tabIndex={-1} data-row>
      {person ? (
        <span className="message-avatar" aria-hidden>
          {[...person][0]}
        </span>
      ) : (
        <img className="message-avatar" src="/icon.svg" alt="" />
      )}
      <div className="stack grow">
        <div className="row">
          <strong>{person ?? "Reeve"}</strong>
          {aside}
        </div>
        {children}
      </div>
    </article>
  );
}

function Attached({ file: { id, name, image, bytes } }: { file: Attachment }): ReactNode {
  const href = `/v1/attachments/${id}/content`;
  return (
    <a className="row" href={href} download={name}>
      {image ? (
        <img className="message-image" src={href} alt={name} loading="lazy" />
      ) : (
        <>
          <Paperclip size={14} aria-hidden />
          <span className="truncate">{name}</span>
          <span className="muted nowrap">{Math.ceil(bytes / 1024).toLocaleString()} kB</span>
        </>
      )}
    </a>
  );
}

function Choices({ choices, conversation }: { choices: Choice[]; conversation: string }): ReactNode {
  const send = useAction("chat.send");
  return (
    <div className="row wrap">
      {choices.map(({ id, label }) => (
        <Button
          key={id}
          className="message-choice"
          isPending={send.isPending}
          onPress={() => send.mutate({ id: conversation, choice: id })}
        >
          {label}
        </Button>
      ))}
    </div>
  );
}

interface Props {
  message: ChatMessage;
  /** Whether the person whom it answers has written since, so that its choices are out of date. */
  passed: boolean;
}

export const MessageBubble = memo(function MessageBubble({ message, passed }: Props): ReactNode {
  const { can } = useSession();
  const {
    author,
    by,
    at,
    text,
    error,
    model,
    usage,
    attachments,
    conversationId,
    structured_payload: payload,
  } = message;
  const { choices, approval, withheld } = payload;
  const aside = (
    <>
      <Time at={at} />
      {model && (
        <span className="muted truncate">
          {model}
          {usage && `, ${cost(usage)}`}
        </span>
      )}
    </>
  );
  return (
    <Bubble person={author === "person" ? by : undefined} aside={aside}>
      {author === "person" && <p className="prewrap">{text}</p>}
      {author === "reeve" &&
        !approval &&
        (error ? (
          <p className="note prewrap" data-tone="danger">
            {text}
          </p>
        ) : (
          <Markdown text={text} />
        ))}
      {attachments.length > 0 && (
        <div className="row wrap">
          {attachments.map((file) => (
            <Attached key={file.id} file={file} />
          ))}
        </div>
      )}
      {payload.card_kind && <LiveCard card={payload} conversation={conversationId} />}
      {withheld && <p className="muted">What this was about is gone, or is not shared with you.</p>}
      {approval && <Proposal approval={approval} />}
      {choices && !passed && can("work") && <Choices choices={choices} conversation={conversationId} />}
    </Bubble>
  );
});
