import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { BehaviorView } from "../../../../src/domain/behaviors.ts";
import { useAction } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Prompt } from "../../ui/overlays.tsx";
import { toast } from "../../ui/toast.tsx";
import { BehaviorForm } from "./BehaviorForm.tsx";

const REASON = { label: "Why, for the record", optional: true };

/** What this person may do with the version that is shown. */
export function Decisions({ behavior }: { behavior: BehaviorView }): ReactNode {
  const { id, name, status, version, approvedVersion } = behavior;
  const { can, me, project } = useSession();
  const [open, setOpen] = useState<"edit" | "reject" | "deprecate" | null>(null);
  const approve = useAction("behaviors.approve", { done: `Version ${version} is in force.` });
  const reject = useAction("behaviors.reject", { inline: true });
  const deprecate = useAction("behaviors.deprecate", { inline: true });
  const submit = useAction("behaviors.submit");
  const review = useAction("behaviors.review");
  if (!can("work") || (behavior.projectId === null && me.projectIds)) return null;

  const target = { id, project: project?.id };
  const decided = behavior.versions.find((each) => each.version === version)?.decision !== undefined;
  const waits = (status === "draft" || status === "in_review") && !decided && version === behavior.latestVersion;
  const close = (): void => setOpen(null);
  const askTeacher = (): void =>
    review.mutate(target, {
      onSuccess: ({ run }) =>
        run.status === "completed" ||
        toast(`The review did not finish: ${run.failure?.message ?? run.label}`, "danger"),
    });

  return (
    <>
      {waits && (
        <Button variant="quiet" isPending={review.isPending} onPress={askTeacher}>
          {review.isPending ? "A Teacher is reading…" : "Ask a Teacher"}
        </Button>
      )}
      {waits && status === "draft" && (
        <Button isPending={submit.isPending} onPress={() => submit.mutate(target)}>
          Send for review
        </Button>
      )}
      {can("decide") && (
        <>
          {!waits && status !== "deprecated" && <Button onPress={() => setOpen("deprecate")}>Deprecate</Button>}
          <Button icon={Pencil} onPress={() => setOpen("edit")}>
            Edit
          </Button>
          {waits && (
            <Button variant="danger" onPress={() => setOpen("reject")}>
              Reject
            </Button>
          )}
          {version !== approvedVersion && (
            <Button
              variant={waits ? "primary" : undefined}
              isPending={approve.isPending}
              onPress={() => approve.mutate({ ...target, version })}
            >
              Approve version {version}
            </Button>
          )}
        </>
      )}
      {open === "edit" && <BehaviorForm behavior={behavior} onClose={close} />}
      {open === "reject" && (
        <Prompt
          title={`Reject version ${version}?`}
          field={REASON}
          submit="Reject"
          danger
          onSubmit={(reason) => reject.mutateAsync({ ...target, version, reason: reason.trim() || undefined })}
          onClose={close}
        />
      )}
      {open === "deprecate" && (
        <Prompt
          title={`Deprecate ${name}?`}
          field={REASON}
          submit="Deprecate"
          danger
          onSubmit={(reason) => deprecate.mutateAsync({ ...target, reason: reason.trim() || undefined })}
          onClose={close}
        >
          <p>Agents will no longer be given it. Its history stays.</p>
        </Prompt>
      )}
    </>
  );
}
