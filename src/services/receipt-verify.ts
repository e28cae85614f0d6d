import { messageOf, ReeveError } from "../domain/errors.ts";
import { canonicalJson, isJsonObject, type Json, type JsonObject } from "../domain/json.ts";
import type { SigningKey } from "../domain/ports/signing.ts";
import { RECEIPT_FORMAT, type Verdict } from "../domain/receipt.ts";
import { differences, fieldName, signedText } from "../domain/receipt-digests.ts";
import { excessOfJson } from "../domain/sizes.ts";
import { oneLine } from "../domain/text.ts";
import { findKey } from "../engine/installation-key.ts";
import { type Keyring, keyFingerprint, keyringOf } from "../engine/signed-heads.ts";
import { ExportCheck } from "./audit-export.ts";
import type { Context } from "./context.ts";

const MAX_DOCUMENT_CHARS = 256 * 1024 * 1024;
const MAX_PROBLEMS = 20;

interface Parsed {
  value: Json;
  /** What JSON.parse hides, and another reader could take differently. */
  ambiguities: Verdict["problems"];
  /** The text, if it is a line of an export in canonical JSON, which hides nothing. */
  canonical?: string;
}

async function parse(text: string): Promise<Parsed> {
  const excess = excessOfJson(text, Number.POSITIVE_INFINITY);
  if (excess) throw new SyntaxError(`it ${excess}`);
  const value: Json = JSON.parse(text);
  const ambiguities: Verdict["problems"] = [];
  const canonical = text.trimEnd();
  if (isExportLine(value) && canonicalJson(value) === canonical) return { value, ambiguities, canonical };
  const { visit } = await import("jsonc-parser");
  const open: Set<string>[] = [];
  const enter = (): void => void open.push(new Set());
  const leave = (): void => void open.pop();
  visit(text, {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectEnd: leave,
    onArrayEnd: leave,
    onObjectProperty(key, _offset, _length, _line, _column, path) {
      if (open.at(-1)?.has(key)) ambiguities.push({ field: fieldName([...path(), key]), message: "it is given twice" });
      open.at(-1)?.add(key);
    },
    onLiteralValue(literal, _offset, _length, _line, _column, path) {
      // Canonical JSON would write it as null.
      if (typeof literal === "number" && !Number.isFinite(literal))
        ambiguities.push({ field: fieldName(path()), message: "it was changed" });
    },
  });
  return { value, ambiguities };
}

function checkReceipt(receipt: JsonObject, ambiguities: Verdict["problems"], keyring: Keyring): Verdict {
  const { digests, signature, ...parts } = receipt;
  const publicKey =
    isJsonObject(parts.signer) && typeof parts.signer.publicKey === "string" ? parts.signer.publicKey : "";
  const problems = [...ambiguities, ...(isJsonObject(digests) ? differences(parts, digests) : [])];
  const genuine =
    typeof signature === "string" && keyring.isGenuine(publicKey, signedText(RECEIPT_FORMAT, digests), signature);
  if (!genuine || !isJsonObject(digests))
    problems.unshift({ field: "signature", message: "it does not match the digests and the signer's key" });
  if (problems.length > 0)
    return { kind: "receipt", status: "altered", signer: null, problems: problems.slice(0, MAX_PROBLEMS) };
  return {
    kind: "receipt",
    status: keyring.trusts(publicKey) ? "sound" : "unknown_signer",
    signer: keyFingerprint(publicKey),
    problems,
    runId: isJsonObject(parts.run) && typeof parts.run.id === "string" ? parts.run.id : undefined,
  };
}

function isExportLine(value: unknown): boolean {
  return isJsonObject(value) && ["header", "stream", "record"].some((kind) => kind === value.kind);
}

function checkDocument(name: string, { value, ambiguities }: Parsed, keyring: Keyring): Verdict {
  // An export as `--json` prints it.
  if (Array.isArray(value) && isExportLine(value[0])) {
    const check = new ExportCheck(keyring);
    for (const { field, message } of ambiguities) check.fail(field, message);
    for (const [index, line] of value.entries()) check.add(`entry ${index + 1}`, line);
    return check.finish();
  }
  if (isJsonObject(value) && (value.format === RECEIPT_FORMAT || "digests" in value))
    return checkReceipt(value, ambiguities, keyring);
  throw new ReeveError("invalid", `${name} is neither a receipt nor an audit export.`);
}

async function tryParse(text: string): Promise<Parsed | string> {
  return parse(text).catch((error) => {
    if (error instanceof SyntaxError) return oneLine(messageOf(error), 200);
    throw error;
  });
}

async function checkFile({ signer }: Pick<Context, "signer">, file: string, keyring: Keyring): Promise<Verdict> {
  let check: ExportCheck | undefined;
  let document = "";
  let number = 0;
  for await (const lines of signer.readLines(file)) {
    for (const line of lines) {
      number++;
      if (line.trim() === "") continue;
      // An export is checked as it is read. Anything else is one JSON value, over any number of lines.
      const parsed = document === "" ? await tryParse(line) : "";
      if (typeof parsed !== "string" && isExportLine(parsed.value)) check ??= new ExportCheck(keyring);
      if (!check) document += `${line}\n`;
      else if (typeof parsed === "string") check.fail(`line ${number}`, `it is not JSON: ${parsed}`);
      else {
        for (const { field, message } of parsed.ambiguities) check.fail(`line ${number}, ${field}`, message);
        check.add(`line ${number}`, parsed.value, parsed.canonical);
      }
    }
    // What opens with no bracket cannot become JSON by going on. Lines come 64 KB at a time.
    if (number === lines.length && /^\s*[^\s[{]/.test(document)) break;
    if (document.length > MAX_DOCUMENT_CHARS) throw new ReeveError("invalid", `${file} is over the limit of 256 MB.`);
  }
  if (check) return check.finish();
  if (document === "") throw new ReeveError("invalid", `${file} is empty.`);
  const parsed = await tryParse(document);
  if (typeof parsed === "string") throw new ReeveError("invalid", `${file} is not JSON: ${parsed}.`);
  return checkDocument(file, parsed, keyring);
}

/** Trusts only the keys that the user names, so it needs no database. */
export function verifyOffline(ports: Pick<Context, "signer" | "user">, file: string, key?: string): Promise<Verdict> {
  return checkFile(ports, file, keyringOf(ports, undefined, key === undefined ? [] : [key]));
}

/** This installation's own key is read only when nothing else vouches for the signer. */
export async function vouchedFor(verdict: Verdict, findOwn: () => Promise<SigningKey | undefined>): Promise<Verdict> {
  const own = verdict.status === "unknown_signer" ? await findOwn() : undefined;
  return own && keyFingerprint(own.publicKey) === verdict.signer ? { ...verdict, status: "sound" } : verdict;
}

/** Reads no journal and makes no key. */
export async function verifyFile(context: Context, file: string, key?: string): Promise<Verdict> {
  return vouchedFor(await verifyOffline(context, file, key), () => findKey(context));
}
