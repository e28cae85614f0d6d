import { Circle, CircleCheck, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { SetupStatus } from "../../../../src/services/setup.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button, LinkButton } from "../../ui/controls.tsx";
import { Page } from "../../ui/layout.tsx";
import { ErrorNote, Loaded } from "../../ui/states.tsx";
import { ProjectDialog } from "../team/Projects.tsx";
import { ConnectForm } from "./ConnectForm.tsx";
import "./start.css";

function Step({ title, done, children }: { title: string; done: boolean; children: ReactNode }): ReactNode {
  const Icon = done ? CircleCheck : Circle;
  return (
    <li className="card start-step" data-done={done || undefined}>
      <Icon size={20} role="img" aria-label={done ? "Done" : "To do"} />
      <div className="stack tight grow">
        <h3>{title}</h3>
        {children}
      </div>
    </li>
  );
}

function Tour({ projectId }: { projectId: string | null }): ReactNode {
  const { me, chooseProject } = useSession();
  const [, navigate] = useLocation();
  const tour = useAction("setup.tour", { inline: true });
  if (!me.onHost && !projectId) return null;
  const open = (id: string): void => {
    chooseProject(id);
    navigate("/board");
  };
  return (
    <section className="card stack tight start-tour">
      <h2>No key at hand? Take the tour</h2>
      <p>
        It adds a small sample shop with three work items. Open one and plan it, approve the plan, watch the run, then
        review and apply the diff. The model is scripted, with replies written in advance. Everything else is real.
      </p>
      {tour.error && <ErrorNote error={tour.error} />}
      <div className="row">
        <Button
          icon={Play}
          isPending={tour.isPending}
          onPress={() =>
            projectId ? open(projectId) : tour.mutate({}, { onSuccess: ({ project }) => open(project.id) })
          }
        >
          {projectId ? "Open the tour's board" : "Start the tour"}
        </Button>
      </div>
    </section>
  );
}

function ModelStep({ model, overriddenBy }: SetupStatus): ReactNode {
  const { me } = useSession();
  const [changing, setChanging] = useState(false);
  const mayConnect = me.onHost && !overriddenBy;
  return (
    <Step title="Connect a model" done={model !== null}>
      {model && (
        <div className="row">
          <p className="grow">
            Agents use <code>{model}</code>.
          </p>
          {mayConnect && !changing && <Button onPress={() => setChanging(true)}>Change</Button>}
        </div>
      )}
      {me.onHost && overriddenBy && (
        <p className="muted">The server was started with {overriddenBy}, so the model cannot be set here.</p>
      )}
      {!me.onHost && !model && <p className="muted">Ask the server's owner to connect one.</p>}
      {mayConnect && (changing || !model) && <ConnectForm onConnected={() => setChanging(false)} />}
    </Step>
  );
}

function Checklist({ status }: { status: SetupStatus }): ReactNode {
  const { can, projects, project, chooseProject } = useSession();
  const [, navigate] = useLocation();
  const [adding, setAdding] = useState(false);
  const own = projects.filter(({ id }) => id !== status.tourProjectId);
  const chosen = own.find(({ id }) => id === project?.id) ?? own[0];
  const planned = useRead("plans.list", chosen ? { project: chosen.id, limit: 1 } : null).data?.length === 1;
  const people = useRead("members.list", { limit: 2 }).data?.length ?? 0;
  const addItem = (id: string): void => {
    chooseProject(id);
    navigate(links.newItem);
  };
  return (
    <div className="start stack loose">
      <div className="stack tight">
        <h2 className="start-welcome">Welcome to Reeve</h2>
        <p className="muted">
          Agents plan without writing, wait for your approval, and hand back a diff and a receipt.
        </p>
      </div>
      <Tour projectId={status.tourProjectId} />
      <ol className="stack">
        <ModelStep {...status} />
        <Step title="Add a project" done={own.length > 0}>
          <div className="row">
            <p className="muted grow">
              {own.map(({ name }) => name).join(", ") ||
                (can("admin")
                  ? "A repository or folder for agents to work on."
                  : "Ask an admin to add one, or to share one with you.")}
            </p>
            {can("admin") && <Button onPress={() => setAdding(true)}>New project</Button>}
          </div>
        </Step>
        <Step title="Plan a work item" done={planned}>
          <div className="row">
            <p className="muted grow">Say what you want done. Nothing is written until you approve the plan.</p>
            {can("work") && chosen && <Button onPress={() => addItem(chosen.id)}>New item</Button>}
          </div>
        </Step>
        {can("admin") && (
          <Step title="Invite your team" done={people > 1}>
            <div className="row">
              <p className="muted grow">Optional. Each person gets a role, and the projects that you share.</p>
              <LinkButton href="/team">Team</LinkButton>
            </div>
          </Step>
        )}
      </ol>
      {adding && <ProjectDialog onClose={() => setAdding(false)} />}
    </div>
  );
}

export default function StartPage(): ReactNode {
  const status = useRead("setup.status", {});
  return (
    <Page title="Get started">
      <Loaded query={status}>{(data) => <Checklist status={data} />}</Loaded>
    </Page>
  );
}
