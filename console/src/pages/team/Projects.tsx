import { FolderGit2, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction, useRead } from "../../api/hooks.ts";
import { type Project, useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Check, Form, TextInput } from "../../ui/forms.tsx";
import { type Column, Section, Table } from "../../ui/layout.tsx";
import { Dialog } from "../../ui/overlays.tsx";
import { Empty } from "../../ui/states.tsx";
import { Buttons } from "./parts.tsx";

const GIT_URL = /^\w+:\/\/|^[\w.-]+@[\w.-]+:/;

/** Without a project, it makes a new one. */
export function ProjectDialog({ project, onClose }: { project?: Project; onClose(): void }): ReactNode {
  const { me, chooseProject } = useSession();
  const create = useAction("projects.create", { inline: true, done: "The project was added." });
  const update = useAction("projects.update", { inline: true, done: "Saved." });
  const archive = useAction("projects.archive", { done: "The project was archived." });
  const [name, setName] = useState(project?.name ?? "");
  const [source, setSource] = useState(project?.source?.location ?? "");
  const [twoPeople, setTwoPeople] = useState(project?.approvers === 2);

  const save = (): void => {
    const location = source.trim();
    const moved = location !== "" && location !== project?.source?.location;
    const place = GIT_URL.test(location) || !me.onHost ? { url: location } : { folder: location };
    const fields = { name, approvers: twoPeople ? 2 : 1, ...(moved && place) };
    const open = ({ id }: Project): void => {
      chooseProject(id);
      onClose();
    };
    if (project) update.mutate({ id: project.id, ...fields }, { onSuccess: onClose });
    else create.mutate(fields, { onSuccess: open });
  };
  return (
    <Dialog title={project ? "Project settings" : "New project"} onClose={onClose}>
      <Form error={create.error ?? update.error} onSubmit={save}>
        <TextInput label="Name" value={name} onChange={setName} isRequired autoFocus />
        <TextInput
          label={me.onHost ? "Folder on the server, or git URL" : "Git URL"}
          hint="Each run works on its own copy of it."
          mono
          isRequired={!project || project.source !== undefined}
          value={source}
          onChange={setSource}
        />
        <Check label="Two different people must approve each plan and call" value={twoPeople} onChange={setTwoPeople} />
        <div className="row">
          {project && (
            <Button
              variant="danger"
              isPending={archive.isPending}
              onPress={() => archive.mutate({ id: project.id }, { onSuccess: onClose })}
            >
              Archive
            </Button>
          )}
          <span className="grow" />
          <Buttons
            submit={project ? "Save" : "Add the project"}
            pending={create.isPending || update.isPending}
            onClose={onClose}
          />
        </div>
      </Form>
    </Dialog>
  );
}

const COLUMNS: Column<Project>[] = [
  {
    title: "Project",
    kind: "main",
    cell: ({ name, source }) => (
      <>
        {name} <span className="muted">{source?.location}</span>
      </>
    ),
  },
  { title: "Key", kind: "extra", cell: ({ key }) => key },
  { title: "Approval", cell: ({ approvers }) => (approvers === 2 ? "Two people" : "One person") },
];

export function Projects(): ReactNode {
  const { can, projects } = useSession();
  const archived = useRead("projects.list", { archived: true }).data ?? [];
  const restore = useAction("projects.archive", { done: "The project is back." });
  const [open, setOpen] = useState<{ project?: Project } | null>(null);
  const table = (label: string, rows: Project[], verb: string, press: (project: Project) => void): ReactNode => {
    const cell = (project: Project): ReactNode => (
      <Button aria-label={`${verb}: ${project.name}`} onPress={() => press(project)}>
        {verb}
      </Button>
    );
    return (
      <Table
        label={label}
        rows={rows}
        keyOf={({ id }) => id}
        columns={can("admin") ? [...COLUMNS, { title: "Actions", cell }] : COLUMNS}
      />
    );
  };
  return (
    <div className="stack loose">
      <Section
        title="Projects"
        actions={
          can("admin") && (
            <Button icon={Plus} variant="primary" onPress={() => setOpen({})}>
              New project
            </Button>
          )
        }
      >
        {projects.length === 0 ? (
          <Empty icon={FolderGit2} title="No projects">
            A project is a repository or folder, with its board, rules and runs.
          </Empty>
        ) : (
          table("Projects", projects, "Settings", (project) => setOpen({ project }))
        )}
      </Section>
      {archived.length > 0 && (
        <Section title="Archived">
          {table("Archived projects", archived, "Restore", ({ id }) => restore.mutate({ id, restore: true }))}
        </Section>
      )}
      {open && <ProjectDialog project={open.project} onClose={() => setOpen(null)} />}
    </div>
  );
}
