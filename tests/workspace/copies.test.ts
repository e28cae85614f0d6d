import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createWorkspaces } from "../../src/adapters/workspace/index.ts";
import { git, scratchFolder, scratchRepository, writeFiles } from "../support/scratch.ts";
import { contentsOf, fingerprint, openRun, read } from "./setup.ts";

function setEnv(name: string, value: string) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("a copy starts from the user's current files and leaves theirs untouched", async () => {
  const user = scratchRepository({ "a.txt": "one\n", "gone.txt": "x", ".gitignore": "*.log\n", "kept.txt": "k" });
  writeFiles(user, { "a.txt": "edited\n", "new.txt": "untracked\n", "debug.log": "noise", "forced.log": "tracked" });
  git(user, "add", "-f", "forced.log");
  rmSync(join(user, "gone.txt"));
  mkdirSync(join(user, "empty"));
  const before = fingerprint(user);

  const { root, workspace, capture } = await openRun(user);
  expect(contentsOf(root)).toEqual({
    ".gitignore": "*.log\n",
    "a.txt": "edited\n",
    "forced.log": "tracked",
    "kept.txt": "k",
    "new.txt": "untracked\n",
  });
  expect(existsSync(join(root, "empty"))).toBe(true);
  expect(git(root, "status", "--short")).toBe(" M a.txt\nA  forced.log\n D gone.txt\n?? new.txt\n");

  writeFiles(root, { "a.txt": "one\n", "b.txt": "1\n2\n" });
  await workspace.commandView({ writable: true, sandboxed: true });
  expect(await capture()).toMatchObject({
    head: git(user, "rev-parse", "HEAD").trim(),
    files: [
      { path: "a.txt", added: 1, removed: 1 },
      { path: "b.txt", before: null, added: 2, removed: 0 },
    ],
  });
  expect(fingerprint(user)).toEqual(before);
});

test("awkward names, line endings, binary files, modes and links survive, in the baseline too", async () => {
  const user = scratchRepository({
    ".gitattributes": "* text=auto\n*.id ident\n",
    "my docs/café.txt": "a\r\nb\r\n",
    'odd "name"\n\\.id': "$Id: kept $\n",
    "logo.bin": Uint8Array.of(0, 255, 13, 10),
    "run.sh": "#!/bin/sh\n",
  });
  chmodSync(join(user, "run.sh"), 0o750);
  symlinkSync("nowhere", join(user, "dangling"));
  const original = contentsOf(user);
  const { root, workspaces, spec, changedPaths } = await openRun(user);
  expect(contentsOf(root)).toEqual(original);
  expect(statSync(join(root, "run.sh")).mode & 0o777).toBe(0o750);
  expect(await changedPaths()).toEqual([]);

  writeFiles(root, { "run.sh": "the run's" });
  writeFiles(user, { "run.sh": "the user's" });
  expect(contentsOf((await workspaces.open({ ...spec, mode: "baseline" })).root)).toEqual(original);
});

test("a subfolder's copy holds the whole repository", async () => {
  const user = scratchRepository({ "app/a.js": "a", "lock.json": "1" });
  const { root, source, workspace, changedPaths } = await openRun(join(user, "app"));
  expect(source).toEqual({ kind: "git", path: join(user, "app"), top: user });
  writeFiles(root, { "a.js": "b", "../lock.json": "2" });
  expect(await changedPaths()).toEqual(["a.js", "../lock.json"]);
  expect(await workspace.resolve("../lock.json")).toEqual({ path: join(user, "lock.json"), zone: "outside" });
});

test("linked worktrees, a detached head and a repository with no commits", async () => {
  const main = scratchRepository({ "a.txt": "a" });
  const linked = join(scratchFolder(), "linked");
  git(main, "worktree", "add", "-q", "--detach", linked);
  const run = await openRun(linked);
  expect(git(run.root, "log", "--format=%s")).toBe("Start\n");
  expect((await run.capture()).head).toBe(git(main, "rev-parse", "HEAD").trim());

  const fresh = scratchFolder();
  git(fresh, "init", "-q");
  const empty = await openRun(fresh);
  writeFiles(empty.root, { "first.txt": "1\n" });
  expect(await empty.capture()).toMatchObject({ head: null, files: [{ path: "first.txt" }] });
});

test("submodules and nested repositories are plain files", async () => {
  const user = scratchRepository({ "a.txt": "a" });
  git(user, "-c", "protocol.file.allow=always", "submodule", "add", "-q", scratchRepository({ "s.txt": "s" }), "sub");
  writeFiles(user, { "nested/n.txt": "n", "nested/.gitignore": "*.o\n", "nested/x.o": "", "nested/deep/d.txt": "d" });
  git(join(user, "nested"), "init", "-q");
  git(join(user, "nested/deep"), "init", "-q");
  const { root, changedPaths } = await openRun(user);
  expect(readdirSync(join(root, "sub"))).toEqual(["s.txt"]);
  expect(readdirSync(join(root, "nested"))).toEqual([".gitignore", "deep", "n.txt"]);

  writeFiles(root, { "sub/s.txt": "2", "nested/deep/d.txt": "2", "made/m.txt": "m" });
  git(join(root, "made"), "init", "-q");
  expect(await changedPaths()).toEqual(["made/m.txt", "nested/deep/d.txt", "sub/s.txt"]);
});

test("a plain folder honours .gitignore and global excludes, and drops caches", async () => {
  setEnv("XDG_CONFIG_HOME", scratchFolder({ "git/ignore": "*.swp\n" }));
  const files = { "a.py": "a", ".gitignore": "out/\n" };
  const user = scratchFolder({ ...files, "out/x": "", "a.swp": "", "__pycache__/a.pyc": "" });
  const { root, source, changedPaths } = await openRun(user);
  expect(source).toEqual({ kind: "folder", path: user });
  expect(contentsOf(root)).toEqual(files);
  writeFiles(root, { "__pycache__/b.pyc": "", "b.swp": "", "b.py": "" });
  expect(await changedPaths()).toEqual(["b.py"]);
});

test("a folder that its repository ignores is a plain folder", async () => {
  const outer = scratchRepository({ ".gitignore": "projects/\n", "projects/p/a.txt": "a" });
  const { source, root } = await openRun(join(outer, "projects/p"));
  expect([source.kind, contentsOf(root)]).toEqual(["folder", { "a.txt": "a" }]);
});

test("a git URL is cloned at its ref", async () => {
  const origin = scratchRepository({ "a.txt": "first\n" });
  git(origin, "tag", "-a", "-m", "v1", "v1");
  writeFiles(origin, { "a.txt": "second\n" });
  git(origin, "commit", "-qam", "Second");
  const { root, workspaces, spec } = await openRun(`file://${origin}`, { ref: "v1", mode: "read_only" });
  expect(read(root, "a.txt")).toBe("first\n");
  expect(read((await workspaces.open({ ...spec, mode: "isolated" })).root, "a.txt")).toBe("first\n");
  await expect(openRun(`file://${origin}`, { ref: "v9" })).rejects.toThrow(/Cannot fetch v9 from file:/);
});

test("unusable sources are refused by name", async () => {
  const { workspaces, root } = await openRun(scratchFolder({ "a.txt": "" }), { mode: "read_only" });
  for (const location of ["ext::true", "--upload-pack=true", "ssh://-option/x", `${root}/missing`, `${root}/a.txt`]) {
    await expect(workspaces.resolveSource(location)).rejects.toMatchObject({
      code: "invalid",
      message: expect.stringContaining(location),
    });
  }
  await expect(workspaces.resolveSource(`file://${root}`, "--all")).rejects.toThrow('"--all" is not a branch');
});

test.skipIf(process.getuid?.() === 0)("an unreadable file or folder is named", async () => {
  for (const closed of ["private", "private/a.txt"]) {
    const user = scratchFolder({ "private/a.txt": "a" });
    chmodSync(join(user, closed), 0);
    await expect(openRun(user)).rejects.toThrow(new RegExp(`${closed}/?: permission denied`));
    chmodSync(join(user, closed), 0o700);
  }
});

test("a huge plain folder and a huge changed file are refused", async () => {
  const large = scratchFolder({ "film.mkv": "" });
  truncateSync(join(large, "film.mkv"), 3 * 1024 ** 3);
  await expect(openRun(large)).rejects.toThrow(`${large} holds more than 2048 MiB`);

  const { root, capture } = await openRun(scratchFolder());
  writeFiles(root, { "dump.bin": "" });
  truncateSync(join(root, "dump.bin"), 3 * 1024 ** 3);
  await expect(capture()).rejects.toThrow("dump.bin is 3072 MiB, and a changed file can be at most 100 MiB.");
});

test.each(["isolated", "direct"] as const)("Reeve's folder inside the source stays out of %s mode", async (mode) => {
  const user = scratchRepository({ "a.txt": "a", "my data/key": "secret" });
  const { root, workspace, changedPaths } = await openRun(user, { home: join(user, "my data"), mode });
  expect(existsSync(join(root, "my data"))).toBe(mode === "direct");
  expect((await workspace.resolve("my data/key")).zone).toBe("reserved");
  await expect(workspace.locate("my data/key", "read")).rejects.toMatchObject({ code: "denied" });
  writeFiles(root, { "my data/key": "changed", "my data/new": "" });
  expect(await changedPaths()).toEqual([]);
});

test("no program that a repository or the agent names is run, and GIT_* is ignored", async () => {
  const ran = join(scratchFolder(), "ran");
  const user = scratchRepository({ "a.txt": "a\n", ".gitattributes": "* filter=f diff=f\n" });
  const nameProgram = (folder: string) => {
    for (const key of ["core.fsmonitor", "filter.f.clean", "filter.f.smudge", "diff.f.textconv"]) {
      git(folder, "config", key, `touch ${ran}; cat`);
    }
  };
  nameProgram(user);
  const { root, workspaces, spec, changedPaths } = await openRun(user);
  writeFiles(root, { "a.txt": "b\n", "inner/b.txt": "b\n" });
  git(join(root, "inner"), "init", "-q");
  nameProgram(root);
  nameProgram(join(root, "inner"));
  setEnv("GIT_OBJECT_DIRECTORY", join(user, "nowhere"));
  expect(await changedPaths()).toEqual(["a.txt", "inner/b.txt"]);
  await workspaces.open({ ...spec, mode: "baseline" });
  expect(existsSync(ran)).toBe(false);
});

test("opens share one copy, a restart finds it, and a half-made one is cleared", async () => {
  const { home, blobs, workspaces, spec: first } = await openRun(scratchRepository({ "a.txt": "a" }));
  const spec = { ...first, runId: "run_2" };
  const dead = spawnSync("true").pid;
  writeFiles(home, { [`copies/run_2/.partial-${dead}-x/tree/half.txt`]: "" });
  expect(await workspaces.capture(spec, [])).toBeUndefined();

  const [one, two] = await Promise.all([workspaces.open(spec), workspaces.open(spec)]);
  writeFiles(one.root, { "a.txt": "changed" });
  expect(contentsOf(two.root)).toEqual({ "a.txt": "changed" });
  expect(existsSync(join(home, `copies/run_2/.partial-${dead}-x`))).toBe(false);
  expect(read((await createWorkspaces({ home, blobs }).open(spec)).root, "a.txt")).toBe("changed");

  await workspaces.remove("run_2");
  expect(await workspaces.list()).toEqual(["run_1"]);
  await expect(workspaces.remove("..")).rejects.toThrow("is not a run id");
});

test("read-only mode writes nothing", async () => {
  const user = scratchRepository({ "a.txt": "a" });
  const { home, root, workspace } = await openRun(user, { mode: "read_only" });
  expect([root, readdirSync(home)]).toEqual([user, []]);
  await expect(workspace.locate("a.txt", "write")).rejects.toMatchObject({ code: "denied" });
});
