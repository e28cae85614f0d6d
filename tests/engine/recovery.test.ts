import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import type { Store } from "../../src/domain/ports/store.ts";
import { defineTool, ReeveError } from "../../src/index.ts";
import { asLocal, openPorts, startInstance } from "../../src/wiring.ts";
import { databaseEnv } from "../support/postgres.ts";
import {
  bareEnv,
  type byTurn,
  call,
  execute,
  openReeve,
  probe,
  settled,
  start,
  statuses,
  until,
} from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

function createHosts(...held: string[]) {
  const home = scratchFolder(Object.fromEntries(held.map((key) => [`hold-${key}`, ""])));
  const workspace = scratchFolder();
  const ledger = () =>
    existsSync(join(home, "ledger"))
      ? readFileSync(join(home, "ledger"), "utf8").split("\n").filter(Boolean).sort()
      : [];
  function host(command: string, argument: unknown) {
    const args = [
      join(import.meta.dirname, "../support/host.mjs"),
      home,
      workspace,
      command,
      command === "start" ? JSON.stringify(argument) : argument,
    ];
    const child = spawn(process.execPath, args, {
      env: { ...bareEnv, ...databaseEnv(home) },
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const exit = once(child, "exit");
    return { child, said: Promise.all([text(child.stdout), exit]).then(([output]) => output.trim()) };
  }
  return { home, workspace, ledger, host, release: (key: string) => rmSync(join(home, `hold-${key}`)) };
}

const send = (id: string, ...dependencies: string[]) => ({ id, tool: "send", params: { key: id }, dependencies });

describe("with real processes", () => {
  test("kill -9 inside a write: an open instance takes the run up, the write is in doubt, and siblings are not redone", async () => {
    const { home, workspace, ledger, host } = createHosts("victim", "reader");
    const first = host("start", [
      send("s1"),
      send("s2"),
      send("victim"),
      { ...send("reader"), tool: "look" },
      send("last", "s1", "s2", "victim"),
    ]);
    await until(() => ledger().length === 4);
    const [sender, looker] = [probe("send"), probe("look", "read")];
    const { reeve } = await openReeve({ home, workspace, tools: [sender.tool, looker.tool] });
    const [{ id }] = await reeve.runs.list();
    await until(async () => statuses(await reeve.runs.show({ id })).s2 === "completed");
    first.child.kill("SIGKILL");

    await until(async () => (await reeve.runs.list())[0]?.status === "needs_approval");
    const [entry] = await reeve.inbox.list();
    expect(entry).toMatchObject({ kind: "in_doubt", runId: id, call: { tool: "send", args: { key: "victim" } } });
    expect([sender.calls, looker.calls]).toEqual([[], ["reader"]]);
    expect((await settled(reeve, reeve.inbox.resolve({ id: entry.id, outcome: "happened" }))).status).toBe("completed");
    expect(sender.calls).toEqual(["last"]);
    expect(ledger()).toEqual(["reader", "s1", "s2", "victim"]);
  });

  test("a tool outlasts the lease while a second process waits: nothing runs twice", async () => {
    const { home, workspace, ledger, host, release } = createHosts("slow");
    const first = host("start", [{ ...send("slow"), tool: "look" }]);
    await until(() => ledger().length === 1);
    const looker = probe("look", "read");
    const { reeve } = await openReeve({ home, workspace, tools: [looker.tool] });
    const waiting = reeve.runs.wait({ id: (await reeve.runs.list())[0].id });
    await setTimeout(4000);
    release("slow");
    expect([await first.said, (await waiting).answer, looker.calls]).toEqual(["completed", "slow done", []]);
  });

  test("a frozen process wakes after a takeover: its commits are refused and its outcome is kept as evidence", async () => {
    const { home, workspace, ledger, host, release } = createHosts("victim");
    const first = host("start", [send("victim"), send("next", "victim")]);
    await until(() => ledger().length === 1);
    first.child.kill("SIGSTOP");
    const sender = probe("send");
    const { reeve } = await openReeve({ home, workspace, tools: [sender.tool] });
    await until(async () => (await reeve.inbox.list()).length === 1);
    const [{ id }] = await reeve.inbox.list();

    release("victim");
    first.child.kill("SIGCONT");
    expect(await first.said).toBe("needs_approval");
    await until(async () => (await reeve.inbox.show({ id })).evidence);
    expect(ledger()).toEqual(["victim"]);
    const run = await settled(reeve, reeve.inbox.resolve({ id, outcome: "happened" }));
    expect(run.tasks.map(({ output }) => output)).toEqual(["victim done", "next done"]);
  });

  test("a run that kills its process each time is parked, with the cause", async () => {
    const { home, workspace, ledger, host } = createHosts();
    await host("start", [{ ...send("poison"), tool: "look" }]).said;
    const { reeve } = await openReeve({ home, workspace });
    const [{ id }] = await reeve.runs.list();
    expect([await host("wait", id).said, await host("wait", id).said, await host("wait", id).said]).toEqual([
      "",
      "",
      "paused",
    ]);
    expect((await reeve.runs.show({ id })).failure).toMatchObject({
      kind: "crash",
      message: expect.stringContaining("3 times in a row, during look"),
    });
    expect(ledger()).toHaveLength(3);
  });

  test("an approval outlives its process, and of two processes that approve at once, one wins", async () => {
    const { home, workspace, ledger, host } = createHosts();
    const tasks = [
      { ...send("read"), tool: "look" },
      { id: "gated", tool: "send", params: { key: "${{ tasks.read.output }}" } },
    ];
    expect(await host("start", tasks).said).toBe("needs_approval");
    const { reeve } = await openReeve({ home, workspace });
    const [{ id }] = await reeve.inbox.list();
    expect((await Promise.all([host("approve", id).said, host("approve", id).said])).sort()).toEqual([
      "completed",
      "conflict",
    ]);
    expect(ledger()).toEqual(["read", "read done"]);
  });
});

describe("a write that was cut off", () => {
  async function cutOff(
    tools: (hold: string[]) => ReturnType<typeof probe>,
    tasks: object[],
    script?: ReturnType<typeof byTurn>,
  ) {
    const before = tools(["k"]);
    const first = await openReeve({ tools: [before.tool], script });
    const { id } = await start(first.reeve, tasks, { grant: { tools: ["send"] } });
    await before.reached("k");
    await settled(first.reeve, first.reeve.runs.cancel({ id }));
    await first.reeve.close();
    const after = tools([]);
    const { reeve } = await openReeve({ home: first.home, workspace: first.workspace, tools: [after.tool], script });
    return { reeve, before, after, run: await settled(reeve, reeve.runs.retry({ id })) };
  }

  test("is resent with the same key if it is keyed", async () => {
    const { run, before, after } = await cutOff((hold) => probe("send", "idempotent", hold), [send("k")]);
    expect([run.status, after.keys]).toEqual(["completed", before.keys]);
  });

  test("runs again only when a person says so", async () => {
    const { reeve, run, after } = await cutOff((hold) => probe("send", "write", hold), [send("k")]);
    expect([run.status, after.calls]).toEqual(["needs_approval", []]);
    await settled(reeve, reeve.inbox.resolve({ id: run.waitingFor[0].id, outcome: "retry" }));
    expect(after.calls).toEqual(["k"]);
  });

  test("asks again on a retry after a person has given up on it", async () => {
    const { reeve, run, after } = await cutOff((hold) => probe("send", "write", hold), [send("k")]);
    await settled(reeve, reeve.inbox.resolve({ id: run.waitingFor[0].id, outcome: "give_up" }));
    expect([(await settled(reeve, reeve.runs.retry({ id: run.id }))).waitingFor[0]?.kind, after.calls]).toEqual([
      "in_doubt",
      [],
    ]);
  });

  test("by a cancel is shown, and is not repeated if it finishes after all", async () => {
    let finish = (_: string) => {};
    let calls = 0;
    const run = () =>
      new Promise((resolve) => {
        calls++;
        finish = resolve;
      });
    const { reeve } = await openReeve({
      tools: [defineTool({ name: "send", description: "", input: z.object({ key: z.string() }), run })],
    });
    const { id } = await start(reeve, [send("k")]);
    await until(() => calls === 1);
    expect((await settled(reeve, reeve.runs.cancel({ id }))).failure?.message).toContain(
      "send was running and may have taken effect",
    );
    finish("paid");
    await until(async () => (await reeve.runs.show({ id })).tasks[0]?.reason?.includes("later finished"));
    expect([(await settled(reeve, reeve.runs.retry({ id }))).answer, calls]).toEqual(["paid", 1]);
  });

  test("is not made again by a stubborn model once a person has given up on it", async () => {
    const script = () => call("send", { key: "k" });
    const { reeve, run, after } = await cutOff(
      (hold) => probe("send", "write", hold),
      [{ id: "t", goal: "Send" }],
      script,
    );
    const ended = await settled(reeve, reeve.inbox.resolve({ id: run.waitingFor[0].id, outcome: "give_up" }));
    expect([ended.status, after.calls]).toEqual(["failed", []]);
  });

  test.each([
    [{ happened: true, output: "found" }, "found", []],
    [{ happened: false }, "k done", ["k"]],
  ])("is settled by the tool's own check: %o", async (found, answer, calls) => {
    const checked = (hold: string[]) => {
      const inner = probe("send", "write", hold);
      const input = z.object({ key: z.string() });
      return {
        ...inner,
        tool: defineTool({ name: "send", description: "", input, run: inner.tool.run, check: async () => found }),
      };
    };
    const { run, after } = await cutOff(checked, [send("k")]);
    expect([run.answer, after.calls]).toEqual([answer, calls]);
  });
});

test("a pause lets a write in flight finish, so that it is not in doubt", async () => {
  const sender = probe("send", "write", ["a"]);
  const { reeve } = await openReeve({ tools: [sender.tool] });
  const { id } = await start(reeve, [send("a"), send("b", "a")]);
  await sender.reached("a");
  expect((await reeve.runs.pause({ id })).status).toBe("paused");
  sender.release("a");
  expect([(await reeve.runs.wait({ id })).status, sender.calls]).toEqual(["paused", ["a"]]);
  expect([(await settled(reeve, reeve.runs.resume({ id }))).status, sender.calls]).toEqual(["completed", ["a", "b"]]);
});

test("an instance without a run's tools leaves it alone, but can cancel it", async () => {
  const looker = probe("look", "read", ["a"]);
  const first = await openReeve({ tools: [looker.tool] });
  const { id } = await start(first.reeve, [looker.task("a")]);
  await looker.reached("a");
  await first.reeve.close();
  const { reeve } = await openReeve({ home: first.home, workspace: first.workspace });
  expect((await reeve.runs.wait({ id })).status).toBe("running");
  expect((await reeve.runs.cancel({ id })).status).toBe("cancelled");
});

test("while the store refuses writes no effect starts, the cause is announced, and the run then goes on", async () => {
  const sender = probe("send", "write", ["a"]);
  const ports = await openPorts({
    home: scratchFolder(),
    workspace: scratchFolder(),
    env: bareEnv,
    tools: [sender.tool],
    onError() {},
  });
  let full = false;
  const transaction: Store["transaction"] = (work, options) =>
    ports.store.transaction(async (tx) => {
      const result = await work(tx);
      if (full) throw new ReeveError("failed", "The disk is full.");
      return result;
    }, options);
  const reeve = asLocal(await startInstance({ ...ports, store: { ...ports.store, transaction } }, {}), "library");
  onTestFinished(reeve.close);
  const { id } = await start(reeve, [send("a"), send("b", "a")]);
  await sender.reached("a");

  for await (const update of await reeve.runs.watch({ id })) {
    if (update.event?.type === "call:start" && sender.calls.length === 1 && update.event.call === "c1") {
      full = true;
      sender.release("a");
    }
    if (update.note?.type !== "notice") continue;
    expect(update.note.text).toContain("The disk is full.");
    await expect(execute(reeve, [send("other")])).rejects.toThrow("The disk is full.");
    expect(sender.calls).toEqual(["a"]);
    full = false;
  }
  expect([(await reeve.runs.show({ id })).status, sender.calls, await reeve.inbox.list()]).toEqual([
    "completed",
    ["a", "b"],
    [],
  ]);
});
