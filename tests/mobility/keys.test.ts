import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openPorts } from "../../src/wiring.ts";
import { query } from "../support/postgres.ts";
import { hasPostgres } from "../support/programs.ts";
import { execute, openReeve } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";
import { machine, SECRET, useCluster } from "./machines.ts";

const read = [{ id: "a", tool: "read_file", params: { path: "a.txt" } }];
/** A machine that is locked out also reports that it cannot record the refusal. */
const withSecret = (secret?: string) => ({ env: { REEVE_SECRET: secret }, onError: () => {} });

describe.runIf(hasPostgres)("the signing key of a shared database", () => {
  const database = useCluster();

  test("machines that start together get one key, which is nowhere in the clear", async () => {
    const url = await database();
    const [one, two] = await Promise.all([machine(url), machine(url)]);
    await Promise.all([execute(one.reeve, read), execute(two.reeve, read)]);

    expect(await two.reeve.audit.key({})).toEqual(await one.reeve.audit.key({}));
    for (const { reeve, home } of [one, two]) {
      expect(await reeve.audit.verify({})).toMatchObject({ ok: true, streams: 6 });
      expect(existsSync(join(home, "signing-key.pem"))).toBe(false);
    }
    const stored = await query(url, "select body from reeve.events where type = 'key:use'");
    expect(stored).toEqual([{ body: expect.stringContaining("reeve-sealed/1.") }]);
  });

  test("a receipt from one machine is sound on another", async () => {
    const url = await database();
    const [one, two] = [await machine(url), await machine(url)];
    const { id } = await execute(one.reeve, read);
    const file = join(scratchFolder(), "receipt.json");
    writeFileSync(file, JSON.stringify(await one.reeve.runs.receipt({ id })));
    expect(await two.reeve.system.verify({ file })).toMatchObject({ status: "sound" });
  });

  test("one home needs no secret, and a second is told how to share its key", async () => {
    const url = await database();
    const first = await machine(url, withSecret());
    await execute(first.reeve, read);
    const key = await first.reeve.audit.key({});
    await expect(execute((await machine(url, withSecret())).reeve, read)).rejects.toThrow(
      /openssl rand -hex 32.*REEVE_SECRET/,
    );
    const second = await machine(url);
    await expect(second.reeve.audit.key({})).rejects.toThrow(/on the machine that has the key/);

    expect(await (await machine(url, { home: first.home })).reeve.audit.key({})).toEqual(key);
    expect((await execute(second.reeve, read)).status).toBe("completed");
    expect(await second.reeve.audit.key({})).toEqual(key);
    expect((await first.reeve.audit.verify({})).ok).toBe(true);
    const pem = readFileSync(join(first.home, "signing-key.pem"), "utf8").split("\n")[1];
    expect(JSON.stringify(await query(url, "select body from reeve.events"))).not.toContain(pem);
  });

  test("a missing, wrong or short secret is refused, and changes nothing", async () => {
    const url = await database();
    await execute((await machine(url)).reeve, read);
    const before = await query(url, "select count(*) from reeve.events");
    for (const [secret, said] of [
      [undefined, /REEVE_SECRET is needed/],
      ["f".repeat(64), /REEVE_SECRET is not the one/],
      ["hunter2", /at least 32 characters/],
    ] as const) {
      await expect(execute((await machine(url, withSecret(secret))).reeve, read)).rejects.toThrow(said);
    }
    expect(await query(url, "select count(*) from reeve.events")).toEqual(before);
  });

  test("a key that is planted in the database is not used", async () => {
    const [url, other] = [await database(), await database()];
    await execute((await machine(url)).reeve, read);
    await (await machine(other, { env: { REEVE_SECRET: "e".repeat(64) } })).reeve.audit.key({});
    const [{ body }] = await query(other, "select body from reeve.events");
    await query(url, `update reeve.events set body = '${body}' where type = 'key:use'`);
    await expect((await machine(url)).reeve.audit.verify({})).rejects.toThrow(/REEVE_SECRET is not the one/);
  });

  test("after a lost secret, a new key takes over once the old one is vouched for", async () => {
    const url = await database();
    const { reeve } = await machine(url);
    await execute(reeve, read);
    const { fingerprint } = await reeve.audit.key({});
    const next = await machine(url, { env: { REEVE_SECRET: "d".repeat(64) }, config: { trustedKeys: [fingerprint] } });
    await execute(next.reeve, read);
    expect((await next.reeve.audit.key({})).fingerprint).not.toBe(fingerprint);
    expect(await next.reeve.audit.verify({})).toMatchObject({ ok: true, streams: 6 });
  });

  test("a key that is exported from SQLite becomes the shared one", async () => {
    const old = await openReeve();
    const key = await old.reeve.audit.key({});
    const home = scratchFolder();
    const [from, to] = await Promise.all(
      [old.home, home].map((at) => openPorts({ home: at, env: { REEVE_SECRET: SECRET } })),
    );
    const exported = from.signer.exportKey() ?? "";
    expect(exported).not.toContain("PRIVATE KEY");
    to.signer.importKey(exported);
    await Promise.all([from.close(), to.close()]);

    const url = await database();
    expect(await (await machine(url, { home })).reeve.audit.key({})).toEqual(key);
    expect(await (await machine(url)).reeve.audit.key({})).toEqual(key);
  });
});
