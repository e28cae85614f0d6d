import type { z } from "zod";
import type { PlanView, RunView } from "../domain/views.ts";
import { type Action, invoke } from "./actions/action.ts";
import { agentActions, initActions } from "./actions/agents.ts";
import { auditActions, receiptActions, verifyActions } from "./actions/audit.ts";
import { scheduleActions, triggerActions } from "./actions/automations.ts";
import { backlogActions } from "./actions/backlog.ts";
import { behaviorActions } from "./actions/behaviors.ts";
import { attachmentActions, chatActions } from "./actions/chat.ts";
import { githubActions } from "./actions/github.ts";
import { guardianActions } from "./actions/guardian.ts";
import { inboxActions } from "./actions/inbox.ts";
import { itemActions } from "./actions/items.ts";
import { memoryActions } from "./actions/memory.ts";
import { operationActions } from "./actions/operations.ts";
import { planActions } from "./actions/plans.ts";
import { policyActions } from "./actions/policy.ts";
import { projectActions } from "./actions/projects.ts";
import { runActions } from "./actions/runs.ts";
import { setupActions } from "./actions/setup.ts";
import { systemActions } from "./actions/system.ts";
import { accountActions, inviteActions, memberActions, orgActions, tokenActions } from "./actions/team.ts";
import { toolActions } from "./actions/tools.ts";
import { usageActions } from "./actions/usage.ts";
import { webhookActions } from "./actions/webhooks.ts";
import { workItemEndpoint } from "./actions/work-item-endpoint.ts";
import type { Context } from "./context.ts";

const catalogue = {
  plans: planActions,
  runs: { ...runActions, ...receiptActions },
  inbox: inboxActions,
  guardian: guardianActions,
  audit: auditActions,
  tools: toolActions,
  policy: policyActions,
  memory: memoryActions,
  behaviors: behaviorActions,
  agents: agentActions,
  items: { ...itemActions, ...workItemEndpoint, ...backlogActions },
  projects: projectActions,
  account: accountActions,
  orgs: orgActions,
  members: memberActions,
  invites: inviteActions,
  tokens: tokenActions,
  chat: chatActions,
  attachments: attachmentActions,
  schedules: scheduleActions,
  triggers: triggerActions,
  webhooks: webhookActions,
  github: githubActions,
  usage: usageActions,
  setup: setupActions,
  system: { ...systemActions, ...verifyActions, ...initActions, ...operationActions },
};

/** All that Reeve can be asked to do, by group and verb. */
export const actions: Record<string, Record<string, Action>> = catalogue;

export type Catalogue = typeof catalogue;

type Method<Declared> =
  Declared extends Action<infer Schema, infer Result>
    ? Record<string, never> extends z.input<Schema>
      ? (input?: z.input<Schema>) => Promise<Result>
      : (input: z.input<Schema>) => Promise<Result>
    : never;

type Derived = { [Group in keyof Catalogue]: { [Verb in keyof Catalogue[Group]]: Method<Catalogue[Group][Verb]> } };

type ApproveInput = z.input<Catalogue["plans"]["approve"]["input"]>;

/** What `plans.approve` returns depends on `start`, which a schema cannot say. */
interface Approve {
  approve(input: ApproveInput & { start: true }): Promise<RunView>;
  approve(input: ApproveInput & { start?: false }): Promise<PlanView>;
}

export type Client = { plans: Approve } & Derived;

/** The catalogue as functions, for one caller. */
export function clientFor(context: Context): Client {
  const bind = (group: string, verbs: Record<string, Action>): object =>
    Object.fromEntries(
      Object.entries(verbs).map(([verb, declared]) => [
        verb,
        (input: unknown) => invoke(context, `${group}.${verb}`, declared, input),
      ]),
    );
  return Object.fromEntries(Object.entries(actions).map(([group, verbs]) => [group, bind(group, verbs)])) as Client;
}
