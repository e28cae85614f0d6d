import { expect, test } from "vitest";
import { systemClock } from "../../src/adapters/system/index.ts";
import { scriptedModel } from "../../src/testing.ts";
import { asLocal, openPorts, startInstance } from "../../src/wiring.ts";
import { openCli } from "../support/cli.ts";
import { ask, byTurn, call, execute, openReeve, probe, start, until } from "../support/reeve.ts";
import { scratchRepository } from "../support/scratch.ts";
import { startServer } from "../support/server.ts";
import { backupFile, emptyStores, inStore, KINDS, type Place, writing } from "./support.ts";

const emptyStore = emptyStores();
const long = (word: string) => `${word} is here\n`.repeat(600);
const GRANT = { grant: { write: ["**"] } };

async function storedText(place: Place) {
  const blobs = await inStore<{ bytes: Uint8Array }>(place, "select bytes from blobs");
  return blobs.map(({ bytes }) => Buffer.from(bytes).toString()).join();
}

test.each(KINDS)("on %s, a pruned run still verifies, shows, and says what it can no longer do", async (kind) => {
  const place = await emptyStore(kind);
  const script = byTurn(
    call("read_file", { path: "a.txt" }),
    call("write_file", { path: "a.txt", content: long("new") }),
  );
  const { reeve } = await openReeve({ ...place, script, files: { "a.txt": long("old") } });
  const { id, tasks, changes } = await execute(reeve, [{ id: "edit", goal: "Edit it" }], GRANT);
  const receipt = backupFile();
  await reeve.runs.receipt({ id, file: receipt });

  await expect(reeve.system.prune()).rejects.toThrow("give --days");
  expect(await reeve.system.prune({ days: 1 })).toMatchObject({ runs: 0, blobs: 0 });
  const foreseen = await reeve.system.prune({ days: 0, dryRun: true });
  expect(await storedText(place)).toMatch(/old is here/);
  expect(await reeve.system.prune({ days: 0 })).toEqual({ ...foreseen, dryRun: false, runs: 1, skipped: [] });
  expect(await storedText(place)).not.toMatch(/(old|new) is here/);
  expect(await reeve.system.prune({ days: 0 })).toMatchObject({ runs: 0, blobs: 0 });

  expect(await reeve.audit.verify()).toMatchObject({ ok: true, pruned: 1 });
  const exported = backupFile();
  await reeve.audit.export({ file: exported });
  for (const file of [exported, receipt]) expect((await reeve.system.verify({ file })).status).toBe("sound");
  expect(await reeve.runs.show({ id })).toMatchObject({
    status: "completed",
    tasks,
    changes,
    revisable: false,
    actions: [],
  });
  expect(await reeve.runs.list()).toMatchObject([{ id, pruned: true, actions: [] }]);
  expect(JSON.stringify(await reeve.runs.events({ id }))).toContain("[pruned: 7200 characters]");
  expect((await reeve.audit.list({ run: id }))[0]).toMatchObject({ type: "run:prune" });
  for (const verb of ["diff", "apply", "patch", "receipt"] as const)
    await expect(reeve.runs[verb]({ id })).rejects.toThrow("pruned");
  await expect(reeve.runs.revise({ id, feedback: "Again" })).rejects.toThrow("cannot take another pass");
});

test.each(KINDS)("on %s, live runs and all that they share are spared until they too are old", async (kind) => {
  const place = await emptyStore(kind);
  const post = probe("post", "write", ["wait"]);
  const script = byTurn(call("write_file", { path: "a.txt", content: long("same") }), call("post", { key: "wait" }));
  const { reeve } = await openReeve({ ...place, script, tools: [post.tool] });
  const grant = { grant: { write: ["**"], tools: ["post"] } };
  const live = await start(reeve, [{ id: "edit", goal: "Edit it" }], grant);
  await post.reached("wait");
  post.failing.add("bad");
  const failed = await execute(reeve, [writing("a.txt", long("same")), post.task("bad", "write_a_txt")], grant);
  expect(failed.status).toBe("failed");

  expect(await reeve.system.prune({ days: 0 })).toMatchObject({ runs: 1, skipped: [] });
  await expect(reeve.runs.retry({ id: failed.id })).rejects.toThrow("Cannot retry");
  post.release("wait");
  expect((await reeve.runs.wait({ id: live.id })).status).toBe("completed");
  // Its files are the same blobs as the failed run's.
  expect(await reeve.system.prune({ days: 1 })).toMatchObject({ runs: 0, blobs: 0 });
  expect((await reeve.runs.diff({ id: live.id })).diff).toContain("+same is here");
  expect((await reeve.audit.verify()).ok).toBe(true);
  await reeve.system.prune({ days: 0 });
  await expect(reeve.runs.diff({ id: live.id })).rejects.toThrow("pruned");
  expect(await reeve.audit.verify()).toMatchObject({ ok: true, pruned: 2 });
});

test("content that was removed is a fault, and pruning does not cover it up", async () => {
  const place = await emptyStore("sqlite");
  const { reeve } = await openReeve({ ...place, script: byTurn(long("answer")) });
  const { id } = await ask(reeve);
  await inStore(place, "delete from blobs");
  const { runs, skipped } = await reeve.system.prune({ days: 0 });
  expect([runs, skipped]).toEqual([0, [{ id, reason: expect.stringMatching(/does not verify.*is missing/) }]]);
  expect((await reeve.audit.verify()).faults).toMatchObject([
    { stream: id, message: expect.stringMatching(/missing/) },
  ]);
});

test("a server prunes by itself only when retention.days is set, and only what is that old", async () => {
  const place = await emptyStore("sqlite");
  const options = {
    ...place,
    workspace: scratchRepository({ "a.txt": "one" }),
    model: scriptedModel(byTurn(long("answer"))),
  };
  const clock = { ...systemClock, now: () => Date.now() - 40 * 86_400_000 };
  const past = asLocal(await startInstance({ ...(await openPorts(options)), clock }, options), "library");
  const old = await ask(past);
  await past.close();

  const without = await startServer({ ...place, script: byTurn(long("recent")) });
  const recent = await ask(without.reeve);
  await without.close();
  expect(await storedText(place)).toContain("answer is here");
  const { reeve } = await startServer({ ...place, config: { retention: { days: 30 } } });
  await until(async () => !(await storedText(place)).includes("answer is here"));
  expect((await reeve.runs.show({ id: old.id })).answer).toMatch(/^\[pruned/);
  expect((await reeve.runs.show({ id: recent.id })).answer).toContain("recent is here");
});

test.each(KINDS)("on %s, machines share one pass a day, whose timer moves with a backup", async (kind) => {
  const config = { retention: { days: 30 } };
  const nextPass = async (place: Place) =>
    (await inStore<{ at: unknown }>(place, "select at from timers")).map(({ at }) => Number(at));
  const passed = (place: Place) => until(async () => (await nextPass(place))[0] > Date.now() + 80_000_000);
  const place = await emptyStore(kind);
  const { reeve } = await openReeve({ ...place, config });
  await passed(place);
  const planned = await nextPass(place);
  await (await openReeve(place)).reeve.close();
  expect(await nextPass(place)).toEqual(planned);

  const file = backupFile();
  await reeve.close();
  await inStore(place, "update timers set at = 5");
  await (await openReeve({ ...place, takeUpRuns: false })).reeve.system.backup({ file });
  const target = await emptyStore(KINDS.find((other) => other !== kind) ?? kind);
  const restored = await openReeve({ ...target, config });
  await passed(target);
  await restored.reeve.system.restore({ file });
  await passed(target);
});

test("the command line prunes, and then shows the run", async () => {
  const cli = openCli();
  const { reeve } = await openReeve({ home: cli.home, workspace: cli.workspace });
  const { id } = await execute(reeve, [writing("b.txt", long("new"))], GRANT);
  expect((await cli.run("prune", "--days", "0", "--dry-run")).stdout).toMatch(/^Would prune 1 run/);
  expect((await cli.run("prune", "--days", "0")).stdout).toMatch(/^Pruned 1 run/);
  for (const verb of ["show", "events", "watch"]) expect(await cli.run("runs", verb, id)).toMatchObject({ code: 0 });
  expect((await cli.run("runs", "diff", id)).stderr).toContain("were pruned");
});
