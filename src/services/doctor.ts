import { messageOf } from "../domain/errors.ts";
import { hasChanged } from "../domain/mcp.ts";
import type { OutsideProgram } from "../domain/ports/outside-agents.ts";
import { plural } from "../domain/text.ts";
import { defaultProgram } from "./agents/outside.ts";
import type { Context } from "./context.ts";
import { NO_MODEL } from "./gateway.ts";
import { survey } from "./outside-tools.ts";
import { type Project, resolveProject } from "./project.ts";

export interface Finding {
  name: string;
  /** With a `warning` Reeve works, but with less than it could. */
  status: "ok" | "warning" | "missing";
  detail: string;
  /** The line that mends it. */
  fix?: string;
}

async function attempt(name: string, fix: string | undefined, look: () => Promise<string>): Promise<Finding> {
  try {
    return { name, status: "ok", detail: await look() };
  } catch (error) {
    return { name, status: "missing", detail: messageOf(error), fix };
  }
}

const MODEL_TIMEOUT_MS = 300_000;

async function examineModel({ models }: Context, name: string | undefined, call: boolean): Promise<Finding> {
  if (name === undefined)
    return { name: "model", status: "missing", detail: NO_MODEL, fix: "export ANTHROPIC_API_KEY=<your key>" };
  return attempt("model", undefined, async () => {
    const model = models.get(name);
    if (!call) return `${model.name} (not contacted; --call-model tries it)`;
    const request = {
      system: "Reply with one word.",
      messages: [{ role: "user", text: "Ready?" } as const],
      tools: [],
    };
    const { usd } = await model.respond(request, { signal: AbortSignal.timeout(MODEL_TIMEOUT_MS), onText: () => {} });
    return `${model.name} answers${usd === null ? "; it has no known price, so only turn, token and time budgets stop it" : ""}`;
  });
}

/** Tries each MCP server. One that fails is a warning, since only the calls that need it fail. */
async function examineServers(context: Context, project: Project): Promise<Finding[]> {
  const { servers, problems } = await survey(context, project, context.principal.orgId, { refresh: true });
  const answering = servers.filter(({ key }) => !problems.some(({ server }) => server === key.server));
  return [
    ...answering.map(({ server: { name }, tools }): Finding => {
      const changed = tools.filter(hasChanged).length;
      const confirmed = tools.filter((tool) => tool.confirmation && !hasChanged(tool)).length;
      const detail = `${name} answers with ${plural(tools.length, "tool")}, ${confirmed} confirmed`;
      if (changed === 0) return { name: "mcp", status: "ok", detail };
      return { name: "mcp", status: "warning", detail: `${detail}, ${changed} changed`, fix: "reeve tools list" };
    }),
    ...problems.map(({ message }): Finding => ({ name: "mcp", status: "warning", detail: message })),
  ];
}

function examineProgram({ name, path, login, problem }: OutsideProgram, sandboxed: boolean): Finding {
  if (problem) return { name: "agent", status: "warning", ...problem };
  if (!sandboxed) return { name: "agent", status: "warning", detail: `${name} is installed, but needs the sandbox.` };
  const signedIn = login.length > 0 ? `, with ${login.join(", ")}` : "";
  return { name: "agent", status: "ok", detail: `${name} at ${path}${signedIn} (not started)` };
}

/** What this machine and folder have, and lack, for the main job. */
export async function examine(context: Context, callModel: boolean): Promise<Finding[]> {
  const { sandbox, gitVersion, settings, workingFolder } = context;
  const status = await sandbox.status();
  const findings: Finding[] = [
    await attempt("git", "sudo apt-get install git   (macOS: xcode-select --install)", gitVersion),
    status.available
      ? { name: "sandbox", status: "ok", detail: status.name }
      : {
          name: "sandbox",
          status: "warning",
          detail: `${status.reason} Commands then need --unsandboxed.`,
          fix: status.fix,
        },
  ];

  let servers: Finding[] = [];
  let standIn: string | undefined;
  let { model } = await settings.load();
  findings.push(
    await attempt("workspace", undefined, async () => {
      const project = await resolveProject(context, undefined);
      const { path, withheld = [] } = project.settings.projectFile ?? {};
      model = project.settings.model;
      standIn = await defaultProgram(context, project.id);
      servers = await examineServers(context, project);
      if (withheld.length > 0) {
        findings.push({
          name: "config",
          status: "warning",
          detail: `${path} is not trusted, so these have no effect: ${withheld.join(", ")}.`,
          fix: "reeve trust",
        });
      }
      return `${workingFolder} (${project.source.kind === "git" ? "git repository" : "plain folder"})`;
    }),
  );
  const outside = (await context.outsideAgents.find()).map((program) => examineProgram(program, status.available));
  const modelFinding: Finding =
    model === undefined && standIn !== undefined
      ? { name: "model", status: "ok", detail: `None is set; ${standIn} plans and works with its own.` }
      : await examineModel(context, model, callModel);
  return [...findings, ...servers, ...outside, modelFinding];
}
