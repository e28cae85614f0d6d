import {
  Ban,
  ChevronDown,
  ChevronRight,
  Circle,
  CircleCheck,
  CircleHelp,
  CircleSlash,
  CircleX,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import { oneLine, revealHidden } from "../../../../src/domain/text.ts";
import { Mark } from "../../graph/TaskGraph.tsx";
import { Badge, type Tone } from "../../ui/controls.tsx";
import { Facts } from "../../ui/layout.tsx";
import { duration } from "../../ui/values.tsx";
import { Arguments, Codes, fieldsOf, Provenance, Result, textOf, Votes } from "../inbox/call-parts.tsx";
import type { Call, Verdict } from "./story.ts";

const LOOKS: Record<Call["status"] | "unfinished", [LucideIcon, Tone]> = {
  proposed: [Circle, "neutral"],
  running: [LoaderCircle, "accent"],
  waiting: [CircleHelp, "warning"],
  ok: [CircleCheck, "success"],
  failed: [CircleX, "danger"],
  refused: [Ban, "danger"],
  unfinished: [CircleSlash, "neutral"],
};
const PURPOSES = { setup: "setup", check: "check", baseline: "check before the run" };
const TELLING_ARGUMENTS = ["command", "url", "pattern", "path", "question", "goal", "summary", "query"];

export function gistOf(args: Call["args"]): string {
  const fields = fieldsOf(args);
  const telling = fields ? TELLING_ARGUMENTS.map((name) => fields[name]).find((value) => value !== undefined) : args;
  const all = (): string[] => Object.entries(fields ?? {}).map(([name, value]) => `${name}: ${textOf(value)}`);
  return revealHidden(oneLine(telling === undefined ? all().join(", ") : textOf(telling), 200));
}

function VerdictLine({
  verdict: { said, tone, rule, reason, policy = [], votes = [] },
}: {
  verdict: Verdict;
}): ReactNode {
  return (
    <div className="vote">
      <div className="vote">
        <Badge tone={tone}>{said}</Badge> {rule && <Codes values={[rule]} />} {reason && revealHidden(reason)}
      </div>
      {policy.length > 0 && (
        <div className="vote">
          Policy rules: <Codes values={policy} />
        </div>
      )}
      <Votes votes={votes} />
    </div>
  );
}

function CallDetail({ call: { args, verdicts, outcome, threats } }: { call: Call }): ReactNode {
  return (
    <div className="call-detail">
      <Facts
        rows={[
          ["Arguments", <Arguments key="arguments" args={args} />],
          [
            "Verdict",
            verdicts.length > 0 && verdicts.map((verdict) => <VerdictLine key={verdict.seq} verdict={verdict} />),
          ],
          ["Result", outcome && <Result content={outcome.content} />],
          [
            "Trust",
            outcome && (
              <Provenance label={{ trust: threats ? "hostile" : outcome.trust, sources: outcome.sources ?? [] }} />
            ),
          ],
          ["Guardian", threats && revealHidden(threats.join("; "))],
        ]}
      />
    </div>
  );
}

interface Props {
  call: Call;
  /** Whether the run has stopped working, so that nothing of it can still be running. */
  stopped: boolean;
  tag: ReactNode;
  open: boolean;
  onToggle(): void;
}

export function CallRow({ call, stopped, tag, open, onToggle }: Props): ReactNode {
  const status = stopped && call.status === "running" ? "unfinished" : call.status;
  const [icon, tone] = LOOKS[status];
  const Chevron = open ? ChevronDown : ChevronRight;
  return (
    <>
      <button type="button" className="row call-line" data-row aria-expanded={open} onClick={onToggle}>
        <Mark icon={icon} tone={tone} label={status} />
        <strong className="nowrap">
          {call.purpose ? PURPOSES[call.purpose] : revealHidden(oneLine(call.tool, 60))}
        </strong>
        <span className="grow truncate mono muted">{gistOf(call.args)}</span>
        {call.outside === "asked" && <Badge tone="neutral">asked</Badge>}
        {call.outside === "reported" && <Badge tone="warning">only reported</Badge>}
        {call.threats && <Badge tone="danger">tries to instruct</Badge>}
        {(status === "refused" || status === "waiting") && <Badge tone={tone}>{status}</Badge>}
        {call.tookMs !== undefined && call.tookMs >= 100 && (
          <span className="muted nowrap">{duration(call.tookMs)}</span>
        )}
        {tag}
        <Chevron size={14} className="muted" aria-hidden />
      </button>
      {open && <CallDetail call={call} />}
    </>
  );
}
