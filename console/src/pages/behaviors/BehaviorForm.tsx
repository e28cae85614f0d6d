import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { describeRule } from "../../../../src/domain/behavior-rules.ts";
import type { BehaviorRule, BehaviorView } from "../../../../src/domain/behaviors.ts";
import { useAction } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { IconButton } from "../../ui/controls.tsx";
import { FormDialog } from "../../ui/FormDialog.tsx";
import { listOf, optionsOf, useFields } from "../../ui/fields.ts";
import { Check, Choice, TextInput } from "../../ui/forms.tsx";

const RULE_NAMES = { run: "Must run, after any change", avoid: "Must not run", protect: "Must not change" };

const RULES: Record<keyof typeof RULE_NAMES, (subject: string) => BehaviorRule> = {
  run: (command) => ({ kind: "must_call", call: { commands: [command] }, after: { writes: true } }),
  avoid: (command) => ({ kind: "must_not_call", call: { commands: [command] } }),
  protect: (path) => ({ kind: "must_not_touch", paths: [path] }),
};

/** Adds a behavior, or a version of the one that is given. What has no field here is kept. */
export function BehaviorForm({ behavior, onClose }: { behavior?: BehaviorView; onClose(): void }): ReactNode {
  const { me, project } = useSession();
  const [, navigate] = useLocation();
  const create = useAction("behaviors.create", { inline: true });
  const update = useAction("behaviors.update", { inline: true });
  const { conditions = {}, examples = [], rules = [] } = behavior ?? {};
  const opened = {
    name: "",
    description: behavior?.description ?? "",
    instruction: behavior?.instruction ?? "",
    examples: examples.join("\n"),
    paths: conditions.paths?.join("\n") ?? "",
    tags: conditions.tags?.join("\n") ?? "",
    always: conditions.always ?? false,
    rules,
    ruleKind: "run" as keyof typeof RULES,
    ruleSubject: "",
    org: false,
    approve: false,
  };
  const [values, field] = useFields(opened);

  function save(): void {
    const { name, description, instruction, org, approve } = values;
    const someOf = (text: string): string[] | undefined => (text.trim() ? listOf(text, "\n") : undefined);
    const subject = values.ruleSubject.trim();
    const content = {
      description,
      instruction,
      approve,
      // An example may itself have several lines.
      examples: values.examples === opened.examples ? examples : listOf(values.examples, "\n"),
      conditions: {
        ...conditions,
        paths: someOf(values.paths),
        tags: someOf(values.tags),
        always: values.always || undefined,
      },
      rules: [...values.rules, ...(subject ? [RULES[values.ruleKind](subject)] : [])],
    };
    const onSuccess = ({ id }: BehaviorView): void => {
      onClose();
      navigate(links.behavior(id));
    };
    if (behavior) update.mutate({ ...content, id: behavior.id, project: project?.id }, { onSuccess });
    else create.mutate({ ...content, name, ...(org ? { org } : { project: project?.id }) }, { onSuccess });
  }

  return (
    <FormDialog
      title={behavior ? `A new version of ${behavior.name}` : "New behavior"}
      submit={values.approve ? "Save and approve" : "Save as a draft"}
      saving={behavior ? update : create}
      onSubmit={save}
      onClose={onClose}
    >
      {!behavior && (
        <TextInput label="Name" placeholder="migrations-are-append-only" {...field("name")} isRequired autoFocus />
      )}
      <TextInput label="When it applies" rows={2} {...field("description")} isRequired />
      <TextInput label="What to do" rows={5} {...field("instruction")} isRequired />
      <TextInput label="Requests that it should be found by" placeholder="One a line" rows={2} {...field("examples")} />
      <div className="field-row">
        <TextInput label="Only for these paths" placeholder="One a line" rows={2} mono {...field("paths")} />
        <TextInput label="Only for these labels" placeholder="One a line" rows={2} {...field("tags")} />
      </div>
      {values.rules.map((rule) => (
        <div key={JSON.stringify(rule)} className="row">
          <span className="grow prewrap">{describeRule(rule)}.</span>
          <IconButton
            label={`Remove the rule: ${describeRule(rule)}`}
            icon={X}
            onPress={() => field("rules").onChange(values.rules.filter((other) => other !== rule))}
          />
        </div>
      ))}
      <div className="field-row">
        <Choice label="Add a rule" options={optionsOf(RULE_NAMES)} {...field("ruleKind")} />
        <TextInput
          label={values.ruleKind === "protect" ? "Path" : "Command"}
          placeholder="None"
          mono
          {...field("ruleSubject")}
        />
      </div>
      <Check label="Give it whatever the request's words" {...field("always")} />
      {!behavior && !me.projectIds && <Check label="For every project of the org" {...field("org")} />}
      <Check label="Approve it now, so that agents are given it" {...field("approve")} />
    </FormDialog>
  );
}
