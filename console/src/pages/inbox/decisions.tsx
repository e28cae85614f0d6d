import { type ReactNode, useState } from "react";
import type { Amendment, InboxEntry } from "../../../../src/domain/inbox.ts";
import { revealHidden } from "../../../../src/domain/text.ts";
import { useAction } from "../../api/hooks.ts";
import { Button } from "../../ui/controls.tsx";
import { Form, TextInput } from "../../ui/forms.tsx";
import { Prompt } from "../../ui/overlays.tsx";
import { Codes } from "./call-parts.tsx";

const ADDS: Record<keyof Amendment, string> = {
  write: "changing",
  commands: "running",
  tools: "any call to",
  hosts: "reaching",
  values: "sending to",
};

/** A decided card leaves and the next slides under the pointer, so the second half of a double click must not count. */
function once(decide: () => void): (event: { detail: number }) => void {
  return ({ detail }) => detail < 2 && decide();
}

function Deny({ id, label }: { id: string; label: string }): ReactNode {
  const [asking, setAsking] = useState(false);
  const deny = useAction("inbox.deny", { inline: true, done: "The agent has been told no." });
  return (
    <>
      <Button variant="danger" onPress={() => setAsking(true)}>
        {label}
      </Button>
      {asking && (
        <Prompt
          title={`${label} this request`}
          field={{ label: "A reason, for the agent to read (optional)", optional: true }}
          submit={label}
          danger
          onSubmit={(reason) => deny.mutateAsync({ id, reason: reason.trim() || undefined })}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}

export function Allow({ entry, approved }: { entry: InboxEntry; approved: boolean }): ReactNode {
  const { id } = entry;
  const approve = useAction("inbox.approve", { done: "Your approval is recorded." });
  const amendment = "amendment" in entry ? entry.amendment : undefined;
  const adds = (Object.keys(ADDS) as (keyof Amendment)[]).filter((kind) => amendment?.[kind]?.length);
  return (
    <>
      <div className="row wrap decisions">
        {!approved && (
          <Button variant="primary" isPending={approve.isPending} onClick={once(() => approve.mutate({ id }))}>
            {entry.call ? "Allow once" : "Let it go on"}
          </Button>
        )}
        {!approved && amendment && (
          <Button isPending={approve.isPending} onClick={once(() => approve.mutate({ id, amend: true }))}>
            Allow for this run
          </Button>
        )}
        <Deny id={id} label="Deny" />
      </div>
      {adds.map((kind) => (
        <p key={kind} className="muted">
          Allowing for this run also covers {ADDS[kind]} <Codes values={amendment?.[kind] ?? []} />
        </p>
      ))}
    </>
  );
}

export function Answer({ id, choices = [] }: { id: string; choices?: string[] }): ReactNode {
  const [text, setText] = useState("");
  const answer = useAction("inbox.answer", { inline: true, done: "Your answer was sent." });
  return (
    <>
      {choices.length > 0 && (
        <div className="row wrap decisions choices">
          {[...new Set(choices)].map((choice) => (
            <Button key={choice} isPending={answer.isPending} onPress={() => answer.mutate({ id, text: choice })}>
              {revealHidden(choice)}
            </Button>
          ))}
        </div>
      )}
      <Form onSubmit={() => answer.mutate({ id, text })} error={answer.error}>
        <TextInput
          label={choices.length > 0 ? "Or in your own words" : "Your answer"}
          rows={2}
          value={text}
          onChange={setText}
          isRequired
        />
        <div className="row wrap decisions">
          <Button type="submit" variant="primary" isPending={answer.isPending}>
            Send answer
          </Button>
          <Deny id={id} label="Decline" />
        </div>
      </Form>
    </>
  );
}

const RESOLUTIONS = [
  ["happened", "It happened"],
  ["retry", "Run it again"],
  ["give_up", "Give up"],
] as const;

/** None is the primary button: only the person can know which is true. */
export function Resolve({ id }: { id: string }): ReactNode {
  const resolve = useAction("inbox.resolve", { done: "The call is settled." });
  return (
    <>
      <p className="muted">Look at the other system first. If the call did happen, running it again does it twice.</p>
      <div className="row wrap decisions">
        {RESOLUTIONS.map(([outcome, label]) => (
          <Button
            key={outcome}
            variant={outcome === "give_up" ? "danger" : undefined}
            isPending={resolve.isPending}
            onClick={once(() => resolve.mutate({ id, outcome }))}
          >
            {label}
          </Button>
        ))}
      </div>
    </>
  );
}
