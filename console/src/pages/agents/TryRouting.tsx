import type { ReactNode } from "react";
import { Link } from "wouter";
import { useRead, useSettled } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { useFields } from "../../ui/fields.ts";
import { Check, TextInput } from "../../ui/forms.tsx";
import { Facts } from "../../ui/layout.tsx";
import { Dialog } from "../../ui/overlays.tsx";
import { Loaded } from "../../ui/states.tsx";
import { ROLES } from "./words.tsx";

export function TryRouting({ onClose }: { onClose(): void }): ReactNode {
  const project = useSession().project?.id;
  const [{ typed, write }, field] = useFields({ typed: "", write: false });
  const task = useSettled(typed);
  const query = useRead("agents.route", task ? { task, write, project } : null, { keepPrevious: true });
  return (
    <Dialog title="Who would take this task?" onClose={onClose}>
      <TextInput label="Task" hint="Nothing runs, and no model is called." rows={3} {...field("typed")} autoFocus />
      <Check label="Its plan allows changes" {...field("write")} />
      <div aria-live="polite">
        {task && (
          <Loaded query={query}>
            {({ agent, role, reasons, behaviors }) => (
              <div className="card">
                <Facts
                  rows={[
                    [
                      "Agent",
                      <>
                        <Link href={links.agent(agent)}>{agent}</Link>, as a {ROLES[role]}
                      </>,
                    ],
                    ["Why", reasons.join(" ")],
                    ["Behaviors", behaviors.join(", ") || "None fits"],
                  ]}
                />
              </div>
            )}
          </Loaded>
        )}
      </div>
    </Dialog>
  );
}
