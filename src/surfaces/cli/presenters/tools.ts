import type { Classification, Hints } from "../../../domain/mcp.ts";
import { oneLine } from "../../../domain/text.ts";
import type { toolActions } from "../../../services/actions/tools.ts";
import type { ProblemEntry, ToolDetail, ToolEntry } from "../../../services/tool-catalogue.ts";
import { EXIT } from "../exit.ts";
import { renderValue } from "../render/lists.ts";
import { commands, labelled, table, timeOf } from "../render/parts.ts";
import { colour, safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

const HINT_WORDS: Record<keyof Hints, string> = {
  readOnlyHint: "read-only",
  destructiveHint: "destructive",
  idempotentHint: "idempotent",
  openWorldHint: "open world",
};

function renderHints(hints: Hints = {}): string {
  return Object.entries(HINT_WORDS)
    .flatMap(([hint, word]) => (hints[hint as keyof Hints] ? [word] : []))
    .join(", ");
}

function effectOf({ effect, destructive }: Pick<Classification, "effect" | "destructive">): string {
  return destructive ? `${effect}, destructive` : effect;
}

function statusOf({ source, confirmed, changed }: ToolEntry): string {
  if (source !== "mcp") return source === "host" ? "host" : "built in";
  if (changed) return "changed";
  return confirmed ? "confirmed" : "unconfirmed";
}

function renderTools(entries: readonly (ToolEntry | ProblemEntry)[]): string {
  if (entries.length === 0) return "No MCP tools. Name servers in .mcp.json, or under mcpServers in config.yaml.";
  const tools = entries.filter((entry) => entry.source !== "problem");
  const rows = tools.map((tool) => [
    safe(oneLine(tool.name, 200)),
    effectOf(tool),
    tool.trust,
    statusOf(tool),
    tool.suggested ? effectOf(tool.suggested) : "",
  ]);
  const waiting = new Set(tools.flatMap(({ confirmed, server }) => (confirmed || !server ? [] : [server])));
  const problems = entries.filter((entry) => entry.source === "problem");
  const header = ["TOOL", "EFFECT", "TRUST", "STATUS", waiting.size > 0 ? "IF CONFIRMED" : ""];
  return [
    tools.length > 0 && table(header, rows),
    commands([...waiting].map((server) => [`Accept ${server}'s hints`, `tools confirm ${server}`])),
    problems.map(({ message }) => `${colour.yellow("!")} ${safe(message)}`).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function renderTool(tool: ToolDetail): string {
  const { confirmed, confirmedBy, confirmedAt, previous } = tool;
  const by = confirmed && confirmedBy && confirmedAt ? ` by ${safe(confirmedBy)}, ${timeOf(confirmedAt)}` : "";
  return `${colour.bold(safe(tool.name))}\n${labelled([
    ["Description", safe(tool.description)],
    ["Status", `${statusOf(tool)}${by}`],
    ["Effect", effectOf(tool)],
    ["Output", tool.trust],
    ["Authority", safe(tool.authority?.join(", ") ?? "")],
    ["Hints", renderHints(tool.hints)],
    ["If confirmed", tool.suggested && `${effectOf(tool.suggested)}; output ${tool.suggested.trust}`],
    ["Hash", tool.hash],
    ["Input", renderValue(tool.inputSchema)],
    ["Changed", tool.changed && safe(tool.changed)],
    ["Before", previous && renderValue(previous)],
  ])}`;
}

export const toolPresenters: Presenters<typeof toolActions> = {
  list: printed(renderTools),
  show: printed(renderTool),
  classify: printed((tool) => renderTools([tool])),
  confirm: printed(renderTools),
  refresh: printed(renderTools, (entries) =>
    entries.some(({ source }) => source === "problem") ? EXIT.failed : EXIT.done,
  ),
};
