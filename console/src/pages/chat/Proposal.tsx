import type { ReactNode } from "react";
import type { StructuredPayload } from "../../../../src/domain/chat.ts";
import { revealHidden } from "../../../../src/domain/text.ts";
import { useAction } from "../../api/hooks.ts";
import { Badge, Button } from "../../ui/controls.tsx";
import { ErrorNote } from "../../ui/states.tsx";
import { Arguments } from "../inbox/call-parts.tsx";
import { ShownOnce } from "../team/parts.tsx";

const STATES = {
  pending: ["Needs approval", "warning"],
  approved: ["Approved", "success"],
  declined: ["Declined", "neutral"],
} as const;

function inviteIn(result: unknown): string | undefined {
  const isInvite = result instanceof Object && "code" in result && "path" in result;
  return isInvite ? `${location.origin}${result.path}` : undefined;
}

/** One exact action that chat will take only if a person says so. */
export function Proposal({ approval }: { approval: NonNullable<StructuredPayload["approval"]> }): ReactNode {
  const { id, summary, action, input, status, risk, rules, canDecide, decidedBy, scope } = approval;
  const decide = useAction("chat.decide", { inline: true });
  const [label, tone] = STATES[status];
  const invite = inviteIn(decide.data?.result);
  return (
    <div className="card stack tight" data-card="proposal">
      <div className="row wrap">
        <span className="chat-card-title prewrap">{revealHidden(summary)}</span>
        <Badge tone={tone}>
          {label}
          {decidedBy && ` by ${decidedBy}`}
        </Badge>
      </div>
      <p className="muted">
        <code>{action}</code>, {risk} risk{rules.length > 0 && `. Rules: ${rules.join("; ")}`}
      </p>
      <Arguments args={input} />
      {decide.error && <ErrorNote error={decide.error} />}
      {canDecide && (
        <div className="row">
          <Button
            variant="primary"
            isPending={decide.isPending}
            onPress={() => decide.mutate({ id, decision: "approve" })}
          >
            Approve
          </Button>
          <Button isPending={decide.isPending} onPress={() => decide.mutate({ id, decision: "decline" })}>
            Decline
          </Button>
        </div>
      )}
      {status === "pending" && !canDecide && (
        <p className="muted">It waits for {scope === "admin" ? "an admin" : "someone who may approve it"}.</p>
      )}
      {invite && <ShownOnce title="Send them this link" secret={invite} onClose={decide.reset} />}
    </div>
  );
}
