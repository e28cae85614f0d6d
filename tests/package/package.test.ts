// The quick part of `npm run check:install`. It needs no registry: dependencies are links to the checkout's.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { scratchFolder } from "../support/scratch.ts";
import { compileAndRun, output, PROGRAM_PRINTS, ROOT } from "./support.ts";

/** The files that npm packs, in a project outside the checkout that has only Reeve's declared dependencies. */
async function unpacked() {
  const project = scratchFolder();
  // In a copy without scripts: npm 10 would build again, under the other tests, even if told to ignore them.
  const copy = scratchFolder({ "package.json": JSON.stringify({ ...manifest, scripts: {} }) });
  for (const path of [...manifest.files, "README.md", "LICENSE"])
    cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  const listing = await output(copy, ["npm", "pack", "--dry-run", "--json"]);
  const [tarball] = Object.values<{ files: { path: string }[]; unpackedSize: number }>(JSON.parse(listing));
  const paths = tarball?.files.map(({ path }) => path) ?? [];
  const reeve = join(project, "node_modules/reeve");
  for (const path of paths) cpSync(join(ROOT, path), join(reeve, path));
  for (const name of Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies })) {
    const [from, to] = [join(ROOT, "node_modules", name), join(project, "node_modules", name)];
    mkdirSync(dirname(to), { recursive: true });
    if (existsSync(from)) symlinkSync(from, to);
  }
  return { project, reeve, paths, bytes: tarball?.unpackedSize };
}

test("the tarball has the program, the console, types and notices, and no sources", async () => {
  const { paths, bytes, reeve } = await unpacked();
  const entries = Object.values(manifest.exports).flatMap((to) => (typeof to === "string" ? to : Object.values(to)));
  const needed = [...entries, manifest.bin.reeve, "dist/console/index.html", "LICENSE", "README.md"];
  expect(paths).toEqual(expect.arrayContaining(needed.map((path) => join(path))));
  expect(paths.filter((path) => /^(src|tests|console|bench|eval)\/|(?<!\.d)\.tsx?$/.test(path))).toEqual([]);
  expect(bytes).toBeLessThan(20e6);
  const notices = readFileSync(join(reeve, "dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["kysely", "pg", "unbash", "undici"] as const)
    expect(notices).toContain(`${name} ${manifest.devDependencies[name]}`);
});

test("a strict program outside the checkout compiles against the types, and runs", async () => {
  expect(await compileAndRun((await unpacked()).project)).toBe(PROGRAM_PRINTS);
});

test("every part that loads on first use finds what it imports", async () => {
  const { project, reeve } = await unpacked();
  const chunks = readdirSync(join(reeve, "dist/chunks")).map((name) => join(reeve, "dist/chunks", name));
  const program = "for (const path of process.argv.slice(1)) await import(path); console.log(process.argv.length - 1);";
  const loaded = await output(project, [process.execPath, "--input-type=module", "-e", program, ...chunks]);
  expect(Number(loaded)).toBe(chunks.length);
});

test("--help makes no home, and needs none of the wiring", async () => {
  const { project, reeve, paths } = await unpacked();
  const wiring = paths.filter((path) => path.startsWith("dist/chunks/wiring-"));
  expect(wiring).not.toEqual([]);
  for (const path of wiring) rmSync(join(reeve, path));
  const env = { REEVE_HOME: join(project, "home") };
  expect(await output(project, [process.execPath, join(reeve, "dist/bin.js"), "--help"], { env })).toContain("Usage");
  expect(existsSync(env.REEVE_HOME)).toBe(false);
});
