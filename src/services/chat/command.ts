import type { z } from "zod";
import type { CardLink, Conversation, StoredMessage } from "../../domain/chat.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { Json } from "../../domain/json.ts";
import type { PolicySubject, Risk } from "../../domain/policy.ts";
import type { Surface } from "../../domain/request.ts";
import { audienceOf, type ChatAttempt } from "../../policy/chat-permissions.ts";
import type { Action } from "../actions/action.ts";
import type { Context } from "../context.ts";
import { findProject, projectRefFor } from "../project.ts";
import { type ChatRequest, Unclear } from "./requests.ts";

const MAX_PROJECT_CHOICES = 20;

/** One message, being acted on. */
export interface Turn {
  /** The person, on the chat surface. Actions are dispatched as this caller. */
  context: Context;
  /** The same person, seeing only what all the conversation's readers may. Targets are looked up as this one. */
  audience: Context;
  conversation: Conversation;
  message: StoredMessage;
  /** Whether the person is at this machine, where the working folder is their project. */
  local: boolean;
  /** What the person reached chat through. */
  surface: Surface;
}

export function turnOf(caller: Context, conversation: Conversation, message: StoredMessage): Turn {
  const context: Context = {
    ...caller,
    surface: "chat",
    chat: { conversationId: conversation.id, messageId: message.id },
  };
  const audience = { ...context, principal: audienceOf(caller.principal, conversation) };
  const local = caller.principal.onHost && (caller.surface === "cli" || caller.surface === "library");
  return { context, audience, conversation, message, local, surface: caller.surface };
}

export interface Outcome {
  text: string;
  card?: CardLink;
  /** A second step, which is governed like the first. */
  next?: ChatRequest;
}

interface Terms<Result> extends Omit<ChatAttempt, "scope">, Pick<PolicySubject, "attachment"> {
  /** What a person is asked to approve. */
  summary: string;
  risk: Risk;
  needsApproval?: boolean;
  /** What of the target the input does not say, such as its version. An approval lapses if it changes. */
  pinned?: Json;
  /** Shown with the proposal. */
  card?: CardLink;
  /** Other projects that the reply names. */
  alsoAbout?: string[];
  outcome(result: Result): Outcome;
}

/** A validated request, bound to one typed action and its exact input. */
export interface Command extends Terms<unknown> {
  name: string;
  action: Action;
  input: object;
}

export function command<Schema extends z.ZodObject, Result>(
  name: string,
  action: Action<Schema, Result>,
  input: z.input<Schema>,
  terms: Terms<Result>,
): Command {
  return { name, action, input, ...terms };
}

/** The project that is named, else the conversation's, else the working folder's or the person's only one. */
export async function projectOf(
  { audience, conversation, message, local }: Turn,
  named: string | undefined,
): Promise<string> {
  const { store, principal } = audience;
  if (named !== undefined) {
    if (conversation.projectId === null) return (await projectRefFor(audience, named)).id;
    if (await findProject(store.read, principal, named)) return conversation.projectId;
    throw new ReeveError("denied", `This conversation acts only in its own project, and "${named}" is not it.`);
  }
  if (conversation.projectId !== null) return conversation.projectId;
  const { orgId, projectIds } = principal;
  const projects = local
    ? []
    : await store.read.items.projects({ orgId, projectIds, archived: false, limit: MAX_PROJECT_CHOICES });
  if (projects.length <= 1) return (await projectRefFor(audience, projects[0]?.id)).id;
  throw new Unclear(
    "In which project?",
    projects.map(({ id, name }) => ({ label: name, text: message.text, projectId: id })),
  );
}
