import { expect, onTestFinished, test } from "vitest";
import { clientFor } from "../../src/services/catalogue.ts";
import { scriptedModel } from "../../src/testing.ts";
import { asLocal, openPorts, startInstance } from "../../src/wiring.ts";
import { bareEnv } from "../support/reeve.ts";
import { scratchFolder, scratchRepository } from "../support/scratch.ts";

test("usage is added up by day, project and status, for the projects that a person sees", async () => {
  const usage = { input: 100, cachedInput: 40, output: 10 };
  const model = scriptedModel([1, 0.5, 0.25, null].map((usd) => ({ text: "Done.", usage, usd })));
  const options = { home: scratchFolder(), workspace: scratchRepository({ "a.txt": "" }), env: bareEnv, model };
  const ports = await openPorts(options);
  let now = 0;
  const instance = await startInstance({ ...ports, clock: { ...ports.clock, now: () => now } }, options);
  onTestFinished(instance.close);
  const reeve = asLocal(instance, "library");
  const shop = await reeve.projects.create({ name: "shop" });
  await reeve.projects.create({ name: "site" });
  for (const [project, at] of [
    ["shop", "2030-02-20T12:00Z"],
    ["shop", "2030-03-01T23:30Z"],
    ["shop", "2030-03-03T09:00Z"],
    ["site", "2030-03-03T10:00Z"],
  ] as const) {
    now = Date.parse(at);
    await reeve.runs.wait({ id: (await reeve.runs.start({ task: "Say done", project })).id });
  }

  const report = await reeve.usage.report({ days: 3, timezone: "UTC" });
  expect(report.total).toMatchObject({ runs: 3, usd: 0.75, unpricedRuns: 1, inputTokens: 300, outputTokens: 30 });
  expect(report.days.map(({ day, runs, usd }) => [day, runs, usd])).toEqual([
    ["2030-03-01", 1, 0.5],
    ["2030-03-02", 0, 0],
    ["2030-03-03", 2, 0.25],
  ]);
  expect(report.projects).toMatchObject([
    { name: "shop", usd: 0.75, unpriced: false },
    { name: "site", usd: 0, unpriced: true },
  ]);
  expect(report.statuses).toMatchObject([{ status: "completed", runs: 3 }]);
  const inTokyo = await reeve.usage.report({ days: 3, timezone: "Asia/Tokyo" });
  expect(inTokyo.days.map(({ runs }) => runs)).toEqual([0, 1, 2]);
  await expect(reeve.usage.report({ timezone: "Mars" })).rejects.toThrow(/must be a time zone/);

  const principal = { ...instance.services.localPrincipal, projectIds: [shop.id] };
  const limited = clientFor({ ...instance.services, principal, surface: "library" });
  expect((await limited.usage.report()).projects).toMatchObject([{ name: "shop", runs: 3, usd: 1.75 }]);
  await expect(limited.usage.report({ project: "site" })).rejects.toMatchObject({ code: "not_found" });
});
