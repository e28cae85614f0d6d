import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { openCli } from "../support/cli.ts";
import { openReeve } from "../support/reeve.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

const refunds = { name: "round-refunds", description: "Rounding refunds", instruction: "Round half to even." };
const names = (found: { name: string }[]) => found.map(({ name }) => name);
const skill = (name: string, body: string) => `---\nname: ${name}\ndescription: About ${name}\n---\n${body}\n`;

describe("the lifecycle", () => {
  it("keeps the approved version in force until the next is approved, and can go back", async () => {
    const { behaviors } = (await openReeve()).reeve;
    const find = async (query: string) => names(await behaviors.search({ query }));
    const { id } = await behaviors.create(refunds);
    expect(await behaviors.submit({ id })).toMatchObject({ status: "in_review", approvedVersion: null });
    expect(await find("refund")).toEqual([]);
    await behaviors.approve({ id: "round-refunds" });
    await expect(behaviors.approve({ id })).rejects.toThrow("already approved");

    const next = await behaviors.update({ id, instruction: "Truncate the cents." });
    expect(next).toMatchObject({ status: "draft", version: 2, approvedVersion: 1 });
    expect([await find("truncate"), await find("half")]).toEqual([[], ["round-refunds"]]);
    await expect(behaviors.reject({ id, version: 99 })).rejects.toThrow(/waits, not version 99/);
    const rejected = await behaviors.reject({ id, reason: "Loses money" });
    expect(rejected).toMatchObject({ status: "approved", version: 1, instruction: refunds.instruction });
    expect(rejected.versions[1]?.decision).toMatchObject({ verdict: "rejected", reason: "Loses money" });

    expect(await behaviors.update({ id, instruction: "Use decimals.", approve: true })).toMatchObject({ version: 3 });
    expect([await find("decimals"), await find("half")]).toEqual([["round-refunds"], []]);
    await behaviors.approve({ id, version: 1 });
    expect(await find("half")).toEqual(["round-refunds"]);
    expect((await behaviors.show({ id, version: 2 })).instruction).toBe("Truncate the cents.");
    await behaviors.deprecate({ id });
    expect(await find("refund")).toEqual([]);
  });

  it("refuses bad input by name, and stores nothing", async () => {
    const { behaviors } = (await openReeve()).reeve;
    await behaviors.create(refunds);
    await expect(behaviors.create(refunds)).rejects.toThrow('already a behavior "round-refunds"');
    await expect(behaviors.create({ ...refunds, name: "b", rules: [{ kind: "must_call", call: {} }] })).rejects.toThrow(
      "rules[0].call: needs tools",
    );
    await expect(behaviors.update({ id: refunds.name })).rejects.toThrow("Give a new");
    await expect(behaviors.approve({ id: refunds.name, version: 4 })).rejects.toThrow("no version 4");
    await expect(behaviors.show({ id: "other" })).rejects.toMatchObject({ code: "not_found" });
    expect(await behaviors.list()).toHaveLength(1);
  });

  it("shares the org's behaviors, and lets a project override one", async () => {
    const { reeve: first, home } = await openReeve();
    const { reeve: second } = await openReeve({ home });
    const shared = await first.behaviors.create({ ...refunds, org: true, approve: true });
    const own = await first.behaviors.create({ ...refunds, approve: true });
    expect(await first.behaviors.search({ query: "refund" })).toMatchObject([{ id: own.id }]);
    expect(await second.behaviors.search({ query: "refund" })).toMatchObject([{ id: shared.id }]);
    expect(await second.behaviors.list()).toMatchObject([{ id: shared.id }]);
  });

  it("adds the starters only when asked, once, and never revives one", async () => {
    const { behaviors } = (await openReeve()).reeve;
    expect(await behaviors.list()).toEqual([]);
    expect(names(await behaviors.starters())).toContain("reproduce-before-fixing");
    await behaviors.deprecate({ id: "reproduce-before-fixing" });
    expect(await behaviors.starters()).toEqual([]);
    expect(names(await behaviors.search({ query: "add an email column", limit: 1 }))).toEqual([
      "migrate-schemas-forward",
    ]);
  });
});

describe("SKILL.md", () => {
  it("imports loose, bare and same-named files once, and names a bad one's line", async () => {
    const { behaviors } = (await openReeve()).reeve;
    const path = scratchFolder({
      "ship/SKILL.md":
        "\ufeff---\r\nname: ship\r\ndescription: Steps: tag [then] push\r\ntriggers: [cut a build, 404]\r\n---\r\nTag it.",
      "de/ship/SKILL.md": skill("ship", "Markieren."),
      "bare/SKILL.md": "# Title\n\nHow to rotate\nthe keys.\n\nMore.",
      "bad/SKILL.md": "---\nname: bad\nreeve:\n  conditions: { colour: red }\n---\nText",
      "empty/SKILL.md": "",
      "ship/notes.md": "Not a skill",
    });
    const { imported, problems } = await behaviors.import({ path });
    expect(names(imported)).toEqual(["bare", "ship", "ship-de"]);
    expect(problems).toEqual([
      { file: join(path, "bad/SKILL.md"), message: expect.stringMatching(/line 3.*unknown key "colour"/) },
      { file: join(path, "empty/SKILL.md"), message: expect.stringContaining("line 1") },
    ]);
    expect((await behaviors.show({ id: "bare" })).description).toBe("How to rotate the keys.");
    expect(await behaviors.show({ id: "ship" })).toMatchObject({
      description: "Steps: tag [then] push",
      examples: ["cut a build", "404"],
      status: "in_review",
    });

    await behaviors.reject({ id: "bare" });
    writeFiles(path, { "de/ship/SKILL.md": skill("ship", "Neu.") });
    expect((await behaviors.import({ path, approve: true })).imported).toMatchObject([
      { name: "bare", outcome: "unchanged", status: "draft" },
      { name: "ship", outcome: "unchanged", status: "approved", version: 1 },
      { name: "ship-de", outcome: "updated", status: "approved", version: 2 },
    ]);
    expect(await behaviors.list()).toHaveLength(3);
    expect(names(await behaviors.search({ query: "cut a build" }))).toEqual(["ship"]);
  });

  it("keeps a skill's allowed-tools through an import, an edit and an export", async () => {
    const { behaviors } = (await openReeve()).reeve;
    const text = "\ufeff---\r\ndescription: Steps: [tag]\r\nallowed-tools: Read, Bash(git tag:*)\r\n---\r\nTag it.";
    await behaviors.import({ path: scratchFolder({ "ship/SKILL.md": text }) });
    await behaviors.update({ id: "ship", instruction: "Tag it twice.", approve: true });
    const { files } = await behaviors.export({ path: scratchFolder() });
    expect(readFileSync(String(files[0]), "utf8")).toContain('allowed-tools: "Read, Bash(git tag:*)"');
  });

  it("exports all that a behavior holds, and takes an edited export as its next version", async () => {
    const { behaviors } = (await openReeve()).reeve;
    const content = {
      name: "../Odd: name #1",
      description: 'Two lines,\n---\nwith "quotes" #and more',
      instruction: "---\nA rule above.",
      examples: ["one, two"],
      conditions: { paths: ["**/*.sql"], always: true },
      rules: [{ kind: "must_not_touch" as const, paths: ["db/**"] }],
    };
    await behaviors.create({ ...content, approve: true });
    const path = scratchFolder();
    const { files } = await behaviors.export({ path });
    expect(files).toEqual([join(path, "odd-name-1/SKILL.md")]);
    const { reeve: other } = await openReeve();
    await other.behaviors.import({ path });
    expect(await other.behaviors.show({ id: content.name })).toMatchObject(content);

    expect((await behaviors.import({ path })).imported).toMatchObject([{ outcome: "unchanged" }]);
    writeFiles(path, { "odd-name-1/SKILL.md": `${readFileSync(files[0] ?? "", "utf8")}And more.` });
    expect((await behaviors.import({ path })).imported).toMatchObject([{ outcome: "updated", version: 2 }]);
  });
});

it("works from the command line", async () => {
  const cli = openCli({ "skills/ship/SKILL.md": skill("ship", "Tag it.\u001b[2J") });
  expect((await cli.run("behaviors", "import", "skills")).stdout).toContain("1 in review");
  expect((await cli.run("behaviors", "show", "ship")).stdout).toContain("Tag it.<U+001B>[2J");
  expect((await cli.run("behaviors", "approve", "ship", "--version", "1")).stdout).toContain("ship v1 is approved.");
  expect((await cli.json("behaviors", "search", "tag")).value).toMatchObject([{ name: "ship" }]);
  expect((await cli.run("behaviors", "report")).stdout).toContain("Too few runs");
  await cli.run("behaviors", "export", "out");
  expect(cli.read("out/ship/SKILL.md")).toContain('name: "ship"');
});
