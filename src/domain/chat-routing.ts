export const CHAT_CATEGORIES = [
  "read_synthesis",
  "work_management",
  "agent_management",
  "execution_planning",
  "execution_start",
  "mcp_tool",
  "attachment",
  "invite_share",
] as const;
export type ChatCategory = (typeof CHAT_CATEGORIES)[number];

type ChatRisk = "low" | "medium" | "high";

/** What kind of thing a permission is about. */
type PermissionSurface = "chat" | "platform_action" | "agent_lifecycle" | "execution" | "mcp_tool" | "attachment";

export type PermissionAction =
  "read" | "create" | "update" | "delete" | "publish" | "execute" | "invite_share" | "administer";

/** Whose rules must allow an action. A conversation's kind can add to these. */
type PermissionScope = "user" | "org" | "project" | "conversation" | "agent";

/** One reading of a message. It grants nothing: whoever acts on it checks the caller's rights. */
export interface ChatActionCandidate {
  category: ChatCategory;
  /** From 0 to 1. It orders the candidates, and is not a probability. */
  confidence: number;
  surface: PermissionSurface;
  action: PermissionAction;
  requiredScopes: PermissionScope[];
  risk: ChatRisk;
  requiresApproval: boolean;
  /** Ask what was meant before acting. */
  requiresClarification: boolean;
  preset?: string;
  /** The message without its preset. */
  text: string;
}

export interface ChatPreset {
  preset: string;
  category: ChatCategory;
  /** One line, for completion. */
  hint: string;
}

export const CHAT_PRESETS: readonly ChatPreset[] = [
  { preset: "/ask", category: "read_synthesis", hint: "Ask about work, runs and plans that you can see" },
  { preset: "/work-item", category: "work_management", hint: "Create or change a work item" },
  { preset: "/agent", category: "agent_management", hint: "Find, create, change, publish or archive an agent" },
  { preset: "/plan", category: "execution_planning", hint: "Draft a plan; nothing is written" },
  { preset: "/execute", category: "execution_start", hint: "Start a task, a work item or an approved plan" },
  { preset: "/run", category: "execution_start", hint: "The same as /execute" },
  { preset: "/tool", category: "mcp_tool", hint: "Use an MCP tool, or change access to one" },
  { preset: "/attach", category: "attachment", hint: "Attach a file or an image" },
  { preset: "/invite", category: "invite_share", hint: "Invite a person, or share with one" },
];

export interface CategoryRules {
  surface: PermissionSurface;
  /** The action of a message whose verb names no other. */
  action: PermissionAction;
  requiredScopes: readonly PermissionScope[];
  risk: ChatRisk;
}

export const CATEGORY_RULES: Record<ChatCategory, CategoryRules> = {
  read_synthesis: { surface: "chat", action: "read", requiredScopes: ["user"], risk: "low" },
  work_management: { surface: "platform_action", action: "create", requiredScopes: ["project"], risk: "medium" },
  agent_management: {
    surface: "agent_lifecycle",
    action: "update",
    requiredScopes: ["project", "agent"],
    risk: "high",
  },
  execution_planning: { surface: "execution", action: "create", requiredScopes: ["project", "agent"], risk: "medium" },
  execution_start: { surface: "execution", action: "execute", requiredScopes: ["project", "agent"], risk: "high" },
  mcp_tool: { surface: "mcp_tool", action: "execute", requiredScopes: ["project", "agent"], risk: "high" },
  attachment: { surface: "attachment", action: "create", requiredScopes: ["conversation"], risk: "medium" },
  invite_share: {
    surface: "platform_action",
    action: "invite_share",
    requiredScopes: ["org", "project"],
    risk: "high",
  },
};
