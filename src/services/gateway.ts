import { canSee } from "../domain/access.ts";
import { unknownAgent } from "../domain/agents.ts";
import { withLimits } from "../domain/budget.ts";
import { present, ReeveError } from "../domain/errors.ts";
import type { EventOf } from "../domain/events.ts";
import { fingerprint } from "../domain/json.ts";
import type { PlanArtifact } from "../domain/plan.ts";
import type { Scope, StoreReads, StreamHead, Transaction } from "../domain/ports/store.ts";
import type { ExecutionRequest, RunPlan, RunSettings } from "../domain/request.ts";
import type { RunState } from "../domain/run-state.ts";
import type { Settings } from "../domain/settings.ts";
import type { Toolbox } from "../domain/toolbox.ts";
import { initialState } from "../engine/evolve/index.ts";
import { appendTo, loadRun } from "../engine/journal.ts";
import { summarize } from "../engine/summary.ts";
import { evaluateStart } from "../policy/start.ts";
import { isLeftToOutside } from "./agents/outside.ts";
import { usableAgents } from "./agents/usable.ts";
import { requireStanding } from "./automations/standing.ts";
import type { Services } from "./context.ts";
import { dispatchOf } from "./dispatch.ts";
import { itemContext, loadItemForRun, noteRunOnItem } from "./items/runs.ts";
import { ifItFits, resolveOutput } from "./output-choice.ts";
import { latestVersion, loadPlan, recordPlanEvents, requireOpen } from "./plan-store.ts";
import { evaluatePolicy } from "./policy.ts";
import { ensureProject, type Project } from "./project.ts";
import { requireLimitsAllowed } from "./run-rights.ts";
import { subjectOf } from "./subject.ts";
import { toolboxFor } from "./toolbox.ts";

export const NO_MODEL =
  "No model is set. Set REEVE_MODEL (such as ollama/qwen3), or one of ANTHROPIC_API_KEY, OPENAI_API_KEY and " +
  "GEMINI_API_KEY. `reeve tour` shows Reeve at work without one.";

/**
 * The ExecutionGateway: the one way in which a run starts. All that can be refused is refused before the
 * single transaction that makes the run, so a start that fails leaves nothing behind. `alongside` is
 * the caller's own part of that transaction: it runs only if the run is new, and undoes the start if it throws.
 */
export async function startRun(
  services: Services,
  request: ExecutionRequest,
  alongside?: (tx: Transaction, runId: string) => Promise<void>,
): Promise<RunState> {
  const { store, committer, engine, clock } = services;
  const repeated = await earlierStart(store.read, request);
  if (repeated) return loadRun(store.read, repeated);

  const { created, project } = await resolve(services, request);
  const run = initialState(services.newId("run"), created, clock.now());
  const make = async (tx: Transaction): Promise<StreamHead | string> => {
    const made = await create(tx, services, request, run, created, project);
    if (typeof made !== "string") await alongside?.(tx, run.id);
    return made;
  };
  const outcome = await committer.commit(make, { flush: true });
  if (typeof outcome === "string") return loadRun(store.read, outcome);
  if (run.request.dispatch === "queue") engine.sweepNow();
  else engine.adopt(run, outcome);
  return run;
}

function idempotencyOf(request: ExecutionRequest): { key: string; fingerprint: string } | undefined {
  const { idempotencyKey: key, surface: _, chat: __, principal, approval, ...input } = request;
  return key === undefined
    ? undefined
    : {
        key: JSON.stringify([principal.id, key]),
        fingerprint: fingerprint({ ...input, by: principal.id, approved: approval?.hash }),
      };
}

async function earlierStart(reads: StoreReads, request: ExecutionRequest): Promise<string | undefined> {
  const idempotency = idempotencyOf(request);
  const earlier = idempotency && (await reads.runByKey(request.orgId, idempotency.key));
  if (!earlier) return undefined;
  const used = `The idempotency key "${request.idempotencyKey}" was used for`;
  // It may have been used with a wider token of the same person.
  if (!canSee(request.principal, present(await reads.run(earlier.id), "the key's run").summary))
    throw new ReeveError("conflict", `${used} a different request.`);
  if (earlier.fingerprint === idempotency.fingerprint) return earlier.id;
  throw new ReeveError("conflict", `${used} ${earlier.id}, with different input.`, { runId: earlier.id });
}

export async function requireItemFree(reads: StoreReads, scope: Scope, workItemId: string | undefined): Promise<void> {
  const runId = workItemId === undefined ? undefined : await reads.activeRunOn(scope, workItemId);
  if (runId) throw new ReeveError("conflict", `${workItemId} already has an active run, ${runId}.`, { runId });
}

async function resolve(
  services: Services,
  request: ExecutionRequest,
): Promise<{ created: EventOf<"run:create">; project: Project }> {
  const { intent, planId, mode = "isolated", principal, orgId } = request;
  const dispatch = dispatchOf(services, request);
  const artifact = planId === undefined ? undefined : await loadPlan(services.store.read, request.principal, planId);
  if (artifact && !request.approval?.standing) requireOpen(artifact);
  const version = artifact && latestVersion(artifact);
  const executed = intent === "execute" ? version : undefined;

  const sandbox = await services.sandbox.status();
  const policy = evaluateStart(request, executed, sandbox);
  const { project, item } = await subjectOf(services, request, artifact);
  const agent = request.agent ?? (item?.assignee?.kind === "agent" ? item.assignee.name : undefined);
  const agents =
    agent === undefined
      ? []
      : await usableAgents(services, { orgId, projectId: project.id, principalId: principal.id });
  if (agent !== undefined && !agents.some(({ name }) => name === agent)) {
    throw new ReeveError("invalid", `The run cannot start: ${unknownAgent(agent, agents)}.`);
  }
  const { source, settings } = project;
  policy.rules.push(...(await standingRules(services, request, project)));
  const budget = executed?.plan.grant.budget ?? settings.budget;
  await requireLimitsAllowed(
    services.store.read,
    principal,
    { budget, approvedIn: executed && artifact },
    request.budget,
  );
  const guardianModel = services.user.guardian?.model;
  if (mode === "direct" && source.kind === "remote")
    throw new ReeveError("invalid", "A remote source cannot be run in place.");
  if (request.incident && source.kind === "remote")
    throw new ReeveError("denied", "While the gateway is switched off, only a project with a folder can be run.");
  const thinks =
    !(executed && !needsModel(executed.plan)) &&
    !(await isLeftToOutside(services, { request, project, agent, plan: executed?.plan, sandboxed: sandbox.available }));
  const models = thinks ? resolveModels(services, request, settings) : [];

  const created: EventOf<"run:create"> = {
    type: "run:create",
    request: {
      ...request,
      task: services.redactor.text(request.task || (item?.title ?? "")),
      agent,
      workItemId: item?.id,
      priority: request.priority ?? item?.priority,
      dispatch,
      basedOn: request.basedOn ?? artifact?.basedOn ?? (item && { label: item.label }),
      feedback: request.feedback && services.redactor.text(request.feedback),
      projectId: project.id,
      planId: planId ?? (intent === "plan_only" ? services.newId("plan") : undefined),
      source,
      mode,
      output: resolveOutput(request.output ?? ifItFits(settings.output, source), source),
      budget: withLimits(budget, request.budget),
      policy,
    },
    settings: {
      models,
      hostTools: hostToolsFor(services, await toolboxFor(services, project, orgId), executed?.plan, models),
      sandboxed: sandbox.available,
      workspace: settings.workspace,
      guardian: {
        enabled: services.user.guardian?.enabled ?? true,
        model: guardianModel && services.models.get(guardianModel).name,
        itemThreats: item && (await threatsInItem(services, orgId, item.id)),
      },
      // Schedules and triggers have limits of their own, and many may fall due together.
      senderRate: ["schedule", "trigger"].includes(request.surface)
        ? { recent: 0, usual: 0 }
        : services.noteMessage(`${request.orgId}/${request.principal.id}`, services.clock.now()),
      contextTokens: settings.contextTokens,
      learning: settings.learning,
      fixAttempts: settings.fixAttempts,
      concurrency: settings.concurrency,
    },
    content: version ? { ...version.plan, version: version.version, label: version.label } : null,
  };
  return { created, project };
}

async function threatsInItem(
  { store, screen, redactor }: Services,
  orgId: string,
  id: string,
): Promise<RunSettings["guardian"]["itemThreats"]> {
  const { text = "" } = (await itemContext(store.read, orgId, id)) ?? {};
  const { safe, ...found } = screen(redactor.text(text), "user_message");
  return safe ? undefined : found;
}

function needsModel({ tasks }: Pick<RunPlan, "tasks">): boolean {
  return tasks.some((task) => "goal" in task || task.tool === "summarize" || task.tool === "delegate");
}

function resolveModels({ models }: Services, request: ExecutionRequest, settings: Settings): string[] {
  const first = request.model ?? settings.model;
  if (first === undefined) throw new ReeveError("invalid", NO_MODEL);
  return [...new Set([first, ...settings.fallbackModels].map((name) => models.get(name).name))];
}

/** An agent may call any of the host's tools; a graph of tools needs only those that it names. */
function hostToolsFor(
  services: Services,
  { tools, problems }: { tools: Toolbox; problems: string[] },
  plan: Pick<RunPlan, "tasks"> | undefined,
  models: readonly string[],
): string[] {
  const named = new Set(plan?.tasks.flatMap((task) => ("tool" in task ? [task.tool] : [])));
  const missing = [...named].filter((name) => !tools.has(name));
  if (missing.length > 0) {
    const hint = problems.join(" ") || "Start it from the program that defines those tools.";
    throw new ReeveError("invalid", `The plan needs ${missing.join(", ")}. ${hint}`);
  }
  return services.hostTools.map(({ name }) => name).filter((name) => models.length > 0 || named.has(name));
}

/** A start has nobody to ask later, so a rule that asks is met only by an approved plan. */
async function standingRules(
  services: Services,
  request: ExecutionRequest,
  { id, source }: Project,
): Promise<string[]> {
  const { principal, orgId, intent, agent, chat, mode = "isolated", approval } = request;
  const { decision, rules } = await evaluatePolicy(services, {
    principalId: principal.id,
    orgId,
    projectId: id,
    folder: source.kind === "remote" ? undefined : source.path,
    conversationId: chat?.conversationId,
    agent,
    action: "run.start",
    args: { intent, mode },
    risk: intent === "plan_only" ? "low" : "medium",
    trust: principal.trust,
    authority: {},
  });
  if (decision === "deny") throw new ReeveError("denied", `Policy denies this start: ${rules.join("; ")}`);
  if (decision === "review" && intent === "execute" && !approval) {
    throw new ReeveError("denied", `Policy wants an approved plan for this start: ${rules.join("; ")}`);
  }
  return rules;
}

/** Returns the new stream's head, or the id of a run that the same key has made meanwhile. */
async function create(
  tx: Transaction,
  { engine, publisher }: Services,
  request: ExecutionRequest,
  run: RunState,
  created: EventOf<"run:create">,
  project: Project,
): Promise<StreamHead | string> {
  const repeated = await earlierStart(tx, request);
  if (repeated) return repeated;
  const { orgId, workItemId: itemId } = run.request;
  await requireItemFree(tx, run.request, itemId);
  if (itemId !== undefined) await loadItemForRun(tx, request.principal, itemId);
  await ensureProject(tx, orgId, project, run.createdAt);
  if (itemId !== undefined) await noteRunOnItem(tx, { orgId, itemId, runId: run.id, what: "started" }, run.createdAt);
  if (request.approval?.standing) await requireStanding(tx, request, run.createdAt);
  else if (request.intent === "execute" && request.planId) {
    const plan = await loadPlan(tx, request.principal, request.planId);
    requireStillApproved(plan, request);
    await recordPlanEvents(tx, plan.id, plan, [{ type: "plan:execute", runId: run.id }], run.createdAt);
  }
  const head = await appendTo(tx, run.id, run.request, [{ at: run.createdAt, event: created }]);
  const { projectId, dispatch, priority = "medium" } = run.request;
  const queued = dispatch === "queue";
  const needs = {
    tools: run.settings.hostTools,
    models: run.settings.models,
    worker: queued ? { projectId } : undefined,
  };
  await tx.createRun(
    { summary: summarize(run), needs, priority, idempotency: idempotencyOf(request) },
    queued ? undefined : engine.lease(),
  );
  if (queued)
    await publisher?.publish(tx, {
      runId: run.id,
      orgId,
      projectId,
      priority,
      enqueuedAt: run.createdAt,
      payload: run.request,
    });
  return head;
}

function requireStillApproved(plan: PlanArtifact, { approval }: ExecutionRequest): void {
  requireOpen(plan);
  if (plan.approval?.hash === present(approval, "the approval").hash) return;
  throw new ReeveError("conflict", `Plan ${plan.id} has changed since it was approved. Review it again.`);
}
