import { messageOf, ReeveError } from "../domain/errors.ts";
import type { Model } from "../domain/ports/model.ts";
import type { Connection } from "../domain/ports/setup.ts";
import { type ProjectRecord, projectIdOf } from "../domain/projects.ts";
import { STORIES } from "../domain/tour.ts";
import { appendTo } from "../engine/journal.ts";
import type { Context } from "./context.ts";
import { createItem } from "./items/edits.ts";
import { archiveProject, createProject } from "./items/projects.ts";
import { findProject, holderOf } from "./project.ts";

const TRIAL_TIMEOUT_MS = 120_000;
const TOUR_PROJECT = "Tour (scripted model)";

export interface SetupStatus {
  /** The model of projects that name none. */
  model: string | null;
  /** What chooses it in place of the config, so that `setup.connect` is refused. */
  overriddenBy: string | null;
  tourProjectId: string | null;
}

async function tourProject({ setup, store, principal }: Context): Promise<ProjectRecord | undefined> {
  const folder = await setup.tourFolder();
  return folder === undefined ? undefined : findProject(store.read, principal, projectIdOf(principal.orgId, folder));
}

export async function setupStatus(context: Context): Promise<SetupStatus> {
  const tour = await tourProject(context);
  return {
    model: (await context.settings.load()).model ?? null,
    overriddenBy: context.setup.overriddenBy ?? null,
    tourProjectId: tour && !tour.archived ? tour.id : null,
  };
}

export async function connectModel(
  context: Context,
  connection: Connection,
): Promise<{ model: string; priced: boolean }> {
  const { setup, redactor, committer, clock, principal } = context;
  const { provider, key } = connection;
  const model = `${provider}/${connection.model}`;
  if (key !== undefined) redactor.add(`${provider} key`, key);
  if (setup.overriddenBy) {
    const problem = `Reeve was started with ${setup.overriddenBy}, which overrides the config.`;
    throw new ReeveError("conflict", `${problem} Start it without that to connect a model here.`);
  }
  if (provider === "compatible" && connection.url === undefined)
    throw new ReeveError("invalid", "Give the server's URL, such as http://127.0.0.1:8080/v1.");

  let priced = false;
  const tryOut = async (candidate: Model): Promise<void> => {
    const messages = [{ role: "user", text: "Ready?" } as const];
    const options = { signal: AbortSignal.timeout(TRIAL_TIMEOUT_MS), onText: () => {} };
    priced = (await candidate.respond({ system: "Reply with one word.", messages, tools: [] }, options)).usd !== null;
  };
  // The cause is left off, since a provider's answer may repeat the key.
  await setup.connect(connection, tryOut).catch((error: unknown) => {
    const code = error instanceof ReeveError ? error.code : "invalid";
    // Here the key is an input, and the variable that the adapter advises would override it.
    const reason = messageOf(error).replace(/(\. Set| in) REEVE_MODEL_KEY/, "");
    throw new ReeveError(code, redactor.text(`${model} was not connected. ${reason}`));
  });

  const { orgId, id: by } = principal;
  const record = { at: clock.now(), event: { type: "setup:connect", by, model } };
  await committer.commit((tx) => appendTo(tx, `setup_${orgId}`, { orgId, projectId: "" }, [record]), { flush: true });
  return { model, priced };
}

async function freeName({ store, principal }: Context): Promise<{ name: string; key: string }> {
  for (let number = 1; ; number++) {
    const [name, key] = number === 1 ? [TOUR_PROJECT, "TOUR"] : [`${TOUR_PROJECT} ${number}`, `TOUR${number}`];
    const holders = await Promise.all([name, key].map((text) => holderOf(store.read, principal.orgId, text)));
    if (!holders.some(Boolean)) return { name, key };
  }
}

/** Asked again, it gives the same project, for as long as its folder is there. */
export async function prepareTour(context: Context): Promise<{ project: ProjectRecord; folder: string }> {
  const folder = (await context.setup.tourFolder()) ?? (await context.setup.makeTourFolder());
  const existing = await tourProject(context);
  if (existing) return { project: await archiveProject(context, existing.id, false), folder };
  const project = await createProject(context, { ...(await freeName(context)), folder });
  for (const [index, { title, description }] of STORIES.entries()) {
    const priority = index === 0 ? "high" : "medium";
    await createItem(context, { title, description, priority, labels: ["sample"], project: project.id });
  }
  return { project, folder };
}
