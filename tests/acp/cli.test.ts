import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { userConfigSchema } from "../../src/domain/settings.ts";
import { BIN, openCli } from "../support/cli.ts";
import { hasSandbox } from "../support/programs.ts";
import { bareEnv, until } from "../support/reeve.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { AGENT, type AgentScript, doing, entryFor, planned, processesWith } from "./harness.ts";

const PAGE = readFileSync(join(import.meta.dirname, "../../docs/outside-agents.md"), "utf8");
const blockOf = (language: string) => String(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s").exec(PAGE)?.[1]);

/** The CLI on a machine where `opencode` is the scripted agent, and the config names a program that is missing. */
function machineWith(script: AgentScript) {
  const mark = `scripted-${randomUUID()}`;
  const bin = scratchFolder();
  const programs = { opencode: `'${AGENT}' ${mark}`, reeve: `'${BIN}' "$@"` };
  for (const [name, args] of Object.entries(programs)) {
    writeFiles(bin, { [name]: `#!/bin/sh\nexec '${process.execPath}' ${args}\n` });
    chmodSync(join(bin, name), 0o755);
  }
  const cli = openCli(undefined, { PATH: `${bin}:${bareEnv.PATH}`, HOME: scratchFolder() });
  const { command: _, ...opencode } = entryFor(script, mark);
  const claude = { command: ["absent-acp-adapter"] };
  writeFiles(cli.home, { "config.yaml": JSON.stringify({ outsideAgents: { opencode, claude } }) });
  return { ...cli, bin, running: () => processesWith(mark), working: () => processesWith(`${mark}-2`) };
}

describe.skipIf(!hasSandbox)("outside agents on the command line", () => {
  test("the manual's example runs, and the timeline marks each call", async () => {
    const plan = { summary: "Two", tasks: [{ id: "fix", goal: "Write two" }], grant: { write: ["a.txt"] } };
    const cli = machineWith({
      rules: [
        { when: "You plan work", steps: [planned(plan)] },
        { steps: [{ run: "cat a.txt", how: "report" }, { write: "a.txt", text: "two\n" }, { say: "Done." }] },
      ],
    });
    const options = { cwd: cli.workspace, env: cli.env };
    const ran = await promisify(execFile)("bash", ["-c", blockOf("bash")], options).catch((error) => error);
    expect([ran.code, ran.stdout]).toEqual([3, expect.stringContaining(`opencode at ${cli.bin}/opencode`)]);

    const [{ id }] = (await cli.json("plans", "list")).value;
    const { stderr } = await cli.run("plans", "approve", id, "--start");
    expect(stderr).toMatch(/run_command cat a\.txt \(reported\).*write_file a\.txt \(asked\)/s);
    await cli.run("runs", "apply", (await cli.json("plans", "show", id)).value.runId);
    expect(cli.read("a.txt")).toBe("two\n");
    expect((await cli.run("doctor")).code).toBe(0);
    expect(userConfigSchema.parse(parse(blockOf("yaml"))).outsideAgents).toHaveProperty("mine");
  });

  test("init finds what is installed, and says what is missing", async () => {
    const cli = machineWith(doing());
    const { stdout } = await cli.run("init");
    expect(stdout).toContain("claude needs absent-acp-adapter, which is not on PATH.");
    expect(stdout).toContain("reeve agents update engineer --outside opencode --publish");
    expect((await cli.json("agents", "show", "engineer")).value.outside).toBeUndefined();
  });

  test("when Reeve is killed the agent ends too, and the call that was cut off is not made again", async () => {
    const command = "bash -c 'echo once >> a.txt; exec -a MARK-$((1 + 1)) sleep 600'";
    const cli = machineWith({
      rules: [
        { when: "It was cut off", steps: [{ say: "It is there." }] },
        { steps: [{ daemon: "MARK" }, { run: command }] },
      ],
    });
    await cli.run("agents", "update", "engineer", "--outside", "opencode", "--publish");
    const plan = {
      summary: "Add",
      tasks: [{ id: "add", goal: "Add a line" }],
      grant: { write: ["a.txt"], commands: ["bash"] },
    };
    writeFiles(cli.home, { "plan.json": JSON.stringify(plan) });
    const { id } = (await cli.json("plan", "--file", join(cli.home, "plan.json"))).value;
    const { child, done } = cli.begin("plans", "approve", id, "--start");
    await until(() => cli.working().length > 0);
    child.kill("SIGKILL");
    await done;
    await until(() => cli.running().length === 0);

    const [run] = (await cli.json("runs", "list")).value;
    expect((await cli.json("runs", "resume", run.id)).value).toMatchObject({
      status: "completed",
      answer: "It is there.",
    });
    await cli.run("runs", "apply", run.id);
    expect(cli.read("a.txt")).toBe("one\nonce\n");
  });
});
