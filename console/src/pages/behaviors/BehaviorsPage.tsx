import { BookOpen, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Behavior } from "../../../../src/domain/behaviors.ts";
import { useAction, useRead, useSettled } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button, Tabs } from "../../ui/controls.tsx";
import { SearchInput } from "../../ui/forms.tsx";
import { Page, Table } from "../../ui/layout.tsx";
import { Empty, ErrorNote, Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/values.tsx";
import { BehaviorForm } from "./BehaviorForm.tsx";
import { BehaviorPage, Origin } from "./BehaviorPage.tsx";
import { BehaviorBadge } from "./words.tsx";

const TABS = {
  review: ["To review", ({ status }: Behavior) => status === "in_review"],
  approved: ["In force", ({ approvedVersion }: Behavior) => approvedVersion !== null],
  draft: ["Drafts", ({ status }: Behavior) => status === "draft"],
  deprecated: ["Deprecated", ({ status }: Behavior) => status === "deprecated"],
} as const;
type Tab = keyof typeof TABS;
const TAB_IDS = Object.keys(TABS) as Tab[];

const ALL = 100_000;
const PAGE = 50;

export default function BehaviorsPage({ id }: { id?: string }): ReactNode {
  return id ? <BehaviorPage key={id} id={id} /> : <BehaviorList />;
}

function BehaviorList(): ReactNode {
  const { can, project } = useSession();
  const query = useRead("behaviors.list", { project: project?.id, limit: ALL });
  const [typed, setTyped] = useParam("q");
  const [chosen, setTab] = useParam<Tab | "">("tab", ["", ...TAB_IDS]);
  const [creating, setCreating] = useState(false);
  const starters = useAction("behaviors.starters");
  const text = useSettled(typed);

  function content(all: Behavior[]): ReactNode {
    if (all.length === 0) {
      const add = (
        <Button isPending={starters.isPending} onPress={() => starters.mutate({ project: project?.id })}>
          Add the starter behaviors
        </Button>
      );
      return (
        <Empty title="No behaviors yet" icon={BookOpen} action={can("decide") && add}>
          A behavior is a short procedure that agents are given when it fits their task. Agents propose them after a
          correction, and a person approves each one.
        </Empty>
      );
    }
    if (text) return <Found all={all} text={text} />;
    const under = (id: Tab): Behavior[] => all.filter(TABS[id][1]);
    const tab = chosen || (TAB_IDS.find((id) => under(id).length > 0) ?? "approved");
    const tabs = TAB_IDS.map((id) => ({ id, label: `${TABS[id][0]} ${under(id).length}` }));
    return (
      <Tabs label="Behaviors" tabs={tabs} value={tab} onChange={setTab}>
        <Rows
          key={tab}
          rows={under(tab)}
          withOrigin={tab === "review"}
          none={tab === "review" ? "Nothing waits for review" : "None here"}
        />
      </Tabs>
    );
  }

  return (
    <Page
      title="Behaviors"
      width="wide"
      actions={
        <>
          <SearchInput label="Search behaviors" value={typed} onChange={setTyped} />
          {can("decide") && (
            <Button variant="primary" icon={Plus} onPress={() => setCreating(true)}>
              New behavior
            </Button>
          )}
        </>
      }
    >
      <Loaded query={query}>{content}</Loaded>
      {creating && <BehaviorForm onClose={() => setCreating(false)} />}
    </Page>
  );
}

/** First the approved ones, as an agent's search ranks them, and then any other with these words. */
function Found({ all, text }: { all: Behavior[]; text: string }): ReactNode {
  const project = useSession().project?.id;
  const { data: ranked = [], error } = useRead("behaviors.search", { query: text, project }, { keepPrevious: true });
  const rows = new Set([
    ...ranked.flatMap((hit) => all.filter(({ id }) => id === hit.id)),
    ...all.filter(({ name, description }) => `${name} ${description}`.toLowerCase().includes(text.toLowerCase())),
  ]);
  return error ? <ErrorNote error={error} /> : <Rows rows={[...rows]} none="No behavior matches" />;
}

function OriginOf({ id }: { id: string }): ReactNode {
  const { data } = useRead("behaviors.show", { id, project: useSession().project?.id });
  return data && <Origin behavior={data} />;
}

function Rows({ rows, none, withOrigin }: { rows: Behavior[]; none: string; withOrigin?: boolean }): ReactNode {
  const [shown, setShown] = useState(PAGE);
  if (rows.length === 0) return <Empty title={none} />;
  return (
    <div className="stack">
      <Table
        label="Behaviors"
        rows={rows.slice(0, shown)}
        keyOf={({ id }) => id}
        hrefOf={({ id }) => links.behavior(id)}
        columns={[
          {
            title: "Behavior",
            kind: "main",
            cell: ({ name, description }) => (
              <>
                {name} <span className="muted aside">{description}</span>
              </>
            ),
          },
          withOrigin
            ? { title: "From", kind: "extra", cell: ({ id }) => <OriginOf id={id} /> }
            : { title: "For", kind: "extra", cell: ({ projectId }) => (projectId ? "This project" : "The whole org") },
          { title: "Status", cell: (behavior) => <BehaviorBadge behavior={behavior} /> },
          { title: "Changed", kind: "extra", cell: ({ updatedAt }) => <Time at={updatedAt} /> },
        ]}
      />
      {rows.length > shown && <Button onPress={() => setShown(shown + PAGE)}>Show more</Button>}
    </div>
  );
}
