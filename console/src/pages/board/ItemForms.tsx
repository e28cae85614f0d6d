import { type ReactNode, useState } from "react";
import type { ItemStatus, ItemView, Priority } from "../../../../src/domain/items.ts";
import { useAction } from "../../api/hooks.ts";
import { FormDialog } from "../../ui/FormDialog.tsx";
import { listOf, optionsOf, useFields } from "../../ui/fields.ts";
import { Choice, TextInput } from "../../ui/forms.tsx";
import { toast } from "../../ui/toast.tsx";
import { Exact } from "../../ui/values.tsx";
import { PRIORITY_NAMES, STATUS_NAMES, useAssignees } from "./words.ts";

type Texts = Record<"title" | "description" | "labels", string>;

function TextFields({
  field,
}: {
  field(name: keyof Texts): { value: string; onChange(value: string): void };
}): ReactNode {
  return (
    <>
      <TextInput label="Title" {...field("title")} isRequired autoFocus />
      <TextInput
        label="Description"
        placeholder="What should change, and how will you know that it works? Markdown is fine."
        rows={7}
        {...field("description")}
      />
      <TextInput label="Labels" placeholder="bug, payments" {...field("labels")} />
    </>
  );
}

interface NewItemProps {
  place: { project: string; board: string; status: ItemStatus };
  onClose(): void;
}

export function NewItem({ place, onClose }: NewItemProps): ReactNode {
  const [values, field] = useFields({
    title: "",
    description: "",
    labels: "",
    status: place.status,
    priority: "medium" as Priority,
    assignee: "none",
  });
  const assignees = useAssignees(place.project);
  const create = useAction("items.create", { inline: true });
  const onSuccess = ({ id }: ItemView): void => {
    toast(`${id} was added.`);
    onClose();
  };
  const save = (): void => create.mutate({ ...place, ...values, labels: listOf(values.labels) }, { onSuccess });
  return (
    <FormDialog title="New item" submit="Create" saving={create} onSubmit={save} onClose={onClose}>
      <TextFields field={field} />
      <div className="field-row">
        <Choice label="Status" options={optionsOf(STATUS_NAMES)} {...field("status")} />
        <Choice label="Priority" options={optionsOf(PRIORITY_NAMES)} {...field("priority")} />
        <Choice label="Assignee" options={assignees} {...field("assignee")} />
      </div>
    </FormDialog>
  );
}

const textsOf = ({ title, description, labels }: ItemView): Texts => ({
  title,
  description,
  labels: labels.join(", "),
});

/** `item` stays current. Its version refuses a save over a change that the person has not been shown. */
export function EditItem({ item, onClose }: { item: ItemView; onClose(): void }): ReactNode {
  const [opened] = useState(() => textsOf(item));
  const [values, field] = useFields(opened);
  const update = useAction("items.update", { inline: true });
  const now = textsOf(item);
  const edited = (Object.keys(opened) as (keyof Texts)[]).filter((name) => values[name] !== opened[name]);
  const crossed = edited.filter((name) => now[name] !== opened[name] && now[name] !== values[name].trim());

  function save(): void {
    const { title, description, labels }: Partial<Texts> = Object.fromEntries(
      edited.map((name) => [name, values[name]]),
    );
    const changes = { title, description, labels: labels === undefined ? undefined : listOf(labels) };
    if (edited.length === 0) onClose();
    else update.mutate({ id: item.id, version: item.version, ...changes }, { onSuccess: onClose });
  }

  return (
    <FormDialog
      title={`Edit ${item.id}`}
      submit={crossed.length > 0 ? "Replace theirs" : "Save"}
      saving={update}
      onSubmit={save}
      onClose={onClose}
    >
      <TextFields field={field} />
      {crossed.map((name) => (
        <div key={name} className="stack tight">
          <p className="note" data-tone="warning" role="status">
            Someone changed the {name} while you were editing, to this:
          </p>
          <Exact value={now[name]} />
        </div>
      ))}
    </FormDialog>
  );
}
