import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Reeve } from "../../src/index.ts";
import { query } from "../support/postgres.ts";
import { hasPostgres, hasSandbox } from "../support/programs.ts";
import { ask, byTurn, call, execute, openReeve, resultsSeen, settled, start, until } from "../support/reeve.ts";
import { git, scratchRepository, writeFiles } from "../support/scratch.ts";
import { machine, useCluster } from "./machines.ts";

const add = (line: string) => call("edit_file", { path: "a.txt", old_text: "end", new_text: `${line}\nend` });
const files = { "a.txt": "top\n1\n2\n3\n4\nend\n", "old.txt": "old\n" };
const added = async (reeve: Reeve, id: string) => {
  const { diff, outsideDiff } = await reeve.runs.diff({ id });
  return (diff + outsideDiff).match(/^[+-]\w.*/gm);
};

/** Whoever approves a call takes the run up, and so moves it to their machine. */
async function approveOn({ reeve }: { reeve: Reeve }, id: string) {
  const [entry] = await reeve.inbox.list({ run: id });
  await reeve.inbox.approve({ id: entry.id });
  return reeve.runs.wait({ id });
}

test("on SQLite nothing is stored for moving", async () => {
  const { reeve } = await openReeve();
  const { id } = await execute(reeve, [{ id: "a", tool: "write_file", params: { path: "b.txt", content: "b" } }]);
  expect((await reeve.runs.events({ id })).filter((event) => event.type === "copy:open" || "copy" in event)).toEqual(
    [],
  );
});

describe.runIf(hasPostgres)("a run on two machines", () => {
  const database = useCluster();

  async function pair(options: Parameters<typeof machine>[1]) {
    const url = await database();
    const one = await machine(url, { files, ...options });
    return { url, one, two: await machine(url, { ...options, workspace: one.workspace }) };
  }

  test("goes there and back with its changes, which any machine can show and apply", async () => {
    const script = byTurn(add("first"), call("delete_file", { path: "old.txt" }), add("second"), add("third"));
    const { url, one, two } = await pair({ script });
    const { id } = await ask(one.reeve);
    await approveOn(one, id);
    expect(await added(two.reeve, id)).toEqual(["+first"]);
    await approveOn(two, id);
    await approveOn(two, id);
    expect(await added(one.reeve, id)).toEqual(["+first", "+second", "-old"]);
    expect((await approveOn(one, id)).status).toBe("completed");

    const { reeve } = await machine(url);
    renameSync(one.workspace, `${one.workspace}-away`);
    const patch = await reeve.runs
      .patch({ id, all: true })
      .finally(() => renameSync(`${one.workspace}-away`, one.workspace));
    expect(Buffer.from(patch.base64, "base64").toString()).toContain("+third");
    await reeve.runs.apply({ id, all: true, output: "local_sync" });
    expect([one.read("a.txt"), one.read("old.txt")]).toEqual(["top\n1\n2\n3\n4\nfirst\nsecond\nthird\nend\n", null]);
    expect((await reeve.audit.verify({})).ok).toBe(true);
  });

  test("a git URL is cloned again at the commit that the run started from", async () => {
    const origin = scratchRepository(files);
    const { one, two } = await pair({
      script: byTurn(add("first"), add("second"), call("read_file", { path: "a.txt" })),
    });
    const { id } = await ask(one.reeve, "Do the work", { source: `file://${origin}` });
    await approveOn(one, id);
    writeFiles(origin, { "a.txt": "rewritten\n" });
    git(origin, "commit", "-qam", "Move on");
    expect((await approveOn(two, id)).status).toBe("completed");
    expect(JSON.stringify(resultsSeen(two.model).at(-1))).toMatch(/top.*first.*second/);
  });

  test("waits while the folder is missing or its files do not merge, and loses no edit", async () => {
    const { one, two } = await pair({ script: byTurn(add("first"), add("second")), onError: () => {} });
    const { id } = await ask(one.reeve);
    await approveOn(one, id);
    renameSync(one.workspace, `${one.workspace}-away`);
    const missing = await approveOn(two, id).finally(() => renameSync(`${one.workspace}-away`, one.workspace));
    expect(missing).toMatchObject({ status: "paused", failure: { message: expect.stringContaining("is not there") } });

    writeFiles(one.workspace, { "a.txt": "top\n1\n2\n3\n4\nmine\nend\n" });
    expect(await settled(two.reeve, two.reeve.runs.resume({ id }))).toMatchObject({
      status: "paused",
      failure: { kind: "workspace", message: expect.stringContaining("a.txt: both changed the same lines") },
    });

    writeFiles(one.workspace, { "a.txt": "my top\n1\n2\n3\n4\nend\n" });
    expect((await settled(two.reeve, two.reeve.runs.resume({ id }))).status).toBe("completed");
    expect(await added(one.reeve, id)).toEqual(["+first", "+second"]);
  });

  test("a stored file that was altered does not reach a rebuilt copy", async () => {
    const { url, one, two } = await pair({ script: byTurn(add("first"), add("second")) });
    const { id } = await ask(one.reeve);
    await approveOn(one, id);
    await query(url, "update reeve.blobs set bytes = 'forged' where bytes like 'top%first%'");
    expect(await approveOn(two, id)).toMatchObject({
      status: "paused",
      failure: { message: expect.stringContaining("has been altered") },
    });
  });

  test.each([
    ["update reeve.blobs set bytes = 'forged' where bytes like 'top%first%'", "the stored copy of a.txt is changed"],
    [`delete from reeve.blobs where bytes like '{"head"%'`, "the saved state of its working copy is missing"],
  ])("the audit finds damage to what was stored in mid-run: %s", async (damage, message) => {
    const { url, one } = await pair({ script: byTurn(add("first"), add("second")) });
    const { id } = await ask(one.reeve);
    await approveOn(one, id);
    expect((await one.reeve.audit.verify({})).ok).toBe(true);
    await query(url, damage);
    expect((await one.reeve.audit.verify({})).faults).toMatchObject([{ stream: id, message }]);
  });

  test("a save that the database refuses for a while is made in the end, so the run can move", async () => {
    const { url, one, two } = await pair({ script: byTurn(add("first"), add("second")) });
    await query(
      url,
      `create sequence reeve.tries;
      create function reeve.refuse() returns trigger language plpgsql as
        $$ begin if nextval('reeve.tries') <= 2 then raise disk_full; end if; return new; end $$;
      create trigger refuse before insert on reeve.blobs for each row
        when (new.bytes like 'top%first%') execute function reeve.refuse()`,
    );
    const { id } = await ask(one.reeve);
    await approveOn(one, id);
    expect((await approveOn(two, id)).status).toBe("completed");
    expect(await added(two.reeve, id)).toEqual(["+first", "+second"]);
  });

  test("changes in place can be undone whole, wherever they were made from", async () => {
    const { one, two } = await pair({ script: byTurn(add("first"), add("second")) });
    const { id } = await ask(one.reeve, "Do the work", { mode: "direct" });
    await approveOn(one, id);
    expect((await approveOn(two, id)).status).toBe("completed");
    expect(await added(one.reeve, id)).toEqual(["+first", "+second"]);
    await one.reeve.runs.undo({ id });
    expect(one.read("a.txt")).toBe(files["a.txt"]);
  });

  test("another pass on another machine builds on the finished changes", async () => {
    const { one, two } = await pair({ script: byTurn(add("first"), "Done.", add("second")) });
    const { id } = await ask(one.reeve);
    await approveOn(one, id);
    await settled(two.reeve, two.reeve.runs.revise({ id, feedback: "Add another" }));
    expect((await approveOn(two, id)).status).toBe("completed");
    expect(await added(one.reeve, id)).toEqual(["+first", "+second"]);
  });

  describe.runIf(hasSandbox)("with a command cut off", () => {
    // It waits for a file that only a copy made later has.
    const command = "cat installed >> a.txt; until test -e go; do sleep 0.05; done";
    const config = { workspace: { setup: ["echo ready > installed"] } };

    async function cutOff(params: object, grant: object = {}) {
      const { one, two } = await pair({ files: { "a.txt": "", ".gitignore": "installed\n" }, config });
      const tasks = [
        { id: "edit", tool: "write_file", params: { path: "b.txt", content: "kept\n" } },
        { id: "build", tool: "run_command", params: { command, writable: true, ...params }, dependencies: ["edit"] },
      ];
      const { id } = await start(one.reeve, tasks, { grant: { write: ["*.txt"], commands: [command], ...grant } });
      const begun = join(one.home, "copies", id, "isolated/tree/a.txt");
      await until(() => existsSync(begun) && readFileSync(begun, "utf8") === "ready\n");
      await one.reeve.close();
      writeFiles(one.workspace, { go: "" });
      return { reeve: two.reeve, run: await two.reeve.runs.wait({ id }) };
    }

    test("a sandboxed one is redone from the stored state, after the setup commands", async () => {
      const { reeve, run } = await cutOff({});
      expect(run.status).toBe("completed");
      expect(await added(reeve, run.id)).toEqual(["+ready", "+kept"]);
    });

    test("one that had the network is in doubt", async () => {
      const { reeve, run } = await cutOff({ hosts: ["service.test"] }, { hosts: ["service.test"] });
      expect(await reeve.inbox.list({ run: run.id })).toMatchObject([
        { kind: "in_doubt", reason: expect.stringContaining("on another machine") },
      ]);
    });
  });
});
