import type { CallOutcome } from "../../../domain/events.ts";
import type { Approvals, CallInQuestion, InboxRequest } from "../../../domain/inbox.ts";
import { asText, isJsonObject } from "../../../domain/json.ts";
import { excerpt } from "../../../domain/text.ts";
import { isBelow } from "../../../domain/trust.ts";
import { colour, indent, safe } from "../terminal.ts";
import { commands, labelled, renderApprovals } from "./parts.ts";

/** The exact arguments, with a path as it resolves. */
function renderCall(
  { tool, args, access, label }: CallInQuestion,
  more: readonly (readonly [string, string])[],
): string {
  const given = isJsonObject(args) ? Object.entries(args) : [["input", args] as const];
  const target = "target" in access ? access.target.path : undefined;
  return labelled([
    ["tool", safe(tool)],
    ...given.map(([name, value]) => [safe(name), safe(asText(value)) || '""'] as const),
    ["resolves to", isJsonObject(args) && args.path !== target ? safe(target ?? "") : undefined],
    [
      "after reading",
      isBelow(label.trust, "standard")
        ? safe(label.sources.filter((source) => !source.startsWith("user:")).join(", "))
        : undefined,
    ],
    ...more,
  ]);
}

function detailOf(entry: InboxRequest): string {
  if (entry.kind === "question")
    return indent(safe((entry.choices ?? []).map((choice, index) => `${index + 1}. ${choice}`).join("\n")));
  if (!entry.call) return indent(safe(entry.message));
  const { strays = [], votes = [] } = entry.kind === "approval" ? entry : {};
  return renderCall(entry.call, [
    ...strays.map(
      ({ name, origin }) =>
        ["not in the plan", safe(`${name}${origin ? `, whose value is from ${origin}` : ""}`)] as const,
    ),
    ...votes.map(({ by, approves, reason }) => [by, safe(`${approves ? "agrees" : "objects"}: ${reason}`)] as const),
  ]);
}

export function renderEntry(entry: InboxRequest & Partial<Approvals>, evidence?: CallOutcome): string {
  const late =
    evidence &&
    `  It later ${evidence.ok ? "returned" : "failed with"}: ${safe(excerpt(asText(evidence.content), 600))}`;
  return [
    `${colour.yellow(colour.bold(safe(entry.reason)))} ${colour.dim(entry.id)}`,
    detailOf(entry),
    late,
    ...renderApprovals(entry),
  ]
    .filter(Boolean)
    .join("\n");
}

export function whatNextForEntry({ id, kind }: InboxRequest): string {
  if (kind === "question") return commands([["Answer", `inbox answer ${id} "your answer"`]]);
  if (kind === "in_doubt") return commands([["Settle", `inbox resolve ${id} happened|retry|give_up`]]);
  return commands([
    ["Allow", `inbox approve ${id}`],
    ["Refuse", `inbox deny ${id}`],
  ]);
}
