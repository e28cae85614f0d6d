import { plural } from "../../../domain/text.ts";
import type { policyActions } from "../../../services/actions/policy.ts";
import type { Explanation, PolicyChange, PolicyCheck } from "../../../services/policy-review.ts";
import { EXIT } from "../exit.ts";
import { describeCall, labelled, table, timeOf } from "../render/parts.ts";
import { colour, safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

const WORDS = { allow: "allow", review: "ask", deny: "deny", none: "no rule" };

const MEANINGS = {
  allow: "Allowed: it needs no grant. It still cannot write while planning, or leave the workspace.",
  review: "Asks a person, even inside a plan's grant.",
  deny: "Denied, whatever a plan grants or a person approves.",
  none: "No rule decides, so the plan's grant and the defaults do.",
};

const UNTRUSTED = "has no effect until: reeve trust";

const warnings = (problems: readonly string[]): string[] => problems.map((text) => `${colour.red("✗")} ${safe(text)}`);

function renderCheck({ problems, rules }: PolicyCheck): string {
  const lines = rules.map(({ rule, inForce }) => `  ${safe(rule)}${inForce ? "" : colour.yellow(` (${UNTRUSTED})`)}`);
  const total =
    rules.length > 0
      ? `${plural(rules.length, "rule")}:`
      : "No rules. Write them under `policy` in .reeve/config.yaml.";
  return [...warnings(problems), ...(problems.length > 0 && rules.length === 0 ? [] : [total]), ...lines].join("\n");
}

function renderExplanation(explanation: Explanation): string {
  const { tool = "", args = {}, decision, rules, matched, risk, authority, namesAuthority, problems } = explanation;
  const others = (wanted: string): string[] =>
    matched.filter(({ outcome }) => outcome === wanted).map(({ rule }) => rule);
  const targets = Object.entries(authority).map(([name, values]) => `${name} = ${values.join(", ")}`);
  const mayAsk = decision === "allow" && risk === "high" && targets.length > 0 && !namesAuthority;
  const rows: [string, string[]][] = [
    ["Call", [describeCall(tool, args)]],
    ["Acts on", targets],
    ["Risk", [risk]],
    ["Decided by", rules],
    ["Overridden", others("overridden")],
    ["Not trusted", others("untrusted").map((rule) => `${rule} (${UNTRUSTED})`)],
    ["Note", mayAsk ? ["No rule names what it acts on, so an outward call may still ask after untrusted input."] : []],
  ];
  const details = labelled(rows.map(([label, lines]) => [label, safe(lines.join("\n"))]));
  return [...warnings(problems), colour.bold(MEANINGS[decision]), details].join("\n");
}

function renderChanges({ runs, calls, changes }: { runs: number; calls: number; changes: PolicyChange[] }): string {
  const total = `${changes.length} of ${plural(calls, "call")} in ${plural(runs, "run")} would change.`;
  if (changes.length === 0) return total;
  const rows = changes.map(({ runId, callId, tool, args, from, to, rules }) =>
    [runId, callId, `${WORDS[from]} → ${WORDS[to]}`, describeCall(tool, args), rules.join("; ")].map((cell) =>
      safe(cell),
    ),
  );
  return `${table(["RUN", "CALL", "CHANGE", "WHAT", "RULE"], rows)}\n\n${total}`;
}

export const policyPresenters: Presenters<typeof policyActions> = {
  check: printed(renderCheck, ({ ok }) => (ok ? EXIT.done : EXIT.badInput)),
  explain: printed(renderExplanation),
  test: printed(renderChanges),
  set: printed(({ id, rules }) => `Stored ${plural(rules, "rule")} as ${id}. It judges the next call.`),
  list: printed((policies) => {
    if (policies.length === 0) return "No stored policies. `reeve policy check` lists the rules in files.";
    const rows = policies.map(({ id, layer, target, rules, updatedAt, updatedBy }) =>
      [id, layer, target, String(rules), timeOf(updatedAt), updatedBy].map((cell) => safe(cell)),
    );
    return table(["POLICY", "LAYER", "TARGET", "RULES", "SET", "BY"], rows);
  }),
  delete: printed(({ id }) => `Deleted ${id}.`),
};
