import type { Model, Models } from "../../domain/ports/model.ts";
import type { Provider } from "../../domain/ports/setup.ts";
import type { Timeouts } from "./attempt.ts";
import { type Env, type ModelOverride, type ProviderSettings, resolveEndpoint } from "./endpoint.ts";
import { createHttp } from "./http.ts";
import { createModel } from "./model.ts";

export {
  defaultModelName,
  type ProviderSettings,
  resolveEndpoint,
} from "./endpoint.ts";

export interface ModelsOptions {
  env: Env;
  providers: Partial<Record<Provider, ProviderSettings>>;
  /** Keyed by `provider/id`. */
  overrides: Record<string, ModelOverride>;
  timeouts?: Partial<Timeouts>;
}

/** Provider libraries, the HTTP client and the price table load when a model is first asked for a reply. */
export function createModels(options: ModelsOptions): Models & { close(): Promise<void> } {
  const { env, providers, overrides, timeouts } = options;
  const http = createHttp(env);
  const models = new Map<string, Model>();
  return {
    get(name) {
      const model =
        models.get(name) ?? createModel(resolveEndpoint(name, env, providers, overrides[name]), http, timeouts);
      models.set(name, model);
      return model;
    },
    close: http.close,
  };
}
