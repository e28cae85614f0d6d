// Installs the last commit as users do, with the Node and npm on the PATH, and uses it. It needs a registry.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { type ChatAnswer, type ChatRequest, startModelServer } from "../support/model-server.ts";
import { git, scratchFolder, scratchRepository } from "../support/scratch.ts";
import { compileAndRun, output, PROGRAM_PRINTS, ROOT } from "./support.ts";

const MAX_MB = 150;
const FILES = {
  "package.json": '{ "scripts": { "test": "node test.js" } }',
  "src/sum.js": "exports.sum = (a, b) => a - b;\n",
  "test.js": 'require("node:assert").equal(require("./src/sum.js").sum(1, 2), 3);\n',
};
// A rule that matches makes the run load Cedar, as the search makes it start ripgrep.
const HOME = { "config.yaml": "policy:\n  allow:\n    - search_files\n" };
const PLAN = {
  summary: "Fix sum",
  tasks: [{ id: "fix", goal: "Make sum add" }],
  grant: { write: ["src/**"] },
  checks: ["npm test"],
};
const calling = (name: string, args: object): ChatAnswer => ({ calls: [{ name, args }] });
const PLANNING = [calling("search_files", { pattern: "a - b" }), calling("submit_plan", PLAN)];
const EXECUTING = [
  calling("edit_file", { path: "src/sum.js", old_text: "a - b", new_text: "a + b" }),
  { text: "Done." },
];

// What `npm run` adds would have the inner npm act for this checkout, and find its programs.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_better)|NODE_ENV$)/.test(name)),
  ),
  PATH: process.env.PATH?.split(":")
    .filter((folder) => !folder.endsWith("node_modules/.bin"))
    .join(":"),
};
const npm = (cwd: string, ...args: string[]) => output(cwd, ["npm", ...args], { env });

async function runsTheMainJob(bin: string) {
  const model = await startModelServer(({ messages, tools }: ChatRequest) => {
    const script = tools?.some((tool) => tool.function.name === "submit_plan") ? PLANNING : EXECUTING;
    return script[messages.filter(({ role }) => role === "assistant").length];
  });
  const workspace = scratchRepository(FILES);
  const own = {
    PATH: env.PATH,
    REEVE_HOME: scratchFolder(HOME),
    REEVE_MODEL: "compatible/x",
    REEVE_MODEL_URL: model.url,
  };
  const reeve = async (code: number, ...args: string[]) =>
    JSON.parse(await output(workspace, [bin, ...args, "--json"], { env: own, code }));

  const plan = await reeve(3, "run", "Make the failing test pass");
  expect(model.requests[1]?.messages.at(-1)?.content).toContain("src/sum.js");
  const run = await reeve(0, "plans", "approve", plan.id, "--start");
  expect(run).toMatchObject({ status: "completed", verified: true });
  await reeve(0, "runs", "apply", run.id);
  expect(readFileSync(join(workspace, "src/sum.js"), "utf8")).toContain("a + b");
  await reeve(0, "runs", "receipt", run.id, "--file", "receipt.json");
  expect(await reeve(0, "verify", "receipt.json")).toMatchObject({ status: "sound" });
}

async function servesTheConsole(bin: string) {
  const server = spawn(bin, ["serve", "--port", "0", "--json"], {
    cwd: scratchFolder(),
    env: { PATH: env.PATH, REEVE_HOME: scratchFolder() },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void server.kill("SIGKILL"));
  const exit = once(server, "exit");
  const [said] = await Promise.race([once(server.stdout, "data"), exit]);
  const { url } = JSON.parse(String(said));
  const page = await (await fetch(url, { headers: { accept: "text/html" } })).text();
  const assets = [...page.matchAll(/(?:src|href)="(\/assets\/[^"]+\.(js|css))"/g)];
  expect(assets.map(([, , kind]) => kind)).toEqual(expect.arrayContaining(["js", "css"]));
  for (const [, path, kind] of assets) {
    const { headers } = await fetch(`${url}${path}`);
    expect(headers.get("content-type")).toContain(kind === "js" ? "javascript" : "css");
  }
  server.kill("SIGTERM");
  expect((await exit)[0]).toBe(0);
}

async function install(...args: string[]) {
  const project = scratchFolder({ "package.json": '{ "private": true }' });
  await npm(project, "install", ...args);
  const megabytes = (Number.parseInt(await output(project, ["du", "-sk", "node_modules"]), 10) * 1024) / 1e6;
  const versions = `Node ${process.version}, npm ${(await npm(project, "--version")).trim()}`;
  console.log(`${versions}: ${megabytes.toFixed(1)} MB installed`);
  expect(megabytes).toBeLessThan(MAX_MB);

  const bin = join(project, "node_modules/.bin/reeve");
  await runsTheMainJob(bin);
  await servesTheConsole(bin);
  expect(await compileAndRun(project)).toBe(PROGRAM_PRINTS);
}

/** Packing builds, which must not touch this checkout's dist/. */
function cloned() {
  const clone = scratchFolder();
  git(clone, "clone", "-q", ROOT, ".");
  return clone;
}

test("from a tarball", async () => {
  const clone = cloned();
  await npm(clone, "ci", "--ignore-scripts");
  await install(join(clone, (await npm(clone, "pack", "--silent")).trim()));
});

test("from a git URL", async () => {
  await install("--allow-git=root", `git+${pathToFileURL(cloned())}`);
});
