import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withOneRun } from "../audit/support.ts";
import { openReeve } from "../support/reeve.ts";
import { AWKWARD, damaged, reshaped, search, unlessRefused } from "./support.ts";

const PIECES = [...AWKWARD, ..."[]{},:a", '"a":1,', "\\u0061"];

function meaningOf(text: string) {
  try {
    return JSON.parse(text.replace(/^\ufeff/, ""));
  } catch {
    return undefined;
  }
}

test("a damaged receipt is sound only if it still says the same", async () => {
  const { reeve, id, workspace } = await withOneRun();
  const file = join(workspace, "receipt.json");
  await reeve.runs.receipt({ id, file });
  const original = readFileSync(file, "utf8");
  const changed = fc.oneof(
    damaged([original], PIECES, 2),
    reshaped(JSON.parse(original)).map((one) => JSON.stringify(one)),
  );
  const seen = new Set<unknown>();
  const property = fc.asyncProperty(changed, async (text) => {
    writeFileSync(file, text);
    const status = (await unlessRefused(() => reeve.system.verify({ file })))?.status;
    expect(status === "sound").toBe(isDeepStrictEqual(meaningOf(text), meaningOf(original)));
    seen.add(status);
  });
  await fc.assert(property, search(150));
  expect(seen).toEqual(new Set(["sound", "altered", undefined]));
});

test("a damaged audit export is sound only if its records still say the same", async () => {
  const { reeve, workspace } = await withOneRun();
  const file = join(workspace, "log.jsonl");
  await reeve.audit.export({ file });
  const linesOf = (text: string) =>
    text
      .split("\n")
      .filter((line) => line.trim())
      .map(meaningOf);
  const original = readFileSync(file, "utf8");
  const lines = linesOf(original);
  const joined = (all: unknown[]) => `${all.map((line) => JSON.stringify(line)).join("\n")}\n`;
  const property = fc.asyncProperty(
    fc.oneof(damaged([original], PIECES, 2), reshaped(lines).map(joined)),
    async (text) => {
      writeFileSync(file, text);
      const verdict = await unlessRefused(() => reeve.system.verify({ file }));
      if (verdict?.status === "sound") expect(linesOf(text)).toEqual(lines);
    },
  );
  await fc.assert(property, search(100));
});

test("a damaged backup, even under a right checksum, is restored whole or leaves the store empty", async () => {
  const first = await withOneRun();
  await first.reeve.memory.add({ text: "A fact" });
  const file = join(first.workspace, "backup");
  await first.reeve.system.backup({ file });
  const sound = readFileSync(file);
  const [name, ...parts] = gunzipSync(sound).toString().split("\n").slice(0, -2);
  const sealed = (lines: string[]) => {
    const text = `${[name, ...lines].join("\n")}\n`;
    return gzipSync(`${text}sha256 ${createHash("sha256").update(text).digest("hex")}\n`);
  };
  const flipped = fc.tuple(fc.noBias(fc.nat(sound.length - 1)), fc.nat(7));
  const archive = fc.oneof(
    flipped.map(([place, bit]) => sound.map((byte, at) => (at === place ? byte ^ (1 << bit) : byte))),
    fc
      .noBias(fc.nat(parts.length - 1))
      .chain((at) =>
        reshaped([JSON.parse(String(parts[at]))]).map(([part]) => sealed(parts.with(at, JSON.stringify(part)))),
      ),
  );
  let { reeve } = await openReeve({ workspace: first.workspace });
  const property = fc.asyncProperty(archive, async (bytes) => {
    writeFileSync(file, bytes);
    if (!(await unlessRefused(() => reeve.system.restore({ file })))) {
      expect(await reeve.runs.list()).toEqual([]);
      return;
    }
    await reeve.close();
    ({ reeve } = await openReeve({ workspace: first.workspace }));
  });
  await fc.assert(property, { ...search(20), endOnFailure: true });
});
