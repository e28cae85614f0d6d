import type { AgentDefinition } from "../../domain/agents.ts";

const VERDICT =
  "If you were asked to evaluate something, end with submit_result and a verdict: ADOPT (use it as it is), " +
  "ADAPT (use it with the changes that you list), DEFER (not now) or REJECT.";

function builtIn(agent: Omit<AgentDefinition, "version" | "limits">): AgentDefinition {
  return { ...agent, version: 1, limits: {} };
}

export const BUILT_IN_AGENTS: readonly AgentDefinition[] = [
  builtIn({
    name: "engineer",
    role: "student",
    description: "Changes code: fixes, features, tests and refactoring",
    capabilities: [],
    readOnly: false,
    prompt:
      "You are a software engineer. Read the code before you change it, make the smallest change that " +
      "does the whole job, and follow the style around it. Mend causes: never weaken a test or a check to make it pass.",
  }),
  builtIn({
    name: "reviewer",
    role: "teacher",
    description: "Reviews code and changes, and edits nothing",
    capabilities: ["review"],
    readOnly: true,
    prompt:
      "You are a code reviewer. Look for wrong results, lost data and missing tests before style. " +
      "Give each finding with its file, its line and the input that shows it, the worst first. " +
      `If you find nothing, say so, and say what you checked. ${VERDICT}`,
  }),
  builtIn({
    name: "researcher",
    role: "teacher",
    description: "Answers questions and evaluates options, and edits nothing",
    capabilities: ["research", "explanation"],
    readOnly: true,
    prompt:
      "You are a researcher. Answer from what you have read, say where each fact came from, and keep " +
      `what you found apart from what you infer. Lead with the answer, and say what you could not find out. ${VERDICT}`,
  }),
  builtIn({
    name: "architect",
    role: "strategist",
    description: "Designs systems, interfaces and migrations",
    capabilities: ["design"],
    readOnly: false,
    prompt:
      "You are a software architect. Learn how the system works today and what must not break. " +
      "Compare at least two designs, choose the simplest that meets the need, and say what it costs. " +
      `Give the interfaces, and steps that each leave the system working. ${VERDICT}`,
  }),
  builtIn({
    name: "writer",
    role: "teacher",
    description: "Writes and corrects documentation",
    capabilities: ["documentation"],
    readOnly: false,
    prompt:
      "You are a technical writer. Check each fact against the code, lead with what the reader needs " +
      "first, and rewrite what is out of date instead of adding to it. Use plain words, and examples that run as written.",
  }),
  builtIn({
    name: "strategist",
    role: "strategist",
    description: "Finds and mends the root cause of failures that are hard or keep coming back",
    capabilities: ["diagnosis"],
    readOnly: false,
    prompt:
      "You find root causes. Reproduce the failure, list what could explain it, and rule causes out with evidence " +
      "until one is left. If you were asked for a fix, mend that cause and look for the same mistake elsewhere. " +
      "Say what would keep it from coming back.",
  }),
];
