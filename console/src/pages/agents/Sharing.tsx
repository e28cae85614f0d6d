import type { ReactNode } from "react";
import type { AgentDetail } from "../../../../src/domain/agents.ts";
import { useAction } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Dialog } from "../../ui/overlays.tsx";
import { ErrorNote } from "../../ui/states.tsx";

/** Lets other projects use an agent, or takes that back. Each press is one change, which may need a second person. */
export function Sharing({ agent, onClose }: { agent: AgentDetail; onClose(): void }): ReactNode {
  const { project, projects } = useSession();
  const assign = useAction("agents.assign", { inline: true });
  const offered = projects.filter(({ id }) => id !== project?.id || agent.assignedTo.includes(id));

  return (
    <Dialog title={`Share ${agent.name}`} onClose={onClose}>
      <div className="stack">
        <p className="muted">Runs in a project that you share it with can use its published version.</p>
        {offered.map(({ id, name }) => {
          const remove = agent.assignedTo.includes(id);
          return (
            <div key={id} className="row">
              <span className="grow truncate">{name}</span>
              <Button
                aria-label={`${remove ? "Stop sharing" : "Share"} with ${name}`}
                isPending={assign.isPending && assign.variables.to === id}
                onPress={() => assign.mutate({ id: agent.id, project: project?.id, to: id, remove })}
              >
                {remove ? "Stop sharing" : "Share"}
              </Button>
            </div>
          );
        })}
        {assign.error && <ErrorNote error={assign.error} />}
        <div className="row end">
          <Button onPress={onClose}>Done</Button>
        </div>
      </div>
    </Dialog>
  );
}
