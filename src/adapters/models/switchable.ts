import { setTimeout } from "node:timers/promises";
import type { Model, Models } from "../../domain/ports/model.ts";
import type { Connection } from "../../domain/ports/setup.ts";
import { STORIES, TOUR_MODEL, tourModel } from "../../domain/tour.ts";
import { createModels, type ModelsOptions } from "./index.ts";

/** Long enough for a person to watch the tour's runs work. */
const TOUR_TURN_MS = 600;

export interface SwitchableModels extends Models {
  /** Later calls to the provider go by the connection, once `accept` has resolved. Calls under way are not disturbed. */
  switchTo(connection: Connection, accept: (model: Model) => Promise<void>): Promise<void>;
  close(): Promise<void>;
}

/** The providers' models and the tour's. A switch is also written into `options.providers`, which others read. */
export function switchableModels(options: ModelsOptions): SwitchableModels {
  let current = createModels(options);
  const opened = [current];
  return {
    get: (name) =>
      name === TOUR_MODEL
        ? tourModel(STORIES, ({ signal }) => setTimeout(TOUR_TURN_MS, undefined, { signal }))
        : current.get(name),

    async switchTo({ provider, model, url, key }, accept) {
      const trial = createModels({ ...options, providers: { [provider]: { url, key } } });
      try {
        await accept(trial.get(`${provider}/${model}`));
      } finally {
        await trial.close();
      }
      options.providers[provider] = { url, key };
      current = createModels(options);
      opened.push(current);
    },

    async close() {
      await Promise.all(opened.map((models) => models.close()));
    },
  };
}
