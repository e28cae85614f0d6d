import { expect, test } from "vitest";
import { ask, byTurn, call, execute, openReeve } from "../support/reeve.ts";

const CASES = [
  ["Fix the rounding of refunds", "engineer", "student"],
  ["Add a preview button to the review page", "engineer", "student"],
  ["Rename the designer module and its documents table", "engineer", "student"],
  ["Don't review anything, just bump the version", "engineer", "student"],
  ["Fix the crash in docs/build.py", "engineer", "student"],
  ["Add tests for the changelog", "engineer", "student"],
  ['Change the title to "What is the root cause?"', "engineer", "student"],
  ["Do the work", "engineer", "student"],
  ["Please review the changes in src/pay.ts", "reviewer", "teacher"],
  ["Review the parser and fix what you find", "engineer", "teacher"],
  ["How does the cache expire entries?", "researcher", "teacher"],
  ["Evaluate whether we should use SQLite", "researcher", "teacher"],
  ["Update README.md with the new flags", "writer", "teacher"],
  ["Document the public API", "writer", "teacher"],
  ["Design a plugin system", "architect", "strategist"],
  ["Find the root cause of the duplicate charges", "strategist", "strategist"],
  ["Why does the nightly build keep failing?", "strategist", "strategist"],
  ["Build a billing service from scratch", "engineer", "strategist"],
];

test("the agent and role follow from what the task asks for", async () => {
  const { reeve } = await openReeve();
  const routed = [];
  for (const [task = ""] of CASES) {
    const { agent, role } = await reeve.agents.route({ task });
    routed.push([task, agent, role]);
  }
  expect(routed).toEqual(CASES);
});

test("a task that must write passes over a read-only agent, unless it names it", async () => {
  const { reeve } = await openReeve();
  const routed = await reeve.agents.route({ task: "Review the parser", write: true });
  expect(routed.agent).toBe("engineer");
  expect(routed.reasons).toContain("reviewer fits, but is read-only, and the task must write.");
  expect((await reeve.agents.route({ task: "Fix it", agent: "reviewer", write: true })).agent).toBe("reviewer");
});

test("a specialist gets its own subject and no other", async () => {
  const { reeve } = await openReeve();
  const description = "Reviews Python code for style, types and safety";
  const capabilities = ["review", "python"];
  await reeve.agents.create({ name: "python-reviewer", description, prompt: "Review.", capabilities, publish: true });
  const agentFor = async (task: string) => (await reeve.agents.route({ task })).agent;
  expect(await agentFor("Review the Python importer")).toBe("python-reviewer");
  expect(await agentFor("Review the Rust code")).toBe("reviewer");
  expect(await agentFor("Fix the Python importer")).toBe("engineer");
});

test("a Student is escalated where there are behaviors and none fits", async () => {
  const { reeve } = await openReeve();
  await reeve.behaviors.create({
    name: "refund-rounding",
    description: "Rounding refunds and other money",
    instruction: "Round refunds half to even.",
    approve: true,
  });
  expect(await reeve.agents.route({ task: "Fix the rounding of refunds" })).toMatchObject({ role: "student" });
  const routed = await reeve.agents.route({ task: "Add a dark theme" });
  expect(routed).toMatchObject({ agent: "engineer", role: "strategist", escalated: true });
});

test("routing learns from a run that a person applied", async () => {
  const script = byTurn(call("write_file", { path: "a.txt", content: "two\n" }));
  const { reeve } = await openReeve({ script });
  const like = { task: "Refresh the glossary terms for shipping" };
  expect((await reeve.agents.route(like)).agent).toBe("engineer");
  const goal = "Refresh the glossary terms for billing";
  const run = await execute(reeve, [{ id: "a", agent: "writer", goal }], {
    summary: goal,
    grant: { write: ["a.txt"] },
  });
  await reeve.runs.apply({ id: run.id });
  const routed = await reeve.agents.route(like);
  expect(routed.agent).toBe("writer");
  expect(routed.reasons).toContain("People accepted the work of writer on tasks like this one.");
  expect((await reeve.agents.route({ task: "Fix the billing crash" })).agent).toBe("engineer");
  expect((await reeve.agents.route({ task: "Review the glossary terms for billing" })).agent).toBe("reviewer");
});

test("a run is given AGENTS.md", async () => {
  const files = { "AGENTS.md": "Indent with tabs.", "CLAUDE.md": "Indent with spaces." };
  const { reeve, model } = await openReeve({ files, script: ["Done."] });
  await ask(reeve);
  expect(model.requests[0]?.system).toContain("Indent with tabs.");
  expect(model.requests[0]?.system).not.toContain("Indent with spaces.");
});
