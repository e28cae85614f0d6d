import { existsSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { serve } from "../sandbox/harness.ts";
import { hasSandbox } from "../support/programs.ts";
import { scratchFolder, scratchRepository } from "../support/scratch.ts";
import { toolsOn, WRITABLE } from "./harness.ts";

describe.runIf(hasSandbox)("run_command", () => {
  it("returns output, or throws it after the cause", async () => {
    const { call } = await toolsOn(scratchFolder({ a: "file\n" }));
    const input = { command: "cat", args: ["a", "-"], stdin: "piped" };
    expect(await call("run_command", input)).toEqual({ exitCode: 0, output: "file\npiped" });
    await expect(call("run_command", { command: "echo no; exit 3" })).rejects.toThrow(/^Exit code 3\nno$/);
    const slow = { command: "sleep 100", timeout_seconds: 0.2 };
    await expect(call("run_command", slow)).rejects.toThrow(/^Timed out after 0.2 seconds$/);
  });

  it("obeys the permit, not its arguments, and says how to ask", async () => {
    const { call, read, workspace } = await toolsOn(scratchFolder({ a: "old" }));
    const command = "echo new > a";
    await expect(call("run_command", { command, writable: true })).rejects.toThrow(/\n\[.*"writable": true\.\]$/);
    expect([read("a"), existsSync(`${workspace.stateDir}/calls-isolated.jsonl`)]).toEqual(["old", false]);
    await call("run_command", { command }, WRITABLE);
    expect(read("a")).toBe("new\n");
  });

  it("names the hosts to ask for", async () => {
    const port = await serve((_, response) => response.end());
    const { call } = await toolsOn(scratchFolder());
    const proxy = "exec 5<>/dev/tcp/127.0.0.1/${HTTP_PROXY##*:}";
    const command = `${proxy}; printf 'CONNECT 127.0.0.1:${port} HTTP/1.1\\r\\n\\r\\n' >&5; grep ' 200 ' <&5`;
    const permit = { writable: false, hosts: ["a.test"], sandboxed: true };
    await expect(call("run_command", { command }, { permit })).rejects.toThrow(`"hosts": ["127.0.0.1:${port}"]`);
  });

  it.each(["isolated", "read_only"] as const)("has git and dependencies, but no secret file (%s)", async (mode) => {
    const files = {
      ".gitignore": "node_modules\n.env",
      ".env": "made-up",
      "node_modules/dep/index.js": "console.log('dep')",
    };
    const { call } = await toolsOn(scratchRepository(files), mode);
    const command = `git log --format=%s; git status --short; ${process.execPath} -e 'require("dep")'; ! grep -s . .env`;
    expect(await call("run_command", { command })).toEqual({ exitCode: 0, output: "Start\ndep\n" });
  });
});
