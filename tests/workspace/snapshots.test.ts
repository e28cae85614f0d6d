import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, scratchRepository, writeFiles } from "../support/scratch.ts";
import { contentsOf, openRun, read } from "./setup.ts";

test("snapshots are equal for equal contents, and restore never follows a link", async () => {
  const { root, workspace } = await openRun(scratchRepository({ "a.txt": "1", "dir/b.txt": "b" }));
  const first = await workspace.snapshot();
  const outside = scratchFolder({ "b.txt": "outside" });
  writeFiles(root, { "a.txt": "2", "new/c.txt": "c" });
  rmSync(join(root, "dir"), { recursive: true });
  symlinkSync(outside, join(root, "dir"));
  const [second = "", ...others] = await Promise.all([1, 2, 3].map(() => workspace.snapshot()));
  expect(others).toEqual([second, second]);
  expect(await workspace.changedBetween(first, second)).toEqual(["a.txt", "dir", "dir/b.txt", "new/c.txt"]);
  await workspace.restore(first, ["a.txt", "dir/b.txt", "new/c.txt"]);
  expect(await workspace.snapshot()).toBe(first);
  expect(contentsOf(outside)).toEqual({ "b.txt": "outside" });
});

test.each(["isolated", "direct"] as const)("ignore rules neither hide nor invent changes in %s mode", async (mode) => {
  const user = scratchRepository({ ".gitignore": ".env\n*.log\n", "a.txt": "1", ".env": "A=1\n", "old.log": "" });
  const { root, workspace, capture, changedPaths } = await openRun(user, { mode });
  expect(read(await workspace.locate(".env", "read"), "")).toBe("A=1\n");
  await workspace.locate(".env", "write");
  await workspace.track(async () => {
    writeFiles(root, { ".gitignore": "a.txt\n.env\n", "a.txt": "2", ".env": "A=1\nB=2\n", "node_modules/x.js": "" });
    writeFiles(root, { ".reeve/config.yaml": "", "sub/.GIT/hooks/x": "" });
  });
  expect(await changedPaths()).toEqual([".gitignore", "a.txt"]);
  const { files } = await capture(".env", "node_modules/x.js", ".reeve/config.yaml");
  expect(files).toMatchObject([{ path: ".env", added: 1, removed: 0 }, { path: ".gitignore" }, { path: "a.txt" }]);
});

test("paths are judged with links followed", async () => {
  const user = scratchRepository({ "src/a.js": "", ".env": "", ".env.example": "" });
  const { root, workspace } = await openRun(user);
  const outside = scratchFolder();
  const links = { out: `${outside}/new`, abs: `${user}/src`, hook: ".git/hooks/x", env: ".env", loop: "loop" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  for (const path of ["./src//a.js", `${user}/src/a.js`, `${root}/src/a.js`, "abs/a.js"]) {
    expect(await workspace.resolve(path)).toEqual({ path: "src/a.js", zone: "workspace" });
  }
  expect(await workspace.locate("abs/a.js", "write")).toBe(join(root, "src/a.js"));
  expect(await workspace.resolve("out")).toEqual({ path: `${outside}/new`, zone: "outside" });
  expect(await workspace.resolve("/home/user/src/a.js")).toMatchObject({ zone: "outside", suggestion: "src/a.js" });
  const zones = await Promise.all(["hook", "x/.Reeve/y", "env", ".env.example"].map(workspace.resolve));
  expect(zones.map(({ zone }) => zone)).toEqual(["reserved", "reserved", "secret", "workspace"]);
  await expect(workspace.locate("out", "write")).rejects.toMatchObject({ code: "denied" });
  await expect(workspace.resolve("loop")).rejects.toThrow("loop of links");
});
