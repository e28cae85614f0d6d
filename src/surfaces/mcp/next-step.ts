import { isWorking } from "../../domain/execution-control.ts";
import type { InboxRequest } from "../../domain/inbox.ts";
import type { PlanView, RunView } from "../../domain/views.ts";

// These sentences are Reeve's own word, so they hold ids and never text from a run.

export function followRun(id: string): string {
  return `Call runs_wait with id ${id} to follow it.`;
}

function askFor({ id, kind }: InboxRequest): string {
  if (kind === "question") return `answer a question with \`reeve inbox answer ${id} "ANSWER"\``;
  if (kind === "in_doubt") return `say whether a write happened with \`reeve inbox resolve ${id}\``;
  return `decide with \`reeve inbox approve ${id}\` or \`reeve inbox deny ${id}\``;
}

export function afterRun({ id, status, runType, planId, waitingFor, actions }: RunView): string {
  if (isWorking(status)) return `It is still working. ${followRun(id)}`;
  if (waitingFor.length > 0 && status.startsWith("needs_"))
    return `A person must ${waitingFor.slice(0, 5).map(askFor).join(", and ")}. You cannot: tell them. Afterwards, call runs_wait again.`;
  if (status === "paused") return `It is paused. A person can go on with \`reeve runs resume ${id}\`.`;
  if (status !== "completed") return `It stopped. A person can go on with \`reeve runs retry ${id}\`.`;
  if (runType === "plan_only")
    return `Read the plan with plans_show, id ${planId}. A person must approve it, with \`reeve plans approve ${planId} --start\`. You cannot: tell them.`;
  if (actions.includes("apply"))
    return `Its changes are in its own copy: read them with runs_diff. A person must apply them, with \`reeve runs apply ${id}\`.`;
  return "It is finished, and nothing waits for anyone.";
}

export function afterPlan({ id, status, version, supersededBy, workItemId, runId, unprotected }: PlanView): string {
  if (supersededBy !== undefined) return `This is an earlier version. The latest is ${supersededBy}.`;
  const approve = `\`reeve plans approve ${id} --version ${version} --start${unprotected ? " --unsandboxed" : ""}\``;
  switch (status) {
    case "draft":
      return `A person must read it and approve it, with ${approve}. You cannot: tell them. To change it, call plans_draft with its id and feedback.`;
    case "approved":
      return workItemId === undefined
        ? `It is approved. A person starts it with ${approve}.`
        : `It is approved. Start it with items_execute, id ${workItemId} and plan ${id}.`;
    case "executed":
      return runId === undefined ? "It has been executed." : `It has been started. ${followRun(runId)}`;
    case "discarded":
      return "It was discarded, and cannot run.";
  }
}
