import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { ResultOf } from "../../api/client.ts";
import { useAction } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Check } from "../../ui/forms.tsx";
import { Prompt } from "../../ui/overlays.tsx";
import { ErrorNote } from "../../ui/states.tsx";
import { Approvers } from "../inbox/Approvers.tsx";

/** For the latest version of a plan that is still open. */
export function PlanDecision({ plan }: { plan: ResultOf<"plans.show"> }): ReactNode {
  const { id, version, approval, approvals, approvalsNeeded } = plan;
  const { can, me } = useSession();
  const [, navigate] = useLocation();
  const [asking, setAsking] = useState<"revise" | "discard" | null>(null);
  const [consents, setConsents] = useState(false);
  const [error, setError] = useState<Error | null>(null);
  const approve = useAction("plans.approve", { inline: true });
  const draft = useAction("plans.draft", { inline: true });
  const discard = useAction("plans.discard", { inline: true, done: "The plan was discarded." });
  const needsConsent = plan.unprotected !== undefined && !approval?.unsandboxed;
  const waitsForOthers = !approval && approvals.some(({ by }) => by === me.id);
  const mayApprove = can("decide") && !waitsForOthers;
  const wouldSuffice = approval !== undefined || approvals.length + 1 >= approvalsNeeded;
  const close = (): void => setAsking(null);

  function send(start: boolean): void {
    setError(null);
    // The plan turns to started, and this leaves the page, before a callback given to `mutate` could run.
    approve
      .mutateAsync({ id, version, start, unsandboxed: consents })
      .then((result) => "runType" in result && navigate(links.run(result.id)), setError);
  }
  const approving = { isPending: approve.isPending, isDisabled: needsConsent && !consents };

  if (!can("decide") && !can("work")) return <Approvers {...plan} />;
  return (
    <div className="plan-decision stack tight">
      {error && <ErrorNote error={error} />}
      <Approvers {...plan} />
      {mayApprove && needsConsent && (
        <Check
          label="I accept that this plan's commands and checks will run with no sandbox."
          value={consents}
          onChange={setConsents}
        />
      )}
      <div className="row wrap decisions">
        {mayApprove && wouldSuffice && (
          <Button variant="primary" {...approving} onPress={() => send(true)}>
            {approval ? "Start" : "Approve and start"}
          </Button>
        )}
        {mayApprove && !approval && (
          <Button variant={wouldSuffice ? undefined : "primary"} {...approving} onPress={() => send(false)}>
            {wouldSuffice ? "Approve only" : "Approve"}
          </Button>
        )}
        {can("work") && <Button onPress={() => setAsking("revise")}>Revise</Button>}
        {can("work") && (
          <Button variant="danger" onPress={() => setAsking("discard")}>
            Discard
          </Button>
        )}
      </div>
      {asking === "revise" && (
        <Prompt
          title="Revise the plan"
          field={{ label: "What should change?" }}
          submit="Send to the Planner"
          onSubmit={async (feedback) => navigate(links.run((await draft.mutateAsync({ id, feedback })).id))}
          onClose={close}
        />
      )}
      {asking === "discard" && (
        <Prompt
          title="Discard this plan?"
          submit="Discard the plan"
          danger
          onSubmit={() => discard.mutateAsync({ id })}
          onClose={close}
        >
          <p>It stays on the record, and can no longer be approved or revised.</p>
        </Prompt>
      )}
    </div>
  );
}
