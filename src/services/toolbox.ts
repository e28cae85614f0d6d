import type { RunState } from "../domain/run-state.ts";
import type { Toolbox } from "../domain/toolbox.ts";
import type { Services } from "./context.ts";

import { outsideTools } from "./outside-tools.ts";

import { type Project, settingsFor } from "./project.ts";

export async function projectOfRun(services: Services, { request }: RunState): Promise<Project> {
  return {
    id: request.projectId,
    source: request.source,
    settings: await settingsFor(services, request.source, request.orgId),
  };
}

/** The common tools and the project's own. `problems` says why any of those are missing. */
export async function toolboxFor(
  services: Services,
  project: Project,
  orgId: string,
): Promise<{ tools: Toolbox; problems: string[] }> {
  const outside = await outsideTools(services, project, orgId);
  const problems = outside.problems.map(({ message }) => message);
  if (outside.tools.length === 0) return { tools: services.tools, problems };
  const added = outside.tools.filter(({ name }) => !services.tools.has(name));
  return { tools: new Map([...services.tools, ...added.map((tool) => [tool.name, tool] as const)]), problems };
}
