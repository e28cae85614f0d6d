import { createPrivateKey, sign } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { canonicalJson, sha256 } from "../../src/domain/json.ts";
import { digestsOf } from "../../src/domain/receipt-digests.ts";
import { openCli } from "../support/cli.ts";
import { ask, byTurn, call, openReeve, settled } from "../support/reeve.ts";
import { LONG, openDatabase, withOneRun } from "./support.ts";

test("a receipt ties the plan, its approver, the calls, the files and the commit", async () => {
  const { reeve, id, planId } = await withOneRun();
  const { delivered, startedBy } = await reeve.runs.apply({ id, output: "branch" });
  const { hash } = await reeve.plans.show({ id: planId });
  const receipt = await reeve.runs.receipt({ id });
  expect(receipt).toMatchObject({
    plan: { id: planId, version: 1, hash },
    approvers: [{ by: startedBy, hash }],
    decisions: [{ by: startedBy, action: "output:apply" }],
    calls: [
      {
        tool: "write_file",
        args: { path: "b.txt", content: "two\n" },
        verdicts: [{ decision: "allow" }],
        outcome: "ok",
      },
      { args: { path: "c.txt", content: { sha256: sha256(LONG), bytes: LONG.length } } },
    ],
    changes: [{ path: "b.txt", before: null, after: { blob: sha256("two\n") } }, { path: "c.txt" }],
    result: delivered,
    unsandboxed: false,
    journal: [{ stream: id, seq: (await reeve.runs.events({ id })).length }, { stream: planId }],
    signer: await reeve.audit.key(),
  });
  expect(await reeve.runs.receipt({ id })).toEqual(receipt);
});

test("it holds refusals and people's decisions, also for a run that was cancelled", async () => {
  const write = (path: string) => call("write_file", { path, content: "x" });
  const { reeve } = await openReeve({ script: byTurn(write("../out.txt"), write("b.txt"), write("c.txt")) });
  const { id, waitingFor } = await ask(reeve, "Write things");
  await settled(reeve, reeve.inbox.approve({ id: String(waitingFor[0]?.id) }));
  await reeve.runs.cancel({ id });
  expect(await reeve.runs.receipt({ id })).toMatchObject({
    task: "Write things",
    run: { status: "cancelled" },
    plan: null,
    refusals: [{ call: "c1", tool: "write_file" }],
    decisions: [{ call: "c2", decision: { verb: "approve" } }, { action: "run:cancel" }],
    calls: [{ outcome: "refused" }, { verdicts: [{ decision: "ask" }, { decision: "allow" }] }, { outcome: "not_run" }],
  });
});

function* leaves(value: unknown, path: string[] = []): Generator<string[]> {
  if (path.length > 0) yield path;
  if (typeof value === "object" && value !== null)
    for (const [key, member] of Object.entries(value)) yield* leaves(member, [...path, key]);
}

test("every altered field is named, and reformatting alters nothing", async () => {
  const { reeve, id, workspace } = await withOneRun();
  const file = join(workspace, "receipt.json");
  const receipt = await reeve.runs.receipt({ id, file });
  const text = readFileSync(file, "utf8");
  const check = async (edited: string) => {
    writeFileSync(file, edited);
    const { status, problems } = await reeve.system.verify({ file });
    return [status, ...problems.map(({ field }) => field)].join(" ");
  };

  for (const same of [text, canonicalJson(receipt), `\ufeff${text.replaceAll("\n", "\r\n")}`])
    expect(await check(same)).toBe("sound");
  for (const path of leaves(JSON.parse(text))) {
    const copy = JSON.parse(text);
    path.slice(0, -1).reduce((parent, key) => parent[key], copy)[String(path.at(-1))] = "other";
    const named = path[0] === "digests" ? "signature" : path[0];
    expect(await check(JSON.stringify(copy)), path.join(".")).toMatch(new RegExp(`^altered.* ${named}`));
  }
  expect(await check(text.replace('"path": "b.txt"', '"path": "z.txt"'))).toBe("altered calls[0]");
  expect(await check(text.replace("{", '{"task": "Something else",'))).toBe("altered task");
  expect(await check(text.replace("{", '{"__proto__": 1, "note": 1,'))).toBe("altered __proto__ note");
  expect(await check(text.replace('"result": null', '"result": 1e999'))).toBe("altered result");
  expect(await check(text.replace(receipt.signature, `${receipt.signature}zz`))).toBe("altered signature");
  for (const unreadable of ["", "{}", "null", text.slice(0, 500), `${"[".repeat(9000)}${"]".repeat(9000)}`])
    await expect(check(unreadable)).rejects.toMatchObject({ code: "invalid" });
});

test("one that is changed and signed again with another key has an unknown signer", async () => {
  const { reeve, id, workspace } = await withOneRun();
  const other = await withOneRun();
  const { signer } = await other.reeve.runs.receipt({ id: other.id });
  const { digests: _, signature: __, ...original } = await reeve.runs.receipt({ id });
  const parts = { ...original, task: "Something else", signer };
  const digests = digestsOf(parts);
  const key = createPrivateKey(readFileSync(join(other.home, "signing-key.pem")));
  const signature = sign(null, Buffer.from(canonicalJson({ digests, format: parts.format })), key).toString("hex");
  const file = join(workspace, "receipt.json");
  writeFileSync(file, JSON.stringify({ ...parts, digests, signature }));
  expect(await reeve.system.verify({ file })).toMatchObject({ status: "unknown_signer", signer: signer.fingerprint });
  const { reeve: trusting } = await openReeve({ config: { trustedKeys: [signer.fingerprint] } });
  expect((await trusting.system.verify({ file })).status).toBe("sound");
});

test("on the command line, redirected output verifies, and the exit code is the verdict", async () => {
  const plan = { summary: "Read", tasks: [{ id: "read", tool: "read_file", params: { path: "a.txt" } }] };
  const here = openCli({ "a.txt": "one\n", "plan.json": JSON.stringify(plan) });
  const elsewhere = openCli();
  const { value: draft } = await here.json("plan", "--file", "plan.json");
  const { value: run } = await here.json("plans", "approve", draft.id, "--start");
  const file = join(here.workspace, "kept.json");
  for (const command of [
    ["audit", "export"],
    ["runs", "receipt", run.id],
    ["runs", "receipt", run.id, "--json"],
  ]) {
    writeFileSync(file, (await here.run(...command)).stdout);
    expect((await here.run("verify", file)).code).toBe(0);
  }
  const { fingerprint } = (await here.json("audit", "key")).value;
  expect((await elsewhere.run("verify", file)).code).toBe(3);
  expect((await elsewhere.run("verify", file, "--key", fingerprint)).code).toBe(0);
  expect((await elsewhere.run("verify", "none.json")).code).toBe(2);
  expect(["signing-key.pem", "reeve.db"].filter((name) => existsSync(join(elsewhere.home, name)))).toEqual([]);
  // A database that cannot be used matters only when the key may be in it.
  const cutOff = openCli({}, { REEVE_DATABASE_URL: "not-a-url", REEVE_SECRET: "5e".repeat(32) });
  expect((await cutOff.run("verify", file, "--key", fingerprint)).code).toBe(0);
  expect(await cutOff.run("verify", file)).toMatchObject({ code: 2, stderr: expect.stringContaining("--key") });
  writeFileSync(file, here.read("kept.json").replace('"completed"', '"failed"'));
  expect(await here.run("verify", file)).toMatchObject({ code: 1, stdout: expect.stringContaining("run.status") });

  openDatabase(here.home).prepare("delete from events where stream = ? and seq = 2").run(run.id);
  expect(await here.run("audit", "verify")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`${run.id}, record 2`),
  });
});
