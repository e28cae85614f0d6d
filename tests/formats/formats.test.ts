import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { emptyStores, KINDS } from "../operations/support.ts";
import { openReeve, probe, settled } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

// Each folder here was written by the version that it names, with `npm run fixture`, and is never changed after its release.

const versions = readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name));
const emptyStore = emptyStores();

test("this version has a fixture", () => expect(versions).toContain(manifest.version));

describe.each(versions)("what %s stored", (version) => {
  const file = (name: string) => join(import.meta.dirname, version, name);
  const { secret, fingerprint, waiting, answers } = JSON.parse(readFileSync(file("expected.json"), "utf8"));

  async function expectWhole(reeve, changed = /^$/) {
    for (const { action, input, result } of answers.filter(({ action }) => !changed.test(action))) {
      const [group, verb] = action.split(".");
      expect(await reeve[group][verb](input), action).toMatchObject(result);
    }
    expect(await reeve.audit.verify()).toMatchObject({ ok: true, faults: [] });
    expect(await reeve.audit.key()).toMatchObject({ fingerprint });
  }

  test("opens whole, and its waiting run goes on without repeating a write", async () => {
    const home = scratchFolder();
    execFileSync("tar", ["--no-same-owner", "-xzf", file("home.tar.gz"), "-C", home]);
    const post = probe("post");
    const { reeve } = await openReeve({ home, tools: [post.tool] });
    await expectWhole(reeve);

    const [{ id }] = await reeve.inbox.list();
    const run = await settled(reeve, reeve.inbox.answer({ id, text: "Yes" }));
    expect([run.id, run.status, post.calls]).toEqual([waiting, "completed", ["second"]]);
    expect(await reeve.audit.verify()).toMatchObject({ ok: true });
  });

  test.each(KINDS)("restores from its backup on %s", async (kind) => {
    const { reeve } = await openReeve(await emptyStore(kind, { REEVE_SECRET: secret }));
    await reeve.system.restore({ file: file("reeve.backup") });
    // A restore pauses whatever could start work.
    await expectWhole(reeve, /^(runs|triggers)\.list$/);
    expect(await reeve.runs.list()).toHaveLength(2);
  });

  test("has a receipt that verifies elsewhere", async () => {
    const { reeve } = await openReeve({ config: { trustedKeys: [fingerprint] } });
    expect(await reeve.system.verify({ file: file("receipt.json") })).toMatchObject({ status: "sound" });
  });
});
