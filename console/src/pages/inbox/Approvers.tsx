import { Users } from "lucide-react";
import type { ReactNode } from "react";
import type { Approvals } from "../../../../src/domain/inbox.ts";

/** Where one person is not enough: who has approved, and how many more must. */
export function Approvers({ approvals = [], approvalsNeeded = 1 }: Partial<Approvals>): ReactNode {
  if (approvalsNeeded === 1) return null;
  return (
    <div className="note" data-tone="accent" role="status">
      <Users size={15} aria-hidden />
      {approvals.length > 0
        ? `Approved by ${approvals.map(({ by }) => by).join(" and ")}: ${approvals.length} of the ${approvalsNeeded} people needed.`
        : `${approvalsNeeded} different people must approve this. Nobody has yet.`}
    </div>
  );
}
