import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { AuditEvent } from "../../domain/events.ts";
import { parseInput } from "../../domain/parse.ts";
import type { ActionScope } from "../../domain/request.ts";
import { excerpt } from "../../domain/text.ts";
import { appendTo } from "../../engine/journal.ts";
import type { Context } from "../context.ts";

/** Declared once. The library and the CLI are both derived from it. */
export interface Action<Schema extends z.ZodObject = z.ZodObject, Result = unknown> {
  summary: string;
  input: Schema;
  scope: ActionScope;
  /** The inputs that name a file or folder on this machine, which only a caller on it may give; or `true` for the whole action. */
  local?: true | readonly string[];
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
  { input, scope, handle }: Action,
  given: unknown,
): Promise<unknown> {
  try {
    if (scope !== "read") await refuseRunsOwnProcess(context);
    return await handle(context, parseInput(input, given ?? {}, `The input of ${name}`));
  } catch (error) {
    if (scope !== "read" && error instanceof ReeveError && error.code !== "waiting")
      await auditRefusal(context, name, error);
    throw error;
  }
}

async function refuseRunsOwnProcess({ enclosingRuns, store }: Context): Promise<void> {
  for (const id of enclosingRuns()) {
    if (await store.read.run(id))
      throw new ReeveError("denied", `This process was started by ${id}, and a run cannot act for a person.`);
  }
}

async function auditRefusal(context: Context, name: string, { code, message }: ReeveError): Promise<void> {
  const { committer, clock, principal, surface, redactor } = context;
  const reason = excerpt(redactor.text(message), 2000);
  const event: AuditEvent = { type: "audit:refused", action: name, by: principal.id, surface, code, reason };
  const scope = { orgId: principal.orgId, projectId: "" };
  await committer
    .commit((tx) => appendTo(tx, `audit_${principal.orgId}`, scope, [{ at: clock.now(), event }]), { flush: true })
    // The caller needs the first error more than this one.
    .catch(context.report);
}
