import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { Conversation } from "../../../../src/domain/chat.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { FormDialog } from "../../ui/FormDialog.tsx";
import { optionsOf, useFields } from "../../ui/fields.ts";
import { Check, Choice, TextInput } from "../../ui/forms.tsx";
import { Section } from "../../ui/layout.tsx";

type Roster = Pick<Conversation, "members" | "agents">;

const KINDS = optionsOf({
  project: "A project's chat, open to all who see it",
  group: "A group of chosen people and agents",
  work_item: "A work item's thread",
  run: "A run's thread",
});

function RosterPicker({
  project,
  value,
  onChange,
}: {
  project: string;
  value: Roster;
  onChange(roster: Roster): void;
}): ReactNode {
  const people =
    useRead("members.list", {}).data?.filter(({ projectIds }) => projectIds?.includes(project) ?? true) ?? [];
  const agents =
    useRead("agents.list", { project }).data?.filter(({ publishedVersion }) => publishedVersion !== null) ?? [];
  const check = (list: keyof Roster, id: string, label: string): ReactNode => (
    <Check
      key={id}
      label={label}
      value={value[list].includes(id)}
      onChange={(on) =>
        onChange({ ...value, [list]: on ? [...value[list], id] : value[list].filter((each) => each !== id) })
      }
    />
  );
  return (
    <>
      <Section title="People">{people.map(({ id, name }) => check("members", id, name))}</Section>
      <Section title="Agents that it may set to work">{agents.map(({ name }) => check("agents", name, name))}</Section>
    </>
  );
}

export function NewConversation({ onClose }: { onClose(): void }): ReactNode {
  const { me, project: chosen, projects } = useSession();
  const [, navigate] = useLocation();
  const open = useAction("chat.open", { inline: true });
  const [{ kind, project, title, subject, roster }, field] = useFields({
    kind: "project" as (typeof KINDS)[number]["id"],
    project: chosen?.id ?? "",
    title: "",
    subject: "",
    roster: { members: [me.id], agents: [] } as Roster,
  });
  const place = {
    project: { project },
    group: { project, title, ...roster },
    work_item: { item: subject },
    run: { run: subject },
  }[kind];
  const enter = ({ id }: Conversation): void => {
    onClose();
    navigate(links.conversation(id));
  };
  return (
    <FormDialog
      title="New conversation"
      submit="Open"
      saving={open}
      onClose={onClose}
      onSubmit={() => open.mutate({ kind, ...place }, { onSuccess: enter })}
    >
      <Choice label="Kind" options={KINDS} {...field("kind")} />
      {"project" in place ? (
        <Choice label="Project" options={projects.map(({ id, name }) => ({ id, label: name }))} {...field("project")} />
      ) : (
        <TextInput label={kind === "run" ? "The run's id" : "The item's id"} isRequired {...field("subject")} />
      )}
      {kind === "group" && <TextInput label="Title" isRequired {...field("title")} />}
      {kind === "group" && <RosterPicker project={project} {...field("roster")} />}
    </FormDialog>
  );
}

export function EditGroup({ group, onClose }: { group: Conversation; onClose(): void }): ReactNode {
  const join = useAction("chat.join", { inline: true });
  const leave = useAction("chat.leave", { inline: true });
  const [was] = useState<Roster>(group);
  const [wanted, setWanted] = useState(was);
  const [error, setError] = useState<Error | null>(null);
  const onlyIn = (one: Roster, other: Roster): Roster => ({
    members: one.members.filter((id) => !other.members.includes(id)),
    agents: one.agents.filter((name) => !other.agents.includes(name)),
  });
  async function save(): Promise<void> {
    for (const [action, change] of [
      [join, onlyIn(wanted, was)],
      [leave, onlyIn(was, wanted)],
    ] as const) {
      if (change.members.length + change.agents.length > 0) await action.mutateAsync({ id: group.id, ...change });
    }
  }
  return (
    <FormDialog
      title={group.title}
      submit="Save"
      saving={{ isPending: join.isPending || leave.isPending, error }}
      onClose={onClose}
      onSubmit={() => save().then(onClose, setError)}
    >
      <RosterPicker project={group.projectId ?? ""} value={wanted} onChange={setWanted} />
    </FormDialog>
  );
}
