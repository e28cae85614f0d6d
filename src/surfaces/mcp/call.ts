import { setTimeout as sleep } from "node:timers/promises";
import { type CallToolResult, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { present, ReeveError } from "../../domain/errors.ts";
import { isWorking } from "../../domain/execution-control.ts";
import { parseInput } from "../../domain/parse.ts";
import { oneLine } from "../../domain/text.ts";
import type { RunView } from "../../domain/views.ts";
import type { Agent } from "./agent.ts";
import { toolError, toolResult } from "./results.ts";
import { type CatalogueEntry, ENTRIES, type McpTool, toolsFor } from "./tools.ts";

const FIRST_LOOK_MS = 20;
const LATER_LOOK_MS = 1000;

export interface Call {
  name: string;
  args: Record<string, unknown>;
  signal: AbortSignal;
  progress(message: string): Promise<void>;
}

/** Looks and sleeps, so that a wait which is given up leaves nothing behind. The run goes on either way. */
async function waitAWhile(agent: Agent, id: string, seconds: number, { signal, progress }: Call): Promise<RunView> {
  const show = present(ENTRIES.get("runs_show"), "runs.show");
  const deadline = performance.now() + seconds * 1000;
  for (let pause = FIRST_LOOK_MS; ; pause = Math.min(pause * 2, LATER_LOOK_MS)) {
    const run = (await agent.perform(show, { id })) as RunView;
    const left = deadline - performance.now();
    if (!isWorking(run.status) || left <= 0) return run;
    const done = run.tasks.filter(({ status }) => status === "completed").length;
    await progress(`${run.label}${run.phase ? `, ${run.phase}` : ""}: ${done} of ${run.tasks.length} tasks done`);
    await sleep(Math.min(pause, left), undefined, { signal });
  }
}

async function perform(agent: Agent, tool: McpTool, call: Call): Promise<unknown> {
  const input = parseInput(tool.input, call.args, `The input of ${call.name}`);
  if (tool.id === "runs.wait") return waitAWhile(agent, input.id as string, input.seconds as number, call);
  // The action parses for itself, so it gets the arguments as they came, with only the smaller page size added.
  return agent.perform(tool, { ...call.args, ...("limit" in input && { limit: input.limit }) });
}

function whyNot({ scopes }: Agent, { id, declared: { scope } }: CatalogueEntry): string {
  const command = `\`reeve ${id.replace("system.", "").replace(".", " ")}\``;
  if (scope === "decide" || scope === "admin")
    return `An MCP caller is an agent, and cannot approve, answer, apply or change rules. Ask a person to run ${command}.`;
  if (!scopes.includes(scope)) return `${id} needs the ${scope} scope, which this token lacks.`;
  return `${id} is not offered over MCP. A person can run ${command}.`;
}

async function answer(agent: Agent, all: boolean, entry: CatalogueEntry, call: Call): Promise<unknown> {
  const tool = toolsFor(agent).find(({ id }) => id === entry.id);
  if (tool && (all || tool.isDefault)) return perform(agent, tool, call);
  const refusal = new ReeveError(
    "denied",
    tool
      ? `${call.name} is not among the default tools. A person can offer it with \`reeve mcp --all\` or /mcp?tools=all.`
      : whyNot(agent, entry),
  );
  await agent.noteRefusal?.(entry, refusal);
  throw refusal;
}

/** A refusal or a failure is a result, which the calling model can read. Only an unknown name is a protocol error. */
export async function callTool(agent: Agent, all: boolean, call: Call): Promise<CallToolResult> {
  const entry = ENTRIES.get(call.name.replace(".", "_"));
  if (!entry) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown tool: ${oneLine(call.name, 100)}`);
  try {
    return toolResult(entry.id, await answer(agent, all, entry, call));
  } catch (error) {
    if (error instanceof ReeveError) return toolError(error);
    if (call.signal.aborted) throw error;
    // An unexpected error's text may name this machine's paths.
    agent.report(error);
    return toolError(new ReeveError("failed", `${call.name} failed inside Reeve, whose log has the cause.`));
  }
}
