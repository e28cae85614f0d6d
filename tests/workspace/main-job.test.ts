import { execSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasSandbox } from "../support/programs.ts";
import { execute, openReeve } from "../support/reeve.ts";
import { git, scratchFolder, scratchRepository, writeFiles } from "../support/scratch.ts";
import { contentsOf } from "./setup.ts";

const [COMPOSED, DECOMPOSED] = ["caf\u00e9", "cafe\u0301"];
const COMMIT = "git init -q -b main; git add -A; git -c user.name=T -c user.email=t@example.com commit -qm Start";
const bash = (cwd: string, script: string) => execSync(script, { cwd, shell: "bash", stdio: "pipe" });
const storedTree = (folder: string) => bash(folder, "git add -A && git write-tree").toString();

/** How a workspace is made, and the work to do in it. The same work, done by hand on a copy, is the right result. */
const WORKSPACES: Record<string, [setUp: string, work: string]> = {
  "awkward names": [
    `for f in ${DECOMPOSED}.txt 'a b' ./-rf $'a\\tb\\nc' 'q"*[x]' ':(glob)z'; do echo a > "$f"; done; ${COMMIT}`,
    `for f in ./*; do echo b >> "$f"; done; mkdir '日本 語'; echo n > '日本 語/😀.md'`,
  ],
  "CRLF under autocrlf": [
    `printf 'a\\r\\nb\\r\\n' > a; git init -q -b main; git config core.autocrlf true; ${COMMIT}`,
    "sed -i s/a/z/ a; printf 'n\\r\\n' > n",
  ],
  "CRLF committed before its attributes": [
    `printf 'a\\r\\nb\\r\\n' > a; ${COMMIT}; echo '* eol=crlf' > .git/info/attributes`,
    "sed -i s/a/z/ a",
  ],
  "binary files, modes and links": [
    `printf '\\0\\377' > bin; mkdir d; echo a > d/a; ln -s d/a l; ln -s nowhere dead; echo f > f; : > empty; ${COMMIT}`,
    "printf '\\1' >> bin; echo b >> l; rm dead f empty; echo t > dead; chmod +x dead; ln -s d f",
  ],
  "a submodule and a detached head": [
    `mkdir lib; (cd lib; echo l > l; ${COMMIT}); echo a > a; ${COMMIT}; git checkout -q --detach`,
    "cat lib/l >> a",
  ],
  "Latin-1 in the git settings, and a byte-order mark in the excludes": [
    `echo a > a; ${COMMIT}; git config user.name $'Ren\\xe9'; printf '\\xef\\xbb\\xbfx\\r\\n' > .git/info/exclude; : > x`,
    // Only the run's copy has .git/borrowed, and it must not have x.
    "test -d .git/borrowed -a -e x || echo b >> a",
  ],
};

describe.skipIf(!hasSandbox)("run, diff, apply, undo, branch and patch are exact", () => {
  test.each(Object.entries(WORKSPACES))("with %s", async (_, [setUp, command]) => {
    const root = scratchFolder();
    const workspace = join(root, `My ${DECOMPOSED}: it's $1`);
    const [byHand, patched, file] = [join(root, "by-hand"), join(root, "patched"), join(root, "run.patch")];
    mkdirSync(workspace);
    bash(workspace, `${setUp}; cp -a . ../by-hand; cp -a . ../patched`);
    bash(byHand, command);
    const before = contentsOf(workspace);

    const { reeve } = await openReeve({ workspace, home: join(root, "Application Support") });
    const tasks = [{ id: "work", tool: "run_command", params: { command } }];
    const { id, failure } = await execute(reeve, tasks, { grant: { write: ["**"] } });
    expect(failure).toBeUndefined();
    expect(await reeve.runs.diff({ id })).toMatchObject({ diff: expect.stringContaining("@@"), outsideDiff: "" });

    await reeve.runs.apply({ id });
    expect(contentsOf(workspace)).toEqual(contentsOf(byHand));
    await reeve.runs.undo({ id });
    await reeve.runs.apply({ id, branch: "work" });
    expect(git(workspace, "rev-parse", "work^{tree}")).toBe(storedTree(byHand));
    await reeve.runs.undo({ id });
    await reeve.runs.apply({ id, file });
    git(patched, "apply", "--cached", file);
    expect(git(patched, "write-tree")).toBe(storedTree(byHand));
    expect(contentsOf(workspace)).toEqual(before);
  });
});

test("a name is found and granted however its accents are stored", async () => {
  const { reeve, workspace } = await openReeve({ files: { [`${DECOMPOSED}/a`]: "old" } });
  const { id } = await execute(reeve, [
    { id: "edit", tool: "edit_file", params: { path: `${COMPOSED}/a`, old_text: "old", new_text: "new" } },
    { id: "add", tool: "write_file", params: { path: `${COMPOSED}/b`, content: "b" } },
  ]);
  await reeve.runs.apply({ id });
  expect(contentsOf(workspace)).toEqual({ [`${DECOMPOSED}/a`]: "new", [`${DECOMPOSED}/b`]: "b" });
});

const WRITE = [{ id: "add", tool: "write_file", params: { path: "b", content: "b" } }];

test.runIf(process.platform === "linux")("a Latin-1 name stops a run only if it is not ignored", async () => {
  const { reeve, workspace } = await openReeve({ files: { ".gitignore": "*.log\n" } });
  bash(workspace, ": > $'caf\\xe9.log'");
  expect((await execute(reeve, WRITE)).status).toBe("completed");
  bash(workspace, ": > $'caf\\xe9.txt'");
  expect((await execute(reeve, WRITE)).failure?.message).toContain('The file name "caf\ufffd.txt" is not valid UTF-8');
});

test("a branch that cannot be made says why, and the other outputs still work", async () => {
  const named = await openReeve({ workspace: scratchRepository({ a: "a" }) });
  git(named.workspace, "branch", "reeve");
  const run = await execute(named.reeve, WRITE);
  await expect(named.reeve.runs.apply({ id: run.id, output: "branch" })).rejects.toThrow("Pass --branch NAME");

  const workspace = scratchFolder();
  git(workspace, "init", "-q");
  writeFiles(workspace, { a: "a" });
  const { reeve } = await openReeve({ workspace });
  const { id } = await execute(reeve, WRITE);
  await expect(reeve.runs.apply({ id, output: "branch" })).rejects.toThrow("no commit to start a branch from");
  await reeve.runs.apply({ id });
  expect(contentsOf(workspace)).toEqual({ a: "a", b: "b" });
});
