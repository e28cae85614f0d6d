import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { AgentDetail } from "../../../../src/domain/agents.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Badge, Button } from "../../ui/controls.tsx";
import { Facts, Page, Section, Table } from "../../ui/layout.tsx";
import { Prompt } from "../../ui/overlays.tsx";
import { Loaded } from "../../ui/states.tsx";
import { TextChanges } from "../../ui/TextChanges.tsx";
import { Exact, Time } from "../../ui/values.tsx";
import { AgentForm } from "./AgentForm.tsx";
import { Sharing } from "./Sharing.tsx";
import { AgentBadge, ROLE_MEANINGS, ROLES, VISIBLE_TO } from "./words.tsx";

function settingsOf(agent: AgentDetail): [string, string | undefined][] {
  const { description, role, capabilities, readOnly, tools, deniedTools, model, limits } = agent;
  return [
    ["For", description],
    ["Role", `${ROLES[role]}: ${ROLE_MEANINGS[role]}`],
    ["Good at", capabilities.join(", ")],
    ["Access", readOnly ? "Reads only, whatever a plan grants" : "Writes what an approved plan grants"],
    ["Tools", tools ? tools.join(", ") || "None" : "All"],
    ["Never uses", deniedTools?.join(", ")],
    ["Model", model ?? "The run's"],
    ["Turns for a task", limits.turns?.toString()],
  ];
}

function textOf(agent: AgentDetail): string {
  const settings = settingsOf(agent).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  return [...settings, "", agent.prompt].join("\n");
}

export function AgentPage({ id }: { id: string }): ReactNode {
  const session = useSession();
  const project = session.project?.id;
  const nameOf = (projectId: string): string =>
    session.projects.find((each) => each.id === projectId)?.name ?? projectId;
  const [asked] = useParam("version");
  const query = useRead("agents.show", { id, project, version: Number(asked) || undefined });
  const agent = query.data;
  const earlier = useRead(
    "agents.show",
    agent && agent.version > 1 ? { id, project, version: agent.version - 1 } : null,
  ).data;

  return (
    <Page
      title={agent?.name ?? "Agent"}
      parent={{ title: "Agents", href: "/agents" }}
      badge={agent && <AgentBadge agent={agent} />}
      actions={agent && <Actions agent={agent} />}
    >
      <Loaded query={query}>
        {(shown) => (
          <>
            <Facts
              rows={[
                ...settingsOf(shown),
                ["Used by", VISIBLE_TO[shown.visibility]],
                ["Shared with", shown.assignedTo.map(nameOf).join(", ")],
                ["Imported from", shown.file],
              ]}
            />
            {shown.dropped?.map(({ what, why }) => (
              <p key={what} className="note prewrap" data-tone="warning">
                The import left out {what}: {why}
              </p>
            ))}
            <Section title="Prompt">
              <Exact value={shown.prompt} />
            </Section>
            {earlier && (
              <Section title={`Changes from version ${earlier.version}`}>
                <TextChanges before={textOf(earlier)} after={textOf(shown)} />
              </Section>
            )}
            {shown.versions.length > 0 && (
              <Section title="Versions">
                <Table
                  label="Versions"
                  rows={shown.versions.toSorted((a, b) => b.version - a.version)}
                  keyOf={({ version }) => String(version)}
                  hrefOf={({ version }) => `${links.agent(id)}?version=${version}`}
                  columns={[
                    {
                      title: "Version",
                      kind: "main",
                      cell: ({ version }) => `Version ${version}${version === shown.version ? " (shown)" : ""}`,
                    },
                    {
                      title: "Status",
                      cell: ({ version }) => version === shown.publishedVersion && <Badge tone="success">In use</Badge>,
                    },
                    { title: "By", kind: "extra", cell: ({ createdBy }) => createdBy },
                    { title: "Added", cell: ({ createdAt }) => <Time at={createdAt} /> },
                  ]}
                />
              </Section>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ agent }: { agent: AgentDetail }): ReactNode {
  const { can, project, projects } = useSession();
  const [, navigate] = useLocation();
  const [open, setOpen] = useState<"edit" | "share" | "archive" | "delete" | null>(null);
  const publish = useAction("agents.publish", { done: "New runs will use this version." });
  const archive = useAction("agents.archive", { inline: true });
  const remove = useAction("agents.delete", { inline: true, done: `${agent.name} was deleted.` });
  if (!can("decide")) return null;
  const { name, builtIn, version, publishedVersion } = agent;
  const target = { id: agent.id, project: project?.id };
  const close = (): void => setOpen(null);

  return (
    <>
      {!builtIn && publishedVersion !== null && <Button onPress={() => setOpen("archive")}>Archive</Button>}
      {!builtIn && publishedVersion === null && (
        <Button variant="danger" onPress={() => setOpen("delete")}>
          Delete
        </Button>
      )}
      {agent.visibility !== "org" && projects.length > 1 && <Button onPress={() => setOpen("share")}>Share</Button>}
      <Button icon={Pencil} onPress={() => setOpen("edit")}>
        {builtIn ? "Adapt for this project" : "Edit"}
      </Button>
      {!builtIn && publishedVersion !== version && (
        <Button variant="primary" isPending={publish.isPending} onPress={() => publish.mutate({ ...target, version })}>
          Publish version {version}
        </Button>
      )}
      {open === "edit" && <AgentForm agent={agent} onClose={close} />}
      {open === "share" && <Sharing agent={agent} onClose={close} />}
      {open === "archive" && (
        <Prompt
          title={`Archive ${name}?`}
          submit="Archive"
          onSubmit={() => archive.mutateAsync(target)}
          onClose={close}
        >
          <p>New runs will not use it. Its versions are kept, and it can be published again.</p>
        </Prompt>
      )}
      {open === "delete" && (
        <Prompt
          title={`Delete ${name}?`}
          submit="Delete"
          danger
          onSubmit={() => remove.mutateAsync(target).then(() => navigate("/agents"))}
          onClose={close}
        >
          <p>All its versions go with it. This cannot be undone.</p>
        </Prompt>
      )}
    </>
  );
}
