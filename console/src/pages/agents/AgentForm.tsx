import type { ReactNode } from "react";
import { useLocation } from "wouter";
import type { AgentView } from "../../../../src/domain/agents.ts";
import { useAction } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { FormDialog } from "../../ui/FormDialog.tsx";
import { listOf, optionsOf, useFields } from "../../ui/fields.ts";
import { Check, Choice, TextInput } from "../../ui/forms.tsx";
import { ROLES, VISIBLE_TO } from "./words.tsx";

/** Adds an agent, or a version of the one that is given. */
export function AgentForm({ agent, onClose }: { agent?: AgentView; onClose(): void }): ReactNode {
  const project = useSession().project?.id;
  const [, navigate] = useLocation();
  const create = useAction("agents.create", { inline: true });
  const update = useAction("agents.update", { inline: true });
  const [values, field] = useFields({
    name: "",
    visibility: agent?.visibility ?? "project",
    description: agent?.description ?? "",
    prompt: agent?.prompt ?? "",
    role: agent?.role ?? "student",
    capabilities: agent?.capabilities.join(", ") ?? "",
    tools: agent?.tools?.join(", ") ?? "*",
    deniedTools: agent?.deniedTools?.join(", ") ?? "",
    model: agent?.model ?? "",
    turns: agent?.limits.turns?.toString() ?? "",
    readOnly: agent?.readOnly ?? false,
    publish: false,
  });

  function save(): void {
    const { name, visibility, turns, ...given } = values;
    const content = {
      ...given,
      project,
      capabilities: listOf(given.capabilities),
      tools: listOf(given.tools),
      deniedTools: listOf(given.deniedTools),
      model: given.model.trim() || "inherit",
      limits: { turns: turns ? Number(turns) : undefined },
    };
    const onSuccess = ({ id }: AgentView): void => {
      onClose();
      navigate(links.agent(id));
    };
    if (agent) update.mutate({ ...content, id: agent.builtIn ? agent.name : agent.id }, { onSuccess });
    else create.mutate({ ...content, name, visibility }, { onSuccess });
  }

  return (
    <FormDialog
      title={agent ? `A new version of ${agent.name}` : "New agent"}
      submit={values.publish ? "Save and publish" : "Save as a draft"}
      saving={agent ? update : create}
      onSubmit={save}
      onClose={onClose}
    >
      {!agent && (
        <div className="field-row">
          <TextInput label="Name" placeholder="sql-migrator" {...field("name")} isRequired autoFocus />
          <Choice label="Used by" options={optionsOf(VISIBLE_TO)} {...field("visibility")} />
        </div>
      )}
      <TextInput label="What it is for" hint="Routing reads this." {...field("description")} isRequired />
      <TextInput label="Prompt" rows={6} mono {...field("prompt")} isRequired />
      <div className="field-row">
        <Choice label="Role" options={optionsOf(ROLES)} {...field("role")} />
        <TextInput label="Good at" placeholder="sql, review" {...field("capabilities")} />
      </div>
      <div className="field-row">
        <TextInput label="Tools" hint="Names, server.* or * for all." mono {...field("tools")} />
        <TextInput label="Never uses" mono {...field("deniedTools")} />
      </div>
      <div className="field-row">
        <TextInput label="Model" placeholder="The run's, or provider/id" {...field("model")} />
        <TextInput
          label="Turns for a task"
          placeholder="The run's limit"
          inputMode="numeric"
          pattern="[1-9][0-9]*"
          {...field("turns")}
        />
      </div>
      <Check label="Reads only, whatever a plan grants" {...field("readOnly")} />
      <Check label="Publish it now, so that runs use it" {...field("publish")} />
    </FormDialog>
  );
}
