import { CircleCheck, Download, GitBranch, GitPullRequest } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Output, REPLAYED_NOTE } from "../../../../src/domain/output.ts";
import { plural } from "../../../../src/domain/text.ts";
import type { ChangedFile, RunView } from "../../../../src/domain/views.ts";
import { useAction } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { FormDialog } from "../../ui/FormDialog.tsx";
import { TextInput } from "../../ui/forms.tsx";
import { ErrorNote } from "../../ui/states.tsx";
import { download } from "./download.ts";
import { PullRequestDialog } from "./PullRequestDialog.tsx";

export function Delivered({ run: { delivered, changes } }: { run: RunView }): ReactNode {
  if (!delivered) return null;
  const left =
    delivered.output === "local_sync"
      ? (changes?.filter(({ path, granted }) => !granted && !delivered.files.includes(path)) ?? [])
      : [];
  return (
    <div className="note" data-tone="success" role="status">
      <CircleCheck size={15} aria-hidden />
      <span className="grow prewrap">
        {delivered.output === "local_sync" && `Applied ${plural(delivered.files.length, "file")}.`}
        {delivered.output === "branch" && `Committed ${delivered.commit.slice(0, 10)} to ${delivered.branch}.`}
        {delivered.output === "patch" && `Written to ${delivered.file}.`}
        {delivered.output === "pull_request" && (
          <>
            Opened{" "}
            <a href={delivered.url} target="_blank" rel="noreferrer">
              {delivered.repository}#{delivered.number}
            </a>{" "}
            from {delivered.branch} into {delivered.base}. {delivered.replayed && REPLAYED_NOTE}
          </>
        )}
        {left.length > 0 && ` Left out, as outside the grant: ${left.map(({ path }) => path).join(", ")}.`}
      </span>
    </div>
  );
}

function BranchDialog({ id, all, onClose }: { id: string; all: boolean; onClose(): void }): ReactNode {
  const [branch, setBranch] = useState(`reeve/${id}`);
  const apply = useAction("runs.apply", { inline: true });
  return (
    <FormDialog
      title="Commit to a new branch"
      submit="Commit"
      saving={apply}
      onClose={onClose}
      onSubmit={() => apply.mutate({ id, all, output: "branch", branch }, { onSuccess: onClose })}
    >
      <TextInput
        label="Branch"
        hint="The working files stay as they are."
        mono
        value={branch}
        onChange={setBranch}
        isRequired
        autoFocus
      />
    </FormDialog>
  );
}

interface Props {
  run: RunView;
  files: readonly ChangedFile[];
  /** Whether the changes outside the grant go too. */
  all: boolean;
  children: ReactNode;
}

export function Delivery({ run: { id, actions, source, failure, output }, files, all, children }: Props): ReactNode {
  const { can } = useSession();
  const [branching, setBranching] = useState(false);
  const [proposing, setProposing] = useState(false);
  const apply = useAction("runs.apply", { inline: true });
  const patch = useAction("runs.patch");
  const mayApply = can("decide") && actions.includes("apply");
  // The work of a run that failed can be taken, but that is not the step to urge.
  const urged = (one: Output): "primary" | undefined => (!failure && one === output ? "primary" : undefined);
  const isDisabled = !files.some(({ granted }) => all || granted);
  const save = ({ name, mediaType, base64 }: NonNullable<typeof patch.data>): void =>
    download(
      name,
      mediaType,
      Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)),
    );

  return (
    <>
      <div className="row wrap decisions">
        {children}
        <Button
          icon={Download}
          variant={mayApply ? urged("patch") : undefined}
          isDisabled={isDisabled}
          isPending={patch.isPending}
          onPress={() => patch.mutate({ id, all }, { onSuccess: save })}
        >
          Download patch
        </Button>
        {mayApply && source.kind !== "folder" && (
          <Button
            icon={GitPullRequest}
            variant={urged("pull_request")}
            isDisabled={isDisabled}
            onPress={() => setProposing(true)}
          >
            Open a pull request
          </Button>
        )}
        {mayApply && source.kind === "git" && (
          <Button icon={GitBranch} variant={urged("branch")} isDisabled={isDisabled} onPress={() => setBranching(true)}>
            Commit to a branch
          </Button>
        )}
        {mayApply && source.kind !== "remote" && (
          <Button
            variant={urged("local_sync")}
            isDisabled={isDisabled}
            isPending={apply.isPending}
            onPress={() => apply.mutate({ id, all, output: "local_sync" })}
          >
            Apply to files
          </Button>
        )}
      </div>
      {mayApply && apply.error && <ErrorNote error={apply.error} />}
      {proposing && <PullRequestDialog id={id} all={all} onClose={() => setProposing(false)} />}
      {branching && <BranchDialog id={id} all={all} onClose={() => setBranching(false)} />}
    </>
  );
}
