import { execFileSync } from "node:child_process";
import { appendFileSync, renameSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratchFolder, scratchRepository } from "../support/scratch.ts";
import { toolsOn } from "./harness.ts";

describe("read_file", () => {
  it("returns raw text, whole or by lines", async () => {
    const { call } = await toolsOn(scratchFolder({ a: "one\r\ntwö\nthree", empty: "" }), "read_only");
    expect(await call("read_file", { path: "a" }, { pageChars: 14 })).toBe("one\r\ntwö\nthree");
    expect(await call("read_file", { path: "a", offset: 2, limit: 1 })).toBe("twö\n");
    expect(await call("read_file", { path: "a", offset: 3 })).toBe("three");
    expect(await call("read_file", { path: "empty" })).toBe("");
    await expect(call("read_file", { path: "a", offset: 4 })).rejects.toThrow("ends at line 3");
  });

  it("gives pages whose notes lead through the whole file", async () => {
    const text = Array.from({ length: 60_000 }, (_, line) => `ü€ ${line}\n`).join("");
    const { call } = await toolsOn(scratchFolder({ a: text, long: `${"x".repeat(900)}\nb` }), "read_only");
    let seen = "";
    for (let offset = 1; offset > 0; ) {
      const page = String(await call("read_file", { path: "a", offset }, { pageChars: 200_000 }));
      expect(page.length).toBeLessThanOrEqual(200_000);
      offset = Number(/offset (\d+)\.\]$/.exec(page)?.[1] ?? 0);
      seen += page.replace(/\[Lines.*$/, "");
    }
    expect(seen).toBe(text);
    expect(await call("read_file", { path: "long" }, { pageChars: 300 })).toMatch(/^x{160}\n\[Line 1 .*offset 2\.\]$/);
  });

  it("reads a range from the end of a file that is too large to hold", async () => {
    const folder = scratchFolder({ huge: "x".repeat(9000) });
    truncateSync(join(folder, "huge"), 600_000_000);
    appendFileSync(join(folder, "huge"), "\nlast\n");
    const { call } = await toolsOn(folder, "read_only");
    expect(await call("read_file", { path: "huge", offset: 2 })).toBe("last\n");
    await expect(call("read_file", { path: "huge" })).rejects.toThrow("over 64 MiB");
  });

  it("says what is wrong with a path", async () => {
    const { call, at } = await toolsOn(scratchFolder({ "source/refund.ts": "", "a.bin": "a\0b" }));
    execFileSync("mkfifo", [at("pipe")]);
    const failure = (path: string) => call("read_file", { path }).catch((error) => error.message);
    expect(await failure("source/refunds.js")).toBe("source/refunds.js does not exist. Did you mean source/refund.ts?");
    expect(await failure("sources/refund.ts")).toContain("Did you mean source?");
    expect(await failure("source")).toContain("is a folder");
    expect(await failure(".")).toContain("is a folder");
    expect(await failure("a.bin")).toContain("is a binary file");
    expect(await failure("pipe")).toContain("not a regular file");
  });
});

it.each([
  ["read_file", { path: "src/a" }],
  ["list_files", { path: "src" }],
  ["search_files", { path: "src", pattern: "." }],
  ["write_file", { path: "src/a", content: "new" }],
  ["edit_file", { path: "src/a", old_text: "kept", new_text: "new" }],
  ["delete_file", { path: "src/a" }],
])("%s refuses a path that became a link after it was judged", async (name, input) => {
  const { prepare, at, read } = await toolsOn(scratchFolder({ "src/a": "", "other/a": "kept" }));
  const call = await prepare(name, input);
  renameSync(at("src"), at("moved"));
  symlinkSync("other", at("src"));
  await expect(call.run()).rejects.toThrow("not what was checked");
  expect(read("other/a")).toBe("kept");
});

const PROJECT = {
  ".gitignore": "*.log\n/src/built/\nnode_modules\n",
  ".github/ci.yml": "needle\n",
  ".reeve/config.yaml": "needle\n",
  ".env": "needle\n",
  "keys/server.pem": "needle\n",
  "node_modules/pkg/index.js": "needle\n",
  "src/a.ts": "one\r\nNeedle(\r\nneedle two\r\n",
  "src/built/out.ts": "needle\n",
  "src/deep/b: c.ts": "needle",
  "src/image.bin": "\0needle",
  "src/x.log": "needle\n",
};

describe.each([
  ["a repository", scratchRepository, "isolated"],
  ["a repository", scratchRepository, "read_only"],
  ["a folder", scratchFolder, "isolated"],
  ["a folder", scratchFolder, "read_only"],
] as const)("finding files in %s", (_, make, mode) => {
  it(`lists what is not ignored (${mode})`, async () => {
    const { call } = await toolsOn(make(PROJECT), mode);
    const inSource = ["src/a.ts", "src/deep/b: c.ts", "src/image.bin"];
    expect(await call("list_files", {})).toEqual([
      ".env",
      ".github/ci.yml",
      ".gitignore",
      "keys/server.pem",
      ...inSource,
    ]);
    expect(await call("list_files", { path: "src" })).toEqual(inSource);
    expect(await call("list_files", { glob: "*.{ts,log}" })).toEqual(inSource.slice(0, 2));
    expect(await call("list_files", { path: "src", glob: "deep/*" })).toEqual(["src/deep/b: c.ts"]);
    expect(await call("list_files", { path: "node_modules/pkg" })).toEqual(["node_modules/pkg/index.js"]);
  });

  it(`searches them, but never a secret (${mode})`, async () => {
    const { call } = await toolsOn(make(PROJECT), mode);
    expect(await call("search_files", { pattern: "needle" })).toBe(
      ".github/ci.yml:1:needle\nsrc/a.ts:3:needle two\nsrc/deep/b: c.ts:1:needle",
    );
    expect(await call("search_files", { pattern: "needle", glob: "{.env,*.pem}" })).toBe("No matches.");
    await expect(call("search_files", { pattern: "needle", path: ".env" })).rejects.toThrow("never searched");
  });
});

describe("list_files and search_files", () => {
  it("take options, and say when there is more", async () => {
    const { call } = await toolsOn(scratchFolder(PROJECT), "read_only");
    const search = (input: object) => call("search_files", { path: "src/a.ts", ...input });
    expect(await search({ pattern: "needle(", literal: true, ignore_case: true })).toBe("src/a.ts:2:Needle(");
    expect(await search({ pattern: "two$", context: 1 })).toBe("src/a.ts-2-Needle(\nsrc/a.ts:3:needle two");
    expect(await search({ pattern: "e", limit: 1 })).toMatch(/^src\/a.ts:1:one\n\[Stopped after 1 /);
    expect(await search({ pattern: "--files" })).toBe("No matches.");
    await expect(search({ pattern: "needle(" })).rejects.toThrow(/unclosed group\n.*set literal/);
  });

  it("skip Reeve's data inside the workspace", async () => {
    const folder = scratchFolder({ a: "needle", "var/b": "", "var/data/reeve.db": "needle" });
    const { call } = await toolsOn(folder, "read_only", join(folder, "var/data"));
    expect(await call("list_files", {})).toEqual(["a", "var/b"]);
    expect(await call("search_files", { pattern: "needle" })).toBe("a:1:needle");
  });

  it("take no rules from the folders around a copy", async () => {
    const around = scratchRepository({ ".gitignore": "*\n" });
    const { call } = await toolsOn(scratchFolder({ "src/a": "" }), "isolated", join(around, "data"));
    expect(await call("list_files", {})).toEqual(["src/a"]);
  });

  it("take the repository's rules in one of its folders", async () => {
    const top = scratchRepository({ ".gitignore": "*.log\n", "app/a": "", "app/b.log": "", other: "" });
    expect(await (await toolsOn(join(top, "app"), "read_only")).call("list_files", {})).toEqual(["a"]);
  });
});

it("parse_json takes a BOM, and names the place of an error", async () => {
  const { call } = await toolsOn(scratchFolder(), "read_only");
  const parse = (text: string) => call("parse_json", { text }).catch((error) => error.message);
  expect(await parse('\ufeff{"a":[1,null]}')).toEqual({ a: [1, null] });
  expect(await parse('{\n "a": [true, -1.5e3, "\\u00e9"],\n "b": oops\n}')).toBe(
    'Invalid JSON at line 3, column 7: unexpected "o".',
  );
  expect(await parse("[1,]")).toContain('column 4: unexpected "]"');
  expect(await parse("{} x")).toContain('column 4: unexpected "x"');
  expect(await parse('{"a": "b')).toContain("column 9: the text ends too soon");
});
