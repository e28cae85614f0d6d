import { appendFileSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Anchor, Signer } from "../../domain/ports/signing.ts";
import type { Installation } from "../../domain/settings.ts";
import { readKey, verifySignature, writeKey } from "./key.ts";
import { readLines, writeNew } from "./lines.ts";

const WHOLE_ANCHOR = /^\["[ -~]*",\d+,"[0-9a-f]{64}"\]$/;

/** Escaped to ASCII and opened by a newline, so that a line torn by a power cut spoils no other. */
function anchorLine({ orgId, projectId, stream, seq, hash }: Anchor): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `\n${JSON.stringify([orgId, projectId, stream, seq, hash]).replace(/[^ -~]/g, escaped)}`;
}

function toAnchor(line: string): Anchor {
  const [orgId, projectId, stream, seq, hash] = JSON.parse(line);
  return { orgId, projectId, stream, seq, hash };
}

export function createSigner({ home, workingFolder }: Installation): Signer {
  const keyFile = join(home, "signing-key.pem");
  // Not signed: whoever can write here can also read the key.
  const anchorFile = join(home, "anchors.jsonl");
  return {
    keyFile,
    anchorFile,
    loadKey: () => (existsSync(keyFile) ? readKey(keyFile) : undefined),
    createKey() {
      writeKey(keyFile);
      return readKey(keyFile);
    },
    verify: verifySignature,

    addAnchors: (anchors) => appendFileSync(anchorFile, anchors.map(anchorLine).join(""), { mode: 0o600 }),
    async *anchors() {
      if (!existsSync(anchorFile)) return;
      for await (const lines of readLines(anchorFile))
        yield lines.filter((line) => WHOLE_ANCHOR.test(line)).map(toAnchor);
    },

    readLines: (path) => readLines(resolve(workingFolder, path)),
    writeNew: (path, chunks) => writeNew(resolve(workingFolder, path), chunks),
  };
}
