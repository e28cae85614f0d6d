import { chmodSync, existsSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, scratchFolder, scratchRepository, writeFiles } from "../support/scratch.ts";
import { contentsOf, fingerprint, openRun, read } from "./setup.ts";

const lines = (first: string, last: string, end = "\n") => [first, 2, 3, 4, 5, 6, last, ""].join(end);
const BRANCH = { name: "reeve/fix", message: "Fix it" };

function applyPatch(folder: string, patch: Uint8Array, ...flags: string[]) {
  git(folder, "apply", ...flags, join(scratchFolder({ patch }), "patch"));
}

test("apply merges with the user's edits, can be repeated, and is undone", async () => {
  const user = scratchRepository({ "a.txt": lines("1", "7"), "same.txt": "1", "old/deep/x": "x", f: "f", "d/y": "y" });
  chmodSync(join(user, "a.txt"), 0o640);
  const { root, source, delivery, capture } = await openRun(user);
  for (const path of ["old", "f", "d"]) rmSync(join(root, path), { recursive: true });
  writeFiles(root, { "a.txt": lines("run", "7"), "same.txt": "2", "f/inner": "i", d: "now a file" });
  chmodSync(join(root, "a.txt"), 0o755);
  symlinkSync("a.txt", join(root, "link"));
  writeFiles(user, { "a.txt": lines("1", "user"), "same.txt": "2" });
  const [original, untouched] = [contentsOf(user), fingerprint(user)];

  const edits = await delivery.prepare(source, (await capture()).files);
  expect(edits.map(({ path }) => path)).toEqual(["a.txt", "d", "d/y", "f", "f/inner", "link", "old/deep/x"]);
  expect(fingerprint(user)).toEqual(untouched);
  await delivery.write(source, edits.slice(0, 1));
  await delivery.write(source, edits);
  await delivery.write(source, edits);
  expect(contentsOf(user)).toEqual({ ...contentsOf(root), "a.txt": lines("run", "user") });
  expect(statSync(join(user, "a.txt")).mode & 0o777).toBe(0o750);
  expect(existsSync(join(user, "old"))).toBe(false);

  const reversed = edits.map((edit) => ({ ...edit, before: edit.after, after: edit.before }));
  await delivery.write(source, await delivery.prepare(source, reversed));
  expect(contentsOf(user)).toEqual(original);
});

test("every conflict is named and nothing is written", async () => {
  const user = scratchFolder({ text: "1\n", binary: "\0a", deleted: "1", fine: "1", "dir/x": "" });
  const { root, source, delivery, capture } = await openRun(user);
  writeFiles(root, { text: "run\n", binary: "\0b", added: "run", fine: "2", "dir/new": "n" });
  rmSync(join(root, "deleted"));
  writeFiles(user, { text: "user\n", binary: "\0c", added: "user", deleted: "2" });
  rmSync(join(user, "dir"), { recursive: true });
  symlinkSync(scratchFolder(), join(user, "dir"));
  const { files } = await capture();
  const untouched = fingerprint(user);
  const naming = { code: "conflict", message: expect.stringMatching(/added:.*binary:.*deleted:.*dir\/new:.*text:/s) };
  await expect(delivery.prepare(source, files)).rejects.toMatchObject(naming);
  await expect(delivery.write(source, files)).rejects.toMatchObject(naming);
  for (const path of ["../x", ".git/config", "a/.REEVE/x"]) {
    await expect(delivery.write(source, [{ ...files[0], path }])).rejects.toMatchObject({ code: "denied" });
  }
  expect(fingerprint(user)).toEqual(untouched);
});

test("a branch and a patch hold the run's changes only, as git would store them", async () => {
  const user = scratchRepository({
    ".gitattributes": "*.txt eol=crlf\n",
    "app/a.txt": lines("1", "7", "\r\n"),
    b: "b",
  });
  writeFiles(user, { "app/a.txt": lines("1", "user", "\r\n"), draft: "mine" });
  const { root, source, delivery, capture } = await openRun(join(user, "app"));
  writeFiles(root, { "a.txt": lines("run", "user", "\r\n"), "../é x.bin": "\0\x01" });
  rmSync(join(root, "../b"));
  const changes = await capture();
  expect(await delivery.diff(changes)).toMatch(/--- a\/a.txt\n.*-1\r\n\+run\r\n.*diff --git a\/..\/b b\/..\/b\n/s);

  const state = () => [contentsOf(user), read(user, ".git/index"), git(user, "rev-parse", "HEAD")];
  const before = state();
  const commit = await delivery.branch(source, changes, BRANCH);
  expect(await delivery.branch(source, changes, BRANCH)).toBe(commit);
  const patch = await delivery.patch(source, changes);
  expect(state()).toEqual(before);
  expect(git(user, "show", "reeve/fix:app/a.txt")).toBe(lines("run", "7"));
  expect(git(user, "ls-tree", "-rz", "--name-only", commit)).toBe(".gitattributes\0app/a.txt\0é x.bin\0");
  git(user, "fsck", "--strict");
  applyPatch(user, patch, "--cached");
  expect(git(user, "write-tree")).toBe(git(user, "rev-parse", `${commit}^{tree}`));

  await expect(delivery.branch(source, changes, { ...BRANCH, name: "main" })).rejects.toThrow("main already exists");
  await expect(delivery.deleteBranch(source, "main", commit)).rejects.toThrow("has moved on");
  await expect(delivery.deleteBranch(source, "main", changes.head ?? "")).rejects.toThrow("is checked out");
  await delivery.deleteBranch(source, BRANCH.name, commit);
  expect(git(user, "branch")).toBe("* main\n");
});

test("changes that rest on uncommitted work, or need a filter, are refused for a branch", async () => {
  const user = scratchRepository({ "a.txt": "1\n", ".gitattributes": "*.enc filter=crypt\n" });
  writeFiles(user, { "a.txt": "user\n", "draft.txt": "mine\n" });
  git(user, "config", "filter.crypt.clean", "rev");
  const { root, source, delivery, capture } = await openRun(user);
  writeFiles(root, { "a.txt": "run\n", "draft.txt": "mine\nmore\n" });
  await expect(delivery.branch(source, await capture(), BRANCH)).rejects.toThrow(/a.txt:.*draft.txt:/s);
  writeFiles(root, { "x.enc": "plain" });
  await expect(delivery.patch(source, await capture())).rejects.toThrow("x.enc: it is stored through the crypt filter");
});

test.each(["folder", "URL"])("a patch for a %s is against the files as they were", async (kind) => {
  const user = (kind === "URL" ? scratchRepository : scratchFolder)({ "a.txt": "1\r\n" });
  const { root, source, delivery, capture } = await openRun(kind === "URL" ? `file://${user}` : user);
  writeFiles(root, { "a.txt": "2\r\n", "b.bin": "\0" });
  applyPatch(user, await delivery.patch(source, await capture()));
  expect(contentsOf(user)).toEqual(contentsOf(root));
  await expect(delivery.branch(source, await capture(), BRANCH)).rejects.toMatchObject({ code: "invalid" });
});
