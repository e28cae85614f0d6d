import { requireOnHost } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import { runsTheOrg } from "../../domain/identity.ts";
import { sha256 } from "../../domain/json.ts";
import { oneLine } from "../../domain/text.ts";
import { attachmentActions } from "../actions/attachments.ts";
import { projectActions } from "../actions/projects.ts";
import { inviteActions, memberActions, orgActions } from "../actions/team.ts";
import { toolActions } from "../actions/tools.ts";
import { contentOf } from "../attachments.ts";
import { mediaTypeOf } from "../attachments-content.ts";
import { loadProject } from "../items/projects.ts";
import { loadItem } from "../items/records.ts";
import { projectFor } from "../project.ts";
import { listTools, showTool } from "../tool-catalogue.ts";
import { agentIn, changeTools } from "./agent-lifecycle.ts";
import { type Command, command, projectOf, type Turn } from "./command.ts";
import { memberNamed } from "./people.ts";
import { itemCommand } from "./platform-items.ts";
import type { InProject, PlatformRequest } from "./requests.ts";

type Ask<Prefix extends string> = InProject<Extract<PlatformRequest, { op: `${Prefix}${string}` }>>;

const SHOWN_ONCE = "Its code went to the person who approved it, and is not kept here.";
const MAX_LISTED = 100;

async function placeCommand(
  turn: Turn,
  { op, name, project: named }: Extract<Ask<"">, { name: string }>,
): Promise<Command> {
  const terms = { permission: "manage", risk: "medium", projectId: null } as const;
  if (op === "org.create") {
    requireOnHost(turn.context.principal, "Adding an org");
    return command(
      "orgs.create",
      orgActions.create,
      { name },
      {
        ...terms,
        risk: "high",
        needsApproval: true,
        summary: `Create the org "${name}", with an invite for its first owner`,
        outcome: () => ({ text: `Created the org ${name}, with an invite for its owner. ${SHOWN_ONCE}` }),
      },
    );
  }
  if (op === "project.create")
    return command(
      "projects.create",
      projectActions.create,
      { name },
      {
        ...terms,
        summary: `Create the project "${name}"`,
        outcome: () => ({ text: `Created the project ${name}.` }),
      },
    );

  const project = await loadProject(turn.audience, await projectOf(turn, op === "project.archive" ? name : named));
  const { id } = project;
  if (op === "project.archive")
    return command(
      "projects.archive",
      projectActions.archive,
      { id },
      {
        ...terms,
        projectId: id,
        risk: "high",
        needsApproval: true,
        summary: `Archive the project ${project.name}`,
        outcome: () => ({ text: `Archived ${project.name}.` }),
      },
    );
  if (project.boards.includes(name)) throw new ReeveError("conflict", `${project.name} has a board ${name} already.`);
  return command(
    "projects.update",
    projectActions.update,
    { id, boards: [...project.boards, name] },
    {
      ...terms,
      projectId: id,
      summary: `Add the board "${name}" to ${project.name}`,
      outcome: () => ({ text: `Added the board ${name} to ${project.name}.` }),
    },
  );
}

async function sharingCommand(turn: Turn, request: Ask<"invite." | "project.share">): Promise<Command> {
  // A global chat cannot share, so it is not first asked which project is meant.
  const { conversation, audience } = turn;
  const projectId = conversation.projectId && (await projectOf(turn, request.project));
  const terms = { permission: "share", risk: "high", needsApproval: true, projectId } as const;
  const project = projectId === null ? "the project" : (await loadProject(audience, projectId)).name;
  if (request.op === "invite.create") {
    const { person: name, role } = request;
    const projects = projectId === null || runsTheOrg(role) ? undefined : [projectId];
    const what = `${name} as ${role} of ${projects ? project : "the whole org"}`;
    return command(
      "invites.create",
      inviteActions.create,
      { name, role, projects },
      {
        ...terms,
        summary: `Invite ${what}`,
        outcome: () => ({ text: `Made an invite for ${what}. ${SHOWN_ONCE}` }),
      },
    );
  }
  const { id } = await memberNamed(audience, request.person);
  const verb = request.remove ? "unshare" : "share";
  return command(
    `members.${verb}`,
    memberActions[verb],
    { id, project: projectId ?? project },
    {
      ...terms,
      summary: `${request.remove ? "Stop sharing" : "Share"} ${project} with ${id}`,
      outcome: () => ({ text: `${project} is ${request.remove ? "no longer" : "now"} shared with ${id}.` }),
    },
  );
}

async function attachmentCommand(turn: Turn, request: Ask<"attachment.">): Promise<Command> {
  const { audience, conversation } = turn;
  const named = request.item ?? (conversation.kind === "work_item" ? conversation.subjectId : undefined);
  const item = named === undefined ? undefined : await loadItem(audience.store.read, audience.principal, named);
  const projectId =
    item?.projectId ??
    (request.project === undefined ? conversation.projectId : await projectOf(turn, request.project));
  // A group's files stay with the group, unless the project is named.
  const staysHere = projectId === null || (conversation.kind === "group" && request.project === undefined);
  const holder = item ? { item: item.id } : staysHere ? { conversation: conversation.id } : { project: projectId };
  const where = item?.id ?? (staysHere ? "this conversation" : "the project");
  if (request.op === "attachment.list")
    return command(
      "attachments.list",
      attachmentActions.list,
      { ...holder, limit: MAX_LISTED },
      {
        permission: "read",
        risk: "low",
        projectId,
        summary: `List the attachments of ${where}`,
        outcome: (files) => ({
          text:
            files.map(({ id, name, bytes }) => `- ${id}: ${name}, ${bytes} bytes`).join("\n") ||
            `Nothing is attached to ${where}.`,
        }),
      },
    );

  const { from, file } = request;
  if (file !== undefined && !turn.local)
    throw new ReeveError("denied", `Send ${file} with the message. A path names a file only at Reeve's own machine.`);
  const { name, content } = await contentOf(audience, { from, file });
  return command(
    "attachments.add",
    attachmentActions.add,
    { ...holder, from, file },
    {
      permission: "attach",
      risk: "medium",
      projectId,
      attachment: { name, mediaType: mediaTypeOf(content), bytes: content.length },
      pinned: sha256(content),
      summary: `Attach ${name} to ${where}`,
      outcome: ({ id }) => ({
        text: `Attached ${name} to ${where}, as ${id}.`,
        card: item && { kind: "work_item", id: item.id },
      }),
    },
  );
}

async function toolCommand(turn: Turn, request: Ask<"tool.">): Promise<Command> {
  const { audience } = turn;
  const projectId = await projectOf(turn, request.project);
  if (request.op === "tool.list")
    return command(
      "tools.list",
      toolActions.list,
      { project: projectId },
      {
        permission: "read",
        risk: "low",
        projectId,
        summary: "List the MCP tools",
        outcome(entries) {
          const outside = entries.filter(({ source }) => source !== "builtin").slice(0, MAX_LISTED);
          const lines = outside.map(
            (entry) => `- ${entry.name}: ${oneLine("message" in entry ? entry.message : entry.description, 100)}`,
          );
          return { text: lines.join("\n") || "There are no MCP tools. Add a server under mcpServers in the config." };
        },
      },
    );

  const project = await projectFor(audience, projectId);
  const server = request.tool.endsWith(".*") ? request.tool.slice(0, -2) : undefined;
  const tools =
    server === undefined
      ? [await showTool(audience, project, request.tool)]
      : await listTools(audience, project, { only: server });
  const definitions = tools.map((tool) => ("hash" in tool && tool.hash) || tool.name);
  if (request.op === "tool.access") {
    const change = changeTools(projectId, await agentIn(turn, projectId, request.agent), [request.tool], request.grant);
    return { ...change, pinned: [change.pinned ?? null, definitions] };
  }
  return command(
    "tools.confirm",
    toolActions.confirm,
    { name: server ?? request.tool, project: projectId },
    {
      permission: "manage",
      risk: "high",
      needsApproval: true,
      projectId,
      pinned: definitions,
      summary: `Accept the definition and hints of ${request.tool}`,
      outcome: (confirmed) => ({
        text: `Confirmed ${confirmed.map(({ name, effect }) => `${name} (${effect})`).join(", ")}.`,
      }),
    },
  );
}

/** PlatformManagementActionService: binds a request about the platform to a typed action. `govern` does the rest. */
export function platformCommand(turn: Turn, request: InProject<PlatformRequest>): Promise<Command> {
  switch (request.op) {
    case "org.create":
    case "project.create":
    case "project.archive":
    case "board.create":
      return placeCommand(turn, request);
    case "invite.create":
    case "project.share":
      return sharingCommand(turn, request);
    case "attachment.add":
    case "attachment.list":
      return attachmentCommand(turn, request);
    case "tool.list":
    case "tool.confirm":
    case "tool.access":
      return toolCommand(turn, request);
    default:
      return itemCommand(turn, request);
  }
}
