import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { Anchor, Signer, SigningKey } from "../../domain/ports/signing.ts";
import type { Installation } from "../../domain/settings.ts";
import { keyOf, newPem, readKey, verifySignature, writeKey } from "./key.ts";
import { readLines, writeNew } from "./lines.ts";
import { isSealed, seal, stretched, unseal } from "./seal.ts";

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

function importKey(keyFile: string, pem: string | undefined): SigningKey {
  if (pem === undefined) throw new ReeveError("invalid", "REEVE_SECRET is not what the signing key was sealed with.");
  let key: SigningKey;
  try {
    key = keyOf(pem);
  } catch (cause) {
    throw new ReeveError("invalid", `The exported signing key is damaged (${messageOf(cause)}).`, { cause });
  }
  writeKey(keyFile, pem);
  if (readKey(keyFile).publicKey === key.publicKey) return key;
  throw new ReeveError("conflict", `${keyFile} holds another signing key. Move it away, or use a new REEVE_HOME.`);
}

export function createSigner({ home, env, workingFolder }: Installation): Signer {
  const keyFile = join(home, "signing-key.pem");
  // Not signed: whoever can write here can also read the key.
  const anchorFile = join(home, "anchors.jsonl");
  const secret = env.REEVE_SECRET?.trim();
  const ownPem = (): string | undefined => (existsSync(keyFile) ? readFileSync(keyFile, "utf8") : undefined);
  return {
    keyFile,
    anchorFile,
    loadKey: () => (existsSync(keyFile) ? readKey(keyFile) : undefined),
    createKey() {
      writeKey(keyFile, newPem());
      return readKey(keyFile);
    },

    hasSecret: Boolean(secret),
    sealKey: () => seal(stretched(secret), ownPem() ?? newPem()),
    unsealKey(sealed) {
      const pem = unseal(stretched(secret), sealed);
      return pem === undefined ? undefined : keyOf(pem);
    },
    exportKey() {
      const pem = ownPem();
      return pem && secret ? seal(stretched(secret), pem) : pem;
    },
    importKey: (exported) => importKey(keyFile, isSealed(exported) ? unseal(stretched(secret), exported) : exported),
    verify: verifySignature,

    addAnchors(anchors) {
      // On a shared database, nothing else may have made the home yet.
      if (!existsSync(home)) mkdirSync(home, { recursive: true, mode: 0o700 });
      appendFileSync(anchorFile, anchors.map(anchorLine).join(""), { mode: 0o600 });
    },
    async *anchors() {
      if (!existsSync(anchorFile)) return;
      for await (const lines of readLines(anchorFile))
        yield lines.filter((line) => WHOLE_ANCHOR.test(line)).map(toAnchor);
    },

    readLines: (path) => readLines(resolve(workingFolder, path)),
    writeNew: (path, chunks) => writeNew(resolve(workingFolder, path), chunks),
  };
}
