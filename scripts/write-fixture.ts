// Keeps what this version stores, for tests/formats to open with every later one: npm run fixture
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import manifest from "../package.json" with { type: "json" };
import { defineTool, type Reeve, z } from "../src/index.ts";
import { scriptedModel } from "../src/testing.ts";
import { asLocal, openPorts, startInstance } from "../src/wiring.ts";

const target = resolve("tests/formats", manifest.version);
const scratch = mkdtempSync(join(tmpdir(), "reeve-fixture-"));
const [home, workspace] = [join(scratch, "home"), join(scratch, "shop")];
const secret = randomBytes(16).toString("hex");
const AWKWARD = "nul \0, é, 🙂\r\n";

const post = defineTool({
  name: "post",
  description: "Posts a text",
  input: z.object({ key: z.string() }),
  run: ({ key }) => `${key} done`,
});
const model = scriptedModel([
  { calls: [{ tool: "read_file", input: { path: "notes.txt" } }] },
  { calls: [{ tool: "write_file", input: { path: "notes.txt", content: AWKWARD.repeat(500) } }] },
  "The notes are rewritten.",
]);

/** Makes one of each stored thing, and gives the reads that show them. */
async function fill(reeve: Reeve): Promise<{ waiting: string; reads: [string, object][] }> {
  const item = await reeve.items.create({ title: "Rewrite the notes", labels: ["docs"], priority: "high" });
  await reeve.items.comment({ id: item.id, text: "Keep the accents: é" });
  const know = { name: "keep-notes", description: "How to rewrite notes", instruction: "Read them first." };
  const behavior = await reeve.behaviors.create({ ...know, approve: true });
  const fact = await reeve.memory.add({ text: "Deploys go through staging" });
  await reeve.policy.set({ layer: "org", text: "deny: [fetch_url]" });
  await reeve.tokens.create({ name: "script" });
  const attachment = await reeve.attachments.add({ name: "a.bin", base64: "AP8KgA==", item: item.id });
  const chat = await reeve.chat.open({ kind: "project" });
  await reeve.chat.send({ id: chat.id, text: "/work-item Count the stock" });

  const tasks = [{ id: "rewrite", agent: "engineer", goal: "Rewrite the notes." }];
  const plan = await reeve.plans.create({
    plan: { summary: "Notes", tasks, grant: { write: ["*.txt"] } },
    item: item.id,
  });
  const { id } = await reeve.plans.approve({ id: plan.id, start: true });
  await reeve.runs.wait({ id });
  await reeve.runs.apply({ id });
  await reeve.runs.receipt({ id, file: join(target, "receipt.json") });

  const halfDone = [
    { id: "first", tool: "post", params: { key: "first" } },
    { id: "ask", tool: "ask_user", params: { question: "Go on?" }, dependencies: ["first"] },
    { id: "second", tool: "post", params: { key: "second" }, dependencies: ["ask"] },
  ];
  const asking = await reeve.plans.create({ plan: { summary: "Post twice", tasks: halfDone } });
  const waiting = await reeve.runs.wait({ id: (await reeve.plans.approve({ id: asking.id, start: true })).id });

  const schedule = await reeve.schedules.create({ cron: "0 9 * * MON", timezone: "Europe/Paris", task: "Tidy up" });
  await reeve.schedules.pause({ id: schedule.id });
  await reeve.triggers.create({ task: "Look at the alert" });
  const webhook = await reeve.webhooks.create({ url: "https://hooks.example.com/reeve" });
  await reeve.webhooks.pause({ id: webhook.id });

  const lists = ["runs", "plans", "inbox", "projects", "policy", "schedules", "triggers", "webhooks"];
  const reads: [string, object][] = [
    ...lists.map((group): [string, object] => [`${group}.list`, {}]),
    ...["show", "events", "diff"].map((verb): [string, object] => [`runs.${verb}`, { id }]),
    ["plans.show", { id: plan.id }],
    ["items.show", { id: item.id }],
    ["behaviors.show", { id: behavior.id, project: item.projectId }],
    ["memory.show", { id: fact.id }],
    ["attachments.read", { id: attachment.id }],
    ["chat.messages", { id: chat.id }],
  ];
  return { waiting: waiting.id, reads };
}

mkdirSync(target);
mkdirSync(workspace);
writeFileSync(join(workspace, "notes.txt"), "one\n");
const ports = await openPorts({
  home,
  workspace,
  model,
  tools: [post],
  env: { PATH: process.env.PATH, REEVE_SECRET: secret },
});
const localPrincipal = { ...ports.localPrincipal, id: "owner" };
const reeve = asLocal(await startInstance({ ...ports, localPrincipal }, {}), "library");
const { waiting, reads } = await fill(reeve);
const answers = [];
for (const [action, input] of reads) {
  const [group = "", verb = ""] = action.split(".");
  answers.push({ action, input, result: await Reflect.get(reeve, group)[verb](input) });
}
const { fingerprint } = await reeve.audit.key();
await reeve.system.backup({ file: join(target, "reeve.backup") });
await reeve.close();

writeFileSync(join(target, "expected.json"), `${JSON.stringify({ secret, fingerprint, waiting, answers })}\n`);
execFileSync("tar", [
  "--owner=0",
  "--group=0",
  "--numeric-owner",
  "-czf",
  join(target, "home.tar.gz"),
  "-C",
  home,
  ".",
]);
rmSync(scratch, { recursive: true });
