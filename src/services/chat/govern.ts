import { canSee } from "../../domain/access.ts";
import type { ChatApproval, ChatAuditEvent, Decided } from "../../domain/chat.ts";
import { messageOf, present, ReeveError } from "../../domain/errors.ts";
import { NO_LIMITS, principalOf } from "../../domain/identity.ts";
import { fingerprint, type JsonObject } from "../../domain/json.ts";
import { parseInput } from "../../domain/parse.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import { excerpt } from "../../domain/text.ts";
import { appendTo } from "../../engine/journal.ts";
import { canRead, chatRefusal, isPrivate } from "../../policy/chat-permissions.ts";
import { invoke } from "../actions/action.ts";
import type { Context } from "../context.ts";
import { approversNeeded } from "../identity/approvers.ts";
import { agentLifecycleCommand } from "./agent-lifecycle.ts";
import { type Command, type Outcome, type Turn, turnOf } from "./command.ts";
import { executionCommand } from "./execution.ts";
import { judge } from "./judge.ts";
import { messageFor } from "./messages.ts";
import { platformCommand } from "./platform-management.ts";
import { postReply, type Reply, refusalOf } from "./replies.ts";
import type { AgentRequest, ChatRequest, ExecutionAsk } from "./requests.ts";

const MAX_AUDIT_CHARS = 2000;

type AuditFacts = Omit<ChatAuditEvent, "by" | "surface" | "conversation" | "message">;

interface Checked extends Command {
  input: JsonObject;
  fingerprint: string;
  rules: string[];
  takesTwo: boolean;
}

const isAboutAgent = (request: ChatRequest): request is AgentRequest => request.op.startsWith("agent.");
const isExecution = (request: ChatRequest): request is ExecutionAsk => /^(plan\.|run\.|tool\.call)/.test(request.op);

function commandFor(turn: Turn, request: ChatRequest): Promise<Command> {
  if (isAboutAgent(request)) return agentLifecycleCommand(turn, request);
  return isExecution(request) ? executionCommand(turn, request) : platformCommand(turn, request);
}

/** The target, then the person's scopes, then policy. It changes nothing, and an approval goes through it again. */
async function check(turn: Turn, request: ChatRequest): Promise<Checked> {
  const { context, conversation } = turn;
  const command = await commandFor(turn, request);
  const { name, action, projectId, agents, attachment, risk, pinned } = command;
  const input: JsonObject = JSON.parse(JSON.stringify(command.input));
  parseInput(action.input, input, "The request");
  const refusal = chatRefusal(context.principal, conversation, { ...command, scope: action.scope });
  if (refusal) throw new ReeveError("denied", refusal);

  const subject = { action: name, args: input, projectId, conversationId: conversation.id, attachment, risk };
  const verdicts = await Promise.all((agents ?? [undefined]).map((agent) => judge(context, { ...subject, agent })));
  const denial = verdicts.find(({ decision }) => decision === "deny");
  if (denial) throw new ReeveError("denied", `Policy denies this: ${denial.rules.join("; ")}`);
  // Plans and calls count their own approvers. For the rest, the asker is the first of two people.
  const takesTwo =
    projectId !== null &&
    command.permission !== "execute" &&
    (await approversNeeded(context.store.read, { orgId: conversation.orgId, projectId })) > 1;
  // A rule can ask for an approval, and no rule can waive one.
  const needsApproval =
    command.needsApproval ||
    verdicts.some(({ decision }) => decision === "review") ||
    (takesTwo && name.startsWith("agents.") && action.scope !== "read");
  if (needsApproval && takesTwo && conversation.kind === "global") {
    const where = "Ask in the project's conversation, which `reeve chat open project` opens.";
    throw new ReeveError("denied", `This project needs two people, and nobody else reads your global chat. ${where}`);
  }
  return {
    ...command,
    input,
    needsApproval,
    takesTwo,
    fingerprint: fingerprint({ name, input, pinned }),
    rules: [...new Set(verdicts.flatMap(({ rules }) => rules))],
  };
}

async function record(
  tx: Transaction,
  { context, conversation, message, surface }: Turn,
  facts: AuditFacts,
): Promise<void> {
  const { principal, redactor, clock } = context;
  const content = isPrivate(conversation)
    ? `${facts.action ?? facts.operation}, in a private conversation`
    : excerpt(redactor.text(facts.content), MAX_AUDIT_CHARS);
  const event: ChatAuditEvent = {
    ...facts,
    content,
    by: principal.id,
    surface,
    conversation: conversation.id,
    message: message.id,
  };
  await appendTo(tx, `audit_${principal.orgId}`, { orgId: principal.orgId, projectId: "" }, [
    { at: clock.now(), event },
  ]);
}

function audit(turn: Turn, facts: AuditFacts): Promise<void> {
  return turn.context.committer.commit((tx) => record(tx, turn, facts), { flush: true });
}

/** Whatever stops `work` is on the record before the caller hears of it. */
export async function audited<Result>(turn: Turn, operation: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    const code = error instanceof ReeveError ? error.code : "failed";
    await audit(turn, { type: "chat:refused", operation, code, content: messageOf(error) });
    throw error;
  }
}

function factsOf(operation: string, { name, fingerprint, rules, summary }: Checked): Omit<AuditFacts, "type"> {
  return { operation, action: name, fingerprint, rules, content: summary };
}

function projectsOf({ projectId, alsoAbout = [] }: Command): string[] {
  return projectId === null ? alsoAbout : [projectId, ...alsoAbout];
}

async function dispatch(
  turn: Turn,
  operation: string,
  command: Checked,
  people: string[] = [],
): Promise<Outcome & { result: unknown }> {
  // The record comes first, so that a crash leaves no effect without one.
  await audit(turn, { type: "chat:perform", ...factsOf(operation, command) });
  const result = await audited(turn, operation, () =>
    invoke(turn.context, command.name, command.action, command.input, { people }),
  );
  return { ...command.outcome(result), result };
}

async function replyTo(turn: Turn, command: Command, { text, card, next }: Outcome): Promise<Reply> {
  return next ? govern(turn, next) : { text, card, projectIds: projectsOf(command) };
}

/** The one way from a message to an effect: check it, then put it to a person or dispatch it. */
export async function govern(turn: Turn, request: ChatRequest): Promise<Reply> {
  const { context, conversation, message } = turn;
  const command = await audited(turn, request.op, () => check(turn, request));
  if (!command.needsApproval) return replyTo(turn, command, await dispatch(turn, request.op, command));

  const { name, input, summary, projectId, risk, rules, card } = command;
  const approval: ChatApproval = {
    id: context.newId("approval"),
    orgId: conversation.orgId,
    conversationId: conversation.id,
    messageId: message.id,
    projectId,
    summary,
    // An approver may be in another folder, or see other projects.
    request: JSON.parse(JSON.stringify({ ...request, project: projectId ?? undefined })),
    action: name,
    input,
    fingerprint: command.fingerprint,
    scope: command.action.scope,
    risk,
    rules,
    status: "pending",
    requestedBy: context.principal.id,
    createdAt: context.clock.now(),
  };
  await audit(turn, { type: "chat:propose", ...factsOf(request.op, command), approval: approval.id });
  return { text: `This needs approval: ${summary}`, card, approval, projectIds: projectsOf(command) };
}

async function recheck(turn: Turn, approval: ChatApproval): Promise<Checked> {
  const command = await check(turn, approval.request as ChatRequest);
  if (command.fingerprint !== approval.fingerprint)
    throw new ReeveError("conflict", "What this is about has changed since it was proposed. Ask again.");
  const { store, principal } = turn.context;
  const { orgId, requestedBy } = approval;
  if (command.takesTwo && principal.id === requestedBy)
    throw new ReeveError("denied", "This project needs two people, so someone else must approve what you asked for.");
  const asker = await store.read.identity.member(orgId, requestedBy);
  const attempt = { ...command, scope: approval.scope };
  if (asker && (asker.removed || chatRefusal(principalOf(asker, NO_LIMITS), turn.conversation, attempt)))
    throw new ReeveError("denied", `${requestedBy} asked for this, and may no longer do it.`);
  return command;
}

const decidedAlready = (id: string): ReeveError => new ReeveError("conflict", `${id} has already been decided.`);

/** An approval is spent before its action runs, so the action runs at most once. */
export async function decideApproval(caller: Context, id: string, decision: "approve" | "decline"): Promise<Decided> {
  const { store, principal, committer } = caller;
  const pending = await store.read.chat.approval(id);
  const conversation = pending && (await store.read.chat.conversation(pending.conversationId));
  if (!pending || !conversation || !canRead(principal, conversation) || !canSee(principal, pending))
    throw new ReeveError("not_found", `There is no approval "${id}".`);
  const turn = turnOf(caller, conversation, present(await store.read.chat.message(pending.messageId), "its message"));
  const { op: operation } = pending.request as ChatRequest;
  const { action, summary, scope } = pending;
  const approval: ChatApproval = {
    ...pending,
    status: decision === "approve" ? "approved" : "declined",
    decidedBy: principal.id,
  };

  const command = await audited(turn, operation, async () => {
    if (pending.status !== "pending") throw decidedAlready(id);
    if (!principal.scopes.includes(scope) && principal.id !== pending.requestedBy)
      throw new ReeveError("denied", `Deciding this needs the ${scope} scope, which you do not have.`);
    const checked = decision === "approve" ? await recheck(turn, pending) : undefined;
    const spend = async (tx: Transaction): Promise<void> => {
      if (!(await tx.chat.decideApproval(approval))) throw decidedAlready(id);
      await record(tx, turn, {
        type: `chat:${decision}`,
        operation,
        action,
        fingerprint: pending.fingerprint,
        approval: id,
        content: summary,
      });
    };
    await committer.commit(spend, { flush: true });
    return checked;
  });

  const finish = async (reply: Reply, result?: unknown): Promise<Decided> => ({
    approval,
    replies: [await messageFor(caller, await postReply(turn, reply))],
    result,
  });
  if (!command)
    return finish({ text: `Declined: ${summary}`, projectIds: pending.projectId === null ? [] : [pending.projectId] });
  try {
    const outcome = await dispatch(turn, operation, command, [pending.requestedBy, principal.id]);
    return await finish(await replyTo(turn, command, outcome), outcome.result);
  } catch (error) {
    if (!(error instanceof ReeveError)) throw error;
    return finish({ ...refusalOf(error), projectIds: projectsOf(command) });
  }
}
