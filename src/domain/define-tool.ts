import type { z } from "zod";
import { ReeveError } from "./errors.ts";
import type { Json } from "./json.ts";
import type { Effect, Settlement, Tool } from "./ports/tool.ts";

export interface HostToolContext {
  /** The same every time that this call is sent, across crashes and retries. */
  idempotencyKey: string;
  signal: AbortSignal;
  runId: string;
}

export interface ToolDefinition<Input> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /**
   * After a crash a `read` is redone and an `idempotent` write is resent with the same key. A `write`,
   * the default, is never repeated unless `check` or a person says that it did not happen.
   */
  effect?: Effect;
  /** The arguments that say where a write lands, such as a recipient. Unset, Reeve tells them by name and value. */
  authority?: readonly (keyof Input & string)[];
  /** How far its output can be trusted. The default is `untrusted`: it may hold text from outside. */
  trust?: "verified" | "standard" | "untrusted";
  /** Returns any JSON. An error that it throws becomes the call's result. */
  run(input: Input, context: HostToolContext): unknown;
  /** Says whether a write that was cut off happened. Return undefined to leave it to a person. */
  check?(input: Input, context: HostToolContext): Promise<{ happened: boolean; output?: Json } | undefined>;
}

const EFFECTS: readonly Effect[] = ["read", "idempotent", "write"];

/** Declares one of the host program's own tools. Its calls pass the same gate as the built-in ones. */
export function defineTool<Input>(definition: ToolDefinition<Input>): Tool<Input> {
  const { name, description, input, effect = "write", authority, trust = "untrusted", run, check } = definition;
  const refuse = (problem: string): ReeveError => new ReeveError("invalid", `The tool "${name}" ${problem}.`);
  if (!/^[\w.-]{1,128}$/.test(name ?? "")) throw refuse("needs a name of up to 128 letters, digits, _, - and .");
  if (!EFFECTS.includes(effect)) throw refuse(`has the effect "${effect}"; use ${EFFECTS.join(", ")}`);
  if (!["verified", "standard", "untrusted"].includes(trust)) throw refuse("can be verified, standard or untrusted");
  if (typeof run !== "function") throw refuse("needs a run function");
  if (!input?._zod) throw refuse("needs a Zod 4 schema as its input");

  return {
    name,
    description,
    input,
    effect,
    authority,
    outputTrust: trust,
    run: async (args, { idempotencyKey, signal, runId }) => run(args, { idempotencyKey, signal, runId }),
    async settle(args, { idempotencyKey, signal, runId }): Promise<Settlement> {
      const found = await check?.(args, { idempotencyKey, signal, runId });
      if (!found) return { outcome: "unknown" };
      return found.happened
        ? { outcome: "happened", ok: true, output: found.output ?? null }
        : { outcome: "not_happened" };
    },
  };
}
