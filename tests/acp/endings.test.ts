import { describe, expect, test } from "vitest";
import type { Reeve } from "../../src/index.ts";
import { hasSandbox } from "../support/programs.ts";
import { settled, until } from "../support/reeve.ts";
import { callsOf, doing, withAgent } from "./harness.ts";

const STUBBORN = [{ daemon: "MARK" }, { write: "a.txt", text: "two\n" }, { hang: true }];
const grant = { write: ["a.txt"] };

const hasWritten = (reeve: Reeve, id: string) =>
  until(async () => (await reeve.runs.events({ id })).some(({ type }) => type === "call:end"));

describe.skipIf(!hasSandbox)("how an outside agent ends", () => {
  test.each([
    ["the run", {}, "cancelled"],
    ["its task", { task: "work" }, "failed"],
  ])("cancelling %s ends all that it started, though it ignores the cancel", async (_, which, status) => {
    const { reeve, begin, running } = await withAgent(doing(...STUBBORN));
    const { id } = await begin({ grant });
    await hasWritten(reeve, id);
    expect(running()).not.toEqual([]);
    await reeve.runs.cancel({ id, ...which });
    expect((await reeve.runs.wait({ id })).status).toBe(status);
    await until(() => running().length === 0);
  });

  test("a pause stops it, and it goes on with what was said meanwhile", async () => {
    const { reeve, begin, running } = await withAgent({
      resumes: true,
      rules: [{ when: "Do the work", steps: STUBBORN }, { steps: [{ echo: true }] }],
    });
    const { id } = await begin({ grant });
    await hasWritten(reeve, id);
    await reeve.runs.pause({ id });
    await until(() => running().length === 0);
    await reeve.runs.steer({ id, message: "Mind the tests" });
    const run = await settled(reeve, reeve.runs.resume({ id }));
    expect(run).toMatchObject({
      answer: expect.stringMatching(/Written\.\n\nMind the tests$/),
      changes: [{ path: "a.txt" }],
    });
  });

  test("when it crashes the run fails with its last words, and keeps its changes for a retry", async () => {
    const { reeve, work, running } = await withAgent({
      rules: [
        { when: "You began this earlier", steps: [{ say: "Recovered." }] },
        { steps: [{ daemon: "MARK" }, { write: "a.txt", text: "two\n" }, { exit: 7 }] },
      ],
    });
    const { id, failure } = await work({ grant });
    expect([failure?.message, running()]).toEqual(["scripted exited with code 7. The scripted agent broke.", []]);
    expect(await settled(reeve, reeve.runs.retry({ id }))).toMatchObject({
      answer: "Recovered.",
      changes: [{ path: "a.txt" }],
    });
  });

  test("a crash inside a call that could reach outside leaves it in doubt", async () => {
    const { work, running } = await withAgent(doing({ other: "Send it", inside: { exit: 1 } }), {
      config: { policy: { allow: ["outside_tool"] } },
    });
    expect([(await work()).waitingFor, running()]).toMatchObject([[{ kind: "in_doubt" }], []]);
  });

  const reports = Array.from({ length: 6 }, (_, index) => ({ run: `echo ${index}`, how: "report" }));
  test.each([
    [{ turns: 3 }, "The turn budget of 3 turns is used up."],
    [{ usd: 1 }, "The money budget of $1 is used up."],
    [{ minutes: 0.05 }, "The time budget of 0.05 minutes is used up."],
  ])("the budget %j stops it", async (budget, message) => {
    const { work, running } = await withAgent(doing({ daemon: "MARK" }, { usd: 2 }, ...reports, { hang: true }));
    expect([(await work({ grant: { budget } })).failure, running()]).toEqual([{ kind: "budget", message }, []]);
  });

  test("what it left running is gone before the checks", async () => {
    const late = "(sleep 1.5; echo late > a.txt) > /dev/null 2>&1 &";
    const { reeve, work } = await withAgent(
      doing({ run: `echo two > a.txt; ${late}`, how: "silent" }, { say: "Done." }),
    );
    const { id } = await work({ grant, checks: ["sleep 2"] });
    expect(await callsOf(reeve, id)).toEqual(["run_command allow:grant.commands ok"]);
    expect((await reeve.runs.diff({ id })).diff).toMatch(/\n\+two\n$/);
  });

  test.each([
    ["no login", { needsLogin: true }, {}, /scripted is not signed in.*outsideAgents\.scripted/],
    ["another protocol", { version: 99 }, {}, /speaks version 99/],
    [
      "a program that is no agent",
      {},
      { command: ["bash", "-c", "echo usage; echo no such flag >&2; exit 2"] },
      /code 2\. no such flag/,
    ],
  ])("%s is a clear failure", async (_, script, entry, message) => {
    const { work, running } = await withAgent({ ...doing(), ...script }, { entry });
    expect([(await work()).failure?.message, running()]).toEqual([expect.stringMatching(message), []]);
  });

  test("one that is not installed starts no run", async () => {
    const { reeve, begin } = await withAgent(doing(), { entry: { command: ["no-such-agent"] } });
    await expect(begin()).rejects.toThrow("scripted needs no-such-agent, which is not on PATH.");
    expect(await reeve.runs.list()).toEqual([]);
  });
});
