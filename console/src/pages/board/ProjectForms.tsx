import { Kanban } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "../../api/hooks.ts";
import { type Project, useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { FormDialog } from "../../ui/FormDialog.tsx";
import { useFields } from "../../ui/fields.ts";
import { Form, TextInput } from "../../ui/forms.tsx";
import { Page } from "../../ui/layout.tsx";
import { Empty } from "../../ui/states.tsx";

export function FirstProject(): ReactNode {
  const { can, me } = useSession();
  const [{ name, url, folder }, field] = useFields({ name: "", url: "", folder: "" });
  const create = useAction("projects.create", { inline: true });
  const save = (): void => create.mutate({ name, url: url.trim() || undefined, folder: folder.trim() || undefined });

  return (
    <Page title="Board">
      {can("admin") ? (
        <div className="card stack first-project">
          <h2>Add your first project</h2>
          <p className="muted">A project holds a board of work items, and says which code its agents work on.</p>
          <Form onSubmit={save} error={create.error}>
            <TextInput label="Name" {...field("name")} isRequired autoFocus />
            <TextInput label="Git URL" placeholder="https://…" {...field("url")} mono />
            {me.onHost && (
              <TextInput
                label="Or a folder on the server"
                hint="With neither, agents work on the folder where the server was started."
                {...field("folder")}
                mono
              />
            )}
            <Button type="submit" variant="primary" isPending={create.isPending}>
              Add the project
            </Button>
          </Form>
        </div>
      ) : (
        <Empty title="You are in no project yet" icon={Kanban}>
          Ask an admin to add one, or to share one with you.
        </Empty>
      )}
    </Page>
  );
}

interface NewBoardProps {
  project: Project;
  onAdded(name: string): void;
  onClose(): void;
}

export function NewBoard({ project, onAdded, onClose }: NewBoardProps): ReactNode {
  const [name, setName] = useState("");
  const update = useAction("projects.update", { inline: true });
  const onSuccess = (): void => {
    onAdded(name.trim());
    onClose();
  };
  const save = (): void => update.mutate({ id: project.id, boards: [...project.boards, name] }, { onSuccess });
  return (
    <FormDialog title={`New board in ${project.name}`} submit="Add" saving={update} onSubmit={save} onClose={onClose}>
      <TextInput label="Name" value={name} onChange={setName} isRequired autoFocus />
    </FormDialog>
  );
}
