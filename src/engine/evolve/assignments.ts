import { type Assignment, PROPOSE_BEHAVIOR } from "../../domain/assignment.ts";
import type { EventOf } from "../../domain/events.ts";
import type { RunState, ThreadState } from "../../domain/run-state.ts";
import { mergeLabels } from "../../domain/trust.ts";
import { addMessage, setThreadStatus } from "./turns.ts";

export function takeAssignment(run: RunState, thread: ThreadState, assignment: Assignment): void {
  const { agent, role, system, background, tools, offered, readOnly, model, label } = assignment;
  Object.assign(thread, { assignment, agent, role, system, tools, offered, readOnly });
  if (assignment.escalated && role) thread.escalation = { role, reason: "No approved behavior fits the task." };
  if (model) thread.models = [...new Set([model, ...thread.models])];
  if (assignment.outside) thread.models = [`acp/${assignment.outside}`];
  if (label) thread.label = mergeLabels(thread.label, label);
  if (background) thread.goal += `\n\n${background}`;
  addMessage(thread, { role: "user", text: thread.goal });
  setThreadStatus(run, thread, "due");
}

/** The new role's prompt comes as a message, since a change to the system prompt would void the provider's cache. */
export function escalate(thread: ThreadState, { role, reason, content }: EventOf<"supervisor:escalate">): void {
  thread.role = role;
  thread.escalation = { role, reason };
  thread.notes.push(content);
  thread.tools = [...thread.tools, PROPOSE_BEHAVIOR];
  thread.offered = [...thread.offered, PROPOSE_BEHAVIOR];
}
