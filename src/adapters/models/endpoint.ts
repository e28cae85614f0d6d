import { ReeveError } from "../../domain/errors.ts";
import { PROVIDERS, type Provider } from "../../domain/ports/setup.ts";

export type Env = Record<string, string | undefined>;

export interface ProviderSettings {
  url?: string;
  key?: string;
}

export interface ModelOverride {
  contextWindow?: number;
  maxOutputTokens?: number;
  usdPerMillionInput?: number;
  usdPerMillionOutput?: number;
}

/** Everything needed to call one model, checked. */
export interface Endpoint {
  name: string;
  provider: Provider;
  id: string;
  wire: "anthropic" | "responses" | "gemini" | "chat" | "ollama";
  /** With no query and no trailing slash, so it is safe to show. */
  url: string;
  query: Record<string, string>;
  /** Whether this is the provider's own service. */
  hosted: boolean;
  key: string | undefined;
  /** The variable that holds the key, or should. */
  keyVariable: string;
  override: ModelOverride;
}

const SERVICES: Record<Provider, { url?: string; keyVariables: string[]; defaultId?: string }> = {
  anthropic: {
    url: "https://api.anthropic.com/v1",
    keyVariables: ["ANTHROPIC_API_KEY"],
    defaultId: "claude-sonnet-5-5",
  },
  openai: { url: "https://api.openai.com/v1", keyVariables: ["OPENAI_API_KEY"], defaultId: "gpt-6.1-sol" },
  google: {
    url: "https://generativelanguage.googleapis.com/v1beta",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    defaultId: "gemini-3.8-flash",
  },
  ollama: { url: "https://ollama.com", keyVariables: ["OLLAMA_API_KEY"] },
  compatible: { keyVariables: [] },
};

/** Where each provider's own client is told to go instead, and the version path that it then adds. */
const REDIRECTS: Partial<Record<Provider, { variable: string; version: string }>> = {
  anthropic: { variable: "ANTHROPIC_BASE_URL", version: "/v1" },
  openai: { variable: "OPENAI_BASE_URL", version: "" },
  google: { variable: "GOOGLE_GEMINI_BASE_URL", version: "/v1beta" },
};

const WIRES = {
  anthropic: "anthropic",
  openai: "chat",
  google: "gemini",
  ollama: "ollama",
  compatible: "chat",
} as const;

function usualKey(provider: Provider, env: Env): string | undefined {
  return SERVICES[provider].keyVariables.map((variable) => env[variable]?.trim()).find(Boolean);
}

export function defaultModelName(env: Env): string | undefined {
  const provider = PROVIDERS.find((each) => SERVICES[each].defaultId && usualKey(each, env));
  return provider && `${provider}/${SERVICES[provider].defaultId}`;
}

export function isLoopback(url: string): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(new URL(url).hostname);
}

/** Ollama's own convention lets the scheme, the host and the port each be left out. */
function ollamaUrl(host: string): string {
  if (host.includes("://")) return host;
  const [, name, port = ":11434", path] = /^(.*?)(:\d+)?(\/.*)?$/.exec(host) ?? [];
  return `http://${name || "127.0.0.1"}${port}${path ?? ""}`;
}

/** The address that the provider's usual key is for, which is a gateway's if its own client is pointed at one. */
function usualUrl(provider: Provider, env: Env): string | undefined {
  const { variable = "", version = "" } = REDIRECTS[provider] ?? {};
  const url = env[variable]?.trim().replace(/\/+$/, "");
  if (!url) return SERVICES[provider].url;
  return url.endsWith(version) ? url : url + version;
}

function isAt(url: URL, other: string | undefined): boolean {
  return other !== undefined && URL.canParse(other) && url.origin === new URL(other).origin;
}

function baseUrl(provider: Provider, settings: ProviderSettings | undefined, env: Env): URL {
  const given = settings?.url?.trim();
  const otherwise = settings?.key?.trim() ? SERVICES[provider].url : usualUrl(provider, env);
  const text = provider === "ollama" ? ollamaUrl(given || env.OLLAMA_HOST?.trim() || "") : given || otherwise;
  const variable = provider === "ollama" ? "OLLAMA_HOST" : REDIRECTS[provider]?.variable;
  const setting = `REEVE_MODEL_URL or providers.${provider}.url${variable ? ` or ${variable}` : ""}`;
  const example = provider === "ollama" ? "http://127.0.0.1:11434" : "http://127.0.0.1:8080/v1";
  if (!text) throw new ReeveError("invalid", `A ${provider}/ model needs a URL. Set ${setting}, such as ${example}.`);
  // The text is not repeated, because it may hold a password or be a key in the wrong variable.
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    throw new ReeveError("invalid", `${setting} must be an http or https URL, such as ${example}.`);
  }
  const url = new URL(text);
  if (url.username || url.password) {
    throw new ReeveError("invalid", `${setting} must not hold a user or password. Put the key in REEVE_MODEL_KEY.`);
  }
  return url;
}

export function resolveEndpoint(
  name: string,
  env: Env,
  providers: Partial<Record<Provider, ProviderSettings>>,
  override: ModelOverride = {},
): Endpoint {
  const provider = PROVIDERS.find((each) => name.startsWith(`${each}/`));
  const id = name.slice(name.indexOf("/") + 1);
  if (!provider || !id.trim()) {
    const fix = `Write PROVIDER/ID, where PROVIDER is one of ${PROVIDERS.join(", ")}.`;
    throw new ReeveError("invalid", `"${name}" is not a model name. ${fix}`);
  }
  const service = SERVICES[provider];
  const settings = providers[provider];
  const url = baseUrl(provider, settings, env);
  const hosted = isAt(url, service.url);

  // Another machine has no business seeing the usual key. A proxy on this one may pass it on, but Ollama never does.
  const lendsKey = hosted || isAt(url, usualUrl(provider, env)) || (provider !== "ollama" && isLoopback(url.href));
  const key = settings?.key?.trim() || (lendsKey ? usualKey(provider, env) : undefined);
  const candidates = [...service.keyVariables, "REEVE_MODEL_KEY", ...Object.keys(env)];
  const holder = key && candidates.find((variable) => env[variable]?.trim() === key);
  const keyVariable = holder || (hosted && !key && service.keyVariables[0]) || "REEVE_MODEL_KEY";
  if (hosted && !key) throw new ReeveError("invalid", `${name} needs a key. Set ${keyVariable}.`);
  if (key && /[^\x20-\x7e]/.test(key)) {
    throw new ReeveError("invalid", `${keyVariable} holds a line break or another character that no key has.`);
  }

  const path = url.pathname
    .replace(/\/+$/, "")
    .replace(provider === "ollama" ? /\/(v1|api)$/ : /\/chat\/completions$/, "");
  return {
    name,
    provider,
    id,
    wire: provider === "openai" && hosted ? "responses" : WIRES[provider],
    url: url.origin + path,
    query: Object.fromEntries(url.searchParams),
    hosted,
    key,
    keyVariable,
    override,
  };
}
