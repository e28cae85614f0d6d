import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { uniqueSleep } from "../sandbox/harness.ts";
import { openCli } from "../support/cli.ts";
import { chatEvent, startModelServer } from "../support/model-server.ts";
import { databaseEnv } from "../support/postgres.ts";
import { hasSandbox } from "../support/programs.ts";
import { ask, bareEnv, byTurn, call, openReeve, probe, resultsSeen, settled, until } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

test("parallel calls that end in another order after a restart keep their own results", async () => {
  const keys = ["a", "b", "c"];
  const script = byTurn({ calls: keys.map((key) => ({ tool: "look", input: { key } })) });
  const [before, after] = [probe("look", "read", [...keys]), probe("look", "read", [...keys])];
  const first = await openReeve({ tools: [before.tool], script });
  const { id } = await first.reeve.runs.start({ task: "Go" });
  const ended = async ({ reeve } = first) =>
    (await reeve.runs.events({ id })).filter(({ type }) => type === "call:end");
  await before.reached("c");
  before.release("b");
  await until(async () => (await ended()).length === 1);
  await first.reeve.close();

  const second = await openReeve({ home: first.home, workspace: first.workspace, tools: [after.tool], script });
  await after.reached("c");
  after.release("c");
  await until(async () => (await ended(second)).length === 2);
  after.release("a");
  await second.reeve.runs.wait({ id });
  expect([after.calls, (await ended(second)).map((event) => event.call)]).toEqual([
    ["a", "c"],
    ["c2", "c3", "c1"],
  ]);
  expect(resultsSeen(second.model)).toMatchObject(keys.map((key, at) => ({ id: `call_1_${at}`, text: `${key} done` })));
});

test.runIf(hasSandbox).each(["cancelled", "killed"])(
  "a run that is %s leaves no subagent or process at work, and its item can be started again",
  async (how) => {
    const { sleep, running } = uniqueSleep();
    const server = await startModelServer((_, { index }) => {
      if (index === 0) return { calls: [{ name: "delegate", args: { goal: "Wait" } }] };
      return index === 1
        ? { calls: [{ name: "run_command", args: { command: `${sleep} & ${sleep}` } }] }
        : { text: "ok" };
    });
    const { json, begin, home, workspace } = openCli(undefined, {
      REEVE_MODEL: "compatible/m",
      REEVE_MODEL_URL: server.url,
    });
    const { id: item } = (await json("items", "create", "Fix the bug")).value;
    const { child, done } = begin("runs", "start", "Fix it", "--item", item);
    await expect.poll(running, { timeout: 40_000 }).toBe(2);
    if (how === "killed") {
      child.kill("SIGKILL");
      await until(() => running() === 0);
    }
    const { reeve } = await openReeve({ home, workspace });
    const [{ id }] = await reeve.runs.list();
    expect((await settled(reeve, reeve.runs.cancel({ id }))).status).toBe("cancelled");
    await done;
    await until(() => running() === 0);
    expect(server.requests).toHaveLength(2);
    expect((await json("runs", "start", "Fix it", "--item", item)).value).toMatchObject({
      status: "completed",
      answer: "ok",
    });
  },
);

const canLimitFiles = spawnSync("prlimit", ["--version"]).status === 0 && !process.env.REEVE_TEST_CLUSTER;

test.runIf(canLimitFiles)(
  "while the system lets the database grow no more, no effect starts, and then the run goes on",
  async () => {
    const home = scratchFolder({ "hold-a": "" });
    const ledger = () => (existsSync(join(home, "ledger")) ? readFileSync(join(home, "ledger"), "utf8") : "");
    const send = (id: string, ...dependencies: string[]) => ({ id, tool: "send", params: { key: id }, dependencies });
    const args = [home, scratchFolder(), "start", JSON.stringify([send("a"), send("b", "a")])];
    const env = { ...bareEnv, ...databaseEnv(home) };
    const host = spawn(process.execPath, [join(import.meta.dirname, "../support/host.mjs"), ...args], { env });
    onTestFinished(() => void host.kill("SIGKILL"));
    const said = once(host.stdout, "data");
    const limitFiles = (bytes: string) => execFileSync("prlimit", [`--pid=${host.pid}`, `--fsize=${bytes}:`]);

    await until(() => ledger() === "a\n");
    limitFiles("1024");
    rmSync(join(home, "hold-a"));
    await setTimeout(1000);
    expect(ledger()).toBe("a\n");
    limitFiles("unlimited");
    expect([String(await said).trim(), ledger()]).toEqual(["completed", "a\nb\n"]);
  },
);

test("a provider gets its reasoning and signature back after a call and a restart, and its fallback gets neither", async () => {
  const details = [{ type: "reasoning.text", index: 0, text: "Hmm", signature: "signed+/=" }];
  const server = await startModelServer(({ model }, { index, response }) => {
    if (index > 0) return model === "spare" ? { text: "ok" } : { status: 401 };
    const asking = { index: 0, id: "c", function: { name: "ask_user", arguments: '{"question":"Which?"}' } };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      chatEvent({ reasoning: "Hmm", reasoning_details: details }) + chatEvent({ tool_calls: [asking] }, "tool_calls"),
    );
  });
  const env = { REEVE_MODEL: "compatible/main", REEVE_MODEL_URL: server.url };
  const first = await openReeve({ env, config: { fallbackModels: ["compatible/spare"] } });
  const { waitingFor } = await ask(first.reeve);
  await first.reeve.close();

  const { reeve } = await openReeve({ env, home: first.home, workspace: first.workspace });
  expect((await settled(reeve, reeve.inbox.answer({ id: waitingFor[0].id, text: "That" }))).answer).toBe("ok");
  const [, same, other] = server.requests;
  expect(same?.messages[2]).toMatchObject({ reasoning: "Hmm", reasoning_details: details });
  expect(JSON.stringify(other)).toContain("Which?");
  expect(JSON.stringify(other)).not.toMatch(/signed\+|Hmm/);
});

test("an unpriced model that works without end is shown as unpriced, and its tokens stop it", async () => {
  let turn = 0;
  const script = () => ({
    ...call("look", { key: `k${turn++}` }),
    usd: null,
    usage: { input: 300, cachedInput: 0, output: 100 },
  });
  const { reeve } = await openReeve({ tools: [probe("look", "read").tool], script });
  expect(await ask(reeve, "Go", { budget: { tokens: 1000, usd: 1 } })).toMatchObject({
    failure: { kind: "budget", message: "The token budget of 1000 tokens is used up." },
    usage: { turns: 3, unpriced: true },
  });
});
