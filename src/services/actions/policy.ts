import { z } from "zod";
import { requireHostOrg } from "../../domain/access.ts";
import { jsonValue } from "../../domain/parse.ts";
import { STORED_LAYERS, type StoredPolicy } from "../../domain/policy.ts";
import { checkPolicy, explainPolicy, testPolicy } from "../policy-review.ts";
import { deletePolicy, setPolicy } from "../policy-store.ts";
import { projectRefFor } from "../project.ts";
import { action } from "./action.ts";
import { limit, name } from "./inputs.ts";

const project = name.optional().describe("The project, in place of the workspace's");
const draft = {
  file: name.optional().describe("A file of lists, a whole config file, or Cedar"),
  text: z.string().optional().describe("The same, as text"),
};
const place = {
  layer: z.enum(STORED_LAYERS).describe("The layer that the policy is for"),
  target: name.optional().describe("Which person, project, conversation or agent; unset, you or this project"),
};

function summaryOf({
  rules,
  orgId: _,
  ...policy
}: StoredPolicy): Omit<StoredPolicy, "rules" | "orgId"> & { rules: number } {
  return { ...policy, rules: rules.length };
}

export const policyActions = {
  check: action({
    summary: "Check the policy files, or a draft, and list their rules",
    input: { ...draft, project },
    scope: "read",
    local: ["file"],
    positional: ["file"],
    async handle(context, input) {
      const { principal } = context;
      if (principal.onHost || input.text !== undefined) return checkPolicy(context, input);
      requireHostOrg(principal, "The policy files");
      return checkPolicy(context, { project: (await projectRefFor(context, input.project)).id });
    },
  }),

  explain: action({
    summary: "Say which rule decides a call, and which others match it",
    input: {
      tool: name.optional().describe("The tool's name"),
      args: jsonValue.optional().describe("Its arguments, as JSON"),
      agent: name.optional().describe("The agent that would make the call"),
      conversation: name.optional().describe("The conversation that it would come from"),
      run: name.optional().describe("In place of a tool: the run of a past call"),
      call: name.optional().describe("The id of that call"),
      project,
    },
    scope: "read",
    positional: ["tool"],
    handle: explainPolicy,
  }),

  test: action({
    summary: "Replay past calls under a draft policy, and list what would change",
    input: {
      ...draft,
      layer: z.enum(STORED_LAYERS).default("project").describe("The layer whose rules the draft replaces"),
      add: z.boolean().optional().describe("Add the draft to that layer's rules"),
      project,
      limit: limit.default(200).describe("How many runs to replay, newest first"),
    },
    scope: "read",
    local: ["file"],
    positional: ["file"],
    handle: testPolicy,
  }),

  set: action({
    summary: "Store the policy of the org, or of a person, project, conversation or agent",
    input: { ...place, ...draft },
    scope: "admin",
    local: ["file"],
    positional: ["layer", "file"],
    handle: async (context, input) => summaryOf(await setPolicy(context, input)),
  }),

  list: action({
    summary: "List the stored policies",
    input: { limit },
    scope: "read",
    async handle({ store, principal: { orgId, projectIds } }, input) {
      return (await store.read.policies.list({ orgId, projectIds, ...input })).map(summaryOf);
    },
  }),

  delete: action({
    summary: "Delete a stored policy",
    input: place,
    scope: "admin",
    positional: ["layer"],
    handle: deletePolicy,
  }),
};
