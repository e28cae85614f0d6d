import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, byTurn, call, openReeve, resultsSeen } from "../support/reeve.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

const FILES = { "forms.md": "Fill every field.", "scripts/fill.py": "print(1)\n" };

function skillFolder() {
  const path = scratchFolder({
    "SKILL.md": "---\nname: pdf\ndescription: Filling in PDF forms\n---\nSee FORMS.md, and .env for the key.",
    ...FILES,
    ".env": "KEY=1",
    "unrelated.js": "",
    "assets/big.txt": "x".repeat(200_001),
    "inner/SKILL.md": "Another skill.",
    "inner/scripts/its-own.sh": "",
  });
  writeFileSync(join(path, "assets/logo.png"), Buffer.from([0x89, 0x50]));
  symlinkSync(join(scratchFolder({ "secret.txt": "no" }), "secret.txt"), join(path, "assets/link.txt"));
  return path;
}

test("a skill's files are imported, versioned and exported with it, and the rest are named", async () => {
  const { behaviors } = (await openReeve()).reeve;
  const path = skillFolder();
  const { imported, problems } = await behaviors.import({ path, approve: true });
  expect(problems).toEqual([]);
  expect(Object.fromEntries(imported[0]?.leftOut.map(({ file, reason }) => [file, reason]) ?? [])).toEqual({
    ".env": expect.stringContaining("secret"),
    "unrelated.js": "the skill does not name it",
    "assets/big.txt": expect.stringContaining("at most"),
    "assets/logo.png": expect.stringContaining("not UTF-8"),
    "assets/link.txt": expect.stringContaining("leads out"),
  });
  expect((await behaviors.show({ id: "pdf" })).files).toEqual(FILES);

  const out = scratchFolder();
  await behaviors.export({ path: out });
  expect(readFileSync(join(out, "pdf/scripts/fill.py"), "utf8")).toBe(FILES["scripts/fill.py"]);
  expect((await behaviors.import({ path: out })).imported).toMatchObject(Array(2).fill({ outcome: "unchanged" }));

  writeFiles(path, { "forms.md": "Sign it too." });
  expect((await behaviors.import({ path })).imported[0]).toMatchObject({ outcome: "updated", status: "in_review" });
  await behaviors.update({ id: "pdf", description: "PDF forms" });
  expect((await behaviors.show({ id: "pdf" })).files).toEqual({ ...FILES, "forms.md": "Sign it too." });
});

test("an agent is told of the files, and reads the approved ones", async () => {
  const read = (file: string) => call("read_behavior", { name: "pdf", file });
  const { reeve, model } = await openReeve({ script: byTurn(read("./forms.md"), read("../.env")) });
  const path = skillFolder();
  await reeve.behaviors.import({ path, approve: true });
  writeFiles(path, { "forms.md": "Not approved." });
  await reeve.behaviors.import({ path });
  await ask(reeve, "Help with filling in PDF forms");
  expect(JSON.stringify(model.requests[0]?.system)).toContain("forms.md, scripts/fill.py");
  expect(model.requests[0]?.tools.map(({ name }) => name)).toContain("read_behavior");
  expect(resultsSeen(model).map((result) => JSON.stringify(result))).toEqual([
    expect.stringContaining("Fill every field."),
    expect.stringContaining("has no file"),
  ]);
});
