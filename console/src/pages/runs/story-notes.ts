import type { RunEvent } from "../../../../src/domain/events.ts";
import type { Tone } from "../../ui/controls.tsx";
import { duration } from "../../ui/values.tsx";

export type Note = [text: string, tone?: Tone];

/** The sentence for an event that is neither a call nor an agent's words, if it is worth one. */
export function noteOf(event: RunEvent): Note | undefined {
  switch (event.type) {
    case "run:resume":
      if (event.cause === "crash") return ["Its process died. It went on from the journal.", "warning"];
      return event.by ? [`${event.by} set it going again.`] : undefined;
    case "run:steer":
      return [`${event.by} steered: ${event.text}`, "accent"];
    case "run:revise":
      return [`${event.by} asked for another pass:\n${event.content}`, "accent"];
    case "run:correct":
      return [`${event.by} taught a correction: ${event.content}`, "accent"];
    case "run:pause":
      return [event.failure?.message ?? `${event.by} paused it.`, "warning"];
    case "run:cancel":
      return [`${event.by} cancelled it.`, "warning"];
    case "run:retry":
      return [
        event.skip.length > 0 ? `${event.by} went on without ${event.skip.join(", ")}.` : `${event.by} retried it.`,
      ];
    case "run:fail":
      return [event.failure.message, "danger"];
    case "core:guardian_result":
      return event.safe ? undefined : [`Guardian held the task: ${event.threats.join("; ")}`, "warning"];
    case "supervisor:assign": {
      const { agent, role, behaviors } = event.content;
      const using = behaviors.length > 0 ? `, with ${behaviors.map(({ name }) => name).join(", ")}` : "";
      return [`Given to ${agent}${role ? `, as ${role}` : ""}${using}.`];
    }
    case "supervisor:breach":
      return [event.content, "warning"];
    case "supervisor:escalate":
      return [`Escalated to ${event.role}. ${event.reason}`, "warning"];
    case "thread:note":
      return [event.kind === "fix" ? "The failed check went back to the agent." : event.content, "warning"];
    case "thread:compact":
      return ["The conversation was shortened to fit the model's window."];
    case "agent:error":
      return event.thread === undefined ? undefined : [event.error.message, "warning"];
    case "core:recover":
      if (event.action === "compact") return undefined;
      return [event.action === "retry" ? `Trying again in ${duration(event.delayMs)}.` : "Turning to the next model."];
    case "task:end":
      if (event.status === "completed") return undefined;
      if (!("failure" in event)) return [`${event.task} was skipped. ${event.reason ?? ""}`];
      return [
        `${event.task} ${event.status === "failed" ? "failed" : `was ${event.status}`}. ${event.failure.message}`,
        "warning",
      ];
    case "output:apply":
      if (event.content.output === "pull_request") return [`${event.by} opened ${event.content.url}`, "success"];
      return [`${event.by} applied the changes.`, "success"];
    case "output:undo":
      return [`${event.by} took the changes back.`];
    default:
      return undefined;
  }
}
