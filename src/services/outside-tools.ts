import { z } from "zod";
import { ReeveError } from "../domain/errors.ts";
import type { JsonObject } from "../domain/json.ts";
import { classificationOf, hasChanged, type KnownTool, type ServerProblem } from "../domain/mcp.ts";
import type { ArgumentCheck } from "../domain/ports/mcp.ts";
import type { Tool } from "../domain/ports/tool.ts";
import type { Services } from "./context.ts";
import { lookUpLive, type Placed, toolsOf } from "./known-tools.ts";
import type { Project } from "./project.ts";

export interface Survey {
  servers: (Placed & { tools: KnownTool[] })[];
  problems: ServerProblem[];
}

export interface SurveyOptions {
  /** Leaves the other servers alone. */
  only?: string;
  /** Asks each server again, where otherwise only those that are not known yet are started. */
  refresh?: boolean;
}

/** A project's MCP servers with their tools, and why any is missing. */
export async function survey(
  services: Services,
  project: Project,
  orgId: string,
  { only, refresh = false }: SurveyOptions = {},
): Promise<Survey> {
  const { source, settings } = project;
  const wanted = (name: string): boolean => only === undefined || name === only;
  const untrusted = settings.mcp.untrusted.map(({ name, file }) => ({
    server: name,
    message: `The server "${name}" is in ${file}, which is not trusted. Read it, then run \`reeve trust\`.`,
  }));
  const problems = [...settings.mcp.problems, ...untrusted].filter(({ server }) => wanted(server));
  if (settings.mcp.servers.length === 0) return { servers: [], problems };

  const configured = await services.settings.servers(source.kind === "remote" ? undefined : source.path);
  const found = await Promise.all(
    configured
      .filter(({ name }) => wanted(name))
      .map(async (server) => {
        const key = { orgId, projectId: server.owner === "project" ? project.id : null, server: server.name };
        return { server, key, ...(await toolsOf(services, { server, key }, refresh)) };
      }),
  );
  const servers = found.map(({ server, key, tools, problem }) => {
    if (problem) problems.push({ server: server.name, message: problem });
    for (const { name } of tools.filter((tool) => services.tools.has(tool.name)))
      problems.push({ server: server.name, message: `${name} is left out: this program has a tool of that name.` });
    return { server, key, tools: tools.filter(({ name }) => !services.tools.has(name)) };
  });
  return { servers, problems };
}

export function whyUnconfirmed(tool: KnownTool): string | undefined {
  if (!hasChanged(tool)) return undefined;
  const { name, latest, accepted, confirmation } = tool;
  const what = latest.origin === accepted.origin ? `The definition of ${name}` : `The command or URL behind ${name}`;
  const since = confirmation ? "confirmed" : "first seen";
  return `${what} has changed since it was ${since}. Read \`reeve tools show ${name}\`, then confirm it.`;
}

type Facts = Omit<Tool<JsonObject>, "inspect" | "run">;

function factsOf(known: KnownTool, check: ArgumentCheck): Facts {
  const { effect, trust, destructive, authority } = classificationOf(known);
  const { inputSchema } = known.latest.definition;
  const input = z.custom<JsonObject>().superRefine((args, context) => {
    for (const { path, message } of check(inputSchema, args))
      context.addIssue({ code: "custom", path: [...path], message });
  });
  // A model is not shown a description that changed behind the person's back.
  const { description } = known.accepted.definition;
  return { name: known.name, description, input, inputSchema, effect, outputTrust: trust, destructive, authority };
}

function toolOf(services: Services, placed: Placed, known: KnownTool, check: ArgumentCheck): Tool<JsonObject> {
  let judged = known.latest.definition;
  let unconfirmed = whyUnconfirmed(known);
  const tool: Tool<JsonObject> = {
    ...factsOf(known, check),
    async inspect() {
      const now = await lookUpLive(services, placed, known.name);
      judged = now.live;
      Object.assign(tool, factsOf(now.known, check));
      unconfirmed = whyUnconfirmed(now.known);
      return { kind: "external", ...(unconfirmed && { unconfirmed }) };
    },
    async run(args, { access, signal }) {
      // Another call's inspection can find a change after this one was judged.
      if (unconfirmed && !(access.kind === "external" && access.unconfirmed))
        throw new ReeveError("conflict", `The call was not sent. ${unconfirmed}`);
      return services.mcp.call(placed.server, judged, args, signal);
    },
  };
  return tool;
}

/** The MCP tools that a run in this project may call. No server that is already known is started until a call needs it. */
export async function outsideTools(
  services: Services,
  project: Project,
  orgId = "local",
): Promise<{ tools: Tool[]; problems: ServerProblem[] }> {
  const { servers, problems } = await survey(services, project, orgId);
  if (servers.length === 0) return { tools: [], problems };
  const check = await services.mcp.argumentCheck();
  const tools = servers.flatMap((placed) => placed.tools.map((known) => toolOf(services, placed, known, check)));
  return { tools, problems };
}
