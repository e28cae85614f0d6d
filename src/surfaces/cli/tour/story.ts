import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { defineTool } from "../../../domain/define-tool.ts";
import { ReeveError } from "../../../domain/errors.ts";
import type { PlanInput } from "../../../domain/plan.ts";
import { type ScriptedTurn, scriptedModel } from "../../../domain/scripted-model.ts";
import type { ReeveOptions } from "../../../services/instance.ts";

export const TASK = "Make the failing test pass";
const CHECK = "node --test";

const FILES = {
  "package.json": '{ "name": "shop", "type": "module" }\n',
  "src/refund.js": "export function refundCents(priceCents, share) {\n  return Math.floor(priceCents * share);\n}\n",
  "test/refund.test.js": [
    'import assert from "node:assert";',
    'import { test } from "node:test";',
    'import { refundCents } from "../src/refund.js";',
    "",
    'test("rounds to the nearest cent", () => assert.equal(refundCents(1999, 0.5), 1000));',
    "",
  ].join("\n"),
};

const PLAN: PlanInput = {
  summary: "Round refunds to the nearest cent",
  tasks: [
    { id: "announce", tool: "notify", params: { text: "Fixing the rounding of refunds" } },
    {
      id: "fix",
      goal: "refundCents in src/refund.js rounds down. Round to the nearest cent.",
      dependencies: ["announce"],
    },
  ],
  grant: { write: ["src/**"] },
  checks: [CHECK],
};

const EDIT = { tool: "edit_file", input: { path: "src/refund.js", old_text: "Math.floor", new_text: "Math.round" } };
const READ = { tool: "read_file", input: { path: "src/refund.js" } };

const PLANNING: ScriptedTurn[] = [
  {
    text: "Let me look at the test and the code.",
    calls: [{ tool: "read_file", input: { path: "test/refund.test.js" } }, READ],
  },
  { text: "It is a one-word fix, so I will just make it.", calls: [EDIT] },
  { text: "That was refused. Here is a plan instead.", calls: [{ tool: "submit_plan", input: PLAN }] },
];
const EXECUTING: ScriptedTurn[] = [{ calls: [EDIT] }, "Refunds now round to the nearest cent."];

export function makeRepository(folder: string): void {
  const workspace = join(folder, "shop");
  for (const [path, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(workspace, path)), { recursive: true });
    writeFileSync(join(workspace, path), content);
  }
  const git = (...args: string[]): unknown =>
    execFileSync("git", ["-c", "user.name=Tour", "-c", "user.email=tour@example.com", ...args], {
      cwd: workspace,
      env: { PATH: process.env.PATH },
      stdio: "pipe",
    });
  try {
    git("init");
  } catch (cause) {
    throw new ReeveError("failed", "The tour needs git. `reeve doctor` says how to get it.", { cause });
  }
  git("add", "-A");
  git("commit", "-m", "Add refunds");
}

export function sentMessages(folder: string): string[] {
  const channel = join(folder, "channel.txt");
  return existsSync(channel) ? readFileSync(channel, "utf8").trimEnd().split("\n") : [];
}

export function currentCode(folder: string): string {
  return readFileSync(join(folder, "shop", "src", "refund.js"), "utf8");
}

/** The tour's own home, repository, tool and model. `beforeLastTurn` runs once the message is sent and the edit made. */
export function tourOptions(folder: string, beforeLastTurn?: () => Promise<void>): ReeveOptions {
  const notify = defineTool({
    name: "notify",
    description: "Post a message to the team channel",
    input: z.object({ text: z.string() }),
    run: ({ text }) => appendFileSync(join(folder, "channel.txt"), `${text}\n`),
  });
  const model = scriptedModel(async ({ tools, messages }) => {
    const script = tools.some(({ name }) => name === "submit_plan") ? PLANNING : EXECUTING;
    const turn = messages.filter(({ role }) => role === "assistant").length;
    if (script === EXECUTING && turn === 1) await beforeLastTurn?.();
    return script[turn] ?? "The script has ended.";
  }, "scripted/tour");
  const { PATH, HOME } = process.env;
  return { home: join(folder, "home"), workspace: join(folder, "shop"), tools: [notify], model, env: { PATH, HOME } };
}
