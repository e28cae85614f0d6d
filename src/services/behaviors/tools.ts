import { z } from "zod";
import { behaviorFields, behaviorName } from "../../domain/behaviors.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { Tool } from "../../domain/ports/tool.ts";
import { jsonSchemaOf } from "../../domain/toolbox.ts";
import type { Services } from "../context.ts";
import { propose } from "./propose.ts";
import { contentOf, findByName, versionOf } from "./records.ts";
import { isApproved } from "./retrieve.ts";

const MAX_PROPOSED_CHARS = 4000;

const readInput = z.object({ name: behaviorName, file: z.string().optional().describe("One of its files") });
const proposeInput = z.object({
  name: behaviorName,
  ...behaviorFields,
  instruction: behaviorFields.instruction.max(MAX_PROPOSED_CHARS),
});

/** In full, the four kinds of rule would be most of a small model's prompt. */
const shownProposal = proposeInput.extend({
  name: z.string().describe("A few words with hyphens, such as migrations-are-append-only"),
  conditions: z
    .looseObject({})
    .optional()
    .describe(
      "Rarely needed. All that are set must hold: {paths: [glob], tags: [label], " +
        "roles: [student|teacher|strategist], phases: [planning|executing], always: true}",
    ),
  rules: z
    .array(z.looseObject({ kind: z.enum(["must_call", "must_not_call", "must_not_touch", "before"]) }))
    .optional()
    .describe(
      "Rarely needed. Checked against the agent's calls: {kind: must_call, call: P, after?: P}, " +
        "{kind: must_not_call, call: P}, {kind: must_not_touch, paths: [glob]} or {kind: before, first: P, later: P}. " +
        "P matches a call by any of {tools: [name], commands: [start of a command], paths: [glob], writes: boolean}",
    ),
});

export function behaviorTools(services: () => Services): Tool[] {
  const read: Tool<z.output<typeof readInput>> = {
    name: "read_behavior",
    description: "Read the whole of a behavior of which you were given a summary, or one of its files.",
    input: readInput,
    effect: "read",
    // A person approved these very words.
    outputTrust: "operator",
    inspect: async () => ({ kind: "internal" }),
    async run({ name, file }, { scope, runId }) {
      const reads = services().store.read.behaviors;
      const behavior = await findByName(reads, scope, name, isApproved);
      const use = (await reads.uses("run", runId)).find(({ behaviorId }) => behaviorId === behavior?.id);
      if (!behavior?.approvedVersion || use?.heldOut)
        throw new ReeveError("not_found", `This run has no approved behavior "${name}".`);
      const { content } = await versionOf(reads, behavior.id, use?.version ?? behavior.approvedVersion);
      const files = new Map(Object.entries(content.files ?? {}));
      const listed = files.size > 0 ? `\n\nIts files: ${[...files.keys()].join(", ")}` : "";
      const text = file ? files.get(file.replace(/^\.\//, "")) : `${content.instruction}${listed}`;
      if (text === undefined) throw new ReeveError("not_found", `${name} has no file "${file}".${listed}`);
      return text;
    },
  };

  const proposeTool: Tool<z.output<typeof proposeInput>> = {
    name: "propose_behavior",
    description:
      "Propose a short, reusable procedure for later tasks. A person reviews it. " +
      "To improve an existing behavior, use its name.",
    input: proposeInput,
    get inputSchema() {
      return jsonSchemaOf(shownProposal);
    },
    effect: "idempotent",
    outputTrust: "system",
    inspect: async () => ({ kind: "internal" }),
    async run({ name, ...given }, context) {
      const { redactor } = services();
      const proposal = await propose(services(), context, redactor.text(name), contentOf({ redactor }, given));
      return { id: proposal.behaviorId, version: proposal.version, outcome: proposal.outcome };
    },
  };
  return [read, proposeTool];
}
