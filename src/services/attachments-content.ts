import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { MAX_ATTACHMENT_BYTES } from "../domain/chat.ts";
import { messageOf, ReeveError } from "../domain/errors.ts";

export interface Content {
  name: string;
  content: Buffer;
}

/** Only formats that cannot carry a script count as images, so an SVG is text. */
const SIGNATURES: readonly [mediaType: string, firstBytesInHex: RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
  ["application/pdf", /^255044462d/],
  ["application/zip", /^504b0304/],
  ["application/gzip", /^1f8b/],
  ["video/mp4", /^.{8}66747970(69736f|6d7034|617663)/],
  ["video/webm", /^1a45dfa3/],
];

export function mediaTypeOf(content: Buffer): string {
  const start = content.toString("hex", 0, 16);
  const [known] = SIGNATURES.find(([, signature]) => signature.test(start)) ?? [];
  return known ?? (isUtf8(content) && !content.includes(0) ? "text/plain" : "application/octet-stream");
}

export function requireSize(name: string, bytes: number): void {
  if (bytes <= MAX_ATTACHMENT_BYTES) return;
  throw new ReeveError(
    "invalid",
    `${name} is ${bytes} bytes, and an attachment may be ${MAX_ATTACHMENT_BYTES / 1024 ** 2} MB.`,
  );
}

export async function readLocalFile(folder: string, file: string): Promise<Content> {
  const path = resolve(folder, file);
  const unreadable = (cause: unknown): never => {
    throw new ReeveError("invalid", `${file} cannot be read: ${messageOf(cause)}.`, { cause });
  };
  const found = await stat(path).catch(unreadable);
  if (!found.isFile()) throw new ReeveError("invalid", `${file} is not a file.`);
  requireSize(file, found.size);
  return { name: basename(path), content: await readFile(path).catch(unreadable) };
}
