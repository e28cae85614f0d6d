import type { ReactNode } from "react";
import type { AgentView, Role, Visibility } from "../../../../src/domain/agents.ts";
import { Badge } from "../../ui/controls.tsx";

export const ROLES: Record<Role, string> = { student: "Student", teacher: "Teacher", strategist: "Strategist" };

export const ROLE_MEANINGS: Record<Role, string> = {
  student: "does routine work with the existing behaviors",
  teacher: "explains, documents and reviews",
  strategist: "takes new and root-cause work, and proposes behaviors",
};

export const VISIBLE_TO: Record<Visibility, string> = {
  private: "Only you",
  project: "This project",
  org: "The whole org",
};

export function AgentBadge({ agent: { builtIn, status, version, publishedVersion } }: { agent: AgentView }): ReactNode {
  if (builtIn) return <Badge>Built in</Badge>;
  if (status === "archived") return <Badge>Archived</Badge>;
  if (publishedVersion === null) return <Badge tone="warning">Draft</Badge>;
  if (publishedVersion === version) return <Badge tone="success">Published v{version}</Badge>;
  return (
    <Badge tone="warning">
      v{version}; runs use v{publishedVersion}
    </Badge>
  );
}
