import { createRequire } from "node:module";
import { expect, onTestFinished, test, vi } from "vitest";
import { ask, openReeve, probe, start } from "../support/reeve.ts";

const driver = Number(process.versions.napi) >= 10 ? "better-sqlite3" : "better-sqlite3-node20";

/** Makes SQLite fail so many of its next reads of a table. */
function failReads(table: string, times: number) {
  const database = new (createRequire(import.meta.url)(driver))(":memory:");
  const statements = Object.getPrototypeOf(database.prepare("select 1"));
  database.close();
  const { all } = statements;
  let left = times;
  const spy = vi.spyOn(statements, "all").mockImplementation(function (this: { source: string }, ...args) {
    if (this.source.includes(`from "${table}"`) && left-- > 0)
      throw Object.assign(new Error("disk I/O error"), { code: "SQLITE_IOERR_READ" });
    return all.apply(this, args);
  });
  onTestFinished(() => spy.mockRestore());
  return () => left;
}

test("while SQLite cannot read policies, a call waits, and is not refused", async () => {
  const step = probe("step", "write", ["a"]);
  const { reeve } = await openReeve({ tools: [step.tool] });
  const { id } = await start(reeve, [step.task("a"), step.task("b", "a")]);
  await step.reached("a");
  const left = failReads("policies", 2);
  step.release("a");
  expect([(await reeve.runs.wait({ id })).status, step.calls]).toEqual(["completed", ["a", "b"]]);
  expect(left()).toBeLessThan(0);
});

test.each([
  ["an agent is briefed", "agents"],
  ["a result is stored", "search_documents"],
])("while SQLite fails as %s, the run waits, and does not fail", async (_, table) => {
  const { reeve } = await openReeve({ script: ["Done."] });
  const left = failReads(table, 2);
  expect(await ask(reeve)).toMatchObject({ status: "completed", answer: "Done." });
  expect(left()).toBeLessThan(0);
});
