import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { PolicyDecision, RuleEffect, StoredLayer } from "../../../../src/domain/policy.ts";
import { Badge, type Tone } from "../../ui/controls.tsx";
import { optionsOf } from "../../ui/fields.ts";

export const LAYERS: Record<StoredLayer, string> = {
  org: "Organisation",
  project: "Project",
  user: "Person",
  agent: "Agent",
  conversation: "Conversation",
};
export const LAYER_OPTIONS = optionsOf(LAYERS);

export const EXAMPLE = "allow:\n  - run_command(npm test)\nask:\n  - github.*\ndeny:\n  - write_file(migrations/**)";

const OUTCOMES: Record<PolicyDecision["decision"] | RuleEffect, [string, Tone]> = {
  allow: ["Allow", "success"],
  ask: ["Ask", "warning"],
  review: ["Ask", "warning"],
  deny: ["Deny", "danger"],
  none: ["No rule", "neutral"],
};

export function Outcome({ of }: { of: keyof typeof OUTCOMES }): ReactNode {
  const [label, tone] = OUTCOMES[of];
  return <Badge tone={tone}>{label}</Badge>;
}

export function Problems({ problems }: { problems: readonly string[] }): ReactNode {
  return problems.map((problem) => (
    <div key={problem} className="note" data-tone="danger">
      <TriangleAlert size={15} aria-hidden />
      <span className="prewrap">{problem}</span>
    </div>
  ));
}
