import { Brain, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation, useSearch } from "wouter";
import type { MemoryEntry, Partition } from "../../../../src/domain/memory.ts";
import { oneLine } from "../../../../src/domain/text.ts";
import { useAction, useRead, useSettled } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button, Tabs } from "../../ui/controls.tsx";
import { FormDialog } from "../../ui/FormDialog.tsx";
import { optionsOf, useFields } from "../../ui/fields.ts";
import { Choice, SearchInput, TextInput } from "../../ui/forms.tsx";
import { Page, Table } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { toast } from "../../ui/toast.tsx";
import { Time, TrustBadge } from "../../ui/values.tsx";
import { EntryDrawer, READERS } from "./EntryDrawer.tsx";

const PAGE = 100;
const MAX_FOUND = 50;

const NONE = {
  active: ["Nothing is remembered yet", "Runs keep their results and facts here, each with where it came from."],
  quarantined: ["Nothing is in quarantine", "An entry that looks like an attack waits here, and no agent recalls it."],
  found: ["No entry matches", "Entries in quarantine are not searched."],
} as const;

export default function MemoryPage({ id }: { id?: string }): ReactNode {
  const { can, project } = useSession();
  const [, navigate] = useLocation();
  const search = useSearch();
  const [tab, setTab] = useParam("tab", ["active", "quarantined"]);
  const [typed, setTyped] = useParam("q");
  const [limit, setLimit] = useState(PAGE);
  const [adding, setAdding] = useState(false);
  const text = useSettled(typed);
  const scope = { project: project?.id };
  const active = useRead("memory.list", { ...scope, status: "active", limit }, { keepPrevious: true });
  const held = useRead("memory.list", { ...scope, status: "quarantined", limit }, { keepPrevious: true });
  const found = useRead("memory.search", text ? { ...scope, query: text, limit: MAX_FOUND } : null, {
    keepPrevious: true,
  });
  const suffix = search && `?${search}`;

  function table(rows: readonly MemoryEntry[]): ReactNode {
    const [title, why] = NONE[text ? "found" : tab];
    if (rows.length === 0)
      return (
        <Empty title={title} icon={Brain}>
          {why}
        </Empty>
      );
    return (
      <div className="stack">
        <Table
          label="Entries"
          rows={rows}
          keyOf={(entry) => entry.id}
          hrefOf={(entry) => links.memory(entry.id) + suffix}
          columns={[
            { title: "Entry", kind: "main", cell: (entry) => oneLine(entry.text, 200) },
            { title: "From", kind: "extra", cell: ({ provenance }) => (provenance.runId ? "A run" : "A person") },
            { title: "For", kind: "extra", cell: ({ partition }) => READERS[partition] },
            { title: "Trust", cell: ({ provenance }) => <TrustBadge trust={provenance.trust} /> },
            { title: "Kept", kind: "extra", cell: ({ provenance }) => <Time at={provenance.at} /> },
          ]}
        />
        {rows.length === limit && <Button onPress={() => setLimit(limit * 2)}>Show more</Button>}
      </div>
    );
  }

  const waiting = held.data?.length ?? 0;
  const tabs = [
    { id: "active", label: "Remembered" },
    { id: "quarantined", label: waiting > 0 ? `Quarantine ${waiting}${waiting === limit ? "+" : ""}` : "Quarantine" },
  ] as const;

  return (
    <Page
      title="Memory"
      width="wide"
      actions={
        <>
          <SearchInput label="Search memory" value={typed} onChange={setTyped} />
          {can("decide") && (
            <Button variant="primary" icon={Plus} onPress={() => setAdding(true)}>
              Add a fact
            </Button>
          )}
        </>
      }
    >
      {text ? (
        <Loaded query={found}>{table}</Loaded>
      ) : (
        <Tabs label="Memory" tabs={tabs} value={tab} onChange={setTab}>
          <Loaded query={tab === "active" ? active : held}>{table}</Loaded>
        </Tabs>
      )}
      {id && <EntryDrawer id={id} onClose={() => navigate(`/memory${suffix}`)} />}
      {adding && <AddFact onClose={() => setAdding(false)} />}
    </Page>
  );
}

function AddFact({ onClose }: { onClose(): void }): ReactNode {
  const project = useSession().project?.id;
  const [{ source, days, ...fact }, field] = useFields({
    text: "",
    partition: "internal" as Partition,
    source: "",
    days: "",
  });
  const add = useAction("memory.add", { inline: true });
  const onSuccess = ({ status }: MemoryEntry): void => {
    if (status === "active") toast("The fact is kept.");
    else toast("It looks like an attack, so it waits in quarantine.", "warning");
    onClose();
  };
  const save = (): void =>
    add.mutate(
      { ...fact, project, source: source.trim() || undefined, expiresInDays: days ? Number(days) : undefined },
      { onSuccess },
    );
  return (
    <FormDialog title="Add a fact" submit="Keep it" saving={add} onSubmit={save} onClose={onClose}>
      <TextInput
        label="Fact"
        hint="Later runs take it as your word."
        rows={4}
        {...field("text")}
        isRequired
        autoFocus
      />
      <div className="field-row">
        <Choice label="For" options={optionsOf(READERS)} {...field("partition")} />
        <TextInput
          label="Days to keep it"
          placeholder="No limit"
          inputMode="numeric"
          pattern="[1-9][0-9]*"
          {...field("days")}
        />
      </div>
      <TextInput
        label="Source"
        placeholder="file:README.md"
        hint="Forgetting the source forgets the fact."
        mono
        {...field("source")}
      />
    </FormDialog>
  );
}
