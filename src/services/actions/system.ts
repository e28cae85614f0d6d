import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import { examine } from "../doctor.ts";
import { policyProblems } from "../policy.ts";
import { resolveProject } from "../project.ts";
import { action } from "./action.ts";

export const systemActions = {
  doctor: action({
    summary: "Check this machine and folder, and say how to mend what is missing",
    input: { callModel: z.boolean().optional().describe("Send the model one short request") },
    scope: "read",
    local: true,
    handle: (context, { callModel = false }) => examine(context, callModel),
  }),

  warnings: action({
    summary: "List what will not apply as written in this workspace",
    input: {},
    scope: "read",
    async handle(context) {
      if (!context.principal.onHost) return [];
      const { source, settings } = await resolveProject(context, undefined);
      const { path, withheld = [] } = settings.projectFile ?? {};
      const untrusted = `${path} is not trusted, so these have no effect: ${withheld.join(", ")}. Read it, then run \`reeve trust\`.`;
      return [
        ...(withheld.length > 0 ? [untrusted] : []),
        ...(await policyProblems(context, source.kind === "remote" ? undefined : source.path)),
      ];
    },
  }),

  settings: action({
    summary: "Show the settings that apply in this workspace",
    input: {},
    scope: "read",
    local: true,
    handle: async (context) => (await resolveProject(context, undefined)).settings,
  }),

  trust: action({
    summary: "Let this workspace's config, MCP and policy files, as they are now, start programs and loosen rules",
    input: { revoke: z.boolean().optional().describe("Stop trusting them") },
    scope: "decide",
    local: true,
    async handle(context, { revoke = false }) {
      const source = await context.workspaces.resolveSource(context.workingFolder);
      if (source.kind === "remote") throw new ReeveError("invalid", "Only a local workspace has a config to trust.");
      return { ...(await context.settings.trust(source.path, !revoke)), trusted: !revoke };
    },
  }),
};
