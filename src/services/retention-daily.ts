import { ReeveError } from "../domain/errors.ts";
import { DAY_MS } from "../domain/identity.ts";
import type { Context, Services } from "./context.ts";
import { prune } from "./retention.ts";

/** Prunes now and then daily, if the user's config asks for it. The function that it gives stops that. */
export function keepPruning(services: Services): () => Promise<void> {
  const { user, clock, localPrincipal, report } = services;
  const days = user.retention?.days;
  if (days === undefined) return () => Promise.resolve();
  const context: Context = { ...services, principal: { ...localPrincipal, id: "reeve:retention" }, surface: "library" };
  const stopping = new AbortController();

  const pass = async (): Promise<void> => {
    for (const { id, reason } of (await prune(context, { days, signal: stopping.signal })).skipped)
      report(new ReeveError("conflict", `Run ${id} was not pruned. ${reason}`));
  };
  let latest = pass().catch(report);
  const stop = clock.every(DAY_MS, () => {
    latest = latest.then(pass).catch(report);
  });
  return () => {
    stop();
    stopping.abort();
    return latest;
  };
}
