import { expect, test } from "vitest";
import { ModelError } from "../../src/domain/ports/model.ts";
import type { Reeve } from "../../src/index.ts";
import { ask, openReeve, until } from "../support/reeve.ts";

// A wait of five seconds or more is long enough for a queued run to give up its worker.

const limited = (retryAfterMs = 5000) => new ModelError("transient", "It is rate limited.", { retryAfterMs });

const timeOf = async (reeve: Reeve, id: string, type: string) =>
  (await reeve.runs.events({ id })).find((event) => event.type === type)?.at;

test("a run that is not queued stays with its process, though that takes up no runs and nobody waits", async () => {
  const { reeve } = await openReeve({ script: [limited(), "ok"], takeUpRuns: false });
  const { id } = await reeve.runs.start({ task: "One" });
  await until(() => timeOf(reeve, id, "run:complete"));
});

test("a wait that would outlast the time budget ends the run when that is used up", async () => {
  const { reeve, model } = await openReeve({ script: [limited(40_000), "ok"], dispatch: "queue" });
  const run = await ask(reeve, "One", { budget: { minutes: 0.05 } });
  expect([run.status, run.failure?.kind, model.requests.length]).toEqual(["failed", "budget", 1]);
});

test("a queued run that sleeps can be cancelled at once", async () => {
  const { reeve, model } = await openReeve({ script: [limited(200_000)], dispatch: "queue" });
  const { id } = await reeve.runs.start({ task: "One" });
  await until(() => timeOf(reeve, id, "core:recover"));
  expect([(await reeve.runs.cancel({ id })).status, model.requests.length]).toEqual(["cancelled", 1]);
});

test("a message does not cut the wait short, and the wait counts as time at work", async () => {
  const { reeve, model } = await openReeve({ script: [limited(6000), "ok", "ok"], dispatch: "queue" });
  const { id } = await reeve.runs.start({ task: "One" });
  await until(() => timeOf(reeve, id, "core:recover"));
  await reeve.runs.steer({ id, message: "Be brief" });
  const { usage } = await reeve.runs.wait({ id });
  expect((await timeOf(reeve, id, "model:reply")) - (await timeOf(reeve, id, "agent:error"))).toBeGreaterThan(5900);
  expect(usage.activeMs).toBeGreaterThan(5900);
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("Be brief");
});
