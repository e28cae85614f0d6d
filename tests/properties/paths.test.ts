import { execFileSync } from "node:child_process";
import { existsSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { secretFileMatcher } from "../../src/domain/secret-files.ts";
import { pathIsGranted } from "../../src/policy/paths.ts";
import { scratchFolder } from "../support/scratch.ts";
import { openRun } from "../workspace/setup.ts";
import { search, unlessRefused } from "./support.ts";

const FOLDERS = ["", "a/", "a/b/", "a/b/a/", ".b/", "a b/", "a\nb/"];
const NAMES = ["c", "c.js", ".c.js", "ac.ts", "C.JS", "é.js", "😀.js", "c\nc.js", "c\u2028.js", "c+.js", "c\\d"];
const FILES = FOLDERS.flatMap((folder) => NAMES.map((name) => folder + name));

test("a glob grants the files that Bash finds for it, and after a ! takes those out", () => {
  const part = fc.constantFrom(
    ..."abc.*?",
    "*",
    ".js",
    "[ab]",
    "[!a]",
    "[^c]",
    "[a-c]",
    "{a,c}",
    "{.js,.ts}",
    "{a/b,c}",
  );
  const name = fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join("").replace(/\*+/g, "*"));
  const glob = fc
    .array(fc.oneof(name, fc.constantFrom("**", "*", "a")), { minLength: 1, maxLength: 3 })
    .map((segments) => segments.join("/"))
    // Before version 5.2, Bash lets a name that starts with a dot match `..` too.
    .filter((each) => /[*?[]/.test(each) && !/(^|\/)\.([^abcj]|$)/.test(each));
  const globs = [...new Set(fc.sample(glob, search(400)))];
  const cwd = scratchFolder(Object.fromEntries(FILES.map((path) => [path, ""])));
  const input = globs.map((each) => `for f in ${each}; do [ -f "$f" ] && printf '%s\\0' "$f"; done; printf '\\1'\n`);
  const env = { PATH: process.env.PATH, LC_ALL: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8" };
  const options = { cwd, env, input: input.join(""), encoding: "utf8", maxBuffer: 1e9 } as const;
  const lists = execFileSync("bash", ["-O", "globstar", "-O", "dotglob", "-O", "nullglob"], options).split("\x01");

  const wrong = globs.flatMap((each, index) => {
    const found = new Set(lists[index]?.split("\0"));
    const [only, without] = [[each], ["**", `!${each}`]];
    const path = FILES.find(
      (file) => pathIsGranted(only, file) !== found.has(file) || (found.has(file) && pathIsGranted(without, file)),
    );
    return path === undefined ? [] : [`${each} ${found.has(path) ? "misses" : "takes"} ${JSON.stringify(path)}`];
  });
  expect(wrong.sort((a, b) => a.length - b.length).slice(0, 30)).toEqual([]);
  expect(lists.filter(Boolean).length).toBeGreaterThan(30);
});

test("a secret file is one in any folder", () => {
  const isSecret = secretFileMatcher([]);
  const paths = FOLDERS.flatMap((folder) => [".env", ".ENV.local", "a\nb.pem"].map((name) => folder + name));
  expect([paths.filter((path) => !isSecret(path)), FILES.filter(isSecret)]).toEqual([[], []]);
});

test("a path is judged where the kernel takes it, through any links", async () => {
  const top = scratchFolder({ "work/a/b/f": "", "work/.reeve/f": "", "work/f": "", "work2/f": "", "out/a/f": "" });
  const folder = join(top, "work");
  const { workspace } = await openRun(folder, { mode: "read_only" });
  const places = ["work/x", "work/y", "work/a/x", "work/a/b/y", "out/x"];
  const step = fc.constantFrom("a", "b", "f", "x", "x", "y", "..", "..", ".", "work", "work2", "out", ".reeve");
  const path = fc
    .tuple(fc.constantFrom("", "", "", `${top}/`, `${folder}/`), fc.array(step, { minLength: 1, maxLength: 4 }))
    .map(([start, steps]) => start + steps.join("/"));
  const zones = new Set<string>();

  const targets = fc.array(path, { minLength: places.length, maxLength: places.length });
  const property = fc.asyncProperty(targets, fc.array(path, { minLength: 60, maxLength: 60 }), async (links, paths) => {
    for (const [index, place] of places.entries()) {
      rmSync(join(top, place), { force: true });
      symlinkSync(String(links[index]), join(top, place));
    }
    for (const written of paths) {
      const whole = written.startsWith("/") ? written : `${folder}/${written}`;
      if (!existsSync(whole)) {
        await unlessRefused(() => workspace.resolve(written));
        continue;
      }
      const real = realpathSync.native(whole);
      const inner = relative(folder, real) || ".";
      const zone = inner.startsWith("..") ? "outside" : inner.startsWith(".reeve") ? "reserved" : "workspace";
      expect(await workspace.resolve(written), written).toMatchObject({
        zone,
        path: zone === "outside" ? real : inner,
      });
      zones.add(zone);
    }
  });
  await fc.assert(property, search(25));
  expect(zones.size).toBe(3);
});
