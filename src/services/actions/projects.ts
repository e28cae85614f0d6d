import { z } from "zod";
import { PROJECT_KEY } from "../../domain/projects.ts";
import { archiveProject, createProject, loadProject, updateProject } from "../items/projects.ts";
import { action } from "./action.ts";
import { limit, line, name } from "./inputs.ts";

const MAX_BOARDS = 50;

const projectId = name.describe("The project's id, name or key");
const projectName = line(100).describe("What lists call it");
const projectFields = {
  key: z
    .string()
    .toUpperCase()
    .regex(PROJECT_KEY, "must be 1 to 10 letters and digits, starting with a letter")
    .optional()
    .describe("What its new items' ids start with, such as SHOP"),
  boards: z
    .array(line(50))
    .min(1)
    .max(MAX_BOARDS)
    .refine((names) => new Set(names).size === names.length, "must not name a board twice")
    .optional()
    .describe("Its boards, the default first"),
  approvers: z.int().min(1).max(2).optional().describe("2 makes each plan and approval need two different people"),
  folder: name.optional().describe("The folder that its runs work on"),
  // Anything else that git takes for a URL is a path on this machine, which only `folder` may name.
  url: name
    .regex(/^((https?|ssh|git):\/\/|\w[\w.-]*@\w[\w.-]*:)/, "must be an https, ssh or git URL")
    .optional()
    .describe("The git URL that its runs work on"),
  ref: name.optional().describe("The branch, tag or commit of the git URL"),
};

export const projectActions = {
  list: action({
    summary: "List projects",
    input: { archived: z.boolean().default(false).describe("The archived ones instead"), limit },
    scope: "read",
    handle: ({ store, principal: { orgId, projectIds } }, query) =>
      store.read.items.projects({ ...query, orgId, projectIds }),
  }),

  show: action({
    summary: "Show a project; by default, this folder's",
    input: { id: projectId.optional() },
    scope: "read",
    positional: ["id"],
    handle: (context, input) => loadProject(context, input.id),
  }),

  create: action({
    summary: "Add a project",
    input: { name: projectName, ...projectFields },
    scope: "admin",
    local: ["folder"],
    positional: ["name"],
    handle: createProject,
  }),

  update: action({
    summary: "Change a project's name, key, boards or source; by default, this folder's",
    input: { id: projectId.optional(), name: projectName.optional(), ...projectFields },
    scope: "admin",
    local: ["folder"],
    positional: ["id"],
    handle: updateProject,
  }),

  archive: action({
    summary: "Archive a project: it can be read, but takes no new run and no change to its items",
    input: { id: projectId, restore: z.boolean().optional().describe("Bring it back") },
    scope: "admin",
    positional: ["id"],
    handle: (context, input) => archiveProject(context, input.id, !input.restore),
  }),
};
