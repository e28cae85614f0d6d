import { messageOf, ReeveError } from "../domain/errors.ts";
import { fingerprint, type Json, sha256 } from "../domain/json.ts";
import { type Definition, hasChanged, type KnownTool, type Server } from "../domain/mcp.ts";
import type { Transaction } from "../domain/ports/store.ts";
import type { ServerKey } from "../domain/ports/tools-store.ts";
import { appendTo } from "../engine/journal.ts";
import type { Services } from "./context.ts";

/** A server, and where what is known of it is kept. */
export interface Placed {
  server: Server;
  key: ServerKey;
}

/** A server that takes longer than this to fail is left alone for a while, so that it does not slow every run. */
const SLOW_FAILURE_MS = 5000;
const LEFT_ALONE_MS = 600_000;

/** Each server has one stream, for what people decide about its tools and for changes that undo those decisions. */
export async function recordOn(
  tx: Transaction,
  key: ServerKey,
  at: number,
  events: readonly { type: string; tool: string; hash: string }[],
): Promise<void> {
  if (events.length === 0) return;
  const stream = `server_${sha256(JSON.stringify([key.orgId, key.projectId, key.server])).slice(0, 16)}`;
  const stamped = events.map((event) => ({ at, event }));
  await appendTo(tx, stream, { orgId: key.orgId, projectId: key.projectId ?? "" }, stamped);
}

/** Stores a tool and keeps the search index true. The index has one entry for a name, however many projects use it. */
export async function keep(tx: Transaction, key: ServerKey, tool: KnownTool): Promise<void> {
  const { orgId } = key;
  const { name } = tool;
  await tx.tools.put(key, tool);
  const [first, ...others] = await tx.tools.projectsWith(orgId, name);
  if (first === undefined) return tx.search.remove("tools", orgId, name);
  const projectId = others.length === 0 ? first : null;
  const text = tool.accepted.definition.description;
  await tx.search.put({ collection: "tools", id: name, orgId, projectId, name, text, examples: [] });
}

/** The tools that a listing adds, changes or takes away. */
function differences(key: ServerKey, known: KnownTool[], origin: string, listing: Definition[]): KnownTool[] {
  const unseen = new Map(known.map((tool) => [tool.name, tool]));
  const changed = listing.flatMap((definition): KnownTool[] => {
    const name = `${key.server}.${definition.name}`;
    const latest = { origin, definition };
    const before = unseen.get(name);
    unseen.delete(name);
    if (before?.offered && fingerprint(before.latest) === fingerprint(latest)) return [];
    // Only a person changes the command or URL, and where nothing was confirmed there is nothing to lapse.
    const isNew = !before || (!before.confirmation && before.accepted.origin !== origin);
    return [isNew ? { name, offered: true, latest, accepted: latest } : { ...before, offered: true, latest }];
  });
  const gone = [...unseen.values()].filter(({ offered }) => offered);
  return [...changed, ...gone.map((tool) => ({ ...tool, offered: false }))];
}

async function remember(services: Services, { server, key }: Placed, listing: Definition[]): Promise<void> {
  const origin = services.mcp.originOf(server);
  const clean = services.redactor.json(listing as unknown as Json) as unknown as Definition[];
  await services.committer.commit(
    async (tx) => {
      const changed = differences(key, await tx.tools.ofServer(key), origin, clean);
      await tx.tools.putServer(key, { origin, choice: choiceOf(server) });
      for (const tool of changed) await keep(tx, key, tool);
      const events = changed
        .filter((tool) => tool.offered && hasChanged(tool))
        .map(({ name, latest }) => ({ type: "tool:change", tool: name, hash: fingerprint(latest) }));
      await recordOn(tx, key, services.clock.now(), events);
    },
    { flush: false },
  );
}

/** Asks the server for its tools. The store follows whenever the server later says that they have changed. */
async function listLive(services: Services, placed: Placed, force: boolean): Promise<Definition[]> {
  const { mcp, redactor, report } = services;
  const onChange = (listing: Promise<Definition[]>): Promise<void> =>
    listing.then(
      (tools) => remember(services, placed, tools).catch(report),
      // The next call lists again, and reports the failure to someone who needs the server.
      () => undefined,
    );
  try {
    return await mcp.list(placed.server, { force, onChange });
  } catch (error) {
    throw new ReeveError("failed", redactor.text(messageOf(error)));
  }
}

/** One tool as the server defines it now, and what the store then knows of it. */
export async function lookUpLive(
  services: Services,
  placed: Placed,
  name: string,
): Promise<{ live: Definition; known: KnownTool }> {
  const { key, server } = placed;
  const listing = await listLive(services, placed, false);
  const origin = services.mcp.originOf(server);
  const ownName = name.slice(key.server.length + 1);
  const live = listing.find((definition) => definition.name === ownName);
  let known = await services.store.read.tools.get(key, name);
  if (!known?.offered || fingerprint(known.latest) !== fingerprint({ origin, definition: live })) {
    await remember(services, placed, listing);
    known = await services.store.read.tools.get(key, name);
  }
  if (!live || !known) throw new ReeveError("not_found", `The server "${server.name}" no longer has ${name}.`);
  return { live, known };
}

/** Starts the server if nothing is known of it, or for a `refresh`. Returns why it could not be asked. */
async function learn(services: Services, placed: Placed, refresh: boolean): Promise<string | undefined> {
  const { mcp, store, clock, committer } = services;
  const { server, key } = placed;
  const origin = mcp.originOf(server);
  const stored = await store.read.tools.server(key);
  // Which tools are wanted is no part of what a person confirms, but a new choice needs a new listing.
  const known = stored?.origin === origin && stored.choice === choiceOf(server) ? stored : undefined;
  const began = clock.now();
  if (known && !refresh && (!known.failure || began < known.failure.retryAt)) return known.failure?.message;
  try {
    await remember(services, placed, await listLive(services, placed, refresh));
    return undefined;
  } catch (error) {
    if ((!known || known.failure) && clock.now() - began > SLOW_FAILURE_MS) {
      const message = `${messageOf(error)} \`reeve tools refresh\` tries it again.`;
      const failure = { message, retryAt: clock.now() + LEFT_ALONE_MS };
      await committer.commit((tx) => tx.tools.putServer(key, { origin, choice: choiceOf(server), failure }), {
        flush: false,
      });
    }
    throw error;
  }
}

function choiceOf({ only, except }: Server): string {
  return fingerprint([only, except]);
}

export async function toolsOf(
  services: Services,
  placed: Placed,
  refresh: boolean,
): Promise<{ tools: KnownTool[]; problem?: string }> {
  const problem = await learn(services, placed, refresh).catch((error) => services.redactor.text(messageOf(error)));
  const known = await services.store.read.tools.ofServer(placed.key);
  return { tools: known.filter(({ offered }) => offered), problem };
}
