import { z } from "zod";
import { type Budget, budgetSchema } from "./budget.ts";
import { githubKeys } from "./github.ts";
import { type Server, type ServerProblem, type ServerSummary, serverConfigSchema } from "./mcp.ts";
import { OUTPUTS, type Output } from "./output.ts";
import { outsideAgentKeys } from "./outside-agents.ts";
import { section } from "./parse.ts";
import type { Setup } from "./plan.ts";
import { policyConfigSchema } from "./policy.ts";
import type { WorkspaceSettings } from "./ports/workspace.ts";
import type { Concurrency } from "./request.ts";
import { telemetryKeys } from "./telemetry.ts";
import { webhookKeys } from "./webhooks.ts";

const names = z.array(z.string().trim().min(1));
const count = z.int().min(1).max(10_000).optional();

const projectKeys = {
  model: z.string().optional().describe("provider/id. REEVE_MODEL overrides it."),
  fallbackModels: names.optional().describe("Tried in order when the model keeps failing."),
  budget: budgetSchema.optional().describe("Limits for each run."),
  fixAttempts: z.int().min(0).max(20).optional().describe("How often a failed check goes back to the agent."),
  concurrency: section({ calls: count, commands: count, agents: count })
    .optional()
    .describe("How much one run does at once."),
  output: z.enum(OUTPUTS).optional().describe("What applying a run does."),
  workspace: section({
    copy: names.optional().describe("Ignored files and folders to bring into each copy."),
    setup: names.optional().describe("Commands that make a fresh copy ready."),
    setupHosts: names.optional().describe("Hosts that the setup commands may reach."),
  }).optional(),
  mcpServers: z.record(z.string(), serverConfigSchema).optional().describe("MCP servers, by name."),
  policy: policyConfigSchema.optional().describe("Standing rules for calls."),
  learning: section({
    reflect: z.enum(["corrections", "always", "never"]).optional().describe("When the Strategist proposes behaviors."),
    holdout: z
      .number()
      .min(0)
      .max(0.5)
      .optional()
      .describe("The share of runs that go without each behavior, for a fair comparison."),
  }).optional(),
  contextTokens: z.int().min(200).optional().describe("The budget for what an agent is told before it starts."),
  secrets: section({
    visible: names.optional().describe("Usual secret files that agents and commands may read."),
  }).optional(),
};

const provider = section({
  url: z.url({ protocol: /^https?$/ }).optional(),
  keyVariable: z.string().optional().describe("The environment variable that holds the key."),
}).optional();

/** A repository's `.reeve/config.yaml`. */
export const projectConfigSchema = section(projectKeys);

/** The user's `config.yaml`, which alone says where keys go and what the sandbox shows. */
export const userConfigSchema = section({
  ...projectKeys,
  providers: section({
    anthropic: provider,
    openai: provider,
    google: provider,
    ollama: provider,
    compatible: provider,
  }).optional(),
  models: z
    .record(
      z.string(),
      section({
        contextWindow: z.int().positive().optional(),
        maxOutputTokens: z.int().positive().optional(),
        usdPerMillionInput: z.number().min(0).optional(),
        usdPerMillionOutput: z.number().min(0).optional(),
      }),
    )
    .optional()
    .describe("Facts about models that Reeve does not know, by provider/id."),
  guardian: section({
    enabled: z.boolean().optional().describe("The promises do not depend on it."),
    model: z.string().optional().describe("A model that gives a second opinion on messages and high-risk calls."),
  }).optional(),
  ...githubKeys,
  ...outsideAgentKeys,
  ...telemetryKeys,
  ...webhookKeys,
  trustedKeys: names.optional().describe("Fingerprints of other installations whose receipts `reeve verify` accepts."),
  retention: section({
    days: z.int().min(1).max(36_500).optional().describe("Prune the content of runs that ended this long ago."),
  }).optional(),
  sandbox: section({
    passEnv: names.optional().describe("More environment variables for commands."),
    hide: names.optional().describe("More paths that commands must not see."),
    show: names.optional().describe("Paths within the hidden folders that commands may read."),
  }).optional(),
});

export type ProjectConfig = z.output<typeof projectConfigSchema>;
export type UserConfig = z.output<typeof userConfigSchema>;

/** What applies to one project, from the environment and both files. */
export interface Settings {
  model?: string;
  fallbackModels: string[];
  budget: Budget;
  fixAttempts: number;
  concurrency: Concurrency;
  output?: Output;
  workspace: WorkspaceSettings;
  setup: Setup;
  learning: { reflect: "corrections" | "always" | "never"; holdout: number };
  contextTokens: number;
  /** The MCP servers that may start, those that wait for trust, and what is wrong with the files that name them. */
  mcp: { servers: ServerSummary[]; untrusted: ServerSummary[]; problems: ServerProblem[] };
  /** The first of the project's own files, and what in any of them has no effect until the user trusts them. */
  projectFile?: { path: string; trusted: boolean; withheld: string[] };
}

/** What a project's files say, without their secrets. */
interface TrustedFiles {
  path: string;
  files: string[];
  config: Omit<ProjectConfig, "mcpServers"> & { mcpServers?: ServerSummary[]; policyFiles?: string[] };
}

export interface SettingsPort {
  /** Without a folder, the user's settings alone. */
  load(folder?: string): Promise<Settings>;
  /** The servers that may start. They are kept out of `Settings`, which is shown, because they may hold secrets. */
  servers(folder?: string): Promise<Server[]>;
  /** Trusts the folder's config, MCP and policy files as they are now, or stops trusting them. */
  trust(folder: string, trusted: boolean): Promise<TrustedFiles>;
}

/** What an adapter may know of the installation that it serves. */
export interface Installation {
  home: string;
  env: Readonly<Record<string, string | undefined>>;
  user: UserConfig;
  workingFolder: string;
  /** Has a value redacted from now on. */
  addSecret(name: string, value: string): void;
}
