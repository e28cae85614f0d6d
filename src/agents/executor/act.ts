import { messageOf, present, ReeveError } from "../../domain/errors.ts";
import type { CallOutcome, EventOf } from "../../domain/events.ts";
import type { Json } from "../../domain/json.ts";
import { InvalidInput, problemsOf } from "../../domain/parse.ts";
import type { PolicyDecision } from "../../domain/policy.ts";
import {
  type InspectContext,
  OutcomeUnknown,
  type Settlement,
  type Tool,
  type ToolContext,
} from "../../domain/ports/tool.ts";
import { isExemptFromPolicy } from "../../domain/results.ts";
import { type CallState, callOf, type RunState, startingLabel, workspaceSpecOf } from "../../domain/run-state.ts";
import { excessOfJson, MAX_DATA_VALUES } from "../../domain/sizes.ts";
import { keysOf } from "../../domain/tool-schema.ts";
import { type AnyTool, offerOf } from "../../domain/toolbox.ts";
import { type Label, mergeLabels } from "../../domain/trust.ts";
import { pathCatcher } from "../../policy/paths.ts";
import { subjectOfCall } from "../../policy/subject.ts";
import { inDoubt } from "./calls.ts";
import type { Inspection } from "./inspection.ts";
import { attach, changesCopy, type Detour, doubtAfterMove, inLine, save, sharingOf } from "./moving.ts";
import type { ExecutorPorts } from "./ports.ts";

const NO_RULE: PolicyDecision = { decision: "none", rules: [], namesAuthority: false };
const MAX_OUTPUT_CHARS = 32_000_000;

export function pageCharsFor({ owner }: CallState): number {
  return owner.kind === "thread" ? owner.thread.context.resultChars : Number.POSITIVE_INFINITY;
}

function inspectContext({ workspaces }: ExecutorPorts, { owner }: CallState, run: RunState): InspectContext {
  const onBaseline = owner.kind === "script" && owner.purpose === "baseline";
  return { workspace: () => workspaces.open({ ...workspaceSpecOf(run), ...(onBaseline && { mode: "baseline" }) }) };
}

/** A model that got the arguments wrong is told their names again, next to its mistake. */
function inputOf({ args, malformed, owner }: CallState, tool: AnyTool): unknown {
  const parsed = malformed ? undefined : tool.input.safeParse(args);
  if (parsed?.success) return parsed.data;
  const problem = parsed
    ? new InvalidInput(`The input of ${tool.name}`, problemsOf(parsed.error)).message
    : `The arguments of ${tool.name} are not valid JSON: ${malformed}`;
  const advice = owner.kind === "thread" ? `\nCall it again. ${keysOf(offerOf(tool).inputSchema)}` : "";
  throw new ReeveError("invalid", problem + advice);
}

export async function inspect(ports: ExecutorPorts, call: CallState, run: RunState): Promise<Inspection> {
  try {
    const tool = ports.toolsOf(run).get(call.tool);
    if (!tool) {
      const offered = call.owner.kind === "thread" ? call.owner.thread.offered : [...ports.toolsOf(run).keys()];
      return {
        valid: false,
        reason: `There is no tool "${call.tool}". The tools are ${offered.slice(0, 40).join(", ")}.`,
      };
    }
    const input = inputOf(call, tool);
    const shared = sharingOf(ports, call, run);
    const first = shared && (await attach(ports, shared, run));
    if (first) return { valid: false, first };
    const found = (await tool.inspect?.(input, inspectContext(ports, call, run))) ?? { kind: "external" };
    const { effect, authority, destructive } = tool;
    const access = found.kind === "external" ? { ...found, authority, destructive } : found;
    const policy = isExemptFromPolicy(call.tool)
      ? NO_RULE
      : await ports.evaluatePolicy(subjectOfCall(run, call, access, effect));
    return { valid: true, effect, access, policy };
  } catch (error) {
    return { valid: false, reason: ports.redactor.text(messageOf(error)) };
  }
}

function prepare(
  ports: ExecutorPorts,
  call: CallState,
  run: RunState,
  signal: AbortSignal,
): { tool: Tool; input: unknown; context: ToolContext; cited: Label[] } {
  const tool = ports.toolsOf(run).get(call.tool);
  if (!tool || !("run" in tool)) throw new ReeveError("failed", `This process has no tool "${call.tool}".`);
  const { access, permit = { writable: false, hosts: [], sandboxed: true } } = present(
    call.intent,
    "the call's intent",
  );
  const cited: Label[] = [];
  const catches = permit.unreadable && pathCatcher(permit.unreadable);
  const context: ToolContext = {
    ...inspectContext(ports, call, run),
    runId: run.id,
    scope: { orgId: run.request.orgId, projectId: run.request.projectId },
    callId: call.id,
    // A task keeps its key when a person retries it, since a call that reported an error may still have landed.
    idempotencyKey: `${run.id}:${call.owner.kind === "task" ? `task:${call.owner.task.id}` : call.id}`,
    signal,
    access,
    permit,
    isUnreadable: catches && ((path: string) => catches(`${path.toLowerCase()}/`)),
    pageChars: pageCharsFor(call),
    label: call.label,
    sourcesSeen: () => [
      ...new Set([
        ...startingLabel(run).sources,
        ...[...run.calls.values()].flatMap(({ outcome }) => outcome?.sources ?? []),
      ]),
    ],
    cite: (label: Label) => void cited.push(label),
  };
  return { tool, input: tool.input.parse(call.args), context, cited };
}

function sourceOf({ tool, intent }: CallState): string {
  const access = intent?.access;
  if (access?.kind === "read" || access?.kind === "write") return `file:${access.target.path}`;
  return access?.kind === "fetch" ? `url:${access.url}` : `tool:${tool}`;
}

/** What a tool gave, as the journal will hold it, or why it cannot. */
function asJson(output: unknown): { content: Json; kept: boolean } {
  const lost = (why: string): ReturnType<typeof asJson> => ({
    content: `The call ended, but its output ${why}.`,
    kept: false,
  });
  try {
    const text = JSON.stringify(output) ?? "null";
    if (text.length > MAX_OUTPUT_CHARS)
      return lost(`of ${text.length} characters is over the limit of ${MAX_OUTPUT_CHARS}`);
    const excess = excessOfJson(text, MAX_DATA_VALUES);
    return excess ? lost(excess) : { content: JSON.parse(text), kept: true };
  } catch (error) {
    return lost(`is not JSON: ${messageOf(error)}`);
  }
}

function outcomeOf(
  { toolsOf, redactor }: ExecutorPorts,
  run: RunState,
  call: CallState,
  ok: boolean,
  output: unknown,
): CallOutcome {
  // An error can quote what the tool read, even where its usual output is Reeve's own words.
  const trust = (ok ? toolsOf(run).get(call.tool)?.outputTrust : undefined) ?? "untrusted";
  const { content, kept } = asJson(output);
  return {
    // A write whose output cannot be kept has still happened. A read has given nothing.
    ok: ok && (kept || call.intent?.effect !== "read"),
    trust,
    sources: trust === "system" ? undefined : [sourceOf(call)],
    content: redactor.json(content),
  };
}

/** Runs a call that the gate has allowed. On a shared database, its outcome carries what it did to the copy. */
export async function act(
  ports: ExecutorPorts,
  intent: EventOf<"call:start">,
  run: RunState,
  signal: AbortSignal,
): Promise<EventOf<"call:end" | "inbox:open">> {
  const call = callOf(run, intent.call);
  const shared = changesCopy(call) && sharingOf(ports, call, run);
  if (!shared) return runCall(ports, intent, run, signal);
  // Commands still run side by side. Only their saving takes its turn.
  const ended = intent.access.kind === "command" ? await runCall(ports, intent, run, signal) : undefined;
  return inLine(run, call, async () => ({
    ...(ended ?? (await runCall(ports, intent, run, signal))),
    copy: await save(ports, shared, call, run, signal),
  }));
}

async function runCall(
  ports: ExecutorPorts,
  intent: EventOf<"call:start">,
  run: RunState,
  signal: AbortSignal,
): Promise<EventOf<"call:end" | "inbox:open">> {
  const call = callOf(run, intent.call);
  try {
    const { tool, input, context, cited } = prepare(ports, call, run, signal);
    const work = (): Promise<unknown> => tool.run(input, context);
    const output = tool.lane && intent.effect !== "read" ? (await context.workspace()).track(work) : work();
    const outcome = outcomeOf(ports, run, call, true, await output);
    return { type: "call:end", call: call.id, ...outcome, ...(cited.length > 0 && cited.reduce(mergeLabels)) };
  } catch (error) {
    // An error after an abort does not say whether the call took effect, so it is no outcome.
    signal.throwIfAborted();
    if (error instanceof OutcomeUnknown && intent.effect === "write")
      return inDoubt(call, run, ` ${ports.redactor.text(error.message)}`);
    return { type: "call:end", call: call.id, ...outcomeOf(ports, run, call, false, messageOf(error)) };
  }
}

/** Finds out what became of a write that was cut off. A tool's own records are only in the copy where it ran. */
export async function settle(
  ports: ExecutorPorts,
  intent: EventOf<"call:settle">,
  run: RunState,
  signal: AbortSignal,
): Promise<EventOf<"call:end" | "call:redo" | "inbox:open"> | Detour> {
  const call = callOf(run, intent.call);
  const shared = sharingOf(ports, call, run);
  if (!shared) return askTool(ports, call, run, signal);
  const first = await attach(ports, shared, run);
  if (first) return first;
  if (call.copyId !== undefined && call.copyId !== run.copy?.id) {
    const doubt = doubtAfterMove(call, run);
    return doubt === undefined ? { type: "call:redo", call: call.id } : inDoubt(call, run, doubt);
  }
  const found = await askTool(ports, call, run, signal);
  if (found.type === "call:redo" || !changesCopy(call)) return found;
  return { ...found, copy: await save(ports, shared, call, run, signal) };
}

/** Asks the tool whether the write took effect. If it cannot say, a person must. */
async function askTool(
  ports: ExecutorPorts,
  call: CallState,
  run: RunState,
  signal: AbortSignal,
): Promise<EventOf<"call:end" | "call:redo" | "inbox:open">> {
  let found: Settlement | undefined;
  try {
    const { tool, input, context } = prepare(ports, call, run, signal);
    found = await tool.settle?.(input, context);
  } catch (error) {
    signal.throwIfAborted();
    return inDoubt(call, run, ` Its own check failed: ${ports.redactor.text(messageOf(error))}`);
  }
  if (found?.outcome === "happened")
    return { type: "call:end", call: call.id, ...outcomeOf(ports, run, call, found.ok, found.output) };
  return found?.outcome === "not_happened" ? { type: "call:redo", call: call.id } : inDoubt(call, run, "");
}
