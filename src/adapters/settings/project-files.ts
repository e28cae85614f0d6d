import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fingerprint, sha256 } from "../../domain/json.ts";
import { type ProjectConfig, projectConfigSchema } from "../../domain/settings.ts";
import { readConfig } from "./documents.ts";
import { readServerFile, type ServerFile } from "./servers.ts";

/** All that a repository says to Reeve, and that one act of trust covers. */
export interface ProjectFiles {
  /** Those that exist, Reeve's own first. */
  paths: [string, ...string[]];
  config: ProjectConfig;
  serverFiles: ServerFile[];
  policies: { path: string; permits: boolean }[];
  fingerprint: string;
}

/** From the weakest claim on a server's name to the strongest. */
const SERVER_FILES = [".cursor/mcp.json", ".vscode/mcp.json", ".mcp.json", ".reeve/mcp.json"];

export function configPath(folder: string): string {
  return join(folder, ".reeve", "config.yaml");
}

function readPolicies(folder: string): { path: string; permits: boolean; hash: string }[] {
  const policies = join(folder, ".reeve", "policies");
  if (!existsSync(policies) || !statSync(policies).isDirectory()) return [];
  return readdirSync(policies)
    .sort()
    .map((name) => join(policies, name))
    .filter((path) => path.endsWith(".cedar") && statSync(path, { throwIfNoEntry: false })?.isFile())
    .map((path) => {
      const bytes = readFileSync(path);
      return { path, permits: /\bpermit\s*\(/.test(bytes.toString()), hash: sha256(bytes) };
    });
}

export async function readProjectFiles(folder: string): Promise<ProjectFiles | undefined> {
  const config = await readConfig(configPath(folder), projectConfigSchema);
  const found = await Promise.all(SERVER_FILES.map((name) => readServerFile(join(folder, name))));
  const serverFiles = found.filter((file) => file !== undefined);
  const policies = readPolicies(folder);
  const others = [...policies, ...serverFiles].map(({ path }) => path).reverse();
  const [first, ...rest] = config ? [configPath(folder), ...others] : others;
  if (first === undefined) return undefined;

  if (config?.mcpServers) serverFiles.push({ path: configPath(folder), servers: config.mcpServers, problems: [] });
  return {
    paths: [first, ...rest],
    config: config ?? {},
    serverFiles,
    policies,
    fingerprint: fingerprint({ config, servers: serverFiles.map(({ path, servers }) => [path, servers]), policies }),
  };
}
