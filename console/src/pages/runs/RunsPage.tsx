import { Activity } from "lucide-react";
import { type ReactNode, useState } from "react";
import { executionControl, RUN_STATUSES } from "../../../../src/domain/execution-control.ts";
import { useRead } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Choice, SearchInput } from "../../ui/forms.tsx";
import { Page } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { RunPage } from "./RunPage.tsx";
import { RunTable } from "./RunTable.tsx";

const PAGE = 200;
const STATES = [
  { id: "any", label: "Any state" },
  ...RUN_STATUSES.map((status) => ({
    id: status,
    label: executionControl({ status, verified: null, changes: "none" }).label,
  })),
];
const KINDS = [
  { id: "any", label: "Any kind" },
  { id: "plan_only", label: "Planning" },
  { id: "execute", label: "Execution" },
];

function RunList(): ReactNode {
  const { project } = useSession();
  const [state, setState] = useParam("status");
  const [kind, setKind] = useParam("kind");
  const [text, setText] = useParam("q");
  const [limit, setLimit] = useState(PAGE);
  const status = RUN_STATUSES.find((known) => known === state);
  const runs = useRead("runs.list", { project: project?.id, status, limit }, { live: true, keepPrevious: true });
  return (
    <Page
      title="Runs"
      width="wide"
      actions={
        <>
          <SearchInput label="Filter runs" value={text} onChange={setText} />
          <Choice
            label="State"
            hideLabel
            options={STATES}
            value={status ?? "any"}
            onChange={(id) => setState(id === "any" ? "" : id)}
          />
          <Choice
            label="Kind"
            hideLabel
            options={KINDS}
            value={kind || "any"}
            onChange={(id) => setKind(id === "any" ? "" : id)}
          />
        </>
      }
    >
      <Loaded query={runs}>
        {(all) => {
          const shown = all.filter(
            ({ id, task, runType, workItemId = "" }) =>
              (!kind || runType === kind) && `${task} ${id} ${workItemId}`.toLowerCase().includes(text.toLowerCase()),
          );
          return (
            <>
              {shown.length > 0 ? (
                <RunTable label="Runs" runs={shown} />
              ) : (
                <Empty title={text || status || kind ? "No run matches" : "No runs yet"} icon={Activity}>
                  A run starts when you plan a work item or approve a plan.
                </Empty>
              )}
              {all.length === limit && <Button onPress={() => setLimit(limit + PAGE)}>Load older runs</Button>}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

export default function RunsPage({ id }: { id?: string }): ReactNode {
  return id ? <RunPage key={id} id={id} /> : <RunList />;
}
