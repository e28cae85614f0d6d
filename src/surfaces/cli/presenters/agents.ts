import type { AgentDetail, AgentView, ImportOrigin } from "../../../domain/agents.ts";
import { oneLine, plural } from "../../../domain/text.ts";
import type { agentActions, initActions } from "../../../services/actions/agents.ts";
import { EXIT } from "../exit.ts";
import { labelled, table, timeOf } from "../render/parts.ts";
import { colour, safe } from "../terminal.ts";
import { renderLeftOut } from "./behaviors.ts";
import { type Presenters, printed } from "./presenter.ts";

type AgentImport = Awaited<ReturnType<typeof agentActions.import.handle>>;
type InitReport = Awaited<ReturnType<typeof initActions.init.handle>>;
type Agent = Omit<AgentView, "prompt">;
type Rows = readonly (readonly [string, string | undefined])[];

const safely = (rows: Rows): string => labelled(rows.map(([label, value]) => [label, value && safe(value)]));

function statusOf({ builtIn, status, version, publishedVersion }: Agent): string {
  if (builtIn) return "built in";
  return (publishedVersion ?? version) === version ? status : `not in use (v${publishedVersion} is published)`;
}

function toolsOf({ tools, deniedTools, readOnly }: Agent): string {
  const allowed = tools ? tools.join(", ") || "none" : "all";
  return `${allowed}${deniedTools?.length ? `, but not ${deniedTools.join(", ")}` : ""}${readOnly ? " (read-only)" : ""}`;
}

function droppedOf(dropped: ImportOrigin["dropped"]): string {
  const byReason = [...new Set(dropped.map(({ why }) => why))].map((reason) => {
    const lost = dropped.filter(({ why }) => why === reason).map(({ what }) => what);
    return `${lost.join(", ")} (${reason})`;
  });
  return byReason.join("\n");
}

function renderList(agents: readonly AgentView[]): string {
  if (agents.length === 0) return "No such agents here.";
  const rows = agents.map((agent) => [
    safe(agent.name),
    String(agent.version),
    statusOf(agent),
    agent.visibility,
    agent.role,
    safe(oneLine(agent.description, 60)),
  ]);
  return table(["AGENT", "VERSION", "STATUS", "FOR", "ROLE", "DESCRIPTION"], rows);
}

function renderAgent(agent: AgentDetail): string {
  const history = agent.versions.map(
    ({ version, createdAt, createdBy }) => `v${version} ${timeOf(createdAt)} by ${createdBy}`,
  );
  const facts = safely([
    ["Description", agent.description],
    ["Role", agent.role],
    ["Capabilities", agent.capabilities.join(", ")],
    ["Tools", toolsOf(agent)],
    ["Model", agent.model],
    [
      "Outside",
      agent.outside && `${agent.outside}${(agent.outsideFor ?? "both") === "both" ? "" : `, for ${agent.outsideFor}`}`,
    ],
    ["Limit", agent.limits.turns ? plural(agent.limits.turns, "turn") : undefined],
    ["For", [agent.visibility, ...agent.assignedTo].join(", ")],
    ["From", agent.file],
    ["Dropped", droppedOf(agent.dropped ?? [])],
    ["History", history.join("\n")],
  ]);
  return `${colour.bold(safe(agent.name))} v${agent.version} · ${statusOf(agent)}\n\n${facts}\n\n${safe(agent.prompt)}`;
}

function renderChange(agent: AgentView): string {
  const waits = agent.status !== "archived" && agent.publishedVersion !== agent.version;
  const hint = waits ? ` To use it: reeve agents publish ${agent.name}` : "";
  return safe(`${agent.name} v${agent.version}: ${statusOf(agent)}.${hint}`);
}

function renderProblems(problems: AgentImport["problems"]): string[] {
  return problems.map(({ file, message }) => `${colour.red("✗")} ${safe(`${file}: ${message}`)}`);
}

function renderImport({ imported, problems }: AgentImport): string {
  const blocks = imported.map((agent) => {
    const facts = safely([
      ["From", agent.file],
      ["Tools", toolsOf(agent)],
      ["Dropped", droppedOf(agent.dropped)],
    ]);
    return `${colour.bold(safe(agent.name))} v${agent.version} · ${agent.outcome} · ${statusOf(agent)}\n${facts}`;
  });
  const hint = imported.some(({ status }) => status === "draft")
    ? " Publish each draft with reeve agents publish, or all with --publish."
    : "";
  return [...blocks, ...renderProblems(problems), `Imported ${plural(imported.length, "agent")}.${hint}`].join("\n");
}

function renderInit(report: InitReport): string {
  const { config, behaviors, agents, mcpServers } = report;
  const withStatus = (things: readonly { name: string; status: string }[]): string =>
    things.map(({ name, status }) => `${name} (${status.replace("_", " ")})`).join("\n") || "none found";
  const found = safely([
    ["Settings", `${config.path} (${config.created ? "written" : "kept"})`],
    ["Instructions", report.instructions.join(", ") || "none found; agents read AGENTS.md if you add one"],
    ["Skills", withStatus(behaviors)],
    ["Starters", report.starters.join(", ")],
    ["Agents", withStatus(agents)],
    [
      "MCP servers",
      withStatus(mcpServers.map(({ name, trusted }) => ({ name, status: trusted ? "trusted" : "not trusted" }))),
    ],
    [
      "Outside agents",
      report.outsideAgents.map(({ name, path, problem }) => problem?.detail ?? `${name} (${path})`).join("\n") ||
        "none found",
    ],
  ]);
  const next = labelled(report.next.map(({ why, command }) => [why, command]));
  return [found, ...renderLeftOut(behaviors), ...renderProblems(report.problems), "", colour.bold("Next"), next].join(
    "\n",
  );
}

export const agentPresenters: Presenters<typeof agentActions> = {
  list: printed(renderList),
  show: printed(renderAgent),
  create: printed(renderChange),
  update: printed(renderChange),
  publish: printed(renderChange),
  archive: printed(renderChange),
  delete: printed(({ name }) => `Deleted ${safe(name)}.`),
  assign: printed(
    ({ name, assignedTo }) => `${safe(name)} is assigned to ${plural(assignedTo.length, "other project")}.`,
  ),
  import: printed(renderImport, ({ problems }) => (problems.length > 0 ? EXIT.badInput : EXIT.done)),
  route: printed(({ agent, version, role, behaviors, reasons }) =>
    safely([
      ["Agent", `${agent} v${version}`],
      ["Role", role],
      ["Behaviors", behaviors.join(", ")],
      ["Why", reasons.join("\n")],
    ]),
  ),
};

export const initPresenters: Presenters<typeof initActions> = { init: printed(renderInit) };
