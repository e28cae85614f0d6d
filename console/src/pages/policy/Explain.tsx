import type { ReactNode } from "react";
import type { InputOf, ResultOf } from "../../api/client.ts";
import { useRead } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { useFields } from "../../ui/fields.ts";
import { Form, TextInput } from "../../ui/forms.tsx";
import { Facts } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Outcome, Problems } from "./parts.tsx";

const MEANINGS = {
  allow: "It needs no grant. It still cannot write while planning, or leave the workspace.",
  review: "It waits for a person, even inside a plan's grant.",
  deny: "It is refused, whatever a plan grants or a person approves.",
  none: "The plan's grant and the defaults decide.",
};

function parsed(text: string): InputOf<"policy.explain">["args"] {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    return undefined;
  }
}

function Answer({ answer }: { answer: ResultOf<"policy.explain"> }): ReactNode {
  const { decision, rules, matched, risk, authority, namesAuthority, problems } = answer;
  const lines = (texts: string[]): ReactNode =>
    texts.length > 0 && <span className="mono prewrap">{texts.join("\n")}</span>;
  const others = (wanted: string): ReactNode =>
    lines(matched.filter(({ outcome }) => outcome === wanted).map(({ rule }) => rule));
  const targets = Object.entries(authority).map(([name, values]) => `${name} = ${values.join(", ")}`);
  const mayAsk = decision === "allow" && risk === "high" && targets.length > 0 && !namesAuthority;
  return (
    <div className="card stack" role="status">
      <Problems problems={problems} />
      <p className="row">
        <Outcome of={decision} /> <strong>{MEANINGS[decision]}</strong>
      </p>
      <Facts
        rows={[
          ["Decided by", lines(rules)],
          ["Overridden", others("overridden")],
          ["Not trusted yet", others("untrusted")],
          ["Acts on", lines(targets)],
          ["Risk", risk],
          ["Note", mayAsk && "No rule names what it acts on, so it may still ask after untrusted input."],
        ]}
      />
    </div>
  );
}

export function Explain(): ReactNode {
  const { project } = useSession();
  const [tool, askTool] = useParam("tool");
  const [args, askArgs] = useParam("args");
  const [agent, askAgent] = useParam("agent");
  const [draft, field] = useFields({ tool, args, agent });
  const answer = useRead(
    "policy.explain",
    tool ? { tool, args: parsed(args), agent: agent || undefined, project: project?.id } : null,
  );
  const ask = (): void => {
    askTool(draft.tool.trim());
    askArgs(draft.args);
    askAgent(draft.agent.trim());
  };
  return (
    <div className="stack loose">
      <Form onSubmit={ask}>
        <p className="muted">See which rule would decide a call. The call is not made.</p>
        <TextInput label="Tool" placeholder="run_command" mono isRequired {...field("tool")} />
        <TextInput
          label="Arguments"
          placeholder='{ "command": "npm publish" }'
          rows={3}
          mono
          validate={(text) => (parsed(text) === undefined ? "Write them as JSON." : null)}
          {...field("args")}
        />
        <TextInput label="Agent" placeholder="Any" {...field("agent")} />
        <div className="row">
          <Button type="submit" variant="primary">
            Explain
          </Button>
        </div>
      </Form>
      {tool && <Loaded query={answer}>{(data) => <Answer answer={data} />}</Loaded>}
    </div>
  );
}
