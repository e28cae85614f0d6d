import { setTimeout as sleep } from "node:timers/promises";
import { type CallToolResult, ProtocolError, ProtocolErrorCode, type Tool } from "@modelcontextprotocol/server";
import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import { isWorking } from "../../domain/execution-control.ts";
import { parseInput } from "../../domain/parse.ts";
import type { Principal } from "../../domain/request.ts";
import { oneLine } from "../../domain/text.ts";
import type { RunView } from "../../domain/views.ts";
import { invoke } from "../../services/actions/action.ts";
import { clientFor } from "../../services/catalogue.ts";
import type { Context, Services } from "../../services/context.ts";
import { asAgent } from "../../services/identity/authenticate.ts";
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

/** What answers an MCP caller: this process, or a server. */
export interface Desk {
  list(): Promise<Tool[]>;
  call(call: Call): Promise<CallToolResult>;
}

/** Looks and sleeps, so that a wait which is given up leaves nothing behind. The run goes on either way. */
async function waitAWhile(context: Context, id: string, seconds: number, { signal, progress }: Call): Promise<RunView> {
  const { runs } = clientFor(context);
  const deadline = performance.now() + seconds * 1000;
  for (let pause = FIRST_LOOK_MS; ; pause = Math.min(pause * 2, LATER_LOOK_MS)) {
    const run = await runs.show({ id });
    const left = deadline - performance.now();
    if (!isWorking(run.status) || left <= 0) return run;
    const done = run.tasks.filter(({ status }) => status === "completed").length;
    await progress(`${run.label}${run.phase ? `, ${run.phase}` : ""}: ${done} of ${run.tasks.length} tasks done`);
    await sleep(Math.min(pause, left), undefined, { signal });
  }
}

async function perform(context: Context, tool: McpTool, call: Call): Promise<unknown> {
  const input = parseInput(tool.input, call.args, `The input of ${call.name}`);
  if (tool.id === "runs.wait") return waitAWhile(context, input.id as string, input.seconds as number, call);
  // The action parses for itself, so it gets the arguments as they came, with only the smaller page size added.
  return invoke(context, tool.id, tool.declared, { ...call.args, ...("limit" in input && { limit: input.limit }) });
}

/** Goes through `invoke`, which puts a refused change in the audit log. */
async function refuse(context: Context, { id, declared }: CatalogueEntry): Promise<never> {
  const { scope } = declared;
  const command = `\`reeve ${id.replace("system.", "").replace(".", " ")}\``;
  let reason = `${id} is not offered over MCP. A person can run ${command}.`;
  if (scope === "decide" || scope === "admin")
    reason = `An MCP caller is an agent, and cannot approve, answer, apply or change rules. Ask a person to run ${command}.`;
  else if (!context.principal.scopes.includes(scope))
    reason = `${id} needs the ${scope} scope, which this token lacks.`;
  const refusal = new ReeveError("denied", reason);
  const refused = { ...declared, input: z.object({}), handle: () => Promise.reject(refusal) };
  await invoke(context, id, refused, {}).catch((error) => {
    if (!(error instanceof ReeveError)) throw error;
  });
  throw refusal;
}

/** Whoever the principal is, here they are an agent. */
export function openDesk(services: Services, principal: Principal, all: boolean): Desk {
  const context: Context = { ...services, principal: asAgent(principal), surface: "mcp" };
  const permitted = toolsFor(context.principal);

  async function answer(call: Call, entry: CatalogueEntry): Promise<unknown> {
    const tool = permitted.find(({ id }) => id === entry.id);
    if (!tool) return refuse(context, entry);
    if (all || tool.isDefault) return perform(context, tool, call);
    throw new ReeveError(
      "invalid",
      `${call.name} is not among the default tools. A person can offer it with \`reeve mcp --all\` or /mcp?tools=all.`,
    );
  }

  return {
    list: async () => permitted.filter(({ isDefault }) => all || isDefault).map(({ listing }) => listing),
    async call(call) {
      const entry = ENTRIES.get(call.name.replace(".", "_"));
      if (!entry) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown tool: ${oneLine(call.name, 100)}`);
      try {
        return toolResult(entry.id, await answer(call, entry));
      } catch (error) {
        if (error instanceof ReeveError) return toolError(error);
        if (call.signal.aborted) throw error;
        // An unexpected error's text may name this machine's paths.
        services.report(error);
        return toolError(new ReeveError("failed", `${call.name} failed inside Reeve, whose log has the cause.`));
      }
    },
  };
}
