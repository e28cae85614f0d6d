import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import type { Store } from "../../src/domain/ports/store.ts";
import { hashOf } from "../../src/engine/journal.ts";
import { defineTool, type PlanInput, type Reeve, type RunView, type Tool } from "../../src/index.ts";
import { scriptedModel } from "../../src/testing.ts";
import { asLocal, openPorts, startInstance } from "../../src/wiring.ts";
import { hasSandbox } from "../support/programs.ts";
import { bareEnv, byTurn, call } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

// The production engine on real SQLite. A process dies at one numbered point: before or after a commit, a tool
// call or a model call. From then on nothing of it reaches the store or the world, and the next process starts.

const never = new Promise<never>(() => {});

function seededRandom(seed: number) {
  let state = seed;
  return (below: number) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}

interface Scenario {
  plan: PlanInput;
  script: ReturnType<typeof byTurn>;
}

function createWorld(seed: number, { script }: Scenario) {
  const home = scratchFolder();
  const workspace = scratchFolder({ "count.txt": "start\n" });
  const random = seededRandom(seed);
  const effects: { tool: string; key: string; idempotencyKey: string }[] = [];
  const violations: unknown[] = [];
  /** How far each stream had come at the last flush. */
  const flushed = new Map<string, number>();
  let skippedMs = 0;

  const hostTool = (name: string, effect: "read" | "idempotent" | "write") =>
    defineTool({
      name,
      description: name,
      input: z.object({ key: z.string() }),
      effect,
      run({ key }, { idempotencyKey }) {
        effects.push({ tool: name, key, idempotencyKey });
        return `${key} done`;
      },
    });

  async function requireVerdict(store: Store, runId: string, callId: string) {
    const records = await store.read.records(runId, 0, 10_000);
    const own = records.filter(({ type, body }) => type.startsWith("call:") && JSON.parse(body).call === callId);
    const intent = own.at(-1);
    if (intent?.type !== "call:start") violations.push(`${callId} ran with ${intent?.type} as its last event`);
    else if (JSON.parse(intent.body).effect !== "read" && (flushed.get(runId) ?? 0) < intent.seq)
      violations.push(`${callId} ran unflushed`);
    if (own.some(({ type }) => type === "call:end")) violations.push(`${callId} ran after it had ended`);
  }

  async function boot(dieAt: number) {
    let points = 0;
    let dead = false;
    let announceDeath = () => {};
    const death = new Promise<"died">((resolve) => {
      announceDeath = () => resolve("died");
    });
    const point = async () => {
      dead ||= points++ === dieAt;
      if (!dead) return;
      announceDeath();
      await never;
    };
    // Seeded delays make parallel work finish in another order for each seed, and after each crash.
    const around = async <T>(work: () => Promise<T>) => {
      for (let turns = random(4); turns > 0; turns--) await setImmediate();
      await point();
      const result = await work();
      for (let turns = random(4); turns > 0; turns--) await setImmediate();
      await point();
      return result;
    };

    const model = scriptedModel(script);
    const ports = await openPorts({
      home,
      workspace,
      env: bareEnv,
      tools: [hostTool("look", "read"), hostTool("upsert", "idempotent"), hostTool("send", "write")],
      model: { name: model.name, respond: (...args) => around(() => model.respond(...args)) },
      onError: (error) => dead || violations.push(error),
    });
    const { store, clock } = ports;
    const watched = (tool: Tool): Tool => ({
      ...tool,
      async run(input, context) {
        if (!dead) await requireVerdict(store, context.runId, context.callId);
        return around(() => tool.run(input, context));
      },
    });
    const transaction: Store["transaction"] = async (work, options) => {
      await point();
      const heads = new Map<string, number>();
      const result = await store.transaction(
        (tx) =>
          work({
            ...tx,
            append(appends) {
              for (const { from, records } of appends) heads.set(from.stream, from.seq + records.length);
              return tx.append(appends);
            },
          }),
        options,
      );
      if (options.flush) for (const [stream, seq] of heads) flushed.set(stream, seq);
      await point();
      return result;
    };
    const instance = await startInstance(
      {
        ...ports,
        store: { ...store, transaction },
        hostTools: ports.hostTools.map(watched),
        builtinTools: ports.builtinTools.map(watched),
        // Time jumps past the dead process's lease, and no timer adds a point of its own.
        clock: {
          ...clock,
          now: () => clock.now() + skippedMs,
          every: () => () => {},
          sleep: (ms, signal) => (dead ? never : clock.sleep(ms, signal)),
        },
      },
      { takeUpRuns: false },
    );
    const reeve = asLocal(instance, "library");
    const bury = async () => {
      skippedMs += 5000;
      await ports.close();
    };
    return { reeve, store, death, bury, points: () => points };
  }

  return { boot, effects, violations, workspace, random };
}

/** A person who does whatever is next, knowing only what Reeve shows, and who settles doubts truthfully. */
async function carryOut(reeve: Reeve, { plan }: Scenario, happened: (key: string) => boolean): Promise<RunView> {
  const planId = (await reeve.plans.list())[0]?.id ?? (await reeve.plans.create({ plan })).id;
  const { id } = await reeve.plans.approve({ id: planId, start: true, idempotencyKey: "once" });
  for (;;) {
    const run = await reeve.runs.wait({ id });
    const [entry] = await reeve.inbox.list();
    if (run.status === "paused") await reeve.runs.resume({ id });
    else if (!entry) return run.actions.includes("apply") ? reeve.runs.apply({ id }) : run;
    else if (entry.kind === "approval") await reeve.inbox.approve({ id: entry.id });
    else if (entry.kind === "question") await reeve.inbox.answer({ id: entry.id, text: "yes" });
    else if (!happened(entry.call.args.key)) await reeve.inbox.resolve({ id: entry.id, outcome: "retry" });
    else await reeve.inbox.resolve({ id: entry.id, outcome: "happened", output: `${entry.call.args.key} done` });
  }
}

async function simulate(scenario: Scenario, seed: number, deaths: number[]) {
  const world = createWorld(seed, scenario);
  const happened = (key: string) => world.effects.some((effect) => effect.key === key);
  for (let life = 0; ; life++) {
    const process = await world.boot(deaths[life] ?? -1);
    const run = await Promise.race([carryOut(process.reeve, scenario, happened), process.death]);
    if (run === "died") {
      await process.bury();
      continue;
    }
    const context = `seed ${seed}, deaths at ${deaths}`;
    expect(world.violations, context).toEqual([]);
    expect(run.status, context).toBe("completed");
    expect(await process.reeve.runs.show({ id: run.id }), `folded state, ${context}`).toEqual(run);
    expect(await process.reeve.runs.list(), context).toHaveLength(1);

    const records = await process.store.read.records(run.id, 0, 10_000);
    expect(records.map((record, index) => hashOf(run.id, records[index - 1]?.hash ?? "", record))).toEqual(
      records.map(({ hash }) => hash),
    );
    const ended = records.filter(({ type }) => type === "task:end").map(({ body }) => JSON.parse(body).task);
    expect(ended.toSorted(), `each task ends once, ${context}`).toEqual(run.tasks.map(({ id }) => id).sort());
    const points = process.points();
    await Promise.race([process.reeve.close(), process.death.then(process.bury)]);
    return { ...world, run, points, context, died: life > 0 };
  }
}

describe("a graph of reads, keyed writes, unsafe writes and an agent", () => {
  const task = (id: string, tool: string, ...dependencies: string[]) => ({
    id,
    tool,
    params: { key: id },
    dependencies,
  });
  const scenario: Scenario = {
    plan: {
      summary: "Everything at once",
      tasks: [
        task("read", "look"),
        task("s1", "send"),
        task("s2", "send"),
        task("keyed", "upsert", "read"),
        { id: "each", tool: "upsert", params: { key: "item-${{ item }}" }, map: { over: [1, 2] } },
        { id: "agent", goal: "Send things", dependencies: ["s1"] },
        task("s3", "send", "agent", "s2", "keyed", "each"),
      ],
      grant: { tools: ["upsert"] },
    },
    script: byTurn(
      { calls: ["a1", "a2"].map((key) => ({ tool: "send", input: { key } })) },
      call("ask_user", { question: "More?" }),
      "Sent.",
    ),
  };

  function check({ effects, run, context }: Awaited<ReturnType<typeof simulate>>) {
    const of = (tool: string) => effects.filter((effect) => effect.tool === tool);
    expect(
      of("send")
        .map(({ key }) => key)
        .sort(),
      context,
    ).toEqual(["a1", "a2", "s1", "s2", "s3"]);
    expect(new Set(of("upsert").map(({ key, idempotencyKey }) => `${key} ${idempotencyKey}`)).size, context).toBe(3);
    expect(Object.fromEntries(run.tasks.map(({ id, output }) => [id, output])), context).toMatchObject({
      s1: "s1 done",
      s2: "s2 done",
      each: ["item-1 done", "item-2 done"],
      agent: "Sent.",
    });
  }

  test.each([1, 2])("survives a death at every point (seed %i)", async (seed) => {
    const { points } = await simulate(scenario, seed, []);
    expect(points).toBeGreaterThan(60);
    let deaths = 0;
    for (let point = 0; point < points; point++) {
      const outcome = await simulate(scenario, seed, [point]);
      check(outcome);
      deaths += Number(outcome.died);
    }
    expect(deaths).toBeGreaterThan(points * 0.8);
  });

  test("survives deaths during recovery", async () => {
    const random = seededRandom(77);
    for (let seed = 100; seed < 140; seed++)
      check(
        await simulate(
          scenario,
          seed,
          Array.from({ length: 8 }, () => random(18)),
        ),
      );
  });
});

test.runIf(hasSandbox)("file edits, a command, a check and the apply each land once, with nobody asked", async () => {
  const scenario: Scenario = {
    plan: {
      summary: "Count",
      tasks: [
        { id: "edit", tool: "edit_file", params: { path: "count.txt", old_text: "start", new_text: "start edited" } },
        {
          id: "append",
          tool: "run_command",
          params: { command: "echo appended >> count.txt" },
          dependencies: ["edit"],
        },
      ],
      checks: ["grep -q appended count.txt"],
    },
    script: [],
  };
  const { points } = await simulate(scenario, 5, []);
  for (let point = 0; point < points; point++) {
    const { workspace, context } = await simulate(scenario, 5, [point]);
    expect(readFileSync(join(workspace, "count.txt"), "utf8"), context).toBe("start edited\nappended\n");
  }
});
