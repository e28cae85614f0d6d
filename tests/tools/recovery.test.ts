import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { logFile, temporaryName } from "../../src/adapters/tools/recovery/log.ts";
import type { ToolContext } from "../../src/domain/ports/tool.ts";
import type { WorkspaceSpec } from "../../src/domain/ports/workspace.ts";
import { hasSandbox } from "../support/programs.ts";
import { scratchRepository } from "../support/scratch.ts";
import { toolsOn, WRITABLE } from "./harness.ts";

const NOT_HAPPENED = { outcome: "not_happened" };
const UNKNOWN = { outcome: "unknown" };

async function setUp(mode: WorkspaceSpec["mode"] = "isolated") {
  const tools = await toolsOn(scratchRepository({ a: "a\n", b: "b\n", ".gitignore": "*.flag\n" }), mode);
  let commands = 0;

  /** Starts a command that runs `first` and waits. It can then be told to run `second`, or be cut off. */
  async function midway(first: string, second = ":", context: Partial<ToolContext> = WRITABLE) {
    const flag = (name: string) => `${name}${id}.flag`;
    const id = ++commands;
    const reached = (name: string) =>
      expect.poll(() => existsSync(tools.at(flag(name))), { timeout: 30_000 }).toBe(true);
    const wait = `until [ -e ${flag("go")} ]; do sleep 0.02; done`;
    const command = `${first}; touch ${flag("first")}; ${wait}; ${second}; touch ${flag("second")}; sleep 100`;
    const call = await tools.prepare("run_command", { command }, context);
    const result = call.run().catch((error) => error.message);
    await reached("first");
    return {
      settle: call.settle,
      async goOn() {
        writeFileSync(tools.at(flag("go")), "");
        await reached("second");
      },
      async cutOff() {
        call.abort();
        expect(await result).toBe("Paused");
      },
    };
  }

  /** As if the process had died while it wrote its last entry. */
  function tearLog() {
    const file = logFile(tools.workspace);
    writeFileSync(file, readFileSync(file, "utf8").slice(0, -5));
  }

  const edit = (path: string, old_text: string, new_text: string) =>
    tools.call("edit_file", { path, old_text, new_text });
  return { ...tools, midway, tearLog, edit };
}

describe("settling a file edit", () => {
  const input = { path: "a", old_text: "a", new_text: "aa" };
  const happened = { outcome: "happened", ok: true, output: "Edited a: replaced 1 match on line 1." };

  it("knows one that never began, and one that finished before the file changed again", async () => {
    const { prepare, edit } = await setUp();
    const call = await prepare("edit_file", input);
    expect(await call.settle()).toEqual(NOT_HAPPENED);
    await call.run();
    await edit("a", "aa", "a");
    expect(await call.settle()).toEqual(happened);
  });

  it.each([
    ["aa\n", happened],
    ["a\n", NOT_HAPPENED],
    ["other\n", UNKNOWN],
  ])("judges one that was cut off by the content %j", async (content, settlement) => {
    const { prepare, tearLog, at } = await setUp();
    const call = await prepare("edit_file", input);
    await call.run();
    tearLog();
    writeFileSync(at("a"), content);
    writeFileSync(at(temporaryName("call1")), "");
    expect([await call.settle(), await call.settle()]).toEqual([settlement, settlement]);
    expect(existsSync(at(temporaryName("call1")))).toBe(false);
  });

  it("knows a delete that was cut off after the file went", async () => {
    const { prepare, tearLog } = await setUp();
    const call = await prepare("delete_file", { path: "a" });
    await call.run();
    tearLog();
    expect(await call.settle()).toEqual({ outcome: "happened", ok: true, output: "Deleted a." });
  });
});

describe.runIf(hasSandbox)("settling a command", () => {
  it("gives the result of one that finished", async () => {
    const { prepare } = await setUp();
    const passed = await prepare("run_command", { command: "echo yes" }, WRITABLE);
    const failed = await prepare("run_command", { command: "echo no; false" }, WRITABLE);
    expect(await passed.settle()).toEqual(NOT_HAPPENED);
    await Promise.allSettled([passed.run(), failed.run()]);
    expect(await passed.settle()).toEqual({ outcome: "happened", ok: true, output: { exitCode: 0, output: "yes\n" } });
    expect(await failed.settle()).toEqual({ outcome: "happened", ok: false, output: "Exit code 1\nno" });
  });

  it("rolls back one that was cut off, and keeps earlier work", async () => {
    const { midway, call, read, at } = await setUp();
    await call("run_command", { command: "echo earlier >> a" }, WRITABLE);
    const command = await midway("echo partial >> a; rm b; touch c d; echo d >> .gitignore");
    await command.cutOff();
    expect(await command.settle()).toEqual(NOT_HAPPENED);
    expect([read("a"), read("b"), existsSync(at("c")), existsSync(at("d"))]).toEqual([
      "a\nearlier\n",
      "b\n",
      false,
      false,
    ]);
  });

  it("keeps edits that finished meanwhile, even in a file that it then changed", async () => {
    const { midway, call, edit, read } = await setUp();
    const command = await midway("echo partial >> a", "echo partial >> b");
    await edit("b", "b", "edited");
    await edit("b", "edited", "twice");
    await call("write_file", { path: "c", content: "new" });
    await call("run_command", { command: "cat a" }, WRITABLE);
    await command.goOn();
    await command.cutOff();
    expect(await command.settle()).toEqual(NOT_HAPPENED);
    expect([read("a"), read("b"), read("c")]).toEqual(["a\n", "twice\n", "new"]);
  });

  it("keeps an edit that was cut off with it", async () => {
    const { midway, prepare, tearLog, read } = await setUp();
    const command = await midway("echo partial >> a");
    const write = await prepare("write_file", { path: "b", content: "new" });
    await write.run();
    await command.cutOff();
    tearLog();
    expect([await command.settle(), await write.settle()]).toMatchObject([NOT_HAPPENED, { outcome: "happened" }]);
    expect([read("a"), read("b")]).toEqual(["a\n", "new"]);
  });

  it("keeps what an overlapping command wrote before it began", async () => {
    const { midway, call, read, at } = await setUp();
    const line = "echo kept >> b; until [ -e end.flag ]; do sleep 0.02; done";
    const other = call("run_command", { command: line }, WRITABLE);
    await expect.poll(() => read("b"), { timeout: 30_000 }).toBe("b\nkept\n");
    const command = await midway(":", "echo partial >> a");
    writeFileSync(at("end.flag"), "");
    await other;
    await command.goOn();
    await command.cutOff();
    expect(await command.settle()).toEqual(NOT_HAPPENED);
    expect([read("a"), read("b")]).toEqual(["a\n", "b\nkept\n"]);
  });

  it("rolls back several that were cut off together, once", async () => {
    const { midway, edit, read } = await setUp();
    const first = await midway("echo one >> a");
    const second = await midway("echo two >> a; echo two >> b");
    await Promise.all([first.cutOff(), second.cutOff()]);
    expect(await second.settle()).toEqual(NOT_HAPPENED);
    await edit("b", "b", "later");
    expect(await first.settle()).toEqual(NOT_HAPPENED);
    expect([read("a"), read("b")]).toEqual(["a\n", "later\n"]);
  });

  it("finishes a rollback that was itself cut off", async () => {
    const { midway, workspace, read } = await setUp();
    const command = await midway("echo partial | tee -a a b");
    await command.cutOff();
    const restore = async (snapshot: string) => {
      await workspace.restore(snapshot, ["a"]);
      throw new Error("Killed");
    };
    await expect(command.settle({ workspace: async () => ({ ...workspace, restore }) })).rejects.toThrow("Killed");
    expect(await command.settle()).toEqual(NOT_HAPPENED);
    expect([read("a"), read("b")]).toEqual(["a\n", "b\n"]);
  });

  it.each([
    ["an edit was built on its change", "edit_file", { path: "a", old_text: "partial", new_text: "mixed" }, "mixed"],
    ["files changed while another command ran too", "run_command", { command: "echo whose >> a" }, "partial\nwhose"],
  ])("is in doubt, and changes nothing, if %s", async (_, name, input, ending) => {
    const { midway, call, read } = await setUp();
    const command = await midway("echo partial >> a");
    await call(name, input, WRITABLE);
    await command.cutOff();
    expect([await command.settle(), await command.settle()]).toEqual([UNKNOWN, UNKNOWN]);
    expect(read("a")).toBe(`a\n${ending}\n`);
  });

  it.each([
    ["had hosts", "isolated", { hosts: ["a.test"] }],
    ["had no sandbox", "isolated", { sandboxed: false }],
    ["ran in the user's files", "direct", {}],
  ] as const)("is in doubt if it %s", async (_, mode, permit) => {
    const { midway, read } = await setUp(mode);
    const command = await midway("echo partial >> a", ":", { permit: { ...WRITABLE.permit, ...permit } });
    await command.cutOff();
    expect([await command.settle(), read("a")]).toEqual([UNKNOWN, "a\npartial\n"]);
  });
});
