import { z } from "zod";
import { requireOnHost, requireScope } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { Json } from "../../domain/json.ts";
import { parseInput } from "../../domain/parse.ts";
import type { ActionScope } from "../../domain/request.ts";
import { mapTexts, withoutIssued } from "../../policy/redact.ts";
import type { Context } from "../context.ts";
import { auditRefusal } from "../identity/refusals.ts";
import { type Cleared, requirePermitted } from "./governance.ts";

/** Declared once. The library and the CLI are both derived from it. */
export interface Action<Schema extends z.ZodObject = z.ZodObject, Result = unknown> {
  summary: string;
  input: Schema;
  scope: ActionScope;
  /** The inputs that name a file or folder on this machine, which only a caller on it may give; or `true` for the whole action. */
  local?: true | readonly string[];
  /** Its input is its own proof, so the caller needs no scope. */
  anyone?: true;
  /** Its result holds a secret that is shown once. No surface may keep it, or give it to a model. */
  secret?: true;
  /** The inputs that a command line gives without a flag, in order. */
  positional?: readonly string[];
  handle(context: Context, input: z.output<Schema>): Promise<Result>;
}

export function action<Shape extends z.ZodRawShape, Result>(
  definition: Omit<Action<z.ZodObject<Shape, z.core.$strict>, Result>, "input"> & { input: Shape },
): Action<z.ZodObject<Shape, z.core.$strict>, Result> {
  return { ...definition, input: z.strictObject(definition.input) };
}

/** Every surface calls actions through here. An attempt to change something that is refused leaves only an audit record. */
export async function invoke(
  context: Context,
  name: string,
  { input, scope, local = [], anyone, handle }: Action,
  given: unknown,
  cleared?: Cleared,
): Promise<unknown> {
  const { principal } = context;
  try {
    if (!anyone) requireScope(principal, scope, name);
    if (local === true) requireOnHost(principal, name);
    if (scope !== "read") await refuseRunsOwnProcess(context);
    const parsed = parseInput(input, given ?? {}, `The input of ${name}`);
    const path = local === true ? undefined : local.find((key) => parsed[key] !== undefined);
    if (path !== undefined) requireOnHost(principal, `The input "${path}" of ${name}`);
    if (anyone) return await handle(context, parsed);
    const clean = withoutSecrets(parsed);
    if (scope !== "read")
      await requirePermitted(context, name, { input: clean, takesProject: "project" in input.shape }, cleared);
    return await handle(context, clean);
  } catch (error) {
    if (error instanceof ReeveError && (scope === "read" ? error.code === "denied" : error.code !== "waiting"))
      await auditRefusal(context, name, error);
    throw error;
  }
}

/** A written plan is left as it is: hiding part of it would change what it does, so `savePlan` refuses it instead. */
function withoutSecrets(input: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(input).map(([key, value]) => [
      key,
      key === "plan" && typeof value === "object" ? value : mapTexts(value as Json, withoutIssued),
    ]),
  );
}

async function refuseRunsOwnProcess({ enclosingRuns, store }: Context): Promise<void> {
  for (const id of enclosingRuns()) {
    if (await store.read.run(id))
      throw new ReeveError("denied", `This process was started by ${id}, and a run cannot act for a person.`);
  }
}
