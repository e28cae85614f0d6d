import { z } from "zod";
import { requireScope } from "../../domain/access.ts";
import { ReeveError } from "../../domain/errors.ts";
import { requireKey } from "../../engine/installation-key.ts";
import { keyFingerprint } from "../../engine/signed-heads.ts";
import { DECISIONS, listAudit } from "../audit-list.ts";
import { verifyLog } from "../audit-verify.ts";
import type { Context } from "../context.ts";
import { receiptOf } from "../receipts.ts";
import { action } from "./action.ts";
import { limit, name } from "./inputs.ts";

const streamInputs = {
  run: name.optional().describe("Only this run"),
  plan: name.optional().describe("Only this plan"),
  stream: name.optional().describe("Only this stream: the id of a run, a plan or anything else"),
};

function streamOf({ run, plan, stream }: { run?: string; plan?: string; stream?: string }): string | undefined {
  const named = [run, plan, stream].filter((id) => id !== undefined);
  if (named.length > 1) throw new ReeveError("invalid", "Give only one of run, plan and stream.");
  return named[0];
}

/** The rest of the log tells of other people's refusals, conversations and private agents. */
function readableStream(
  { principal }: Context,
  action: string,
  named: Parameters<typeof streamOf>[0],
): string | undefined {
  const stream = streamOf(named);
  if (!/^(?:run|plan)_/.test(stream ?? "")) requireScope(principal, "admin", `Beyond one run or plan, ${action}`);
  return stream;
}

const isoTime = z.union([z.iso.date(), z.iso.datetime({ offset: true, local: true })]);
const time = name
  .refine((given) => isoTime.safeParse(given).success, "must be like 2030-01-31 or 2030-01-31T09:00:00Z")
  .optional();

/** Lists show local times, so a bare date is local too. */
function millisecondsOf(given: string | undefined): number | undefined {
  return given === undefined ? undefined : Date.parse(given.includes("T") ? given : `${given}T00:00`);
}

export const auditActions = {
  list: action({
    summary: "List what was done and attempted, newest first",
    input: {
      ...streamInputs,
      type: name.optional().describe("An event type such as call:refuse, or a family such as call"),
      who: name.optional().describe("A person, or agent:NAME, task:ID or reeve:check"),
      tool: name.optional().describe("Only calls to this tool"),
      decision: z.enum(DECISIONS).optional().describe("What the gate or a person decided"),
      since: time.describe("From this date or time"),
      until: time.describe("Before this date or time"),
      after: name.optional().describe("The last cursor of the page before"),
      limit,
    },
    scope: "read",
    handle: async (context, { run, plan, stream, since, until, ...filter }) =>
      listAudit(context, {
        ...filter,
        stream: readableStream(context, "audit.list", { run, plan, stream }),
        since: millisecondsOf(since),
        until: millisecondsOf(until),
      }),
  }),

  verify: action({
    summary: "Check every record's hash and every stream's signature",
    input: streamInputs,
    scope: "read",
    handle: (context, input) => verifyLog(context, streamOf(input)),
  }),

  export: action({
    summary: "Export the log as signed JSON Lines, which `reeve verify` checks offline",
    input: { file: name.optional().describe("A new file to write"), ...streamInputs },
    scope: "read",
    local: ["file"],
    handle: async (context, input) =>
      (await import("../audit-export.ts")).exportLog(context, {
        file: input.file,
        stream: readableStream(context, "audit.export", input),
      }),
  }),

  key: action({
    summary: "Show the fingerprint of this installation's signing key",
    input: {},
    scope: "read",
    handle: async (context) => ({ fingerprint: keyFingerprint((await requireKey(context)).publicKey) }),
  }),
};

export const receiptActions = {
  receipt: action({
    summary: "Give the signed receipt of a run that has ended",
    input: { id: name.describe("The run's id"), file: name.optional().describe("Also write it to this new file") },
    scope: "read",
    local: ["file"],
    positional: ["id"],
    async handle(context, { id, file }) {
      const receipt = await receiptOf(context, id);
      if (file !== undefined) await context.files.create(file, Buffer.from(`${JSON.stringify(receipt, null, 2)}\n`));
      return receipt;
    },
  }),
};

export const verifyActions = {
  verify: action({
    summary: "Check a receipt or an audit export offline: 0 sound, 1 altered, 2 unreadable, 3 unknown signer",
    input: {
      file: name.describe("The receipt or export"),
      key: name.optional().describe("The fingerprint of another key to trust"),
    },
    scope: "read",
    local: true,
    positional: ["file"],
    handle: async (context, { file, key }) => (await import("../receipt-verify.ts")).verifyFile(context, file, key),
  }),
};
