import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { Tabs } from "../../ui/controls.tsx";
import { Page } from "../../ui/layout.tsx";
import { Members } from "./Members.tsx";
import { Projects } from "./Projects.tsx";
import { Tokens } from "./Tokens.tsx";

const TABS = [
  { id: "members", label: "Members", Content: Members },
  { id: "tokens", label: "Tokens", Content: Tokens },
  { id: "projects", label: "Projects", Content: Projects },
] as const;

export default function TeamPage({ id }: { id?: string }): ReactNode {
  const [, navigate] = useLocation();
  const tab = TABS.find((each) => each.id === id) ?? TABS[0];
  return (
    <Page title="Team">
      <Tabs label="Team" tabs={TABS} value={tab.id} onChange={(next) => navigate(`/team/${next}`)}>
        <tab.Content />
      </Tabs>
    </Page>
  );
}
