import { present, ReeveError } from "../domain/errors.ts";
import { fingerprint, isJsonObject } from "../domain/json.ts";
import { type Classification, classificationOf, hasChanged, type KnownTool } from "../domain/mcp.ts";
import type { ServerKey } from "../domain/ports/tools-store.ts";
import type { Context } from "./context.ts";
import { keep, recordOn } from "./known-tools.ts";
import type { Project } from "./project.ts";
import { findTool, findTools, mcpEntry, suggestionFor, type ToolEntry } from "./tool-catalogue.ts";

type Decision = { tool: KnownTool; classification: Classification; from: "hints" | "person" };

/** Binds each classification to the stored definition, which is the one that the person was shown. */
async function decide(
  { committer, clock, principal }: Context,
  key: ServerKey,
  type: "tool:classify" | "tool:confirm",
  decisions: readonly Decision[],
): Promise<ToolEntry[]> {
  if (key.projectId === null && principal.projectIds)
    throw new ReeveError(
      "denied",
      `Every project shares ${key.server}, so only someone who sees them all may do that.`,
    );
  const by = principal.id;
  const at = clock.now();
  const decided = decisions.map(({ tool, ...decision }) => ({
    ...tool,
    accepted: tool.latest,
    confirmation: { ...decision, by, at },
  }));
  await committer.commit(
    async (tx) => {
      for (const tool of decided) {
        const stored = await tx.tools.get(key, tool.name);
        if (!stored?.offered || fingerprint(stored.latest) !== fingerprint(tool.latest)) throw stale(tool.name);
        await keep(tx, key, tool);
      }
      const events = decided.map(({ name, latest, confirmation: { classification } }) => {
        return { type, tool: name, hash: fingerprint(latest), classification, by };
      });
      await recordOn(tx, key, at, events);
    },
    { flush: true },
  );
  return decided.map((tool) => mcpEntry(key, tool));
}

function stale(name: string): ReeveError {
  return new ReeveError("conflict", `${name} has changed since you read it. Read \`reeve tools show ${name}\` again.`);
}

function checkHash(tool: KnownTool, hash: string | undefined): void {
  if (hash !== undefined && !fingerprint(tool.latest).startsWith(hash)) throw stale(tool.name);
}

export async function classifyTool(
  context: Context,
  project: Project,
  { name, hash, ...given }: { name: string; hash?: string } & Partial<Classification>,
): Promise<ToolEntry> {
  const changes = Object.entries(given).filter(([, value]) => value !== undefined);
  if (changes.length === 0)
    throw new ReeveError(
      "invalid",
      "Give an effect, a trust level, authority arguments, or whether it is destructive.",
    );
  const { key, tool } = await findTool(context, project, name);
  checkHash(tool, hash);

  const { properties } = tool.latest.definition.inputSchema;
  const inputs = isJsonObject(properties) ? Object.keys(properties) : [];
  const unknown = given.authority?.find((argument) => !inputs.includes(argument));
  if (unknown !== undefined)
    throw new ReeveError("invalid", `${name} has no argument "${unknown}". It has: ${inputs.join(", ") || "none"}.`);
  const classification: Classification = { ...classificationOf(tool), ...Object.fromEntries(changes) };
  if (classification.effect === "read" && classification.destructive)
    throw new ReeveError("invalid", `${name} cannot be both a read and destructive.`);
  const [entry] = await decide(context, key, "tool:classify", [{ tool, classification, from: "person" }]);
  return present(entry, "the classified tool");
}

export async function confirmTools(
  context: Context,
  project: Project,
  { name, hash }: { name: string; hash?: string },
): Promise<ToolEntry[]> {
  const { key, tools } = await findTools(context, project, name);
  if (hash !== undefined && name === key.server)
    throw new ReeveError("invalid", `A hash belongs to one tool, and ${name} is a server.`);
  const waiting = tools.filter((tool) => !tool.confirmation || hasChanged(tool));
  for (const tool of tools) checkHash(tool, hash);
  const decisions = waiting.map(
    (tool): Decision => ({ tool, classification: suggestionFor(tool), from: tool.confirmation?.from ?? "hints" }),
  );
  const decided = await decide(context, key, "tool:confirm", decisions);
  return tools.map((tool) => decided.find((entry) => entry.name === tool.name) ?? mcpEntry(key, tool));
}
