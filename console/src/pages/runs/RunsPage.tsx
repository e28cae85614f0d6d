import { Activity } from "lucide-react";
import { type ReactNode, useState } from "react";
import { executionControl, RUN_STATUSES } from "../../../../src/domain/execution-control.ts";
import { useRead } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { FilterChoice, SearchInput } from "../../ui/forms.tsx";
import { Page } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { RunPage } from "./RunPage.tsx";
import { RunTable } from "./RunTable.tsx";

const PAGE = 200;
const STATUSES = RUN_STATUSES.map((status) => ({
  id: status,
  label: executionControl({ status, verified: null, changes: "none" }).label,
}));
const KINDS = [
  { id: "plan_only", label: "Planning" },
  { id: "execute", label: "Execution" },
];

function RunList(): ReactNode {
  const { project } = useSession();
  const [wanted, setStatus] = useParam("status");
  const [kind, setKind] = useParam("kind");
  const [text, setText] = useParam("q");
  const [limit, setLimit] = useState(PAGE);
  const status = RUN_STATUSES.find((known) => known === wanted);
  const runs = useRead("runs.list", { project: project?.id, status, limit }, { live: true, keepPrevious: true });
  return (
    <Page
      title="Runs"
      width="wide"
      actions={
        <>
          <SearchInput label="Filter runs" value={text} onChange={setText} />
          <FilterChoice
            label="Status"
            hideLabel
            any="Any status"
            options={STATUSES}
            value={status ?? ""}
            onChange={setStatus}
          />
          <FilterChoice label="Kind" hideLabel any="Any kind" options={KINDS} value={kind} onChange={setKind} />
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
