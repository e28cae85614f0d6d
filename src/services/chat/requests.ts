import type { Choice } from "../../domain/chat.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { ItemStatus, Priority } from "../../domain/items.ts";
import type { JsonObject } from "../../domain/json.ts";
import type { RuleEffect } from "../../domain/policy.ts";
import type { MemberRole } from "../../domain/request.ts";

export type AgentRequest =
  | { op: "agent.discover" }
  | { op: "agent.assign"; agent: string; to: string }
  | { op: "agent.create"; agent: string; purpose: string }
  | { op: "agent.tools"; agent: string; tools: string[]; grant: boolean }
  | { op: "agent.access"; agent: string; readOnly: boolean }
  | { op: "agent.policy"; agent: string; effect: RuleEffect; rule: string }
  | { op: "agent.publish" | "agent.archive" | "agent.delete"; agent: string };

export type ItemRequest =
  | { op: "item.create"; title: string; description?: string; priority?: Priority; labels?: string[] }
  | { op: "item.comment"; id: string; text: string }
  | { op: "item.move"; id: string; status?: ItemStatus; board?: string }
  | { op: "item.update"; id: string; title?: string; description?: string; priority?: Priority }
  | { op: "item.assign"; id: string; to: string }
  | { op: "item.label"; id: string; label: string; add: boolean }
  | { op: "item.depend"; id: string; on: string }
  | { op: "item.show" | "item.delete"; id: string };

export type PlatformRequest =
  | ItemRequest
  | { op: "project.create" | "project.archive" | "org.create" | "board.create"; name: string }
  | { op: "invite.create"; person: string; role: MemberRole }
  | { op: "project.share"; person: string; remove: boolean }
  | { op: "attachment.add"; from?: string; file?: string; item?: string }
  | { op: "attachment.list"; item?: string }
  | { op: "tool.list" }
  | { op: "tool.confirm"; tool: string }
  | { op: "tool.access"; tool: string; agent: string; grant: boolean };

export type ExecutionAsk =
  | { op: "plan.draft" | "run.start"; task?: string; item?: string; agent?: string }
  | { op: "plan.revise"; id: string; feedback: string }
  | { op: "plan.start" | "plan.discard"; id: string }
  | { op: "run.control"; id: string; verb: "pause" | "resume" | "cancel" | "retry" }
  | { op: "tool.call"; tool: string; params: JsonObject };

export type InProject<Request> = Request & { project?: string };

/** What a message asks for, as read from its words. Nothing in it has been checked. */
export type ChatRequest = InProject<AgentRequest | PlatformRequest | ExecutionAsk>;

/** A request that cannot be carried out until the person says more. Its message is the question. */
export class Unclear extends ReeveError {
  readonly choices: Omit<Choice, "id">[];

  constructor(question: string, choices: Omit<Choice, "id">[] = []) {
    super("invalid", question);
    this.choices = choices;
  }
}
