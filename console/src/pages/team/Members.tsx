import { UserPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { INVITE_DAYS, mayManage, runsTheOrg } from "../../../../src/domain/identity.ts";
import type { MemberRole } from "../../../../src/domain/request.ts";
import type { ResultOf } from "../../api/client.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Badge, Button } from "../../ui/controls.tsx";
import { Form, TextInput } from "../../ui/forms.tsx";
import { type Column, Section, Table } from "../../ui/layout.tsx";
import { Dialog, Prompt } from "../../ui/overlays.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/values.tsx";
import { Buttons, DaysChoice, type Reach, ReachPicker, ReachText, RoleChoice, ShownOnce } from "./parts.tsx";

type Member = ResultOf<"members.list">[number];

function EditMember({ member: { id, name, ...now }, onClose }: { member: Member; onClose(): void }): ReactNode {
  const update = useAction("members.update", { inline: true, done: "Saved." });
  const remove = useAction("members.remove", { inline: true, done: `${name} was removed.` });
  const [role, setRole] = useState(now.role);
  const [reach, setReach] = useState<Reach>(now.projectIds);
  const [removing, setRemoving] = useState(false);
  const seen = reach && !runsTheOrg(role) ? { projects: [...reach] } : { allProjects: true };
  if (removing)
    return (
      <Prompt
        title={`Remove ${name}?`}
        submit="Remove"
        danger
        onSubmit={() => remove.mutateAsync({ id })}
        onClose={onClose}
      >
        <p>Their tokens, sessions and invites end at once. What they did stays on the record.</p>
      </Prompt>
    );
  return (
    <Dialog title={name} onClose={onClose}>
      <Form error={update.error} onSubmit={() => update.mutate({ id, role, ...seen }, { onSuccess: onClose })}>
        <RoleChoice value={role} onChange={setRole} />
        {!runsTheOrg(role) && <ReachPicker value={reach} onChange={setReach} />}
        <div className="row">
          <Button variant="danger" onPress={() => setRemoving(true)}>
            Remove
          </Button>
          <span className="grow" />
          <Buttons submit="Save" pending={update.isPending} onClose={onClose} />
        </div>
      </Form>
    </Dialog>
  );
}

function NewInvite({ onClose }: { onClose(): void }): ReactNode {
  const create = useAction("invites.create", { inline: true });
  const [name, setName] = useState("");
  const [role, setRole] = useState<MemberRole>("member");
  const [reach, setReach] = useState<Reach>(null);
  const [days, setDays] = useState(String(INVITE_DAYS));
  const projects = reach && !runsTheOrg(role) ? [...reach] : undefined;
  if (create.data)
    return <ShownOnce title="Send them this link" secret={location.origin + create.data.path} onClose={onClose} />;
  return (
    <Dialog title="Invite someone" onClose={onClose}>
      <Form
        error={create.error}
        onSubmit={() => create.mutate({ name: name.trim() || undefined, role, projects, expiresInDays: Number(days) })}
      >
        <TextInput
          label="Name"
          hint="As records will call them. Left empty, they choose it."
          value={name}
          onChange={setName}
          autoFocus
        />
        <RoleChoice value={role} onChange={setRole} />
        {!runsTheOrg(role) && <ReachPicker value={reach} onChange={setReach} />}
        <DaysChoice among={["1", "7", "30"]} value={days} onChange={setDays} />
        <Buttons submit="Make the link" pending={create.isPending} onClose={onClose} />
      </Form>
    </Dialog>
  );
}

const ACCESS: Column<Pick<Member, "role" | "projectIds">>[] = [
  { title: "Role", cell: ({ role }) => <Badge tone={runsTheOrg(role) ? "accent" : "neutral"}>{role}</Badge> },
  { title: "Projects", kind: "extra", cell: ({ projectIds }) => <ReachText ids={projectIds} /> },
];

function Invites(): ReactNode {
  const { me } = useSession();
  const invites = useRead("invites.list", {});
  const revoke = useAction("invites.revoke", { done: "The link no longer works." });
  return (
    <Section title="Open invites">
      <Loaded query={invites}>
        {(rows) =>
          rows.length === 0 ? (
            <p className="muted">None. An invite is a link that works once.</p>
          ) : (
            <Table<(typeof rows)[number]>
              label="Open invites"
              rows={rows}
              keyOf={({ id }) => id}
              columns={[
                {
                  title: "For",
                  kind: "main",
                  cell: ({ name, invitedBy }) => (
                    <>
                      {name ?? "Anyone with the link"} <span className="muted">from {invitedBy}</span>
                    </>
                  ),
                },
                ...ACCESS,
                { title: "Expires", kind: "extra", cell: ({ expiresAt }) => <Time at={expiresAt} /> },
                {
                  title: "Actions",
                  cell: ({ id, role }) =>
                    mayManage(me.role, role) && (
                      <Button variant="danger" onPress={() => revoke.mutate({ id })}>
                        Revoke
                      </Button>
                    ),
                },
              ]}
            />
          )
        }
      </Loaded>
    </Section>
  );
}

export function Members(): ReactNode {
  const { me, can } = useSession();
  const members = useRead("members.list", {});
  const [open, setOpen] = useState<Member | "invite" | null>(null);
  const close = (): void => setOpen(null);
  const columns: Column<Member>[] = [
    {
      title: "Name",
      kind: "main",
      cell: ({ id, name }) => (
        <>
          {name} <span className="muted">{id === me.id ? "you" : id !== name && id}</span>
        </>
      ),
    },
    ...ACCESS,
    { title: "Joined", kind: "extra", cell: ({ joinedAt }) => <Time at={joinedAt} /> },
  ];
  const edit = (member: Member): ReactNode =>
    mayManage(me.role, member.role) && (
      <Button aria-label={`Edit ${member.name}`} onPress={() => setOpen(member)}>
        Edit
      </Button>
    );
  if (can("admin")) columns.push({ title: "Actions", cell: edit });
  return (
    <div className="stack loose">
      <Section
        title="People"
        actions={
          can("admin") && (
            <Button icon={UserPlus} variant="primary" onPress={() => setOpen("invite")}>
              Invite
            </Button>
          )
        }
      >
        <Loaded query={members}>
          {(rows) => <Table label="Members" columns={columns} rows={rows} keyOf={({ id }) => id} />}
        </Loaded>
      </Section>
      {can("admin") && <Invites />}
      {open === "invite" ? <NewInvite onClose={close} /> : open && <EditMember member={open} onClose={close} />}
    </div>
  );
}
