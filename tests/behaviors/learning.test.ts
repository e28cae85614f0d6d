import { describe, expect, it } from "vitest";
import type { ModelRequest } from "../../src/domain/ports/model.ts";
import type { Script } from "../../src/testing.ts";
import { ask, byTurn, call, execute, openReeve, resultsSeen } from "../support/reeve.ts";

const lesson = {
  name: "round-refunds",
  description: "Rounding refunds",
  instruction: "Round every refund half to even, using whole cents.",
};
const told = (request: ModelRequest | undefined) => JSON.stringify([request?.system, request?.messages[0]]);

/** Each reflection proposes the next of these. */
function strategist(...proposals: object[]): Script {
  return (request) => {
    if (told(request).includes("Review a proposed behavior")) return "Clear and general: approve.";
    if (!told(request).includes("Learn from a finished run") || request.messages.length > 1) return "Done.";
    return call("propose_behavior", proposals.shift());
  };
}

describe("reflection", () => {
  it("turns a correction into a proposal that reaches agents only once a person approves it", async () => {
    const { reeve, model } = await openReeve({ script: strategist(lesson) });
    const first = await ask(reeve, "Explain the rounding of refunds");
    const { run, proposals } = await reeve.behaviors.reflect({ run: first.id, correction: "Bankers round to even" });
    expect(told(model.requests.at(-1))).toMatch(/Bankers round to even.*Explain the rounding/);
    expect(proposals).toMatchObject([
      { ...lesson, status: "in_review", proposals: [{ runId: run.id, basedOn: first.id, outcome: "created" }] },
    ]);

    const { behavior } = await reeve.behaviors.review({ id: lesson.name });
    expect(behavior).toMatchObject({
      status: "in_review",
      versions: [{ comments: [{ text: "Clear and general: approve." }] }],
    });
    await ask(reeve, "Check the rounding of refunds");
    expect(told(model.requests.at(-1))).not.toContain(lesson.instruction);
    await reeve.behaviors.approve({ id: lesson.name });
    await ask(reeve, "Check the rounding of refunds");
    expect(told(model.requests.at(-1))).toContain(lesson.instruction);
    await ask(reeve, "Translate the menu");
    expect(told(model.requests.at(-1))).not.toContain(lesson.instruction);
  });

  it("merges duplicates, but puts a change to an approved behavior before a person", async () => {
    const reworded = {
      ...lesson,
      name: "cents",
      instruction: "Always round every refund half to even, in whole cents.",
    };
    const opposite = { ...lesson, instruction: `Never: ${lesson.instruction}` };
    const { reeve } = await openReeve({ script: strategist(lesson, reworded, opposite) });
    const { id } = await ask(reeve);
    await reeve.behaviors.reflect({ run: id });
    const [merged] = (await reeve.behaviors.reflect({ run: id })).proposals;
    expect(merged).toMatchObject({ ...lesson, version: 1 });
    expect(merged?.proposals).toContainEqual(
      expect.objectContaining({ outcome: "merged", wording: reworded.instruction }),
    );
    await reeve.behaviors.approve({ id: lesson.name });
    await reeve.behaviors.reflect({ run: id });
    expect(await reeve.behaviors.list()).toMatchObject([{ status: "in_review", version: 2, approvedVersion: 1 }]);
  });

  it("carries the sources that the run read into the proposal", async () => {
    const { reeve } = await openReeve({ script: strategist(lesson) });
    const { id } = await execute(reeve, [{ id: "read", tool: "read_file", params: { path: "a.txt" } }]);
    const { proposals } = await reeve.behaviors.reflect({ run: id });
    expect(proposals[0]?.versions[0]?.label.sources).toContain("file:a.txt");
  });
});

describe("use", () => {
  it("gives the body of a long behavior on demand, and never that of a draft", async () => {
    const reads = ["round-refunds", "draft"].map((name) => call("read_behavior", { name }));
    const { reeve, model } = await openReeve({ script: byTurn(...reads) });
    const instruction = `${"Round with care. ".repeat(600)}The end.`;
    await reeve.behaviors.create({ ...lesson, instruction, approve: true });
    await reeve.behaviors.create({ ...lesson, name: "draft" });
    await ask(reeve, "Explain the rounding of refunds");
    expect(resultsSeen(model)).toMatchObject([{ ok: true, text: expect.stringContaining("The end.") }, { ok: false }]);
  });

  it("applies by path without matching words, and learns from a run that is applied", async () => {
    const { reeve, model } = await openReeve({ script: byTurn(call("write_file", { path: "pay/a", content: "x" })) });
    await reeve.behaviors.create({ ...lesson, conditions: { paths: ["pay/**"] }, approve: true });
    const run = await execute(reeve, [{ id: "do", goal: "Handle chargebacks" }], {
      summary: "Handle chargebacks",
      grant: { write: ["pay/**"] },
    });
    expect(told(model.requests[0])).toContain(lesson.instruction);
    expect(await reeve.behaviors.search({ query: "chargebacks" })).toEqual([]);
    await reeve.runs.apply({ id: run.id });
    expect(await reeve.behaviors.search({ query: "chargebacks" })).toMatchObject([{ name: lesson.name }]);
  });

  it("reports a holdout as randomised, with each run on the side that it was on", async () => {
    let given = 0;
    const script: Script = (request) => {
      const has = told(request).includes(lesson.instruction);
      given += Number(has);
      return { text: "Done.", usage: { input: has ? 100 : 300, cachedInput: 0, output: 0 } };
    };
    const { reeve } = await openReeve({ script, config: { learning: { holdout: 0.5 } } });
    await reeve.behaviors.create({ ...lesson, conditions: { always: true }, approve: true });
    for (let count = 0; count < 36; count++) await ask(reeve);
    expect((await reeve.behaviors.report())[0]?.versions).toMatchObject([
      {
        comparison: "randomised",
        with: { runs: given, meanTokens: { value: 100 } },
        without: { runs: 36 - given, meanTokens: { value: 300 } },
        difference: null,
      },
    ]);
  });
});
