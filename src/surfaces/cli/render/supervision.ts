import type { AgentView, RunView } from "../../../domain/views.ts";
import { safe } from "../terminal.ts";
import { labelled } from "./parts.ts";

const MAX_AGENTS_SHOWN = 10;

function renderAgent({
  task,
  agent,
  version,
  role,
  reasons,
  escalation,
  behaviors,
  heldOut,
  unknownCitations,
  context,
}: AgentView): string {
  const lines = (values: readonly string[]): string => safe(values.join("\n"));
  const shortened = context
    .filter(({ outcome }) => outcome !== "included")
    .map(({ kind, name, outcome }) => `${kind} ${name} ${outcome}`);
  const tokens = context.reduce((sum, entry) => sum + (entry.outcome === "cut" ? 0 : entry.tokens), 0);
  const judged = behaviors.map(({ name, version: used, verdict, detail }) =>
    [
      `${name} v${used}: ${verdict.replace("_", " ")}`,
      ...(verdict === "breached" ? detail.map((line) => `  ${line}`) : []),
    ].join("\n"),
  );
  const rows = labelled([
    ["Why", lines(reasons)],
    ["Escalated", escalation && lines([`to ${escalation.role}. ${escalation.reason}`])],
    ["Behaviors", lines([...judged, ...heldOut.map((name) => `${name}: held out`)])],
    ["Miscited", lines(unknownCitations)],
    ["Context", lines([`about ${tokens} tokens`, ...shortened])],
  ]);
  return `${safe(`${task}: ${agent}${version ? ` v${version}` : ""}${role ? `, as ${role}` : ""}`)}\n${rows}`;
}

export function renderAgents({ agents }: RunView): string {
  const more = agents.length > MAX_AGENTS_SHOWN ? [`and ${agents.length - MAX_AGENTS_SHOWN} more`] : [];
  return [...agents.slice(0, MAX_AGENTS_SHOWN).map(renderAgent), ...more].join("\n");
}

export function renderHandoffs({ handoffs }: RunView): string {
  const line = (handoff: RunView["handoffs"][number]): string =>
    `${handoff.verdict}: ${handoff.outcome === "created" ? `made ${handoff.itemId}. Plan it with: reeve items plan ${handoff.itemId}` : handoff.reason}`;
  return safe(handoffs.map(line).join("\n"));
}
