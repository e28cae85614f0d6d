import { ReeveError } from "../../domain/errors.ts";
import type { JsonObject } from "../../domain/json.ts";
import type { Risk } from "../../domain/policy.ts";
import { findAgent, userIn } from "../agents/records.ts";
import type { Context } from "../context.ts";
import { composePolicy } from "../policy.ts";
import { requireSecondPerson } from "./second-person.ts";
import { projectTarget, type Target, targetOf, textIn } from "./target.ts";

/** Chat has put the action to policy already. These people asked for it or approved it there. */
export interface Cleared {
  people: readonly string[];
}

/** They lead to runs, whose starts and calls policy judges one by one, or they stop runs or mend the set-up. */
const LOW_RISK =
  /^(?:(?:runs|plans|inbox|chat|setup)\.|items\.(?:plan|execute)$|system\.trust$|(?:schedules|triggers)\.(?:pause|revoke)$)/;
const HIGH_RISK =
  /^(?:(?:agents|members|invites|orgs|policy)\.|items\.delete$|projects\.archive$|tools\.confirm$|(?:schedules|triggers)\.approve$)/;
/** This is how a person is asked, or answers. */
const ASKING = /^(?:(?:inbox|chat)\.|plans\.approve$)/;
const IN_WORKING_PROJECT = ["projects.update", "system.init"];

function riskOf(name: string): Risk {
  if (LOW_RISK.test(name)) return "low";
  return HIGH_RISK.test(name) ? "high" : "medium";
}

async function requirePolicy(
  context: Context,
  name: string,
  args: JsonObject,
  { projectId = "", ...target }: Target,
  agent: string | undefined,
): Promise<void> {
  const { id: principalId, orgId, trust } = context.principal;
  const risk = riskOf(name);
  const subject = { ...target, projectId, principalId, orgId, trust, agent, action: name, args, risk, authority: {} };
  // A bad file must not keep anyone from stopping a run, or from mending the file.
  const { decision, rules } = await composePolicy(context, subject, (found) =>
    risk === "low" ? { ...found, broken: [] } : found,
  );
  if (decision === "deny") throw new ReeveError("denied", `Policy denies ${name}: ${rules.join("; ")}`);
  if (decision === "review" && !ASKING.test(name)) {
    const advice = "Ask for it in the project's chat, where it can be approved, or have an admin change the rule.";
    throw new ReeveError("denied", `Policy wants an approval for ${name}: ${rules.join("; ")}. ${advice}`);
  }
}

/** What must hold for any change, on any surface: policy, and for an agent, as many people as its projects need. */
export async function requirePermitted(
  context: Context,
  name: string,
  { input, takesProject }: { input: Record<string, unknown>; takesProject: boolean },
  cleared?: Cleared,
): Promise<void> {
  const [group = ""] = name.split(".");
  if (group === "policy" && context.principal.role === "owner") return;
  const changesAgents = group === "agents" || (name === "system.init" && input.approve === true);
  if (cleared && !changesAgents) return;

  const target = await targetOf(context, group, input, takesProject || IN_WORKING_PROJECT.includes(name));
  const { projectId } = target;
  const id = changesAgents ? textIn(input, "id") : undefined;
  const found = id && projectId && (await findAgent(context.store.read.agents, userIn(context, projectId), id));
  const record = found ? found.record : undefined;
  const agent = group === "agents" ? (record?.name ?? id ?? textIn(input, "name")) : textIn(input, "agent");
  const args = input as JsonObject;
  if (!cleared) await requirePolicy(context, name, args, target, agent);
  // An agent can be named from any project that uses it, and the rules of its own still hold.
  if (!cleared && record?.projectId && record.projectId !== projectId)
    await requirePolicy(context, name, args, await projectTarget(context, record.projectId), agent);
  if (changesAgents && projectId !== undefined)
    await requireSecondPerson(context, { name, input: args, projectId, record, people: cleared?.people ?? [] });
}
