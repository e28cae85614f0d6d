import { RefreshCw, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useLocation, useSearch } from "wouter";
import type { ProblemEntry, ToolEntry } from "../../../../src/services/tool-catalogue.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { useSession } from "../../app/session.ts";
import { Badge, Button } from "../../ui/controls.tsx";
import { SearchInput } from "../../ui/forms.tsx";
import { type Column, Page, Section, Table } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { TrustBadge } from "../../ui/values.tsx";
import { effectOf } from "./classification.ts";
import { ToolDrawer } from "./ToolDrawer.tsx";

function Status({ tool: { changed, confirmed } }: { tool: ToolEntry }): ReactNode {
  if (changed) return <Badge tone="danger">Changed</Badge>;
  return confirmed ? <Badge tone="success">Confirmed</Badge> : <Badge tone="warning">Unconfirmed</Badge>;
}

const COLUMNS: Column<ToolEntry>[] = [
  {
    title: "Tool",
    kind: "main",
    cell: ({ name, description }) => (
      <>
        {name} <span className="muted">· {description.slice(0, 200)}</span>
      </>
    ),
  },
  { title: "Treated as", kind: "extra", cell: effectOf },
  { title: "Output", kind: "extra", cell: ({ trust }) => <TrustBadge trust={trust} /> },
];
const SERVER_COLUMNS: Column<ToolEntry>[] = [...COLUMNS, { title: "Status", cell: (tool) => <Status tool={tool} /> }];

function Catalogue({ entries, filter }: { entries: (ToolEntry | ProblemEntry)[]; filter: string }): ReactNode {
  const search = useSearch();
  const all = entries.filter((entry) => entry.source !== "problem");
  const tools = all.filter(({ name, description }) =>
    `${name} ${description}`.toLowerCase().includes(filter.toLowerCase()),
  );
  const groupOf = ({ server, source }: ToolEntry): string =>
    server ?? (source === "host" ? "From the host program" : "Built in");
  const groups = [...new Set([...tools.filter(({ server }) => server), ...tools].map(groupOf))];
  return (
    <>
      {entries
        .filter((entry) => entry.source === "problem")
        .map(({ name, message }) => (
          <div key={name + message} className="note" data-tone="warning">
            <TriangleAlert size={15} aria-hidden />
            <span className="prewrap">{message}</span>
          </div>
        ))}
      {all.length === entries.length && !all.some(({ server }) => server) && (
        <p className="muted">
          No MCP servers yet. Name them in the project's <code>.mcp.json</code>, or under <code>mcpServers</code> in{" "}
          <code>config.yaml</code>, and their tools appear here.
        </p>
      )}
      {tools.length === 0 && <Empty title="No tool matches">Try fewer words.</Empty>}
      {groups.map((group) => {
        const rows = tools.filter((tool) => groupOf(tool) === group);
        return (
          <Section key={group} title={group}>
            {rows.some(({ confirmed }) => !confirmed) && (
              <p className="muted">
                Until an admin confirms a tool, it is treated as an outward write with untrusted output.
              </p>
            )}
            <Table
              label={group}
              columns={rows[0]?.server ? SERVER_COLUMNS : COLUMNS}
              rows={rows}
              keyOf={({ name }) => name}
              hrefOf={({ name }) => `/tools/${encodeURIComponent(name)}?${search}`}
            />
          </Section>
        );
      })}
    </>
  );
}

export default function ToolsPage({ id }: { id?: string }): ReactNode {
  const { can, project } = useSession();
  const [, navigate] = useLocation();
  const search = useSearch();
  const [filter, setFilter] = useParam("q");
  const entries = useRead("tools.list", { project: project?.id });
  const refresh = useAction("tools.refresh", { done: "The servers were asked for their tools again." });
  return (
    <Page
      title="Tools"
      actions={
        <>
          <SearchInput label="Filter tools" value={filter} onChange={setFilter} />
          {can("work") && (
            <Button
              icon={RefreshCw}
              isPending={refresh.isPending}
              onPress={() => refresh.mutate({ project: project?.id })}
            >
              Refresh
            </Button>
          )}
        </>
      }
    >
      <Loaded query={entries}>{(data) => <Catalogue entries={data} filter={filter} />}</Loaded>
      {id && <ToolDrawer name={id} onClose={() => navigate(`/tools?${search}`)} />}
    </Page>
  );
}
