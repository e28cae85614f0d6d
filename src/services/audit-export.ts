import { createHash } from "node:crypto";
import { z } from "zod";
import { ReeveError } from "../domain/errors.ts";
import { canonicalJson, type Json } from "../domain/json.ts";
import type { StoredRecord, StreamFacts } from "../domain/ports/audit-store.ts";
import type { SigningKey } from "../domain/ports/signing.ts";
import type { Verdict } from "../domain/receipt.ts";
import { requireKey } from "../engine/installation-key.ts";
import { type Keyring, keyFingerprint } from "../engine/signed-heads.ts";
import { type AuditFault, ChainCheck, describeFault } from "./audit-chain.ts";
import { requireStream } from "./audit-read.ts";
import { type AuditReport, type CheckedRecord, checkLog, emptyReport } from "./audit-verify.ts";
import type { Context } from "./context.ts";

const EXPORT_FORMAT = "reeve-audit/1";
const MAX_RECORDS_IN_RESULT = 100_000;
const MAX_PROBLEMS = 20;
/** Lines are hashed and written about this many characters at a time. */
const BATCH_CHARS = 256 * 1024;

/** The header, each stream followed by its records, the log's faults, then a signature over every line before it. */
export type ExportLine =
  | { kind: "header"; format: string; orgId: string; at: number }
  | ({ kind: "stream" } & StreamFacts)
  | ({ kind: "record"; stream: string; content?: string } & StoredRecord)
  | { kind: "faults"; faults: AuditFault[] }
  | { kind: "end"; digest: string; publicKey: string; signature: string };

const textOf = (line: ExportLine): string => `${canonicalJson(line)}\n`;

function recordLine(stream: string, [{ at, blob, body, hash, seq, trust, type }, bytes]: CheckedRecord): ExportLine {
  const content = bytes && Buffer.from(bytes).toString();
  // In the canonical order, which saves sorting them.
  return { at, blob, body, content, hash, kind: "record", seq, stream, trust, type };
}

/** Reads the log once, so that what is exported is what was checked. */
async function* unsignedText(context: Context, report: AuditReport, only?: string): AsyncGenerator<string> {
  let text = textOf({ kind: "header", format: EXPORT_FORMAT, orgId: context.principal.orgId, at: context.clock.now() });
  let stream = "";
  for await (const checked of checkLog(context, report, only)) {
    if (Array.isArray(checked)) for (const record of checked) text += textOf(recordLine(stream, record));
    else {
      stream = checked.stream;
      text += textOf({ kind: "stream", ...checked });
    }
    if (text.length < BATCH_CHARS) continue;
    yield text;
    text = "";
  }
  // A damaged log is worth exporting too, and the export then says that it was.
  yield text + textOf({ kind: "faults", faults: report.faults });
}

async function* signed(batches: AsyncIterable<string>, { publicKey, sign }: SigningKey): AsyncGenerator<string> {
  const hash = createHash("sha256");
  for await (const text of batches) {
    hash.update(text);
    yield text;
  }
  const digest = hash.digest("hex");
  yield textOf({ kind: "end", digest, publicKey, signature: sign(`${EXPORT_FORMAT}\n${digest}`) });
}

export async function exportLog(
  context: Context,
  { stream, file }: { stream?: string; file?: string },
): Promise<ExportLine[] | (AuditReport & { file: string })> {
  if (stream !== undefined) await requireStream(context, stream);
  const report = emptyReport();
  const batches = signed(unsignedText(context, report, stream), await requireKey(context));
  if (file !== undefined) return { file: await context.signer.writeNew(file, batches), ...report };
  const lines: ExportLine[] = [];
  for await (const text of batches) {
    if (report.records > MAX_RECORDS_IN_RESULT)
      throw new ReeveError(
        "invalid",
        `The log has over ${MAX_RECORDS_IN_RESULT} records, so it needs a file. Give --file, or export one stream.`,
      );
    for (const line of text.trimEnd().split("\n")) lines.push(JSON.parse(line));
  }
  return lines;
}

const [text, count] = [z.string(), z.number()];
const lineSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("header") }),
  z.object({
    kind: z.literal("faults"),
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
      if (line.kind === "faults") {
        this.endStream();
        for (const fault of line.faults) this.fail("the log, when exported", describeFault(fault));
      }
      if (line.kind === "stream") {
        this.endStream();
        this.chain = new ChainCheck(line);
      }
    }
  }

  private endStream(): void {
    // Whoever signs the export vouches for the keys within it, or lists them among its faults.
    const fault = this.chain?.finish({ ...this.keyring, trusts: () => true });
    if (fault) this.fail(`${fault.stream}${fault.seq === null ? "" : `, record ${fault.seq}`}`, fault.message);
    this.chain = undefined;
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
