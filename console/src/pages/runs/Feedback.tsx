import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { isActive } from "../../../../src/domain/execution-control.ts";
import { plural } from "../../../../src/domain/text.ts";
import type { RunView } from "../../../../src/domain/views.ts";
import { useAction } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { FormDialog } from "../../ui/FormDialog.tsx";
import { TextInput } from "../../ui/forms.tsx";
import { Prompt } from "../../ui/overlays.tsx";
import { NO_COMMENTS, type Review, reviewInWords, writtenLines } from "./review-comments.tsx";

export function AnotherPass({
  id,
  review,
  onChange,
}: {
  id: string;
  review: Review;
  onChange(review: Review): void;
}): ReactNode {
  const [, navigate] = useLocation();
  const [open, setOpen] = useState(false);
  const revise = useAction("runs.revise", { inline: true, done: "The agent has your comments." });
  const lines = writtenLines(review);
  const onSuccess = (): void => {
    onChange(NO_COMMENTS);
    navigate(links.run(id));
  };
  return (
    <>
      <Button onPress={() => setOpen(true)}>Request changes{lines.length > 0 && ` (${lines.length})`}</Button>
      {open && (
        <FormDialog
          title="Send it back for another pass"
          submit="Send back"
          saving={revise}
          onClose={() => setOpen(false)}
          onSubmit={() => revise.mutate({ id, feedback: reviewInWords(review) }, { onSuccess })}
        >
          <TextInput
            label="What should change?"
            hint="The agent works under the same grant, and the checks run again."
            rows={4}
            value={review.general}
            onChange={(general) => onChange({ ...review, general })}
            isRequired={lines.length === 0}
            autoFocus
          />
          {lines.length > 0 && <strong>With {plural(lines.length, "line comment")}</strong>}
          {lines.map(([place, { text }]) => (
            <p key={place} className="prewrap">
              <code>{place}</code> {text}
            </p>
          ))}
        </FormDialog>
      )}
    </>
  );
}

export function Teach({ run }: { run: RunView }): ReactNode {
  const { can } = useSession();
  const [open, setOpen] = useState(false);
  const correct = useAction("runs.correct", {
    inline: true,
    done: "Noted. Anything that is proposed will wait under Behaviors.",
  });
  if (!can("decide") || isActive(run.status) || run.agents.length === 0) return null;
  return (
    <>
      <Button variant="quiet" onPress={() => setOpen(true)}>
        Teach a correction
      </Button>
      {open && (
        <Prompt
          title="Teach a correction"
          field={{ label: "What should it have done differently?" }}
          submit="Teach"
          onSubmit={(correction) => correct.mutateAsync({ id: run.id, correction })}
          onClose={() => setOpen(false)}
        >
          <p className="muted">
            This run stays as it is. The Strategist may propose a behavior for later runs, which a person must approve.
          </p>
          {run.corrections.length > 0 && (
            <p className="prewrap">{run.corrections.map(({ by, text }) => `${by} has said: ${text}`).join("\n")}</p>
          )}
        </Prompt>
      )}
    </>
  );
}
