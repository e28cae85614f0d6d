import { Plus, Scale } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { RuleEffect } from "../../../../src/domain/policy.ts";
import type { ResultOf } from "../../api/client.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Badge, Button } from "../../ui/controls.tsx";
import { FormDialog } from "../../ui/FormDialog.tsx";
import { Choice, TextInput } from "../../ui/forms.tsx";
import { Section, Table } from "../../ui/layout.tsx";
import { Prompt } from "../../ui/overlays.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Exact, Time } from "../../ui/values.tsx";
import { EXAMPLE, LAYER_OPTIONS, LAYERS, Outcome, Problems } from "./parts.tsx";

type Stored = ResultOf<"policy.list">[number];

function Editor({ policy, stored, onClose }: { policy?: Stored; stored: Stored[]; onClose(): void }): ReactNode {
  const { project, projects, me } = useSession();
  const save = useAction("policy.set", { inline: true, done: "Saved. It judges the next call." });
  const [layer, setLayer] = useState(policy?.layer ?? (project ? "project" : "org"));
  const [projectId, setProjectId] = useState(project?.id ?? "");
  const [name, setName] = useState("");
  const [text, setText] = useState(policy?.text ?? "");
  const typed = name.trim() || (layer === "user" ? me.id : "");
  const target = policy?.target ?? (layer === "org" ? "" : layer === "project" ? projectId : typed);
  const replaces = !policy && stored.some((other) => other.layer === layer && other.target === target);
  return (
    <FormDialog
      title={policy ? "Edit the policy" : "New policy"}
      submit="Save"
      saving={save}
      onClose={onClose}
      onSubmit={() => save.mutate({ layer, target: target || undefined, text }, { onSuccess: onClose })}
    >
      {!policy && (
        <Choice<Stored["layer"]> label="Applies to" options={LAYER_OPTIONS} value={layer} onChange={setLayer} />
      )}
      {!policy && layer === "project" && (
        <Choice
          label="Project"
          options={projects.map(({ id, name: label }) => ({ id, label }))}
          value={projectId}
          onChange={setProjectId}
        />
      )}
      {!policy && layer !== "project" && layer !== "org" && (
        <TextInput
          label={layer === "agent" ? "The agent's name" : "Its id"}
          value={name}
          onChange={setName}
          placeholder={typed}
        />
      )}
      <TextInput
        label="Rules"
        hint="Lists as in the example, or Cedar."
        rows={10}
        mono
        isRequired
        placeholder={EXAMPLE}
        value={text}
        onChange={setText}
      />
      {replaces && (
        <p className="note" data-tone="warning">
          This replaces the policy that it has now.
        </p>
      )}
    </FormDialog>
  );
}

function StoredPolicies({ stored }: { stored: Stored[] }): ReactNode {
  const { can, projects, me } = useSession();
  const [open, setOpen] = useState<{ edit?: Stored; delete?: Stored } | null>(null);
  const deletion = useAction("policy.delete", { inline: true, done: "The policy was deleted." });
  const order = Object.keys(LAYERS);
  const nameOf = ({ layer, target }: Stored): string =>
    `${LAYERS[layer]}: ${layer === "org" ? me.orgName : (projects.find(({ id }) => id === target)?.name ?? target)}`;
  const doomed = open?.delete;
  return (
    <Section
      title="Stored policies"
      actions={
        can("admin") && (
          <Button icon={Plus} onPress={() => setOpen({})}>
            New policy
          </Button>
        )
      }
    >
      {stored.length === 0 && (
        <Empty icon={Scale} title="No stored policies">
          Without rules, each approved plan says what its run may do, and anything else asks.
        </Empty>
      )}
      {[...stored]
        .sort((a, b) => order.indexOf(a.layer) - order.indexOf(b.layer))
        .map((policy) => (
          <div key={policy.id} className="card stack tight">
            <div className="row wrap">
              <h3>{nameOf(policy)}</h3>
              <span className="muted grow nowrap truncate">
                by {policy.updatedBy}, <Time at={policy.updatedAt} />
              </span>
              {can("admin") && (
                <>
                  <Button onPress={() => setOpen({ edit: policy })}>Edit</Button>
                  <Button variant="danger" onPress={() => setOpen({ delete: policy })}>
                    Delete
                  </Button>
                </>
              )}
            </div>
            <Exact value={policy.text.trimEnd()} />
          </div>
        ))}
      {open && !doomed && <Editor policy={open.edit} stored={stored} onClose={() => setOpen(null)} />}
      {doomed && (
        <Prompt
          title="Delete this policy?"
          submit="Delete"
          danger
          onClose={() => setOpen(null)}
          onSubmit={() => deletion.mutateAsync({ layer: doomed.layer, target: doomed.target || undefined })}
        >
          <p>{nameOf(doomed)}. Its rules stop applying from the next call.</p>
        </Prompt>
      )}
    </Section>
  );
}

/** A rule's name is `layer: effect text at place`. */
const RULE = /^(.*?): (allow|ask|deny) (.*) at (.*)$/s;

function FileRules({ rules }: Pick<ResultOf<"policy.check">, "rules">): ReactNode {
  if (rules.length === 0)
    return (
      <p className="muted">
        None. They go under <code>policy</code> in <code>.reeve/config.yaml</code>.
      </p>
    );
  const rows = rules.map(({ rule, inForce }) => {
    const [, layer, effect, text = rule, place = ""] = RULE.exec(rule) ?? [];
    return { rule, inForce, layer, effect: effect as RuleEffect | undefined, text, place };
  });
  return (
    <>
      <Table
        label="Rules in files"
        rows={rows}
        keyOf={({ rule }) => rule}
        columns={[
          { title: "Layer", cell: ({ layer }) => layer },
          {
            title: "Effect",
            cell: ({ effect, inForce }) => (inForce ? effect && <Outcome of={effect} /> : <Badge>Not in force</Badge>),
          },
          {
            title: "Rule",
            kind: "main",
            cell: ({ text }) => (
              <span className="mono" title={text}>
                {text}
              </span>
            ),
          },
          {
            title: "Written in",
            kind: "extra",
            cell: ({ place }) => (
              <span className="muted" title={place}>
                {place.split("/").slice(-2).join("/")}
              </span>
            ),
          },
        ]}
      />
      {rules.some(({ inForce }) => !inForce) && (
        <p className="muted">
          What a repository allows has no effect until <code>reeve trust</code> is run in it.
        </p>
      )}
    </>
  );
}

export function Rules(): ReactNode {
  const files = useRead("policy.check", { project: useSession().project?.id });
  const stored = useRead("policy.list", {});
  return (
    <div className="stack loose">
      <p className="muted">The strictest rule that matches wins, whatever its layer: deny, then ask, then allow.</p>
      <Problems problems={files.data?.problems ?? []} />
      <Section title="Rules in files">
        <Loaded query={files}>{({ rules }) => <FileRules rules={rules} />}</Loaded>
      </Section>
      <Loaded query={stored}>{(policies) => <StoredPolicies stored={policies} />}</Loaded>
    </div>
  );
}
