import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSandbox } from "../../src/adapters/sandbox/index.ts";
import { hasSandbox } from "../support/programs.ts";
import { git, scratchFolder, scratchRepository, writeFiles } from "../support/scratch.ts";
import { contentsOf, fingerprint, openRun, read } from "./setup.ts";

type Run = Awaited<ReturnType<typeof openRun>>;

async function sh({ home, workspace }: Run, line: string, { writable = true, sandboxed = true } = {}) {
  const view = await workspace.commandView({ writable, sandboxed });
  const place = sandboxed ? { sandboxed, view } : { sandboxed, cwd: workspace.root };
  const request = {
    runId: "run_1",
    line,
    args: [],
    hosts: [],
    timeoutMs: 30_000,
    signal: new AbortController().signal,
  };
  return (await createSandbox({ home, env: process.env }).run({ ...request, place })).output;
}

const MODES = hasSandbox ? [true, false, true] : [false];

test("a monorepo's links lead to the copy, and its dependencies are private", async () => {
  const user = scratchRepository({
    ".gitignore": "node_modules/\n",
    "package.json": JSON.stringify({ workspaces: ["packages/*"] }),
    "packages/lib/package.json": JSON.stringify({ name: "lib", version: "1.0.0" }),
    "packages/lib/index.js": "module.exports = 'old'",
  });
  execFileSync("npm", ["install", "--offline", "--no-audit", "--no-fund"], { cwd: user });
  symlinkSync(join(user, "packages/lib"), join(user, "node_modules/absolute"));
  const store = scratchFolder({ "dep.js": "1" });
  symlinkSync(store, join(user, "packages/lib/node_modules"));
  const untouched = [fingerprint(user), fingerprint(store)];
  const run = await openRun(user);
  expect(readdirSync(join(run.root, "node_modules"))).toEqual([]);
  expect(await run.workspace.locate("packages/lib/node_modules/dep.js", "read")).toBe(join(store, "dep.js"));
  expect((await run.workspace.resolve("node_modules/lib/index.js")).path).toBe("packages/lib/index.js");

  writeFiles(run.root, { "packages/lib/index.js": "module.exports = 'new'" });
  const line = `node -p "require('lib') + require('absolute')"`;
  if (hasSandbox) expect(await sh(run, line, { writable: false })).toBe("newnew\n");
  for (const sandboxed of MODES) {
    expect(await sh(run, `echo 2 > packages/lib/node_modules/dep.js; ${line}`, { sandboxed })).toBe("newnew\n");
  }
  expect(await run.changedPaths()).toEqual(["packages/lib/index.js"]);
  expect([fingerprint(user), fingerprint(store)]).toEqual(untouched);
});

test.skipIf(spawnSync("python3", ["-V"]).status !== 0)("an editable install leads to the copy", async () => {
  const user = scratchRepository({ ".gitignore": "env/\n__pycache__/\n", "src/app.py": "NAME = 'old'" });
  execFileSync("python3", ["-m", "venv", "--without-pip", join(user, "env")]);
  const [version] = readdirSync(join(user, "env/lib"));
  writeFiles(user, {
    [`env/lib/${version}/site-packages/__editable__.app.pth`]: `${user}/src\n`,
    "env/bin/app": `#!${user}/env/bin/python\nimport app; print(app.NAME)\n`,
  });
  execFileSync("chmod", ["+x", join(user, "env/bin/app")]);
  const untouched = fingerprint(user);
  const run = await openRun(user);
  writeFiles(run.root, { "src/app.py": "NAME = 'new'" });
  for (const sandboxed of MODES) expect(await sh(run, ". env/bin/activate; app", { sandboxed })).toBe("new\n");
  expect(fingerprint(user)).toEqual(untouched);
});

test("settings bring ignored files in, and other secrets are masked", async () => {
  const ignored = { "build/gen/a.js": "a", "build/other.js": "", ".env": "", ".env.test": "t", "build/gen/k.pem": "" };
  const user = scratchRepository({ ".gitignore": "build/\n.env*\n", "tls.key": "", ...ignored });
  const { root, workspace } = await openRun(user, { copy: ["build/gen"], visibleSecrets: [".env.test"] });
  for (const writable of [false, true]) {
    const { masked } = await workspace.commandView({ writable, sandboxed: true });
    expect(masked).toEqual([join(user, "build/gen/k.pem"), join(user, "tls.key")]);
  }
  expect(Object.keys(contentsOf(root))).toEqual([
    ".env.test",
    ".gitignore",
    "build/gen/a.js",
    "build/gen/k.pem",
    "tls.key",
  ]);
});

test("a tracked file in an ignored dependency folder is still the project's", async () => {
  const user = scratchRepository({ ".gitignore": "vendor/\n", "vendor/patched.php": "1", "vendor/dep.php": "d" });
  git(user, "add", "-f", "vendor/patched.php");
  const run = await openRun(user);
  expect(await sh(run, "cat vendor/dep.php; echo 2 | tee vendor/* >/dev/null", { sandboxed: false })).toBe("d");
  expect(await run.changedPaths()).toEqual(["vendor/patched.php"]);
});

describe.skipIf(!hasSandbox)("in the sandbox", () => {
  test.each(["read_only", "isolated"] as const)("git works in a linked worktree in %s mode", async (mode) => {
    const linked = join(scratchFolder(), "linked");
    git(scratchRepository({ "a.txt": "1" }), "worktree", "add", "-q", linked);
    const run = await openRun(linked, { mode });
    expect(await sh(run, "git status -sb; git log --format=%s", { writable: false })).toBe("## linked\nStart\n");
  });

  test("Reeve's folder inside the source stays out of sight", async () => {
    const user = scratchRepository({ "data/key": "secret" });
    const run = await openRun(user, { mode: "read_only", home: join(user, "data") });
    expect(await sh(run, "ls -A data", { writable: false })).toBe("");
  });

  test.each(["read_only", "isolated", "direct", "baseline"] as const)(
    "git reads but cannot write in %s mode",
    async (mode) => {
      const user = scratchRepository({ "a.txt": "1\n", ".gitignore": ".env\n", ".env": "hunter2" });
      git(user, "remote", "add", "origin", "https://me:hunter2@example.com/r.git");
      writeFiles(user, { "a.txt": "2\n" });
      mkdirSync(join(user, "node_modules"));
      const run = await openRun(user, { mode });
      const options = { writable: mode !== "read_only" };
      expect(await sh(run, "git status --short; git log --format=%s", options)).toBe(" M a.txt\nStart\n");
      const attempt = "cat .git/config .env; touch .git/x; mkdir -p .reeve; touch .reeve/x";
      expect(await sh(run, attempt, options)).not.toContain("hunter2");
      expect(existsSync(join(run.root, ".git/x"))).toBe(false);
      await run.workspaces.remove("run_1");
      expect([existsSync(join(user, ".reeve")), read(user, "a.txt")]).toEqual([false, "2\n"]);
    },
  );
});
