import { ReeveError } from "../domain/errors.ts";
import { fingerprint } from "../domain/json.ts";
import type { PolicyEvent, StoredLayer, StoredPolicy } from "../domain/policy.ts";
import type { Scope } from "../domain/ports/store.ts";
import { appendTo } from "../engine/journal.ts";
import type { Context } from "./context.ts";
import { projectRefFor } from "./project.ts";

export interface PolicyPlace {
  layer: StoredLayer;
  target?: string;
}

export interface Draft {
  file?: string;
  text?: string;
}

const MAX_POLICY_CHARS = 1_000_000;

export async function readDraft({ policy }: Context, draft: Draft): Promise<Pick<StoredPolicy, "text" | "rules">> {
  if ((draft.file === undefined) === (draft.text === undefined))
    throw new ReeveError("invalid", "Give the policy either as a file or as text.");
  const name = draft.file ?? "The policy";
  const text = draft.text ?? (await policy.read(name));
  if (text.length > MAX_POLICY_CHARS)
    throw new ReeveError("invalid", `${name} is over ${MAX_POLICY_CHARS} characters.`);
  return { text, rules: await policy.parse(name, text) };
}

async function targetOf(context: Context, { layer, target }: PolicyPlace): Promise<string> {
  if (layer === "project") return (await projectRefFor(context, target)).id;
  if (layer === "user") return target ?? context.principal.id;
  if (layer === "org" && target !== undefined) throw new ReeveError("invalid", "The org's policy takes no target.");
  if (layer !== "org" && target === undefined) throw new ReeveError("invalid", `Name the ${layer} as the target.`);
  return target ?? "";
}

async function locate(context: Context, place: PolicyPlace): Promise<{ id: string; target: string; scope: Scope }> {
  const { principal } = context;
  const { orgId } = principal;
  const { layer } = place;
  const target = await targetOf(context, place);
  if (layer !== "project" && principal.projectIds)
    throw new ReeveError("denied", `A policy of the ${layer} layer reaches every project, and you have only some.`);
  const id = `policy_${fingerprint([orgId, layer, target]).slice(0, 16)}`;
  return { id, target, scope: { orgId, projectId: layer === "project" ? target : "" } };
}

export async function setPolicy(context: Context, input: PolicyPlace & Draft): Promise<StoredPolicy> {
  const { principal, clock, committer, redactor } = context;
  const { layer } = input;
  const { id, target, scope } = await locate(context, input);
  const { text, rules } = await readDraft(context, input);
  if (rules.length === 0) throw new ReeveError("invalid", "The policy has no rules. To drop one: reeve policy delete");
  if (redactor.text(text) !== text) throw new ReeveError("invalid", "The policy holds a secret, so it is not stored.");
  const at = clock.now();
  const policy = { id, orgId: scope.orgId, layer, target, text, rules, updatedBy: principal.id, updatedAt: at };
  const event: PolicyEvent = { type: "policy:set", by: principal.id, layer, target, content: text };
  await committer.commit(
    async (tx) => {
      await tx.policies.save(policy);
      await appendTo(tx, id, scope, [{ at, event }]);
    },
    { flush: true },
  );
  return policy;
}

export async function deletePolicy(context: Context, place: PolicyPlace): Promise<{ id: string } & PolicyPlace> {
  const { principal, clock, committer } = context;
  const { layer } = place;
  const { id, target, scope } = await locate(context, place);
  const event: PolicyEvent = { type: "policy:delete", by: principal.id, layer, target };
  await committer.commit(
    async (tx) => {
      if (!(await tx.policies.remove(id)))
        throw new ReeveError("not_found", `There is no stored policy for ${`the ${layer} ${target}`.trim()}.`);
      await appendTo(tx, id, scope, [{ at: clock.now(), event }]);
    },
    { flush: true },
  );
  return { id, layer, target };
}
