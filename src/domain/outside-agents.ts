import { z } from "zod";
import { ReeveError } from "./errors.ts";
import { section } from "./parse.ts";
import type { Intent, Mode } from "./request.ts";

/** What an outside agent's call is named when none of Reeve's own tools does the like. */
export const OUTSIDE_TOOL = "outside_tool";

export const OUTSIDE_DUTIES = ["both", "planning", "executing"] as const;
export type OutsideDuty = (typeof OUTSIDE_DUTIES)[number];

export const programName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9-]{0,39}$/, "must be lower-case letters, digits and hyphens");

/** How Reeve came to know of an outside agent's call. A reported one had ended by then, and passed no gate. */
export type OutsideMark = { how: "asked" } | { how: "reported"; ok: boolean; output: string };

const word = z.string().trim().min(1);
const inHome = word.refine(
  (path) => path.startsWith("~/") && path.split("/").every((name) => !["", ".", ".."].includes(name)),
  "must be a path inside your home folder, starting with ~/",
);

const programSchema = section({
  command: z
    .array(word)
    .min(1)
    .optional()
    .describe("The program and its arguments. It speaks ACP on stdin and stdout."),
  hosts: z.array(word).optional().describe("Its provider's hosts, which are all that it can reach by itself."),
  login: z.array(inHome).optional().describe("Files that it gets a private copy of."),
  state: z.array(inHome).optional().describe("Folders where it keeps its sessions. It gets empty ones for each task."),
  passEnv: z.array(word).optional().describe("Environment variables to let through, by name."),
  env: z.record(word, z.string()).optional().describe("Environment variables to set."),
  show: z
    .array(word.regex(/^~?\//, "must be absolute, or start with ~/"))
    .optional()
    .describe("More paths that it needs to read, such as its own script."),
  hide: z
    .array(word.regex(/^(?!\.\.?$)[^/]+$/, "must be the name of a file or folder"))
    .optional()
    .describe("Where a repository keeps settings for it. These look empty to it."),
  shareWith: z.array(word).optional().describe("Ids of the orgs whose members may use it, and so its login."),
});

export type ProgramConfig = z.output<typeof programSchema>;

/** Keys of the user's config. A project's config has none of them, so no repository can name a program. */
export const outsideAgentKeys = {
  outsideAgents: z
    .record(programName, programSchema)
    .optional()
    .describe("Coding agents that speak the Agent Client Protocol: changes to a known one, or one of your own."),
};

/** The outside program that does this kind of work for an agent, if one does. */
export function programFor(
  agent: { outside?: string; outsideFor?: OutsideDuty } | undefined,
  intent: Intent,
): string | undefined {
  const { outside, outsideFor = "both" } = agent ?? {};
  return outsideFor === (intent === "plan_only" ? "executing" : "planning") ? undefined : outside;
}

/** An outside agent need not ask before it writes, so only the sandbox and the copy keep it from the user's files. */
export function requireContained(program: string, run: { intent: Intent; mode: Mode; sandboxed: boolean }): void {
  if (!run.sandboxed)
    throw new ReeveError("denied", `${program} is an outside agent, so it runs only in a sandbox. See: reeve doctor`);
  if (run.intent === "execute" && run.mode === "direct")
    throw new ReeveError("denied", `${program} is an outside agent, so it works only in a copy, never in direct mode.`);
}
