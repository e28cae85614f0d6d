import type { JsonObject } from "../../domain/json.ts";
import type { ProgramConfig } from "../../domain/outside-agents.ts";

export interface Preset extends Omit<ProgramConfig, "shareWith"> {
  command: string[];
  /** The line that installs it, and the one that signs in. */
  install?: string;
  signIn?: string;
  /** For an adapter: the program whose presence says that the person wants it. */
  adapts?: string;
  /** The way of signing in that uses the login which it was given, for an agent that must be told to. */
  authMethod?: string;
  /** The session mode in which it asks before it writes. */
  mode?: string;
  sessionMeta?: JsonObject;
}

/**
 * Each is set to ask before it writes, and to ignore the repository's own settings for it, which could start programs.
 * Hosts that renew a Claude or ChatGPT login are left out: renewing it in the sandbox would void the user's own.
 */
export const PRESETS: Readonly<Record<string, Preset>> = {
  claude: {
    command: ["claude-agent-acp"],
    adapts: "claude",
    install: "npm install -g @agentclientprotocol/claude-agent-acp",
    signIn: "claude auth login",
    hosts: ["api.anthropic.com"],
    login: ["~/.claude/.credentials.json"],
    state: ["~/.claude"],
    passEnv: ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"],
    env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    mode: "default",
    sessionMeta: { claudeCode: { options: { settingSources: [] } } },
  },
  codex: {
    command: ["codex-acp"],
    adapts: "codex",
    install: "npm install -g @agentclientprotocol/codex-acp",
    signIn: "codex login",
    hosts: ["api.openai.com", "chatgpt.com"],
    login: ["~/.codex/auth.json"],
    state: ["~/.codex"],
    // Its adapter trusts whatever project it is started in.
    hide: [".codex"],
    passEnv: ["CODEX_API_KEY", "OPENAI_API_KEY"],
    env: { NO_BROWSER: "1", INITIAL_AGENT_MODE: "read-only" },
    authMethod: "api-key",
  },
  gemini: {
    command: ["gemini", "--acp"],
    install: "npm install -g @google/gemini-cli",
    signIn: "gemini",
    hosts: ["generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"],
    login: ["~/.gemini/oauth_creds.json", "~/.gemini/google_accounts.json"],
    state: ["~/.gemini"],
    passEnv: ["GEMINI_API_KEY", "GOOGLE_CLOUD_PROJECT"],
    env: { NO_BROWSER: "1" },
    authMethod: "oauth-personal",
    mode: "default",
  },
  opencode: {
    command: ["opencode", "acp"],
    install: "npm install -g opencode-ai",
    signIn: "opencode auth login",
    hosts: ["opencode.ai", "api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com", "openrouter.ai"],
    // Its config says which provider gets the code.
    login: [
      "~/.local/share/opencode/auth.json",
      "~/.config/opencode/opencode.json",
      "~/.config/opencode/opencode.jsonc",
    ],
    state: ["~/.local/share/opencode"],
    env: {
      OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask", webfetch: "ask", external_directory: "allow" }),
      OPENCODE_PURE: "1",
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      npm_config_offline: "true",
    },
  },
};
