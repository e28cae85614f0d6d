import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createReeve } from "../../src/index.ts";
import { startModelServer } from "../support/model-server.ts";
import { bareEnv } from "../support/reeve.ts";
import { scratchFolder, scratchRepository, writeFiles } from "../support/scratch.ts";

const KEY = "sk-test-0123456789abcdef";
const newHome = () => join(scratchFolder(), "data");

async function open(home: string, env = {}) {
  const reeve = await createReeve({
    home,
    workspace: scratchRepository({ "a.txt": "one\n" }),
    env: { ...bareEnv, ...env },
  });
  onTestFinished(reeve.close);
  const run = async (task: string) => reeve.runs.wait({ id: (await reeve.runs.start({ task })).id });
  return { reeve, run };
}

test("a connected model works at once and after a restart, and its key stays in one private file", async () => {
  const sent: unknown[] = [];
  const { url } = await startModelServer((_, { request }) => {
    sent.push(request.headers.authorization);
    return { text: `I know ${KEY}` };
  });
  const home = newHome();
  writeFiles(home, { "config.yaml": "# Mine.\nfixAttempts: 1 # once\nproviders:\n" });
  const first = await open(home);
  expect(await first.reeve.setup.status()).toEqual({ model: null, overriddenBy: null, tourProjectId: null });

  const connected = await first.reeve.setup.connect({ provider: "compatible", model: "small", url, key: KEY });
  expect(connected.model).toBe("compatible/small");
  expect((await first.run("Hello")).answer).toBe("I know [redacted compatible key]");
  await first.reeve.close();

  const second = await open(home);
  expect((await second.run("Hello")).answer).toBe("I know [redacted compatible key]");
  expect(sent).toEqual(Array(3).fill(`Bearer ${KEY}`));
  expect(await second.reeve.audit.list({ type: "setup:connect" })).toHaveLength(1);
  expect(readFileSync(join(home, "config.yaml"), "utf8")).toMatch(/^# Mine.\nfixAttempts: 1 # once\n/);
  expect(statSync(join(home, "model-keys/compatible")).mode & 0o777).toBe(0o600);
  const holders = readdirSync(home, { recursive: true, encoding: "utf8" }).filter(
    (path) => statSync(join(home, path)).isFile() && readFileSync(join(home, path)).includes(KEY),
  );
  expect(holders).toEqual(["model-keys/compatible"]);
});

test.each(["# Mine.\rfixAttempts: 1\r", "---\n# Mine.\n"])("the config %j loses nothing", async (config) => {
  const { url } = await startModelServer(() => ({ text: "Yes" }));
  const home = newHome();
  writeFiles(home, { "config.yaml": config });
  const { reeve } = await open(home);
  await reeve.setup.connect({ provider: "compatible", model: "small", url });
  expect(await (await open(home)).reeve.system.settings()).toEqual(await reeve.system.settings());
  expect(readFileSync(join(home, "config.yaml"), "utf8")).toContain("# Mine.\n");
});

test("a kept key goes only to the address that it was given for", async () => {
  const sent: unknown[] = [];
  const serve = () =>
    startModelServer((_, { request }) => {
      sent.push(request.headers.authorization);
      return { text: "Yes" };
    });
  const [one, other] = [await serve(), await serve()];
  const { reeve } = await open(newHome());
  await reeve.setup.connect({ provider: "compatible", model: "a", url: one.url, key: KEY });
  await reeve.setup.connect({ provider: "compatible", model: "b", url: one.url });
  await reeve.setup.connect({ provider: "compatible", model: "b", url: other.url });
  expect(sent.map((header) => String(header).includes(KEY))).toEqual([true, true, false]);
});

test("a model that fails its test, or would be overridden, changes nothing", async () => {
  const { url } = await startModelServer(() => ({ status: 401, body: { error: { message: `Bad key ${KEY}` } } }));
  const home = newHome();
  const { reeve } = await open(home);
  const connection = { provider: "compatible", model: "small", url, key: KEY } as const;
  const error = await reeve.setup.connect(connection).catch((thrown) => thrown);
  expect(error.message).toContain("compatible/small was not connected. compatible/small refused the key.");
  expect(JSON.stringify([error.message, await reeve.audit.export()])).not.toContain(KEY);
  expect(readdirSync(home).filter((name) => /config|model-keys/.test(name))).toEqual([]);
  expect((await reeve.setup.status()).model).toBeNull();

  const overridden = await open(newHome(), { REEVE_MODEL: "ollama/other" });
  await expect(overridden.reeve.setup.connect(connection)).rejects.toThrow(/started with REEVE_MODEL/);
});

test("every sample item can be planned, run and applied after a restart, and no other project gets the model", async () => {
  const home = newHome();
  const first = await open(home);
  const { project, folder } = await first.reeve.setup.tour();
  await first.reeve.close();

  const { reeve, run } = await open(home);
  expect((await reeve.setup.tour()).project.id).toBe(project.id);
  await expect(run("Hello")).rejects.toThrow(/No model is set/);
  const summaries = [];
  for (const id of ["TOUR-1", "TOUR-2", "TOUR-3"]) {
    const { planId = "" } = await reeve.runs.wait({ id: (await reeve.items.plan({ id })).id });
    const plan = await reeve.plans.show({ id: planId });
    const started = await reeve.plans.approve({ id: planId, start: true, unsandboxed: Boolean(plan.unprotected) });
    expect(await reeve.runs.wait({ id: started.id })).toMatchObject({ status: "completed", models: ["scripted/tour"] });
    await reeve.runs.apply({ id: started.id });
    summaries.push(plan.summary);
  }
  expect(summaries).toEqual([
    "Round refunds to the nearest cent",
    "Add formatPrice, with a test",
    "Add a short README",
  ]);
  expect(readFileSync(join(folder, "src/refund.js"), "utf8")).toContain("Math.round");
  expect(readdirSync(join(folder, "src"))).toEqual(["price.js", "refund.js"]);
}, 60_000);
