import type { ReactNode } from "react";
import { describeRule } from "../../../../src/domain/behavior-rules.ts";
import type { Behavior, BehaviorContent, BehaviorStatus, Conditions } from "../../../../src/domain/behaviors.ts";
import { Badge, type Tone } from "../../ui/controls.tsx";

const STATUSES: Record<BehaviorStatus, [string, Tone]> = {
  draft: ["Draft", "neutral"],
  in_review: ["In review", "warning"],
  approved: ["Approved", "success"],
  deprecated: ["Deprecated", "neutral"],
};

export function BehaviorBadge({ behavior: { status, version, approvedVersion } }: { behavior: Behavior }): ReactNode {
  const [name, tone] = STATUSES[status];
  return (
    <Badge tone={tone}>
      {name}
      {approvedVersion !== null && approvedVersion !== version && `; v${approvedVersion} in force`}
    </Badge>
  );
}

export function describeConditions({ roles, phases, paths, tags, always }: Conditions): string {
  const parts = [
    always && "whatever the request's words",
    roles && `for a ${roles.join(" or ")}`,
    phases && `while ${phases.join(" or ")}`,
    paths && `to work that may touch ${paths.join(" or ")}`,
    tags && `to work labelled ${tags.join(" or ")}`,
  ];
  return parts.filter(Boolean).join("; ") || "when the request is like its description or examples";
}

/** All of a version as lines, to compare with another. */
export function textOf({ description, conditions, rules, examples, instruction }: BehaviorContent): string {
  return [
    `When: ${description}`,
    `Applies: ${describeConditions(conditions)}`,
    ...rules.map((rule) => `Rule: ${describeRule(rule)}`),
    ...examples.map((example) => `Example: ${example}`),
    "",
    instruction,
  ].join("\n");
}
