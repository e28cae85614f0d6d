import { expect, onTestFinished, test } from "vitest";
import { assemble } from "../../src/services/assemble.ts";
import { clientFor } from "../../src/services/catalogue.ts";
import { openPorts } from "../../src/wiring.ts";
import { ask, bareEnv, openReeve } from "../support/reeve.ts";
import { scratchRepository } from "../support/scratch.ts";

const dba = { name: "dba", description: "Tunes Postgres indexes and slow queries", prompt: "You tune databases." };

test("six agents are built in, two of them read-only", async () => {
  const { reeve } = await openReeve();
  const agents = await reeve.agents.list();
  expect(agents.map(({ name }) => name)).toEqual([
    "engineer",
    "reviewer",
    "researcher",
    "architect",
    "writer",
    "strategist",
  ]);
  expect(agents.filter(({ readOnly }) => readOnly).map(({ name }) => name)).toEqual(["reviewer", "researcher"]);
  await expect(reeve.agents.archive({ id: "engineer" })).rejects.toThrow("built in");
});

test("runs use the published version, through drafts, a rollback and archiving", async () => {
  const { reeve } = await openReeve();
  const inUse = async () => (await reeve.agents.route({ task: "Do it", agent: "dba" })).version;
  const { id } = await reeve.agents.create(dba);
  await expect(inUse()).rejects.toThrow('no agent "dba"; the agents are engineer, reviewer');
  await expect(reeve.agents.create(dba)).rejects.toMatchObject({ code: "conflict" });

  await reeve.agents.publish({ id });
  await reeve.agents.update({ id: "dba", prompt: "You measure first." });
  expect(await inUse()).toBe(1);
  expect(await reeve.agents.update({ id, prompt: "You measure first.", publish: true })).toMatchObject({ version: 2 });
  expect(await inUse()).toBe(2);
  await reeve.agents.publish({ id, version: 1 });
  expect(await inUse()).toBe(1);
  expect((await reeve.agents.show({ id, version: 1 })).prompt).toBe(dba.prompt);
  await expect(reeve.agents.publish({ id, version: 3 })).rejects.toThrow("no version 3");

  await expect(reeve.agents.delete({ id })).rejects.toThrow("Archive it first");
  await reeve.agents.archive({ id });
  await expect(inUse()).rejects.toMatchObject({ code: "invalid" });
  await reeve.agents.delete({ id });
  await expect(reeve.agents.show({ id })).rejects.toMatchObject({ code: "not_found" });
});

test("bad input is refused by name", async () => {
  const { reeve } = await openReeve();
  await expect(reeve.agents.create({ ...dba, tools: ["read_flie"] })).rejects.toThrow('no tool "read_flie"');
  await expect(reeve.agents.create({ ...dba, model: "sonnet" })).rejects.toThrow("provider/id");
  await expect(reeve.agents.create({ ...dba, name: "planner" })).rejects.toThrow("Reeve's own");
  expect(await reeve.agents.list({ status: "draft" })).toEqual([]);
});

test("a project's agent stays in it until it is assigned, and an org's is everywhere", async () => {
  const { reeve, home } = await openReeve();
  const { reeve: other } = await openReeve({ home, workspace: scratchRepository({ "b.txt": "" }) });
  const own = async () => (await other.agents.list()).flatMap(({ builtIn, name }) => (builtIn ? [] : name)).sort();
  await reeve.agents.create({ ...dba, publish: true });
  await reeve.agents.create({ ...dba, name: "shared", visibility: "org" });
  await other.agents.create({ ...dba, name: "local" });
  expect(await own()).toEqual(["local", "shared"]);

  const projects = await other.projects.list();
  const first = (await reeve.projects.show({})).id;
  const to = projects.find(({ id }) => id !== first)?.id ?? "";
  await reeve.agents.assign({ id: "dba", to });
  expect((await other.agents.route({ task: "Speed up the slow Postgres queries" })).agent).toBe("dba");
  await reeve.agents.assign({ id: "dba", to, remove: true });
  expect(await own()).toEqual(["local", "shared"]);
});

test("a changed built-in agent takes its place in a run, with only its tools", async () => {
  const { reeve, model } = await openReeve({ script: ["Done."] });
  await reeve.agents.update({ id: "engineer", prompt: "You write Rust.", tools: ["read_file"], publish: true });
  await ask(reeve);
  expect(model.requests[0]?.system).toContain("You write Rust.");
  const offered = model.requests[0]?.tools.map(({ name }) => name);
  expect(offered).toContain("read_file");
  expect(offered).not.toContain("run_command");
});

test("another person does not see a private agent, nor another org any", async () => {
  const { reeve, home, workspace } = await openReeve();
  await reeve.agents.create({ ...dba, visibility: "private", publish: true });
  const shared = await reeve.agents.create({ ...dba, name: "shared", visibility: "org", publish: true });
  const ports = await openPorts({ home, workspace, env: bareEnv });
  const services = assemble(ports, { takeUpRuns: false });
  onTestFinished(() => services.engine.close().finally(ports.close));
  const as = (orgId: string, projectIds?: string[]) =>
    clientFor({
      ...services,
      surface: "library",
      principal: { ...services.localPrincipal, id: "colleague", orgId, projectIds },
    }).agents;

  await expect(as("local").show({ id: "dba" })).rejects.toMatchObject({ code: "not_found" });
  await expect(as("local").route({ task: "Do it", agent: "dba" })).rejects.toMatchObject({ code: "invalid" });
  expect((await as("local").show({ id: shared.id })).name).toBe("shared");
  await expect(as("other").show({ id: shared.id })).rejects.toMatchObject({ code: "not_found" });
  const member = as("local", [(await reeve.projects.show({})).id]);
  await expect(member.archive({ id: "shared" })).rejects.toMatchObject({ code: "denied" });
});
