import { spawn } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { describe, expect, it, onTestFinished } from "vitest";
import { createSandbox } from "../../src/adapters/sandbox/index.ts";
import { hasSandbox } from "../support/programs.ts";
import { scratchFolder } from "../support/scratch.ts";
import { setUp, uniqueSleep, viewOf } from "./harness.ts";

const PATIENCE = { timeout: 30_000 };
const onLinux = process.platform === "linux";

/** A program that uses the sandbox as the built CLI does: from one bundled file. */
function bundle(source: string) {
  const outfile = join(scratchFolder(), "program.cjs");
  const resolveDir = fileURLToPath(new URL("../../src/adapters/sandbox", import.meta.url));
  const contents = `import { createSandbox, enclosingRuns } from "./index.ts";\n${source}`;
  buildSync({ stdin: { contents, resolveDir }, bundle: true, platform: "node", outfile });
  return outfile;
}

describe.each(hasSandbox ? [true, false] : [false])("a command, sandboxed: %s", (sandboxed) => {
  it("gives its exit code, and both streams in order, with no terminal", async () => {
    const { run } = setUp({ sandboxed });
    const line = "echo a; echo b >&2; echo c > /dev/stderr; test -t 0 -o -t 1 || echo d; exit 7";
    expect(await run(line)).toEqual({ exitCode: 7, output: "a\nb\nc\nd\n", blockedHosts: [] });
    expect(await run("no-such-program")).toMatchObject({ exitCode: 127 });
    expect(await run("kill -KILL $$")).toMatchObject({ exitCode: 137, output: "" });
    expect(await run("trap 'kill 0' EXIT; echo done")).toMatchObject({ output: "done\n" });
  });

  it("reads stdin, or leaves it", async () => {
    const { output } = setUp({ sandboxed });
    expect(await output("cat /dev/stdin", { stdin: "é\n" })).toBe("é\n");
    expect(await output("cat")).toBe("");
    expect(await output("echo unread", { stdin: "x".repeat(5_000_000) })).toBe("unread\n");
  });

  it("takes args as data", async () => {
    const { run, output } = setUp({ sandboxed });
    expect(await output("printf '[%s]'\n", { args: ["a b", "$(echo c)", "; d", ""] })).toBe("[a b][$(echo c)][; d][]");
    for (const line of ["true;", "true |", "true &&", "A=1", "echo # note", "echo >", "echo \\"]) {
      await expect(run(line, { args: ["echo", "ran"] }), line).rejects.toThrow("must end in a program");
    }
    await expect(run(`echo ${"x".repeat(200_000)}`)).rejects.toThrow("128 KiB");
  });

  it("gets settings but no keys", async () => {
    const env = {
      LANG: "C",
      OPENAI_API_KEY: "made-up",
      WANTED: "yes",
      PIP_EXTRA_INDEX_URL: "https://me:made@up@a.test/simple https://b.test/x?token=made-up",
      HTTPS_PROXY: "me:made-up@proxy.test:8080",
    };
    const seen = await setUp({ sandboxed, env, passEnv: ["WANTED"] }).output("env");
    expect(seen).not.toContain("made");
    expect(seen.split("\n")).toEqual(
      expect.arrayContaining([
        "LANG=C",
        "WANTED=yes",
        "REEVE_RUN_ID=run-1",
        "PIP_EXTRA_INDEX_URL=https://a.test/simple https://b.test/x",
      ]),
    );
    expect(seen.includes("HTTPS_PROXY=proxy.test:8080")).toBe(!sandboxed);
  });

  it("keeps whole lines from both ends of endless output", async () => {
    const text = await setUp({ sandboxed }).output("seq 1000000 2000000");
    const lines = text.trimEnd().split("\n");
    const marks = lines.filter((line) => !/^\d{7}$/.test(line));
    expect([lines[0], lines.at(-1)]).toEqual(["1000000", "2000000"]);
    expect(marks).toEqual([`[${(1_000_001 - lines.length + 1) * 8} bytes of output left out]`]);
    expect(text.length).toBeLessThan(1_100_000);
  });

  it("stops at its timeout", async () => {
    expect(await setUp({ sandboxed }).run("sleep 100", { timeoutMs: 200 })).toMatchObject({ exitCode: null });
  });

  it("does not start once aborted", async () => {
    const { run, folder } = setUp({ sandboxed });
    await expect(run("touch ran", { signal: AbortSignal.abort(new Error("Paused")) })).rejects.toThrow("Paused");
    expect(existsSync(join(folder, "ran"))).toBe(false);
  });

  it.runIf(onLinux).each(["ends", "is aborted"])("leaves no process when it %s", async (how) => {
    const { run, folder } = setUp({ sandboxed });
    const { sleep, running } = uniqueSleep();
    const abort = new AbortController();
    const line = `${sleep} & (setsid ${sleep} &); until [ -e go ]; do sleep 0.02; done`;
    const result = run(line, { signal: abort.signal }).catch((error) => error);
    await expect.poll(running, PATIENCE).toBe(2);
    if (how === "ends") await run(`touch ${folder}/go`);
    else abort.abort(new Error("Paused"));
    expect(await result).toMatchObject(how === "ends" ? { exitCode: 0 } : { message: "Paused" });
    await expect.poll(running, PATIENCE).toBe(0);
  });

  it.runIf(onLinux)("leaves no process when Reeve is killed", async () => {
    const { sleep, running } = uniqueSleep();
    const folder = scratchFolder();
    const place = sandboxed ? { sandboxed, view: viewOf(folder) } : { sandboxed, cwd: folder };
    const request = {
      runId: "r",
      line: `(setsid ${sleep} &); ${sleep}`,
      args: [],
      place,
      hosts: [],
      timeoutMs: 99_000,
    };
    const program = bundle(`createSandbox({ home: ${JSON.stringify(scratchFolder())}, env: process.env })
      .run({ ...${JSON.stringify(request)}, signal: new AbortController().signal });`);
    const reeve = spawn(process.execPath, [program], { env: { PATH: process.env.PATH, HOME: scratchFolder() } });
    onTestFinished(() => void reeve.kill("SIGKILL"));
    await expect.poll(running, PATIENCE).toBe(2);
    reeve.kill("SIGKILL");
    await expect.poll(running, PATIENCE).toBe(0);
  });

  it.runIf(onLinux)("is known as a run's process, even with the marker unset", async () => {
    const program = bundle("console.log(String(enclosingRuns(process.env)))");
    const line = `env -u REEVE_RUN_ID ${process.execPath} ${program}`;
    expect(await setUp({ sandboxed }).output(line, { view: viewOf(join(program, "..")) })).toMatch(/^run-1\b/);
  });
});

describe.runIf(onLinux)("status", () => {
  it("says how to install a missing bubblewrap", async () => {
    const sandbox = createSandbox({ home: scratchFolder(), env: { PATH: scratchFolder() } });
    const fix = "sudo apt-get install bubblewrap";
    expect(await sandbox.status()).toEqual({ available: false, reason: "bubblewrap is not installed.", fix });
  });

  it("finds out that an installed one does not work, and then runs nothing", async () => {
    const bin = scratchFolder({ bwrap: "#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1" });
    chmodSync(join(bin, "bwrap"), 0o755);
    const { sandbox, run } = setUp({ env: { PATH: `${bin}:${process.env.PATH}` } });
    expect(await sandbox.status()).toMatchObject({
      available: false,
      reason: expect.stringContaining("No permissions"),
    });
    await expect(run("true")).rejects.toThrow("To fix it:");
  });

  it.runIf(hasSandbox)("never takes the sandbox's failure for an exit code", async () => {
    const { sandbox, run, folder } = setUp();
    expect(await sandbox.status()).toEqual({ available: true, name: "bubblewrap" });
    await expect(run("true", { view: viewOf(join(folder, "gone")) })).rejects.toThrow(/could not be started: bwrap/);
  });
});
