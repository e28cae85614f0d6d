import { canSee } from "../domain/access.ts";
import { ReeveError } from "../domain/errors.ts";
import type { Json } from "../domain/json.ts";
import { parseInput } from "../domain/parse.ts";
import type { PolicyDecision, PolicySubject, StoredLayer } from "../domain/policy.ts";
import type { Access } from "../domain/ports/tool.ts";
import { isExemptFromPolicy } from "../domain/results.ts";
import type { CallState, RunState } from "../domain/run-state.ts";
import { loadRun } from "../engine/journal.ts";
import { compileRules, type Rule } from "../policy/composition/compile.ts";
import type { Composition } from "../policy/composition/compose.ts";
import { subjectOfCall } from "../policy/subject.ts";
import type { Context } from "./context.ts";
import { composePolicy, evaluatePolicy, policyProblems, type RuleSet, rulesInFiles } from "./policy.ts";
import { type Draft, readDraft } from "./policy-store.ts";
import { type Project, projectFor, projectRefFor } from "./project.ts";
import { requireRun } from "./run-view.ts";
import { toolboxFor } from "./toolbox.ts";

const folderOf = ({ source }: Project): string | undefined => (source.kind === "remote" ? undefined : source.path);

export interface PolicyCheck {
  ok: boolean;
  problems: string[];
  /** The rules of the policy files. One that is not in force is an allow of a repository that is not trusted. */
  rules: { rule: string; inForce: boolean }[];
}

export async function checkPolicy(context: Context, input: Draft & { project?: string }): Promise<PolicyCheck> {
  const listed = (rules: Rule[]): PolicyCheck["rules"] =>
    rules.map(({ label, effect, source }) => ({ rule: label, inForce: effect !== "allow" || source.mayAllow }));
  if (input.file !== undefined || input.text !== undefined)
    return { ok: true, problems: [], rules: listed(await compileDraft(context, input, "project")) };
  // The working folder is found without its settings, which do not load while its config is bad.
  const source = input.project
    ? (await projectFor(context, input.project)).source
    : await context.workspaces.resolveSource(context.workingFolder);
  const folder = source.kind === "remote" ? undefined : source.path;
  const problems = await policyProblems(context, folder);
  return { ok: problems.length === 0, problems, rules: listed((await rulesInFiles(context, folder)).rules) };
}

async function compileDraft(context: Context, draft: Draft, layer: StoredLayer): Promise<Rule[]> {
  return compileRules((await readDraft(context, draft)).rules, { layer, place: draft.file ?? "draft", mayAllow: true });
}

/** Undefined for a call that policy never judged. */
function subjectOfPast(run: RunState, call: CallState): PolicySubject | undefined {
  if (!call.access || !call.effect || isExemptFromPolicy(call.tool)) return undefined;
  return subjectOfCall(run, call, call.access, call.effect);
}

export interface Question {
  tool?: string;
  args?: Json;
  agent?: string;
  conversation?: string;
  project?: string;
  run?: string;
  call?: string;
}

export interface Explanation extends Composition, Pick<PolicySubject, "tool" | "args" | "risk" | "authority"> {
  problems: string[];
}

export async function explainPolicy(context: Context, question: Question): Promise<Explanation> {
  const subject = await (question.run === undefined ? imaginedCall : pastCall)(context, question);
  const { tool, args, risk, authority, folder } = subject;
  const problems = await policyProblems(context, folder);
  return { tool, args, risk, authority, ...(await composePolicy(context, subject)), problems };
}

async function pastCall(context: Context, { run: id = "", call: callId, tool }: Question): Promise<PolicySubject> {
  if (tool !== undefined) throw new ReeveError("invalid", "Name a tool, or a run and a call, but not both.");
  const { summary } = await requireRun(context, id);
  if (!canSee(context.principal, summary)) throw new ReeveError("not_found", `There is no run "${id}".`);
  const run = await loadRun(context.store.read, id);
  const call = run.calls.get(callId ?? "");
  const subject = call && subjectOfPast(run, call);
  if (subject) return subject;
  const judged = [...run.calls.values()].filter((one) => subjectOfPast(run, one)).slice(-20);
  const known = judged.map((one) => `${one.id} (${one.tool})`).join(", ") || "none";
  const problem = callId === undefined ? `Name a call of ${id}.` : `Policy judged no call "${callId}" in ${id}.`;
  throw new ReeveError(callId === undefined ? "invalid" : "not_found", `${problem} Its latest are: ${known}.`);
}

/** The call as it would be in a new run of the caller's, resolved against the project's files and never run. */
async function imaginedCall(context: Context, question: Question): Promise<PolicySubject> {
  const { tool: name, args = {}, agent, conversation } = question;
  if (name === undefined) throw new ReeveError("invalid", "Name a tool with its arguments, or a run and a call.");
  const { principal, workspaces } = context;
  const project = await projectFor(context, question.project);
  const { source, settings } = project;
  const tool = context.tools.get(name) ?? (await toolboxFor(context, project, principal.orgId)).tools.get(name);

  // A tool of another program is judged as Reeve judges any that it does not know: as an outward write.
  let access: Access = { kind: "external", authority: tool?.authority, destructive: tool?.destructive };
  if (tool?.inspect) {
    const spec = { runId: "policy_explain", source, mode: "read_only", settings: settings.workspace } as const;
    const input = parseInput(tool.input, args, `The input of ${name}`);
    const found = await tool.inspect(input, { workspace: () => workspaces.open(spec) });
    access = found.kind === "external" ? { ...found, ...access } : found;
  }
  const sandboxed = access.kind !== "command" || (await context.sandbox.status()).available;
  const request = { principal, orgId: principal.orgId, projectId: project.id, source };
  const run = { request, grant: { hosts: [] }, settings: { sandboxed } };
  const call = { tool: name, args, label: { trust: principal.trust, sources: [] } };
  const subject = subjectOfCall(run, call, access, tool?.effect ?? "write");
  return { ...subject, folder: folderOf(project), agent, conversationId: conversation };
}

export interface Trial extends Draft {
  layer: StoredLayer;
  add?: boolean;
  project?: string;
  limit: number;
}

export interface PolicyChange {
  runId: string;
  callId: string;
  tool: string;
  args: Json;
  from: PolicyDecision["decision"];
  to: PolicyDecision["decision"];
  /** Those that would decide, or else those that decide now. */
  rules: string[];
}

/** Judges past calls by today's rules and by the draft, which stands in for its layer's rules or is added to them. */
export async function testPolicy(
  context: Context,
  trial: Trial,
): Promise<{ runs: number; calls: number; changes: PolicyChange[] }> {
  const { store, principal } = context;
  const { layer, add, limit } = trial;
  const draft = await compileDraft(context, trial, layer);
  const stays = (held: StoredLayer): boolean => add || held !== layer;
  const withDraft = ({ rules, broken }: RuleSet): RuleSet => ({
    rules: [...rules.filter(({ source }) => stays(source.layer)), ...draft],
    broken: broken.filter((file) => stays(file.layer)),
  });
  const oneProject = layer === "project" || trial.project !== undefined;
  const projectIds = oneProject ? [(await projectRefFor(context, trial.project)).id] : principal.projectIds;
  const runs = await store.read.runs({ orgId: principal.orgId, projectIds, limit });

  const changes: PolicyChange[] = [];
  let calls = 0;
  for (const { id: runId } of runs) {
    const run = await loadRun(store.read, runId);
    for (const call of run.calls.values()) {
      const subject = subjectOfPast(run, call);
      if (!subject) continue;
      calls++;
      const now = await evaluatePolicy(context, subject);
      const drafted = await composePolicy(context, subject, withDraft);
      if (now.decision === drafted.decision) continue;
      const { rules } = drafted.decision === "none" ? now : drafted;
      changes.push({
        runId,
        callId: call.id,
        tool: call.tool,
        args: call.args,
        from: now.decision,
        to: drafted.decision,
        rules,
      });
    }
  }
  return { runs: runs.length, calls, changes };
}
