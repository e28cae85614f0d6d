import { createHash } from "node:crypto";
import { z } from "zod";
import { ReeveError } from "../domain/errors.ts";
import { canonicalJson, type Json } from "../domain/json.ts";
import type { StoredRecord, StreamFacts } from "../domain/ports/audit-store.ts";
import type { Verdict } from "../domain/receipt.ts";
import { type Keyring, keyFingerprint, requireKey } from "../engine/signed-heads.ts";
import { type AuditFault, ChainCheck, describeFault } from "./audit-chain.ts";
import { type AuditReport, recordsOf, streamsOf, verifyLog } from "./audit-verify.ts";
import type { Context } from "./context.ts";

export const EXPORT_FORMAT = "reeve-audit/1";
const MAX_RECORDS_IN_RESULT = 100_000;
const MAX_PROBLEMS = 20;

/** The header, then each stream followed by its records, then a signature over every line before it. */
export type ExportLine =
  | { kind: "header"; format: string; orgId: string; at: number; faults: AuditFault[] }
  | ({ kind: "stream" } & StreamFacts)
  | ({ kind: "record"; stream: string; content?: string } & StoredRecord)
  | { kind: "end"; digest: string; publicKey: string; signature: string };

async function* exportLines(context: Context, { faults }: AuditReport, only?: string): AsyncGenerator<ExportLine[]> {
  const key = await requireKey(context);
  const hash = createHash("sha256");
  const hashed = (lines: ExportLine[]): ExportLine[] => {
    for (const line of lines) hash.update(`${canonicalJson(line)}\n`);
    return lines;
  };
  // A damaged log is worth exporting too, and the export then says that it was.
  yield hashed([
    { kind: "header", format: EXPORT_FORMAT, orgId: context.principal.orgId, at: context.clock.now(), faults },
  ]);
  for await (const facts of streamsOf(context, only)) {
    let lines: ExportLine[] = [{ kind: "stream", ...facts }];
    for await (const page of recordsOf(context, facts)) {
      for (const record of page) {
        const blob = record.blob === null ? undefined : await context.store.read.blob(record.blob);
        lines.push({ kind: "record", stream: facts.stream, ...record, content: blob && Buffer.from(blob).toString() });
        if (blob) yield hashed(lines.splice(0));
      }
      yield hashed(lines);
      lines = [];
    }
  }
  const digest = hash.digest("hex");
  yield [{ kind: "end", digest, publicKey: key.publicKey, signature: key.sign(`${EXPORT_FORMAT}\n${digest}`) }];
}

export async function exportLog(
  context: Context,
  { stream, file }: { stream?: string; file?: string },
): Promise<ExportLine[] | (AuditReport & { file: string })> {
  const report = await verifyLog(context, stream);
  const batches = exportLines(context, report, stream);
  if (file !== undefined) {
    const text = async function* (): AsyncGenerator<string> {
      for await (const lines of batches) yield lines.map((line) => `${JSON.stringify(line)}\n`).join("");
    };
    return { file: await context.signer.writeNew(file, text()), ...report };
  }
  if (report.records > MAX_RECORDS_IN_RESULT)
    throw new ReeveError(
      "invalid",
      `The log has ${report.records} records, and over ${MAX_RECORDS_IN_RESULT} need a file. Give --file, or export one stream.`,
    );
  const all: ExportLine[] = [];
  for await (const lines of batches) all.push(...lines);
  return all;
}

const [text, count] = [z.string(), z.number()];
const lineSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("header"),
    faults: z.array(z.object({ stream: text, seq: count.nullable(), message: text })),
  }),
  z.object({
    kind: z.literal("stream"),
    stream: text,
    orgId: text,
    projectId: text,
    seq: count,
    hash: text,
    lastSeq: count,
    leased: z.boolean(),
    misfiled: z.boolean(),
    signed: z.object({ seq: count, hash: text, held: z.boolean(), publicKey: text, signature: text }).nullable(),
  }),
  z.object({
    kind: z.literal("record"),
    seq: count,
    at: count,
    type: text,
    trust: z.custom<StoredRecord["trust"]>((value) => typeof value === "string"),
    body: text,
    blob: text.nullable(),
    hash: text,
    content: text.optional(),
  }),
  z.strictObject({ kind: z.literal("end"), digest: text, publicKey: text, signature: text }),
]);

/** Checks an export a line at a time, with nothing but the keys to trust. */
export class ExportCheck {
  private readonly keyring: Keyring;
  private readonly hash = createHash("sha256");
  private readonly problems: Verdict["problems"] = [];
  private chain: ChainCheck | undefined;
  private end: { digest: string; publicKey: string; signature: string } | undefined;

  constructor(keyring: Keyring) {
    this.keyring = keyring;
  }

  fail(field: string, message: string): void {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push({ field, message });
  }

  add(place: string, value: Json, canonical = canonicalJson(value)): void {
    const line = lineSchema.safeParse(value).data;
    if (this.end) this.fail(place, "it was added after the signed end");
    else if (!line) this.fail(place, "it is not a line of an export");
    else if (line.kind === "end") this.end = line;
    else {
      this.hash.update(`${canonical}\n`);
      if (line.kind === "record") this.chain?.add(line, line.content);
      if (line.kind === "header")
        for (const fault of line.faults) this.fail("the log, when exported", describeFault(fault));
      if (line.kind === "stream") {
        this.endStream();
        this.chain = new ChainCheck(line);
      }
    }
  }

  private endStream(): void {
    // Whoever signs the export vouches for the keys within it, or lists them as faults in its header.
    const fault = this.chain?.finish({ ...this.keyring, trusts: () => true });
    if (fault) this.fail(`${fault.stream}${fault.seq === null ? "" : `, record ${fault.seq}`}`, fault.message);
  }

  finish(): Verdict {
    const { end, keyring, problems } = this;
    this.endStream();
    if (!end) this.fail("end", "the signed last line is missing: the file was cut off");
    else if (!keyring.isGenuine(end.publicKey, `${EXPORT_FORMAT}\n${end.digest}`, end.signature))
      this.fail("end", "the signature does not match");
    else if (end.digest !== this.hash.digest("hex") && problems.length === 0)
      this.fail("end", "the lines are not those that were signed: a stream or a field was added, removed or changed");
    if (!end || problems.length > 0) return { kind: "export", status: "altered", signer: null, problems };
    const status = keyring.trusts(end.publicKey) ? "sound" : "unknown_signer";
    return { kind: "export", status, signer: keyFingerprint(end.publicKey), problems };
  }
}
