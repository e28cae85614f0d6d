import { mkdir, rm, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import envPaths from "env-paths";
import type { z } from "zod";
import { DEFAULT_BUDGET, tightened, withLimits } from "../../domain/budget.ts";
import { ReeveError } from "../../domain/errors.ts";
import { fingerprint, sha256 } from "../../domain/json.ts";
import { parseInput } from "../../domain/parse.ts";
import {
  type ProjectConfig,
  projectConfigSchema,
  type Settings,
  type SettingsPort,
  type UserConfig,
  userConfigSchema,
} from "../../domain/settings.ts";
import { parseDocument, readText } from "./documents.ts";

export { userFiles } from "./documents.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export function resolveHome(env: Environment): string {
  return resolve(env.REEVE_HOME || envPaths("reeve", { suffix: "" }).data);
}

async function readConfig<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const text = await readText(path);
  return text === undefined ? undefined : parseDocument(path, text, (value) => parseInput(schema, value ?? {}, path));
}

export async function loadUserConfig(home: string): Promise<UserConfig> {
  return (await readConfig(join(home, "config.yaml"), userConfigSchema)) ?? {};
}

/** Settings that start no program and loosen no rule. A budget that is not trusted can only come down. */
const SAFE_KEYS = ["budget", "fixAttempts", "output"];

interface Sources {
  home: string;
  user: UserConfig;
  /** The model that the caller or REEVE_MODEL chose, which no file overrides, and the one to use failing all else. */
  model: { chosen?: string; fallback?: string };
}

export function createSettings({ home, user, model }: Sources): SettingsPort {
  const projectFile = (folder: string): string => join(folder, ".reeve", "config.yaml");
  const trustFile = (folder: string): string => join(home, "trusted", sha256(folder));

  function combine(project: ProjectConfig, budget: Settings["budget"]): Settings {
    const workspace = { ...user.workspace, ...project.workspace };
    const limits = { ...user.concurrency, ...project.concurrency };
    return {
      model: model.chosen ?? project.model ?? user.model ?? model.fallback,
      fallbackModels: project.fallbackModels ?? user.fallbackModels ?? [],
      budget,
      fixAttempts: project.fixAttempts ?? user.fixAttempts ?? 3,
      concurrency: { calls: 256, commands: Math.max(16, availableParallelism()), agents: 8, ...limits },
      output: project.output ?? user.output,
      workspace: {
        copy: workspace.copy ?? [],
        visibleSecrets: project.secrets?.visible ?? user.secrets?.visible ?? [],
      },
      learning: { reflect: "corrections", holdout: 0, ...user.learning, ...project.learning },
      contextTokens: project.contextTokens ?? user.contextTokens ?? 6000,
      setup: { commands: workspace.setup ?? [], hosts: workspace.setupHosts ?? [] },
    };
  }

  return {
    async load(folder) {
      const budget = withLimits(DEFAULT_BUDGET, user.budget);
      const config = folder === undefined ? undefined : await readConfig(projectFile(folder), projectConfigSchema);
      if (folder === undefined || !config) return combine({}, budget);

      const path = projectFile(folder);
      const asked = withLimits(budget, config.budget);
      if ((await readText(trustFile(folder))) === fingerprint(config)) {
        return { ...combine(config, asked), projectFile: { path, trusted: true, withheld: [] } };
      }
      const allowed = tightened(budget, config.budget);
      const withheld = Object.keys(config).filter((key) => !SAFE_KEYS.includes(key));
      if (fingerprint(allowed) !== fingerprint(asked)) withheld.push("a higher budget");
      const { fixAttempts, output } = config;
      return { ...combine({ fixAttempts, output }, allowed), projectFile: { path, trusted: false, withheld } };
    },

    async trust(folder, trusted) {
      const path = projectFile(folder);
      const config = await readConfig(path, projectConfigSchema);
      if (!config) throw new ReeveError("not_found", `There is nothing to trust: ${path} does not exist.`);
      await mkdir(join(home, "trusted"), { recursive: true });
      await (trusted ? writeFile(trustFile(folder), fingerprint(config)) : rm(trustFile(folder), { force: true }));
      return { path, config };
    },
  };
}
