import { asText, isJsonObject, type Json, type JsonObject } from "../domain/json.ts";
import { oneLine } from "../domain/text.ts";

export interface CallFacts {
  tool: string;
  who: string;
  args: Json;
}

const SUMMARY_CHARS = 300;

export const objectIn = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
export const firstText = (...values: (Json | undefined)[]): string | null =>
  values.find((value): value is string => typeof value === "string") ?? null;

/** What each event says. `{a.b}` is a field of it, and a part in brackets is left out unless its fields have values. */
const SENTENCES: Record<string, string> = {
  "run:create": "{request.task}",
  "run:resume": "Work began (cause: {cause}).",
  "run:dequeue": "Worker {worker} took it from the queue.",
  "run:phase": "Now {phase}.",
  "run:steer": "{text}",
  "run:pause": "Paused.[ {failure.message}]",
  "run:cancel": "Cancelled.",
  "run:retry": "Tried again[, skipping {skip}].",
  "run:prune": "Its large content and changed files were pruned.",
  "guardian:assess": "Guardian screens the task.",
  "core:guardian_result": "Guardian scored the risk as {riskScore}[: {threats}].",
  "planner:decompose": "The task goes to the Planner.",
  "executor:execute": "The tasks go to the Executor.",
  "memory:store": "The result goes to memory.",
  "core:aggregate": "The results are put together.",
  "agent:error": "{agent}: {error.message}",
  "core:agent_failure": "{agent}: {error.message}",
  "audit:log": "{agent}: {error}",
  "audit:refused": "{action}: {reason}",
  "core:recover": "Recovers from a failed model call ({action}).",
  "task:expand": '"{task}" became one task for each entry of its list.',
  "task:end": '"{task}" ended as {status}.[ {reason}][ {failure.message}]',
  "thread:start": '"{task}" goes to an agent[: {content.request}]',
  "thread:compact": "The agent's conversation was shortened.",
  "thread:end": "The agent ended its work.[ {failure.message}]",
  "supervisor:brief": "An agent is being chosen.",
  "supervisor:assign": "Given to {agent}[ as {role}].",
  "supervisor:escalate": "Raised to {role}: {reason}",
  "supervisor:conclude": "The Supervisor looks for work to hand on.",
  "supervisor:handoff": "Handoffs were recorded.",
  "model:request": "Asked {model}.",
  "model:reply": "The model replied[, with {usage.input} tokens in and {usage.output} out].",
  "inbox:open": "Waits for a person[: {content.reason}][: {content.question}]",
  "inbox:decide": "Decided {entry}: {decision.verb}[. {decision.reason}][. {decision.text}]",
  "inbox:withdraw": "{entry} no longer needs a decision.",
  "approval:add": "One of the approvals that a call in {runId} needs.",
  "copy:open": "Opened a working copy[ at commit {head}].",
  "copy:remove": "Removed the working copy.",
  "changes:capture": "Looks for changed files.",
  "changes:record": "Recorded which files changed, if any.",
  "output:begin":
    "Began to {action} the changes[: {pullRequest.step} {pullRequest.branch} in {pullRequest.repository}].",
  "output:apply": "Delivered the changes[ to branch {content.branch}][ as {content.file}][ as {content.url}].",
  "output:undo": "Undid the changes.",
  "plan:create": "Began a plan.",
  "plan:draft": "Version {version}[: {content.summary}]",
  "plan:approve": "Approved version {version}.",
  "plan:discard": "Discarded the plan.",
  "plan:execute": "Started as {runId}.",
  "item:create": "Created the item[: {content.title}]",
  "item:move": "Moved from {from} to {to}[: {reason}]",
  "item:handoff": "{runId} ended with {verdict}[, and the work goes on in {itemId}][: {reason}]",
  "item:depend": "Now waits for {on}.",
  "item:undepend": "No longer waits for {on}.",
  "project:create": "Created the project[ {content.name}].",
  "org:create": "Created the org {name}.",
  "member:join": "{member} joined as {role}[, in {projectIds}].",
  "member:update": "{member} now has the role {role}[, in {projectIds}].",
  "policy:set": "Set the {layer} policy[ of {target}][: {content}]",
  "policy:delete": "Deleted the {layer} policy[ of {target}].",
  "change:propose": "Proposed {action}, which needs a second person.",
  "change:approve": "Agreed to {action} as the second person.",
  "chat:members": "Changed who takes part[; people: {members}][; agents: {agents}].",
  "chat:perform": "Carried out {operation} from chat[, as {action}].",
  "chat:propose": "Proposed {operation} in chat.",
  "chat:approve": "Approved {operation} in chat.",
  "chat:decline": "Declined {operation} in chat.",
  "chat:refused": "Refused {operation} in chat[: {content}]",
  "chat:message": "Posted message {message}[, written by {model}].",
  "schedule:fire": "{name}: {outcome}[ {runId}][ under {standing}][. {reason}]",
  "trigger:fire": "{name}: {outcome}[ {runId}][ under {standing}][ for {event}][. {reason}]",
  "trigger:refuse": "{name} refused a delivery. {reason}",
  "webhook:create": "Added a {format} webhook to {origin}.",
  "webhook:pause": "Paused a webhook. {reason}",
  "webhook:resume": "Resumed a webhook.",
  "webhook:rotate": "Replaced a webhook's secret.",
  "webhook:delete": "Deleted a webhook.",
  "webhook:test": "Sent a webhook a test.",
  "webhook:redeliver": "Sent {delivery} again.",
  "key:use": "This installation began to sign with a key.",
  "setup:connect": "Connected {model}.",
};

/** Fields that have their own column, or mean nothing to a reader. */
const UNSAID = /^(by|trust|label|id|orgId|kind|hash|sha256|fingerprint|\w+At)$/;

const spaced = (name: string): string => name.replace(/_|(?=[A-Z])/g, " ").toLowerCase();

function inWords(value: Json | undefined): string {
  if (Array.isArray(value)) return value.map(inWords).join(", ");
  if (typeof value === "boolean") return value ? "yes" : "no";
  return isJsonObject(value) ? detailsOf(value).join("; ") : asText(value ?? "");
}

function detailsOf(fields: JsonObject): string[] {
  return Object.entries(fields).flatMap(([name, value]) => {
    const words = oneLine(inWords(value), 80);
    return words === "" ? [] : `${spaced(name)}: ${words}`;
  });
}

function fill(sentence: string, event: JsonObject): string {
  const field = (path: string): Json | undefined =>
    path.split(".").reduce<Json | undefined>((value, name) => objectIn(value)[name], event);
  return sentence
    .replace(/\[(.*?)\]/g, (_, part: string) =>
      [...part.matchAll(/\{(.*?)\}/g)].some(([, path = ""]) => inWords(field(path)) === "") ? "" : part,
    )
    .replace(/\{(.*?)\}/g, (_, path: string) => inWords(field(path)));
}

function pastOf(verb: string): string {
  const past = { forget: "forgot" }[verb] ?? `${verb.replace(/e$/, "").replace(/y$/, "i")}ed`;
  return past.replace(/^./, (first) => first.toUpperCase());
}

/** Most changes that people make are `thing:verb`, which reads as "Published agent migrator (version 2)". */
function changeIn(event: JsonObject): string {
  const { type, content, name, tool, classification, ...fields } = event;
  const [thing = "", verb = ""] = String(type).split(":");
  const { name: ownName, limits, ...changed } = objectIn(content);
  const said = Object.entries({ ...changed, ...fields }).filter(([key]) => !UNSAID.test(key));
  const details = [Object.fromEntries(said), objectIn(classification), objectIn(limits)].flatMap(detailsOf);
  const named = firstText(name, tool, ownName);
  const what = `${pastOf(verb)} ${named === null ? `the ${thing}` : `${thing} ${named}`}`;
  return details.length > 0 ? `${what} (${details.join("; ")}).` : `${what}.`;
}

function inFull(event: JsonObject, call: CallFacts | undefined): string {
  const { type, content, ok, decision, failure } = event;
  const { reason, summary, output } = objectIn(content);
  if (call) {
    const said = objectIn(decision);
    const ending = type === "call:end" ? (ok ? "ok" : "failed") : undefined;
    const why = firstText(type === "call:refuse" ? content : reason, said.reason, said.text, said.outcome, ending);
    const text = `${call.tool} ${oneLine(asText(call.args), SUMMARY_CHARS / 2)}`;
    return why === null ? text : `${text}: ${why}`;
  }
  const sentence = SENTENCES[String(type)];
  if (sentence) return fill(sentence, event);
  return firstText(summary, reason, output, objectIn(failure).message, content) || changeIn(event);
}

/** Any stream's event, in a line: what it was about, and why. */
export function summaryOf(event: JsonObject, call: CallFacts | undefined): string {
  return oneLine(inFull(event, call), SUMMARY_CHARS);
}
