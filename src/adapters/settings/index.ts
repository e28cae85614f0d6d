import { mkdir, rm, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { DEFAULT_BUDGET, tightened, withLimits } from "../../domain/budget.ts";
import { ReeveError } from "../../domain/errors.ts";
import { fingerprint, isJsonObject, sha256 } from "../../domain/json.ts";
import type { Server, ServerSummary } from "../../domain/mcp.ts";
import { summaryOf } from "../../domain/mcp-secrets.ts";
import {
  type ProjectConfig,
  type Settings,
  type SettingsPort,
  type UserConfig,
  userConfigSchema,
} from "../../domain/settings.ts";
import { readConfig, readText } from "./documents.ts";
import { configPath, type ProjectFiles, readProjectFiles } from "./project-files.ts";
import { readServerFile, type ServerFile, serversOf } from "./servers.ts";

export { userFiles } from "./documents.ts";
export { resolveHome } from "./home.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export async function loadUserConfig(home: string): Promise<UserConfig> {
  return (await readConfig(join(home, "config.yaml"), userConfigSchema)) ?? {};
}

/** Settings that start no program and loosen no rule. A budget that is not trusted can only come down. */
const SAFE_KEYS = ["budget", "fixAttempts", "output"];

/** A policy's tightening half holds without trust, so only what it allows is withheld. */
function withheldOf({ config, policies }: ProjectFiles, servers: readonly ServerSummary[]): string[] {
  const { policy, mcpServers: _, ...rest } = config;
  const allowed: unknown = isJsonObject(policy) ? Reflect.get(policy, "allow") : undefined;
  return [
    ...Object.keys(rest).filter((key) => !SAFE_KEYS.includes(key)),
    ...([allowed ?? []].flat().length > 0 ? ["policy.allow"] : []),
    ...policies.filter(({ permits }) => permits).map(({ path }) => `the permits in ${basename(path)}`),
    ...(servers.length > 0 ? [`mcpServers (${servers.map(({ name }) => name).join(", ")})`] : []),
  ];
}

function ownedBy(owner: Server["owner"], files: readonly ServerFile[]): (ServerFile & Pick<Server, "owner">)[] {
  return files.map((file) => ({ ...file, owner }));
}

function declaredBy({ serverFiles }: ProjectFiles): Omit<Settings["mcp"], "untrusted"> {
  const { servers, problems } = serversOf(ownedBy("project", serverFiles), undefined);
  return { servers: servers.map(summaryOf), problems };
}

interface Sources {
  home: string;
  user: UserConfig;
  /** The model that the caller or REEVE_MODEL chose, which no file overrides, and the one to use failing all else. */
  model: { chosen?: string; fallback?: string };
}

export function createSettings({ home, user, model }: Sources): SettingsPort {
  const trustFile = (folder: string): string => join(home, "trusted", sha256(folder));

  function combine(project: ProjectConfig, budget: Settings["budget"]): Omit<Settings, "mcp"> {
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

  async function projectIn(folder: string | undefined): Promise<(ProjectFiles & { trusted: boolean }) | undefined> {
    if (folder === undefined) return undefined;
    const files = await readProjectFiles(folder);
    return files && { ...files, trusted: (await readText(trustFile(folder))) === files.fingerprint };
  }

  /** The user's servers, and over them the project's. */
  async function serversWith(project: readonly ServerFile[], folder?: string): Promise<ReturnType<typeof serversOf>> {
    const inConfig = { path: join(home, "config.yaml"), servers: user.mcpServers ?? {}, problems: [] };
    const own = [await readServerFile(join(home, "mcp.json")), inConfig].filter((file) => file !== undefined);
    return serversOf([...ownedBy("user", own), ...ownedBy("project", project)], folder);
  }

  return {
    async load(folder) {
      const budget = withLimits(DEFAULT_BUDGET, user.budget);
      const project = await projectIn(folder);
      const { servers, problems } = await serversWith(project?.trusted ? project.serverFiles : [], folder);
      const mcp = { servers: servers.map(summaryOf), untrusted: [], problems };
      if (!project) return { ...combine({}, budget), mcp };

      const { config, paths, trusted } = project;
      const path = paths[0];
      const asked = withLimits(budget, config.budget);
      if (trusted) return { ...combine(config, asked), mcp, projectFile: { path, trusted, withheld: [] } };

      const allowed = tightened(budget, config.budget);
      const waiting = declaredBy(project);
      const withheld = withheldOf(project, waiting.servers);
      if (fingerprint(allowed) !== fingerprint(asked)) withheld.push("a higher budget");
      // Applying must not become a push on a repository's own word.
      const pushes = config.output === "pull_request";
      if (pushes) withheld.push("output: pull_request");
      return {
        ...combine({ fixAttempts: config.fixAttempts, output: pushes ? undefined : config.output }, allowed),
        mcp: { ...mcp, untrusted: waiting.servers, problems: [...problems, ...waiting.problems] },
        projectFile: { path, trusted, withheld },
      };
    },

    async servers(folder) {
      const project = await projectIn(folder);
      return (await serversWith(project?.trusted ? project.serverFiles : [], folder)).servers;
    },

    async trust(folder, trusted) {
      const project = await readProjectFiles(folder);
      if (!project) {
        const absent = `${configPath(folder)} does not exist, nor does an MCP or policy file`;
        throw new ReeveError("not_found", `There is nothing to trust: ${absent}.`);
      }
      await mkdir(join(home, "trusted"), { recursive: true });
      await (trusted ? writeFile(trustFile(folder), project.fingerprint) : rm(trustFile(folder), { force: true }));

      const { mcpServers: _, ...rest } = project.config;
      const { servers } = declaredBy(project);
      const policyFiles = project.policies.map(({ path }) => path);
      const config = {
        ...rest,
        ...(servers.length > 0 && { mcpServers: servers }),
        ...(policyFiles.length > 0 && { policyFiles }),
      };
      return { path: project.paths[0], files: project.paths, config };
    },
  };
}
