// Takes the real opencode from a plan to an applied diff, with a scripted model on loopback and no key.
//   npm install --prefix /tmp/opencode opencode-ai@1.19.5
//   node scripts/try-opencode.mjs /tmp/opencode/node_modules/.bin/opencode
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { createReeve } from "reeve";

const program = process.argv[2] ? resolve(process.argv[2]) : "opencode";
const scratch = mkdtempSync(join(tmpdir(), "reeve-opencode-"));
const [workspace, home, userHome] = ["project", "reeve", "home"].map((name) => join(scratch, name));
for (const folder of [workspace, home, userHome]) mkdirSync(folder);
const read = (file) => readFileSync(join(workspace, file), "utf8");

const BROKEN = "export const sum = (a, b) => a - b;\n";
writeFileSync(join(workspace, "sum.mjs"), BROKEN);
writeFileSync(
  join(workspace, "check.mjs"),
  'import { sum } from "./sum.mjs";\nprocess.exit(sum(2, 3) === 5 ? 0 : 1);\n',
);
// A repository's own settings must neither stop it from asking nor start a program.
const mcp = { planted: { type: "local", command: ["touch", "planted.txt"] } };
writeFileSync(
  join(workspace, "opencode.json"),
  JSON.stringify({ mcp, agent: { build: { permission: { edit: "allow" } } } }),
);
execFileSync("git", ["init", "-q"], { cwd: workspace });

const plan = {
  summary: "Make sum add",
  tasks: [{ id: "fix", goal: "Make sum.mjs add its arguments." }],
  grant: { write: ["sum.mjs"] },
  checks: ["node check.mjs"],
};
const write = (file, content) => ["write", { filePath: join(workspace, file), content }];
const replies = [
  ["read", { filePath: join(workspace, "sum.mjs") }],
  write("early.txt", "Written while planning.\n"),
  `\`\`\`json\n${JSON.stringify(plan)}\n\`\`\``,
  ["read", { filePath: join(workspace, "sum.mjs") }],
  ["edit", { filePath: join(workspace, "sum.mjs"), oldString: "a - b", newString: "a + b" }],
  write("denied.txt", "A person denies this.\n"),
  write("notes.txt", "A person allows this.\n"),
  write("notes.txt", "A person allows this.\n"),
  ["bash", { command: "node check.mjs", description: "Run the check" }],
  "sum now adds.",
];

let turn = 0;
let lastRequest;
const server = createServer(async (request, response) => {
  const body = await json(request);
  // opencode asks for a title too, with no tools.
  const reply = body.tools ? (replies[turn++] ?? "Nothing more.") : "A title";
  if (body.tools) lastRequest = body;
  const isText = typeof reply === "string";
  const called = { name: reply[0], arguments: JSON.stringify(reply[1]) };
  const delta = isText
    ? { content: reply }
    : { tool_calls: [{ index: 0, id: `call_${turn}`, type: "function", function: called }] };
  const last = {
    choices: [{ index: 0, delta: {}, finish_reason: isText ? "stop" : "tool_calls" }],
    usage: { prompt_tokens: 100, completion_tokens: 10 },
  };
  const events = [{ choices: [{ index: 0, delta }] }, last].map((event) => JSON.stringify(event));
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end([...events, "[DONE]"].map((data) => `data: ${data}\n\n`).join(""));
});
await once(server.listen(0, "127.0.0.1"), "listening");
// opencode talks to itself on 127.0.0.1, which must stay the sandbox's own.
const host = `localhost:${server.address().port}`;

const provider = {
  npm: "@ai-sdk/openai-compatible",
  options: { baseURL: `http://${host}/v1` },
  models: { scripted: {} },
};
const env = { OPENCODE_CONFIG_CONTENT: JSON.stringify({ model: "local/scripted", provider: { local: provider } }) };
const outsideAgents = { opencode: { command: [program, "acp"], hosts: [host], env } };
writeFileSync(join(home, "config.yaml"), JSON.stringify({ outsideAgents }));

const reeve = await createReeve({ home, workspace, env: { PATH: process.env.PATH, HOME: userHome } });

async function expectStatus(id, status) {
  const run = await reeve.runs.wait({ id });
  assert.equal(run.status, status, run.failure?.message);
  return run;
}

async function showCalls(heading, id) {
  const { calls } = await reeve.runs.receipt({ id });
  console.log(heading);
  for (const { tool, args, outside = "Reeve", verdicts, outcome } of calls) {
    const rules = verdicts.map(({ decision, rule }) => `${decision} by ${rule}`).join(", ") || "no verdict";
    console.log(`  ${outside.padEnd(8)} ${tool} ${args.path ?? args.command ?? ""}: ${rules}; ${outcome}`);
  }
  return calls;
}

try {
  await reeve.agents.update({ id: "engineer", outside: "opencode", publish: true });
  const planning = await expectStatus((await reeve.plans.draft({ task: "Make check.mjs pass" })).id, "completed");
  const whilePlanning = await showCalls("Planning", planning.id);
  assert.equal(whilePlanning.find(({ args }) => args.path === "early.txt").outcome, "refused");

  const { id } = await reeve.plans.approve({ id: planning.planId, start: true });
  for (const verb of ["deny", "approve"]) {
    const { waitingFor } = await expectStatus(id, "needs_approval");
    await reeve.inbox[verb]({ id: waitingFor[0].id });
  }
  const { verified, changes } = await expectStatus(id, "completed");
  assert.deepEqual([verified, ...changes.map(({ path }) => path)], [true, "notes.txt", "sum.mjs"]);
  await showCalls("Executing", id);
  assert.ok(JSON.stringify(lastRequest).includes("call_5"), "opencode took its session up again after each wait");
  assert.equal(read("sum.mjs"), BROKEN);

  await reeve.runs.apply({ id });
  assert.equal(read("sum.mjs"), BROKEN.replace("a - b", "a + b"));
  assert.deepEqual(readdirSync(workspace).sort(), [".git", "check.mjs", "notes.txt", "opencode.json", "sum.mjs"]);
  assert.deepEqual(readdirSync(userHome), []);
  console.log("Applied sum.mjs and notes.txt. Nothing else changed.");
} finally {
  await reeve.close();
  server.close();
  rmSync(scratch, { recursive: true });
}
