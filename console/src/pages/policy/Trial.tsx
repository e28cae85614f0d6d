import { type ReactNode, useState } from "react";
import type { StoredLayer } from "../../../../src/domain/policy.ts";
import { plural } from "../../../../src/domain/text.ts";
import { useAction } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Check, Choice, Form, TextInput } from "../../ui/forms.tsx";
import { Table } from "../../ui/layout.tsx";
import { EXAMPLE, LAYER_OPTIONS, Outcome } from "./parts.tsx";

const MAX_SHOWN = 200;

export function Trial({ text, onText }: { text: string; onText(text: string): void }): ReactNode {
  const { project } = useSession();
  const trial = useAction("policy.test", { inline: true });
  const [layer, setLayer] = useState<StoredLayer>(project ? "project" : "org");
  const [add, setAdd] = useState(true);
  const { runs = 0, calls = 0, changes } = trial.data ?? {};
  return (
    <div className="stack loose">
      <Form
        error={trial.error}
        onSubmit={() => trial.mutate({ text, layer, add, project: layer === "project" ? project?.id : undefined })}
      >
        <p className="muted">
          Replay the calls of recent runs under a draft, to see what it would change. Nothing is saved.
        </p>
        <TextInput label="Draft rules" rows={8} mono isRequired placeholder={EXAMPLE} value={text} onChange={onText} />
        <Choice<StoredLayer> label="Layer" options={LAYER_OPTIONS} value={layer} onChange={setLayer} />
        <Check label="Keep that layer's present rules too" value={add} onChange={setAdd} />
        <div className="row">
          <Button type="submit" variant="primary" isPending={trial.isPending}>
            Test the draft
          </Button>
        </div>
      </Form>
      {changes && (
        <div className="stack tight">
          <p role="status">
            <strong>
              {changes.length} of {plural(calls, "call")} in {plural(runs, "run")} would change.
            </strong>
            {changes.length > MAX_SHOWN && ` These are the first ${MAX_SHOWN}.`}
          </p>
          {changes.length > 0 && (
            <Table
              label="Calls that would change"
              rows={changes.slice(0, MAX_SHOWN)}
              keyOf={({ runId, callId }) => runId + callId}
              hrefOf={({ runId }) => links.run(runId)}
              columns={[
                {
                  title: "Call",
                  kind: "main",
                  cell: ({ tool, args }) => (
                    <>
                      {tool} <span className="mono muted">{JSON.stringify(args).slice(0, 200)}</span>
                    </>
                  ),
                },
                { title: "Now", cell: ({ from }) => <Outcome of={from} /> },
                { title: "Would be", cell: ({ to }) => <Outcome of={to} /> },
                {
                  title: "Rule",
                  kind: "extra",
                  cell: ({ rules }) => (
                    <span className="mono" title={rules.join("\n")}>
                      {rules[0]?.slice(0, 56)}
                    </span>
                  ),
                },
              ]}
            />
          )}
        </div>
      )}
    </div>
  );
}
