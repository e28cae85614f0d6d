import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { replaceText } from "../../src/adapters/tools/replace-text.ts";
import { scratchFolder } from "../support/scratch.ts";
import { toolsOn } from "./harness.ts";

describe("write_file and delete_file", () => {
  it("change the copy and not the user's files", async () => {
    const folder = scratchFolder({ a: "old", b: "" });
    const { call, read, at } = await toolsOn(folder);
    expect(await call("write_file", { path: "x/y/z", content: "é" })).toBe("Created x/y/z (2 bytes).");
    expect(await call("write_file", { path: "a", content: "" })).toBe("Replaced a (0 bytes).");
    expect(await call("delete_file", { path: "b" })).toBe("Deleted b.");
    expect([read("x/y/z"), read("a"), readdirSync(at("x/y")), existsSync(at("b"))]).toEqual(["é", "", ["z"], false]);
    expect([readdirSync(folder).sort(), readFileSync(join(folder, "a"), "utf8")]).toEqual([["a", "b"], "old"]);
  });

  it("say why they cannot", async () => {
    const { call } = await toolsOn(scratchFolder({ "x/a": "" }));
    await expect(call("write_file", { path: "x", content: "" })).rejects.toThrow("x is a folder");
    await expect(call("write_file", { path: "x/a/b/c", content: "" })).rejects.toThrow("part of the path is a file");
    await expect(call("delete_file", { path: "x" })).rejects.toThrow("x is a folder");
    await expect(call("delete_file", { path: "x/b" })).rejects.toThrow("x/b does not exist");
  });

  it("delete a link, not what it points to", async () => {
    const { prepare, at, read } = await toolsOn(scratchFolder({ a: "kept" }));
    symlinkSync("a", at("link"));
    const call = await prepare("delete_file", { path: "link" });
    expect(call.access).toEqual({ kind: "write", target: { path: "link", zone: "workspace" } });
    await call.run();
    expect([existsSync(at("link")), read("a")]).toEqual([false, "kept"]);
  });
});

describe("edit_file", () => {
  it("keeps the BOM, line endings, mode and bytes that are not UTF-8", async () => {
    const bytes = (text: string) => Buffer.from(`\xef\xbb\xbf${text}\r\ncaf\xe9\n`, "latin1");
    const { call, at } = await toolsOn(scratchFolder({ a: bytes("one\r\ntwo") }));
    chmodSync(at("a"), 0o775);
    expect(await call("edit_file", { path: "a", old_text: "\ufeffone\ntwo", new_text: "$&\n$1\né" })).toBe(
      "Edited a: replaced 1 match on line 1.",
    );
    expect(readFileSync(at("a"))).toEqual(bytes("$&\r\n$1\r\n\xc3\xa9"));
    expect(statSync(at("a")).mode & 0o777).toBe(0o775);
  });

  it("edits a CRLF file just as it would the same file with LF", () => {
    const text = (minLength: number) => fc.string({ unit: fc.constantFrom("a", "é", "\n"), minLength, maxLength: 4 });
    const crlf = (value: string) => value.replaceAll("\n", "\r\n");
    fc.assert(
      fc.property(text(0), text(1), text(0), text(0), (before, oldText, after, newText) => {
        const file = `${before}${oldText}\n${after}${oldText}`;
        const { bytes } = replaceText(Buffer.from(crlf(file)), { path: "a", oldText, newText, all: true });
        expect(bytes.toString()).toBe(crlf(file.replaceAll(oldText, newText)));
      }),
    );
  });

  it("explains a miss, and changes nothing", async () => {
    const text = "x = 1\nif (a) {\n\treturn à;\n}\nx = 1\n";
    const { call, read } = await toolsOn(scratchFolder({ a: text }));
    const edit = (old_text: string, more = {}) =>
      call("edit_file", { path: "a", old_text, new_text: "y", ...more }).catch((error) => error.message);
    expect(await edit("x = 1")).toContain("2 matches in a, on lines 1, 5.");
    expect(await edit("if (a) {\n  return à;")).toMatch(/Only whitespace differs at line 2:\nif \(a\) {\n\treturn à;$/);
    expect(await edit("if (a) {\n\treturn b;")).toContain("first line is at line 2");
    expect(await edit("absent")).toContain("0 matches");
    expect(read("a")).toBe(text);
    expect(await edit("x", { replace_all: true })).toBe("Edited a: replaced 2 matches on lines 1, 5.");
  });

  it("loses none of many parallel edits", async () => {
    const names = Array.from({ length: 30 }, (_, index) => `<${index}>`);
    const { call, read } = await toolsOn(scratchFolder({ a: names.join("") }));
    await Promise.all(names.map((name) => call("edit_file", { path: "a", old_text: name, new_text: `${name}!` })));
    expect(read("a")).toBe(`${names.join("!")}!`);
  });
});
