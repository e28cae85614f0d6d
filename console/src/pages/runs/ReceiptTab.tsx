import { Download, ScrollText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isActive } from "../../../../src/domain/execution-control.ts";
import type { Receipt, ReceiptCall } from "../../../../src/domain/receipt.ts";
import { revealHidden } from "../../../../src/domain/text.ts";
import type { RunView } from "../../../../src/domain/views.ts";
import { useRead } from "../../api/hooks.ts";
import { Badge, Button, type Tone } from "../../ui/controls.tsx";
import { type Column, Facts, Section, Table } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { cost, count, duration } from "../../ui/values.tsx";
import { Codes } from "../inbox/call-parts.tsx";
import { GrantFacts } from "../plans/Permissions.tsx";
import { gistOf } from "./CallRow.tsx";
import { CheckLine } from "./Checks.tsx";
import { download } from "./download.ts";

const PAGE = 100;

const OUTCOMES: Record<ReceiptCall["outcome"], [string, Tone]> = {
  ok: ["Done", "success"],
  failed: ["Failed", "danger"],
  refused: ["Refused", "danger"],
  unknown: ["Unknown", "warning"],
  not_run: ["Not run", "neutral"],
};

const CALL_COLUMNS: Column<ReceiptCall>[] = [
  { title: "Call", kind: "main", cell: ({ tool, args }) => <span className="mono">{`${tool} ${gistOf(args)}`}</span> },
  { title: "By", kind: "extra", cell: ({ by, outside }) => (outside ? `${by}, ${outside}` : by) },
  { title: "Rule", kind: "extra", cell: ({ verdicts }) => <span className="muted">{verdicts.at(-1)?.rule}</span> },
  { title: "Outcome", cell: ({ outcome }) => <Badge tone={OUTCOMES[outcome][1]}>{OUTCOMES[outcome][0]}</Badge> },
];

const when = (at: string): string => new Date(at).toLocaleString();
const lines = (texts: string[]): ReactNode =>
  texts.length > 0 && <span className="prewrap">{revealHidden(texts.join("\n"))}</span>;

const DEEDS: Record<string, string> = {
  "run:steer": "steered it",
  "run:pause": "paused it",
  "run:resume": "set it going again",
  "run:cancel": "cancelled it",
  "run:retry": "retried it",
  "run:revise": "asked for another pass",
  "run:correct": "taught a correction",
  "output:apply": "applied the changes",
  "output:undo": "took the changes back",
  approve: "allowed",
  deny: "denied",
  answer: "answered",
  resolve: "settled",
};

function decisionInWords(
  { by, at, action, call, decision }: Receipt["decisions"][number],
  calls: ReceiptCall[],
): string {
  const about = calls.find(({ id }) => id === call);
  const object = about ? ` ${about.tool} ${gistOf(about.args)}` : decision ? " the task" : "";
  return `${by} ${DEEDS[decision?.verb ?? action] ?? action}${object}, ${when(at)}`;
}

function resultInWords({ result, run }: Receipt): string {
  if (!result) return run.mode === "direct" ? "Made in place" : "Not applied";
  if (result.output === "local_sync") return "Applied to the files";
  if (result.output === "pull_request") return `Commit ${result.commit} in ${result.url}`;
  return result.output === "branch" ? `Commit ${result.commit} on ${result.branch}` : `Written to ${result.file}`;
}

function Readable({ receipt }: { receipt: Receipt }): ReactNode {
  const { run, plan, approvers, decisions, calls, checks, changes, signer, cost: usage } = receipt;
  const [limit, setLimit] = useState(PAGE);
  const name = `${run.id}.receipt.json`;
  return (
    <div className="stack loose run-reading">
      <div className="card row wrap">
        <p className="grow receipt-lead">
          A signed record of this run. Anyone can check it offline with <code>reeve verify {name}</code>.
        </p>
        <Button
          variant="primary"
          icon={Download}
          onPress={() => download(name, "application/json", `${JSON.stringify(receipt, null, 2)}\n`)}
        >
          Download the receipt
        </Button>
      </div>
      <Facts
        rows={[
          ["Task", lines([receipt.task])],
          ["Started", `by ${run.startedBy}, ${when(run.startedAt)}`],
          [
            "Plan",
            plan ? (
              <>
                Version {plan.version} <Codes values={[plan.hash]} />
              </>
            ) : (
              "None"
            ),
          ],
          ["Approved", lines(approvers.map(({ by, at }) => `by ${by}, ${when(at)}`))],
          ["Decisions", lines(decisions.map((decision) => decisionInWords(decision, calls)))],
          [
            "Checks",
            checks.length > 0
              ? checks.map((check) => (
                  <div key={check.command}>
                    <CheckLine check={check} />
                  </div>
                ))
              : "None",
          ],
          ["Sandbox", receipt.unsandboxed && <Badge tone="warning">Some commands ran with none</Badge>],
          [
            "Changed",
            changes?.length ? <Codes key="changes" values={changes.map(({ path }) => path)} /> : changes && "No file",
          ],
          ["Result", changes?.[0] && resultInWords(receipt)],
          [
            "Cost",
            `${cost(usage)}, ${count(usage.inputTokens + usage.outputTokens)} tokens, ${duration(usage.activeMs)}`,
          ],
          ["Signed by", <Codes key="signer" values={[signer.fingerprint]} />],
        ]}
      />
      <Section title="What it was allowed to do">
        <GrantFacts grant={receipt.grant} />
      </Section>
      {calls.length > 0 && (
        <Section title="What it did">
          <Table label="Calls" columns={CALL_COLUMNS} rows={calls.slice(0, limit)} keyOf={({ id }) => id} />
          {calls.length > limit && <Button onPress={() => setLimit(limit * 2)}>Show more of {calls.length}</Button>}
        </Section>
      )}
    </div>
  );
}

export function ReceiptTab({ run }: { run: RunView }): ReactNode {
  const ended = !isActive(run.status);
  const receipt = useRead("runs.receipt", ended ? { id: run.id } : null);
  if (ended) return <Loaded query={receipt}>{(signed) => <Readable receipt={signed} />}</Loaded>;
  return (
    <Empty title="No receipt yet" icon={ScrollText}>
      It is signed when the run ends.
    </Empty>
  );
}
