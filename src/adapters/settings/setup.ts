import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Node } from "yaml";
import { ReeveError } from "../../domain/errors.ts";
import { parseInput } from "../../domain/parse.ts";
import { type Connection, PROVIDERS, type Provider, type SetupPort } from "../../domain/ports/setup.ts";
import { type Installation, type SettingsPort, userConfigSchema } from "../../domain/settings.ts";
import { TOUR_MODEL } from "../../domain/tour.ts";
import { parseDocument, readText } from "./documents.ts";
import { findTourFolder, makeTourFolder } from "./tour-folder.ts";

const OVERRIDES = ["REEVE_MODEL", "REEVE_MODEL_URL", "REEVE_MODEL_KEY"];

type SavedKeys = Partial<Record<Provider, string>>;

const keyFile = (home: string, provider: Provider): string => join(home, "model-keys", provider);

export async function readSavedKeys(home: string): Promise<SavedKeys> {
  const keys: SavedKeys = {};
  for (const provider of PROVIDERS) keys[provider] = await readText(keyFile(home, provider));
  return keys;
}

async function saveKey(file: string, key: string | undefined): Promise<void> {
  // A mode is set only on a file that is new.
  await rm(file, { force: true });
  if (key === undefined) return;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(file, key, { mode: 0o600, flush: true });
}

/** The config's text with the connection in it, and its comments and other settings as they were. */
async function configWith(path: string, { provider, model, url }: Connection, keyVariable?: string): Promise<string> {
  const { default: yaml } = await import("yaml");
  const text = (await readText(path)) ?? "";
  await parseDocument(path, text, (value) => parseInput(userConfigSchema, value ?? {}, path));
  const document = yaml.parseDocument<Node, false>(text.replace(/\r\n?/g, "\n"));
  if (!yaml.isMap(document.contents)) {
    const { commentBefore, comment } = document.contents ?? {};
    document.contents = Object.assign(new yaml.YAMLMap(), { commentBefore, comment });
  }
  document.set("model", `${provider}/${model}`);
  for (const [name, value] of Object.entries({ url, keyVariable })) {
    const place = ["providers", provider, name];
    if (value === undefined) {
      if (document.hasIn(place)) document.deleteIn(place);
      continue;
    }
    // A section may be written with nothing under it.
    for (const section of [place.slice(0, 1), place.slice(0, 2)])
      if (!yaml.isMap(document.getIn(section))) document.setIn(section, document.createNode({}));
    document.setIn(place, value);
  }
  return document.toString();
}

interface Sources {
  installation: Installation;
  savedKeys: SavedKeys;
  /** The model that the caller or REEVE_MODEL chose. */
  chosen: string | undefined;
  switchTo: SetupPort["connect"];
}

export function createSetup({ installation, savedKeys, chosen, switchTo }: Sources): SetupPort {
  const { home, env, user, addSecret } = installation;
  for (const [provider, key] of Object.entries(savedKeys)) if (key) addSecret(`${provider} key`, key);
  let connecting = false;
  let making: Promise<string> | undefined;

  const connect: SetupPort["connect"] = async (connection, tryOut) => {
    const { provider, model, url } = connection;
    const before = user.providers?.[provider];
    // A key that is already set goes only to the address that it was set for.
    const keepsKey = connection.key === undefined && url === before?.url;
    const keyVariable = keepsKey ? before?.keyVariable : undefined;
    const saved = keepsKey ? savedKeys[provider] : connection.key;
    const path = join(home, "config.yaml");
    await switchTo({ ...connection, key: keyVariable ? env[keyVariable] : saved }, async (candidate) => {
      await tryOut(candidate);
      const config = await configWith(path, connection, keyVariable);
      await mkdir(home, { recursive: true, mode: 0o700 });
      await writeFile(path, config, { flush: true });
      await saveKey(keyFile(home, provider), saved);
    });
    savedKeys[provider] = saved;
    user.model = `${provider}/${model}`;
    user.providers = { ...user.providers, [provider]: { url, keyVariable } };
  };

  return {
    overriddenBy: OVERRIDES.find((name) => env[name]) ?? (chosen && "the model option"),

    async connect(connection, tryOut) {
      if (connecting) throw new ReeveError("conflict", "Another model is being tested. Wait for that to end.");
      connecting = true;
      await connect(connection, tryOut).finally(() => {
        connecting = false;
      });
    },

    tourFolder: () => findTourFolder(home),

    makeTourFolder() {
      making ??= makeTourFolder(installation).finally(() => {
        making = undefined;
      });
      return making;
    },
  };
}

/** The tour's repository always gets the scripted model, and no other folder does. */
export function withTourModel(settings: SettingsPort, { tourFolder }: SetupPort): SettingsPort {
  return {
    ...settings,
    async load(folder) {
      const loaded = await settings.load(folder);
      const isTour = folder !== undefined && folder === (await tourFolder());
      return isTour ? { ...loaded, model: TOUR_MODEL, fallbackModels: [] } : loaded;
    },
  };
}
