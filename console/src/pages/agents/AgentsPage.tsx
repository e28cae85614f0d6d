import { Plus, Route } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useRead } from "../../api/hooks.ts";
import { useFlag, useParam } from "../../app/address.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { SearchInput } from "../../ui/forms.tsx";
import { Page, Table } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { AgentForm } from "./AgentForm.tsx";
import { AgentPage } from "./AgentPage.tsx";
import { TryRouting } from "./TryRouting.tsx";
import { AgentBadge, ROLES, VISIBLE_TO } from "./words.tsx";

export default function AgentsPage({ id }: { id?: string }): ReactNode {
  return id ? <AgentPage key={id} id={id} /> : <AgentList />;
}

function AgentList(): ReactNode {
  const { can, project } = useSession();
  const query = useRead("agents.list", { project: project?.id });
  const [text, setText] = useParam("q");
  const [routing, setRouting] = useFlag("route");
  const [creating, setCreating] = useState(false);

  return (
    <Page
      title="Agents"
      width="wide"
      actions={
        <>
          <SearchInput label="Search agents" value={text} onChange={setText} />
          <Button icon={Route} onPress={() => setRouting(true)}>
            Try a task
          </Button>
          {can("decide") && (
            <Button variant="primary" icon={Plus} onPress={() => setCreating(true)}>
              New agent
            </Button>
          )}
        </>
      }
    >
      <Loaded query={query}>
        {(agents) => {
          const rows = agents.filter(({ name, description, capabilities }) =>
            [name, description, ...capabilities].join(" ").toLowerCase().includes(text.trim().toLowerCase()),
          );
          if (rows.length === 0) return <Empty title="No agent matches" />;
          return (
            <Table
              label="Agents"
              rows={rows}
              keyOf={({ id }) => id}
              // A draft may share its name with the built-in agent that it will replace.
              hrefOf={({ id, name, builtIn }) => links.agent(builtIn ? name : id)}
              columns={[
                {
                  title: "Agent",
                  kind: "main",
                  cell: ({ name, description }) => (
                    <>
                      {name} <span className="muted aside">{description}</span>
                    </>
                  ),
                },
                { title: "Role", kind: "extra", cell: ({ role }) => ROLES[role] },
                {
                  title: "Access",
                  kind: "extra",
                  cell: ({ readOnly }) => (readOnly ? "Reads only" : "Reads and writes"),
                },
                { title: "For", kind: "extra", cell: ({ visibility }) => VISIBLE_TO[visibility] },
                { title: "Status", cell: (agent) => <AgentBadge agent={agent} /> },
              ]}
            />
          );
        }}
      </Loaded>
      {routing && <TryRouting onClose={() => setRouting(false)} />}
      {creating && <AgentForm onClose={() => setCreating(false)} />}
    </Page>
  );
}
