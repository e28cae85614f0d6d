import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { Tabs } from "../../ui/controls.tsx";
import { Page } from "../../ui/layout.tsx";
import { Explain } from "./Explain.tsx";
import { Rules } from "./Rules.tsx";
import { Trial } from "./Trial.tsx";

const TABS = [
  { id: "rules", label: "Rules" },
  { id: "explain", label: "Explain a call" },
  { id: "test", label: "Test a draft" },
] as const;

export default function PolicyPage({ id }: { id?: string }): ReactNode {
  const [, navigate] = useLocation();
  // Held here, so that a look at the rules does not lose it.
  const [draft, setDraft] = useState("");
  const tab = TABS.find((each) => each.id === id)?.id ?? "rules";
  return (
    <Page title="Policy">
      <Tabs label="Policy" tabs={TABS} value={tab} onChange={(next) => navigate(`/policy/${next}`)}>
        {tab === "rules" && <Rules />}
        {tab === "explain" && <Explain />}
        {tab === "test" && <Trial text={draft} onText={setDraft} />}
      </Tabs>
    </Page>
  );
}
