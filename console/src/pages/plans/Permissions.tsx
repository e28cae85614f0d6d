import { ShieldCheck, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Budget } from "../../../../src/domain/budget.ts";
import type { Grant, Plan } from "../../../../src/domain/plan.ts";
import { plural, revealHidden } from "../../../../src/domain/text.ts";
import { Facts } from "../../ui/layout.tsx";
import { count, dollars } from "../../ui/values.tsx";
import { Codes, textOf } from "../inbox/call-parts.tsx";

/** Their effects stay in the working copy or in Reeve's own records, or are covered by the hosts. */
const INWARD_TOOLS = new Set(["run_command", "write_file", "edit_file", "delete_file", "remember"]);
const BROAD_GLOB = /^(\.\/)?(\*\*|\*(\/|$)|\.\.\/|\.\/?$)/;
const MAX_LISTED = 20;

export function budgetInWords({ usd, turns, tokens, minutes }: Budget): string {
  return `${dollars(usd)}, ${plural(turns, "turn")}, ${count(tokens)} tokens or ${plural(minutes, "minute")}`;
}

export function callsOf({ calls }: Grant): string[] {
  return calls.filter(({ tool }) => tool !== "run_command").map(({ tool, params }) => `${tool} ${textOf(params)}`);
}

export function hostsOf(grant: Grant): string[] {
  return [
    ...grant.hosts,
    ...grant.calls.flatMap(({ params: { hosts } }) => (Array.isArray(hosts) ? hosts.map(textOf) : [])),
  ];
}

function Listed({ values }: { values: readonly string[] }): ReactNode {
  if (values.length <= MAX_LISTED) return <Codes values={values} />;
  return (
    <>
      <Codes values={values.slice(0, MAX_LISTED)} />
      <details>
        <summary>{values.length - MAX_LISTED} more</summary>
        <Codes values={values.slice(MAX_LISTED)} />
      </details>
    </>
  );
}

const listed = (values: readonly string[]): ReactNode => values.length > 0 && <Listed values={values} />;

export function GrantFacts({ grant }: { grant: Grant }): ReactNode {
  const calls = callsOf(grant);
  const staysIn = calls.length + grant.tools.length === 0;
  return (
    <Facts
      rows={[
        ["Change files", listed(grant.write) || "None"],
        ["Run commands", listed(grant.commands) || "Only ones that read"],
        ["Make these calls", listed(calls)],
        ["Use these tools", listed(grant.tools)],
        ["Reach hosts", listed(hostsOf(grant)) || (staysIn && "None")],
        ["Send to", listed(grant.values ?? [])],
        ["Spend up to", budgetInWords(grant.budget)],
      ]}
    />
  );
}

export function Risks({ plan }: { plan: Plan & { unprotected?: string } }): ReactNode {
  const { grant, setup, checks, warnings, unprotected } = plan;
  const outward = [...grant.tools, ...grant.calls.map(({ tool }) => tool).filter((tool) => !INWARD_TOOLS.has(tool))];
  const about = (text: string, values: string[]): [string, string[]][] =>
    values.length > 0 ? [[text, [...new Set(values)]]] : [];
  const risks: [string, string[]?][] = [
    ...[...new Set(warnings)].map((warning): [string] => [warning]),
    ...about("It acts outside the working copy, where undo cannot reach, through", outward),
    ...about("It may send data to", [...hostsOf(grant), ...setup.hosts]),
    ...about(
      "It may change files all over the project:",
      grant.write.filter((glob) => BROAD_GLOB.test(glob)),
    ),
  ];
  if (checks.length === 0) risks.push(["It has no checks, so nothing will show that the result is right."]);

  if (risks.length === 0 && !unprotected)
    return (
      <div className="note" data-tone="success">
        <ShieldCheck size={15} aria-hidden />
        No warnings. It stays in its working copy, reaches no host, and has checks.
      </div>
    );
  return (
    <ul className="stack tight plain-list" aria-label="Risks">
      {[...(unprotected ? [[unprotected] as const] : []), ...risks].map(([text, values]) => (
        <li key={text} className="note" data-tone={text === unprotected ? "danger" : "warning"}>
          <TriangleAlert size={15} aria-hidden />
          <div className="grow">
            {revealHidden(text)} {values && <Listed values={values} />}
          </div>
        </li>
      ))}
    </ul>
  );
}
