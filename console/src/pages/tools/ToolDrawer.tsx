import { type ReactNode, useState } from "react";
import type { Classification } from "../../../../src/domain/mcp.ts";
import { revealHidden } from "../../../../src/domain/text.ts";
import type { ToolDetail } from "../../../../src/services/tool-catalogue.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Check, Choice, Form } from "../../ui/forms.tsx";
import { Facts, Section } from "../../ui/layout.tsx";
import { Dialog } from "../../ui/overlays.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Exact, Time, TrustBadge } from "../../ui/values.tsx";
import { claimsOf, EFFECTS, effectOf } from "./classification.ts";

const EFFECT_OPTIONS = (["read", "idempotent", "write"] as const).map((id) => ({ id, label: EFFECTS[id] }));
const TRUST_OPTIONS = [
  { id: "verified", label: "Verified: from a source that you control" },
  { id: "standard", label: "Standard: ordinary internal data" },
  { id: "untrusted", label: "Untrusted: outsiders can write it" },
  { id: "hostile", label: "Hostile: expect attacks in it" },
] as const;

function Classify({ tool }: { tool: ToolDetail }): ReactNode {
  const { project } = useSession();
  const classify = useAction("tools.classify", { inline: true, done: `${tool.name} is classified.` });
  const start = tool.suggested ?? tool;
  const [effect, setEffect] = useState(start.effect);
  const [trust, setTrust] = useState(start.trust as Classification["trust"]);
  const [destructive, setDestructive] = useState(start.destructive);
  const [authority, setAuthority] = useState([...(start.authority ?? [])]);
  const writes = effect !== "read";
  const inputs = Object.keys(tool.inputSchema.properties ?? {});
  const save = (): void =>
    classify.mutate({
      name: tool.name,
      hash: tool.hash,
      project: project?.id,
      effect,
      trust,
      destructive: writes && destructive,
      authority: authority.length > 0 ? authority : tool.authority && [],
    });
  return (
    <Section title="Classify it yourself">
      <Form onSubmit={save} error={classify.error}>
        <Choice<Classification["effect"]>
          label="What it does"
          options={EFFECT_OPTIONS}
          value={effect}
          onChange={setEffect}
        />
        <Choice<Classification["trust"]>
          label="How far its output is trusted"
          options={TRUST_OPTIONS}
          value={trust}
          onChange={setTrust}
        />
        {writes ? (
          <Check label="It can destroy data or change permissions" value={destructive} onChange={setDestructive} />
        ) : (
          <p className="muted">A read runs without asking, even while planning.</p>
        )}
        {writes &&
          inputs.map((name) => (
            <Check
              key={name}
              label={
                <>
                  <code>{name}</code> says where the write lands
                </>
              }
              value={authority.includes(name)}
              onChange={(on) => setAuthority(on ? [...authority, name] : authority.filter((each) => each !== name))}
            />
          ))}
        <div className="row">
          <Button type="submit" isPending={classify.isPending}>
            Save classification
          </Button>
        </div>
      </Form>
    </Section>
  );
}

function Detail({ tool }: { tool: ToolDetail }): ReactNode {
  const { can, project } = useSession();
  const confirm = useAction("tools.confirm", { done: `${tool.name} is confirmed.` });
  const { name, hash, suggested, confirmedAt, source } = tool;
  const mayDecide = source === "mcp" && can("admin");
  return (
    <div className="stack loose">
      {tool.changed && (
        <p className="note" data-tone="warning">
          {tool.changed}
        </p>
      )}
      <p className="prewrap">{revealHidden(tool.description)}</p>
      <Facts
        rows={[
          ["Treated as", effectOf(tool)],
          ["Output", <TrustBadge key="trust" trust={tool.trust} />],
          ["Lands where", tool.authority?.join(", ")],
          ["Its server says", source === "mcp" && claimsOf(tool.hints)],
          [
            "Confirmed",
            tool.confirmed && confirmedAt && (
              <>
                by {tool.confirmedBy}, <Time at={confirmedAt} />
              </>
            ),
          ],
        ]}
      />
      {mayDecide && suggested && (
        <div className="card row wrap">
          <p className="grow">
            If you confirm it: <strong>{effectOf(suggested)}</strong>, with {suggested.trust} output.
          </p>
          <Button
            variant="primary"
            isPending={confirm.isPending}
            onPress={() => confirm.mutate({ name, hash, project: project?.id })}
          >
            Confirm
          </Button>
        </div>
      )}
      {mayDecide && <Classify key={hash} tool={tool} />}
      <Section title="Its arguments">
        <Exact value={tool.inputSchema} />
      </Section>
      {tool.previous && (
        <Section title="What it was before it changed">
          <Exact value={tool.previous} />
        </Section>
      )}
    </div>
  );
}

export function ToolDrawer({ name, onClose }: { name: string; onClose(): void }): ReactNode {
  const tool = useRead("tools.show", { name, project: useSession().project?.id });
  return (
    <Dialog title={name} shape="drawer" onClose={onClose}>
      <Loaded query={tool}>{(data) => <Detail tool={data} />}</Loaded>
    </Dialog>
  );
}
