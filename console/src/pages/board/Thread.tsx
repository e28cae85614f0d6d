import { type ReactNode, useState } from "react";
import type { ItemDetail } from "../../../../src/domain/items.ts";
import { isBelow } from "../../../../src/domain/trust.ts";
import { useAction } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Form, TextInput } from "../../ui/forms.tsx";
import { Section } from "../../ui/layout.tsx";
import { Markdown } from "../../ui/Markdown.tsx";
import { Time, TrustBadge } from "../../ui/values.tsx";
import { STATUS_NAMES } from "./words.ts";

/** By item, so that closing the drawer loses nothing. */
const drafts = new Map<string, string>();

/** Nothing for what the thread shows in another way. */
function sentenceOf(event: ItemDetail["history"][number]): string | undefined {
  switch (event.type) {
    case "item:create":
      return "added the item";
    case "item:update":
      return `changed the ${Object.keys(event.content).join(", ")}`;
    case "item:move":
      return event.from === event.to ? undefined : `moved it to ${STATUS_NAMES[event.to]}`;
    case "item:depend":
      return `made it wait for ${event.on}`;
    case "item:undepend":
      return `stopped it waiting for ${event.on}`;
    default:
      return undefined;
  }
}

export function Thread({ item: { id, comments, history, runs } }: { item: ItemDetail }): ReactNode {
  const { can } = useSession();
  const [text, setText] = useState(drafts.get(id) ?? "");
  const comment = useAction("items.comment", { inline: true });
  const write = (draft: string): void => {
    drafts.set(id, draft);
    setText(draft);
  };

  const events = history.flatMap((event) => {
    const sentence = sentenceOf(event);
    const by = runs.some((run) => run.id === event.by) ? "A run" : event.by;
    const node = (
      <li key={event.seq} className="muted">
        {by} {sentence} · <Time at={event.at} />
      </li>
    );
    return sentence ? [{ at: event.at, node }] : [];
  });
  const said = comments.map(({ id: key, by, author, at, label, text: words }) => ({
    at,
    node: (
      <li key={key} className="card stack tight">
        <div className="row">
          <strong className="truncate">{author ? `${author} (imported)` : by}</strong>
          <Time at={at} />
          {isBelow(label.trust, "standard") && <TrustBadge trust={label.trust} />}
        </div>
        <Markdown text={words} />
      </li>
    ),
  }));

  return (
    <Section title="Thread">
      <ol className="item-thread stack tight">
        {[...events, ...said].sort((a, b) => a.at - b.at).map(({ node }) => node)}
      </ol>
      {can("work") && (
        <Form
          onSubmit={() => comment.isPending || comment.mutate({ id, text }, { onSuccess: () => write("") })}
          error={comment.error}
        >
          <TextInput
            label="Comment"
            hideLabel
            placeholder="Write a comment. Agents that work on this item read it."
            rows={3}
            value={text}
            onChange={write}
            isReadOnly={comment.isPending}
          />
          <div className="row end">
            <Button type="submit" isDisabled={text.trim() === ""} isPending={comment.isPending}>
              Comment
            </Button>
          </div>
        </Form>
      )}
    </Section>
  );
}
