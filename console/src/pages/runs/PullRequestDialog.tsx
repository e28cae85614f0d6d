import { type ReactNode, useState } from "react";
import type { PullRequestPreview } from "../../../../src/domain/github.ts";
import { REPLAYED_NOTE } from "../../../../src/domain/output.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { Button } from "../../ui/controls.tsx";
import { Check, Form, TextInput } from "../../ui/forms.tsx";
import { Dialog } from "../../ui/overlays.tsx";
import { Loaded } from "../../ui/states.tsx";

interface Props {
  id: string;
  all: boolean;
  onClose(): void;
}

function PullRequestForm({ id, all, onClose, preview }: Props & { preview: PullRequestPreview }): ReactNode {
  const [base, setBase] = useState(preview.base);
  const [branch, setBranch] = useState(preview.branch);
  const [draft, setDraft] = useState(false);
  const apply = useAction("runs.apply", { inline: true });
  const submit = (): void =>
    apply.mutate({ id, all, output: "pull_request", base, branch, draft }, { onSuccess: onClose });
  return (
    <Form onSubmit={() => apply.isPending || submit()} error={apply.error}>
      <p>
        This pushes the run's changes to <strong>{preview.repository}</strong>, a{" "}
        {preview.isPublic ? "public" : "private"} repository, with its task, plan, checks and receipt.
      </p>
      {base === preview.base && (preview.denied || preview.replayed) && (
        <p className="note" data-tone="warning">
          {preview.denied ?? REPLAYED_NOTE}
        </p>
      )}
      <TextInput label="Branch" mono value={branch} onChange={setBranch} isRequired autoFocus />
      <TextInput label="Into" mono value={base} onChange={setBase} isRequired />
      <Check label="Open as a draft" value={draft} onChange={setDraft} />
      <div className="row end">
        <Button onPress={onClose}>Cancel</Button>
        <Button type="submit" variant="primary" isPending={apply.isPending}>
          Push and open
        </Button>
      </div>
    </Form>
  );
}

export function PullRequestDialog(props: Props): ReactNode {
  const preview = useRead("github.preview", { run: props.id });
  return (
    <Dialog title="Open a pull request" onClose={props.onClose}>
      <Loaded query={preview}>{(found) => <PullRequestForm {...props} preview={found} />}</Loaded>
    </Dialog>
  );
}
