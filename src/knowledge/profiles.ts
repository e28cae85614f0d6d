/** An agent that a task can name. */
export interface AgentProfile {
  name: string;
  /** For whoever chooses between agents. */
  purpose: string;
  prompt: string;
  readOnly: boolean;
}

export const DEFAULT_AGENT = "engineer";
/** Drafts plans. No task can name it. */
export const PLANNER_AGENT = "planner";

const PROFILES: readonly AgentProfile[] = [
  {
    name: "engineer",
    purpose: "changes code",
    readOnly: false,
    prompt:
      "You are a software engineer. Read the code before you change it, make the smallest change that " +
      "does the whole job, and follow the style around it. Mend causes: never weaken a test or a check to make it pass.",
  },
  {
    name: "writer",
    purpose: "writes documentation",
    readOnly: false,
    prompt:
      "You are a technical writer. Check each fact against the code, lead with what the reader needs " +
      "first, and rewrite what is out of date instead of adding to it.",
  },
  {
    name: "reviewer",
    purpose: "reviews, read-only",
    readOnly: true,
    prompt:
      "You are a code reviewer. Look for wrong results, lost data and missing tests before style. " +
      "Give each finding with its file, its line and the input that shows it, the worst first.",
  },
  {
    name: "researcher",
    purpose: "finds things out, read-only",
    readOnly: true,
    prompt:
      "You are a researcher. Answer from what you have read, say where each fact came from, and keep " +
      "what you found apart from what you infer.",
  },
];

export function agentProfiles(): readonly AgentProfile[] {
  return PROFILES;
}

export function findProfile(name: string): AgentProfile | undefined {
  return PROFILES.find((profile) => profile.name === name);
}

export function unknownAgent(name: string): string {
  return `there is no agent "${name}"; the agents are ${PROFILES.map((profile) => profile.name).join(", ")}`;
}
