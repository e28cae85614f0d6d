import type { Model } from "./model.ts";

export const PROVIDERS = ["anthropic", "openai", "google", "ollama", "compatible"] as const;
export type Provider = (typeof PROVIDERS)[number];

export interface Connection {
  provider: Provider;
  /** The provider's own name for it. */
  model: string;
  url?: string;
  key?: string;
}

export interface SetupPort {
  /** What chooses the model in place of the user's config, such as REEVE_MODEL. */
  overriddenBy?: string;
  /** Hands the model to `tryOut`. Only if that resolves is it kept in the user's config, and used from then on. */
  connect(connection: Connection, tryOut: (model: Model) => Promise<void>): Promise<void>;
  /** The tour's repository, if it has been made and is still there. */
  tourFolder(): Promise<string | undefined>;
  makeTourFolder(): Promise<string>;
}
