import { messageOf } from "../domain/errors.ts";
import type { PolicyDecision, PolicySubject, StoredPolicy } from "../domain/policy.ts";
import type { PolicyFile, PolicyFiles, PolicyPort } from "../domain/ports/policy.ts";
import { compileRules, type Rule } from "../policy/composition/compile.ts";
import { type Composition, compose, denial } from "../policy/composition/compose.ts";
import type { Services } from "./context.ts";

export type PolicyServices = Pick<Services, "policy" | "store" | "settings">;

export interface RuleSet {
  rules: Rule[];
  /** Files that are bad and never were good. While there is one, everything is denied. */
  broken: PolicyFile[];
}

interface Memo {
  files: WeakMap<PolicyFiles, Promise<RuleSet>>;
  stored: Map<string, { hash: string; rules: Rule[] }>;
  /** By folder: when it was trusted, if it still was when its config last loaded. */
  trustedAt: Map<string, number | undefined>;
}

const memos = new WeakMap<PolicyPort, Memo>();

function memoOf({ policy }: PolicyServices): Memo {
  const memo = memos.get(policy) ?? { files: new WeakMap(), stored: new Map(), trustedAt: new Map() };
  memos.set(policy, memo);
  return memo;
}

/** Which of the repository's files may loosen. */
async function trustIn(
  services: PolicyServices,
  folder: string | undefined,
  { files, trustedAt }: PolicyFiles,
): Promise<(file: PolicyFile) => boolean> {
  if (folder === undefined || trustedAt === undefined) return () => false;
  const known = memoOf(services).trustedAt;
  // While a file is bad, the last good rules keep the trust that they had. Nothing written since gains it.
  if (files.some(({ layer, problem }) => layer === "project" && problem))
    return ({ changedAt }) => known.get(folder) === trustedAt && changedAt <= trustedAt;
  const trusted = (await services.settings.load(folder)).projectFile?.trusted === true;
  known.set(folder, trusted ? trustedAt : undefined);
  return () => trusted;
}

async function compileFiles(
  services: PolicyServices,
  folder: string | undefined,
  found: PolicyFiles,
): Promise<RuleSet> {
  const isTrusted = await trustIn(services, folder, found);
  const rules = found.files.flatMap((file) => {
    const { layer, place, rules = [] } = file;
    return compileRules(rules, { layer, place, mayAllow: layer === "user" || isTrusted(file) });
  });
  return { rules, broken: found.files.filter((file) => !file.rules) };
}

export async function rulesInFiles(services: PolicyServices, folder: string | undefined): Promise<RuleSet> {
  const found = await services.policy.files(folder);
  const { files } = memoOf(services);
  const compiled =
    files.get(found) ??
    compileFiles(services, folder, found).catch((error) => {
      files.delete(found);
      throw error;
    });
  files.set(found, compiled);
  return compiled;
}

function compileStored({ id, layer, rules }: StoredPolicy): Rule[] {
  return compileRules(rules, { layer, place: id, mayAllow: true });
}

async function rulesInStore(services: PolicyServices, subject: PolicySubject): Promise<Rule[]> {
  const { policies } = services.store.read;
  const { stored } = memoOf(services);
  const versions = await policies.versions(subject.orgId, {
    org: "org:",
    user: `user:${subject.principalId}`,
    project: `project:${subject.projectId}`,
    conversation: `conversation:${subject.conversationId ?? ""}`,
    agent: `agent:${subject.agent ?? ""}`,
  });
  for (const { id, hash } of versions) {
    if (stored.get(id)?.hash === hash) continue;
    const policy = await policies.get(id);
    stored.set(id, { hash, rules: policy ? compileStored(policy) : [] });
  }
  return versions.flatMap(({ id }) => stored.get(id)?.rules ?? []);
}

/** Judges by the rules of every layer as they are at this moment, or by what `amend` makes of them. */
export async function composePolicy(
  services: PolicyServices,
  subject: PolicySubject,
  amend = (current: RuleSet): RuleSet => current,
): Promise<Composition> {
  // A store that is away says nothing of the subject, so that is an error and no denial.
  const inStore = await rulesInStore(services, subject);
  try {
    const inFiles = await rulesInFiles(services, subject.folder);
    const { rules, broken } = amend(
      inStore.length > 0 ? { ...inFiles, rules: [...inFiles.rules, ...inStore] } : inFiles,
    );
    if (broken.length > 0) return denial(broken.map(({ layer, problem }) => `${layer}: ${problem}`));
    return await compose(rules, subject, services.policy.evaluate);
  } catch (error) {
    return denial([`policy could not be evaluated: ${messageOf(error)}`]);
  }
}

/** The PolicyCompositionEngine's decision. Rules that cannot be evaluated deny, with the reason. */
export async function evaluatePolicy(services: PolicyServices, subject: PolicySubject): Promise<PolicyDecision> {
  const agents = [...new Set([subject.agent, ...(subject.delegatedBy ?? [])])];
  const each = await Promise.all(agents.map((agent) => composePolicy(services, { ...subject, agent })));
  // The strictest holds, so a subagent is allowed only what all those above it are.
  const decision =
    (["deny", "review", "none"] as const).find((strict) => each.some((one) => one.decision === strict)) ?? "allow";
  const rules = [...new Set(each.filter((one) => one.decision === decision).flatMap((one) => one.rules))];
  const unreadable = [...new Set(each.flatMap((one) => one.unreadable ?? []))];
  const namesAuthority = each.every((one) => one.namesAuthority);
  return { decision, rules, namesAuthority, ...(unreadable.length > 0 && { unreadable }) };
}

/** Each policy file that was refused, and what holds in its place. */
export async function policyProblems(services: PolicyServices, folder?: string): Promise<string[]> {
  const { files } = await services.policy.files(folder);
  return files.flatMap(({ problem, rules }) => {
    const meanwhile = rules ? "Its last good rules stay in force." : "Everything is denied until it is mended.";
    return problem ? [`${problem}\n${meanwhile}`] : [];
  });
}
