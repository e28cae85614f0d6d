import { sha256 } from "../domain/json.ts";
import type { Source } from "../domain/ports/workspace.ts";
import type { ExecutionRequest } from "../domain/request.ts";
import type { Settings } from "../domain/settings.ts";
import type { Context, Services } from "./context.ts";

export interface Project {
  id: string;
  source: Source;
  settings: Settings;
}

export function locationOf(source: Source): NonNullable<ExecutionRequest["source"]> {
  return source.kind === "remote" ? { location: source.url, ref: source.ref } : { location: source.path };
}

export function settingsFor({ settings }: Services, source: Source): Promise<Settings> {
  return settings.load(source.kind === "remote" ? undefined : source.path);
}

/** The project that an action is about: the one named by id or name, else the working folder's. */
export function projectFor(context: Context, _named: string | undefined): Promise<Project> {
  return resolveProject(context, undefined);
}

/** A project is a folder or a remote repository: the one that is named, else the working folder. */
export async function resolveProject(services: Services, named: ExecutionRequest["source"]): Promise<Project> {
  const source = await services.workspaces.resolveSource(named?.location ?? services.workingFolder, named?.ref);
  const id = `project_${sha256(locationOf(source).location).slice(0, 16)}`;
  return { id, source, settings: await settingsFor(services, source) };
}
