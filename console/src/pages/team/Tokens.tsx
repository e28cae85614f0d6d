import { KeyRound, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { AGENT_SCOPES, TOKEN_DAYS } from "../../../../src/domain/identity.ts";
import type { ActionScope } from "../../../../src/domain/request.ts";
import type { ResultOf } from "../../api/client.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Check, Form, TextInput } from "../../ui/forms.tsx";
import { type Column, Section, Table } from "../../ui/layout.tsx";
import { Dialog, Prompt } from "../../ui/overlays.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/values.tsx";
import { Buttons, DaysChoice, type Reach, ReachPicker, ReachText, ShownOnce } from "./parts.tsx";

type Token = ResultOf<"tokens.list">[number];

const SCOPES: [ActionScope, string][] = [
  ["work", "Work: create items, draft plans and start runs"],
  ["decide", "Decide: approve and apply. Never give this to an agent"],
  ["admin", "Admin: manage people, policy and tools"],
];

function NewToken({ onClose }: { onClose(): void }): ReactNode {
  const { can } = useSession();
  const create = useAction("tokens.create", { inline: true });
  const [name, setName] = useState("");
  const [scopes, setScopes] = useState(AGENT_SCOPES.filter(can));
  const [reach, setReach] = useState<Reach>(null);
  const [days, setDays] = useState(String(TOKEN_DAYS));
  const limitable = !scopes.includes("admin");
  const projects = reach && limitable ? [...reach] : undefined;
  if (create.data) return <ShownOnce title="Your new token" secret={create.data.token} onClose={onClose} />;
  return (
    <Dialog title="New token" onClose={onClose}>
      <Form
        error={create.error}
        onSubmit={() => create.mutate({ name, scopes, projects, expiresInDays: Number(days) })}
      >
        <TextInput label="What it is for" value={name} onChange={setName} isRequired autoFocus />
        <p className="muted">Every token can read. This one may also:</p>
        {SCOPES.filter(([scope]) => can(scope)).map(([scope, label]) => (
          <Check
            key={scope}
            label={label}
            value={scopes.includes(scope)}
            onChange={(on) => setScopes(on ? [...scopes, scope] : scopes.filter((each) => each !== scope))}
          />
        ))}
        <DaysChoice among={["1", "7", "30", "90", "365"]} value={days} onChange={setDays} />
        {limitable && <ReachPicker value={reach} onChange={setReach} />}
        <Buttons submit="Make the token" pending={create.isPending} onClose={onClose} />
      </Form>
    </Dialog>
  );
}

export function Tokens(): ReactNode {
  const { can } = useSession();
  const tokens = useRead("tokens.list", { all: can("admin") });
  const revoke = useAction("tokens.revoke", { inline: true, done: "The token no longer works." });
  const [open, setOpen] = useState<Token | "new" | null>(null);
  const close = (): void => setOpen(null);
  const columns: Column<Token>[] = [
    {
      title: "Token",
      kind: "main",
      cell: ({ name, member }) => (
        <>
          {name} <span className="muted">{member}</span>
        </>
      ),
    },
    { title: "May", kind: "extra", cell: ({ scopes }) => scopes.join(", ") },
    { title: "Projects", kind: "extra", cell: ({ projectIds }) => <ReachText ids={projectIds} /> },
    { title: "Expires", cell: ({ expiresAt }) => <Time at={expiresAt} /> },
  ];
  if (can("decide"))
    columns.push({
      title: "Actions",
      cell: (token) => (
        <Button variant="danger" aria-label={`Revoke ${token.name}`} onPress={() => setOpen(token)}>
          Revoke
        </Button>
      ),
    });
  return (
    <Section
      title={can("admin") ? "Everyone's tokens" : "Your tokens"}
      actions={
        can("decide") && (
          <Button icon={Plus} variant="primary" onPress={() => setOpen("new")}>
            New token
          </Button>
        )
      }
    >
      <Loaded query={tokens}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty icon={KeyRound} title="No tokens">
              A token lets a script, the command line or another agent use this server.
            </Empty>
          ) : (
            <Table label="Tokens" columns={columns} rows={rows} keyOf={({ id }) => id} />
          )
        }
      </Loaded>
      {open === "new" && <NewToken onClose={close} />}
      {open && open !== "new" && (
        <Prompt
          title={`Revoke ${open.name}?`}
          submit="Revoke"
          danger
          onSubmit={() => revoke.mutateAsync({ id: open.id })}
          onClose={close}
        >
          <p>It stops working at once, as do the tokens, sessions and invites that were made with it.</p>
        </Prompt>
      )}
    </Section>
  );
}
