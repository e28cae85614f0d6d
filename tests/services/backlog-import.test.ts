import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ITEM_STATUSES, PRIORITIES } from "../../src/domain/items.ts";
import { contentOf, csvOf, EXAMPLE, exported } from "../backlog/support.ts";
import { openReeve } from "../support/reeve.ts";

const HEADER = "Key,Title,Status,Priority,Labels,Blocked by,Comment\n";

async function openShop(options = {}) {
  const opened = await openReeve(options);
  await opened.reeve.projects.create({ name: "shop", folder: opened.workspace });
  return { ...opened, load: (rows: string, more = {}) => opened.reeve.items.import({ text: HEADER + rows, ...more }) };
}

test("importing again changes nothing, also when several imports run at once", async () => {
  const { reeve, home, workspace } = await openShop();
  const { reeve: other } = await openReeve({ home, workspace });
  expect(await reeve.items.import({ text: EXAMPLE, dryRun: true })).toMatchObject({ created: 4 });
  const results = await Promise.all([reeve, other, reeve].map(({ items }) => items.import({ text: EXAMPLE })));
  expect(results.map(({ created }) => created).sort()).toEqual([0, 0, 4]);
  const before = await reeve.audit.list();
  expect(await reeve.items.import({ text: EXAMPLE })).toMatchObject({ unchanged: 4, warnings: [] });
  expect(await reeve.audit.list()).toEqual(before);
  expect(await reeve.audit.verify()).toMatchObject({ ok: true, unsigned: [] });
  expect((await reeve.items.create({ title: "Next" })).id).toBe("SHOP-5");
});

test("a second import takes what changed at the source, and keeps what changed here", async () => {
  const { reeve, load } = await openShop();
  const { items } = reeve;
  await load('X-1,One,Open,Low,"a,b",,Hi\nX-2,Two,Backlog,Low,,X-1,\nX-3,Three,Open,Low,,X-1,\nX-4,Four,Open,Low,,,\n');
  await items.update({ id: "SHOP-1", title: "Mine", priority: "high", labels: ["a", "mine"] });
  await items.undepend({ id: "SHOP-3", on: "SHOP-1" });
  await items.delete({ id: "SHOP-4" });
  const next =
    'X-1,One,Done,Urgent,"b,c",,Bye\nX-2,Two!,Backlog,Low,,X-1,\nX-3,Three,Open,Low,,X-1,\nX-4,Four,Open,Low,,,\n';
  expect(await load(next)).toMatchObject({
    updated: 2,
    unchanged: 1,
    deleted: 1,
    warnings: [{ message: "SHOP-1 was also edited in Reeve, and keeps its own priority" }],
  });
  expect(await contentOf(reeve)).toMatchObject([
    {
      title: "Mine",
      status: "done",
      priority: "high",
      labels: ["mine", "c"],
      comments: [{ text: "Hi" }, { text: "Bye" }],
    },
    { title: "Two!", status: "todo", dependsOn: ["Mine"] },
    { dependsOn: [] },
  ]);
  expect(await load(next)).toMatchObject({ updated: 0, created: 0 });

  expect(await load(next, { overwrite: true })).toMatchObject({ created: 1, warnings: [] });
  expect(await contentOf(reeve)).toMatchObject([{ title: "One", labels: ["c", "b"] }, {}, { dependsOn: ["One"] }, {}]);
  expect(await load(next)).toMatchObject({ unchanged: 4 });
});

test("a link that the source drops goes, and one made here stays", async () => {
  const { reeve, load } = await openShop();
  await load("X-1,One,,,,,\nX-2,Two,,,,,\nX-3,Three,,,,X-1,\n");
  await reeve.items.depend({ id: "SHOP-3", on: "SHOP-2" });
  await expect(load("X-2,Two,,,,X-3,\n")).rejects.toThrow(/cycle/);
  await load("X-3,Three,,,,,\n");
  expect(await reeve.items.show({ id: "SHOP-3" })).toMatchObject({ waitingOn: ["SHOP-2"] });
});

test("another source's ids are never taken for this one's", async () => {
  const { reeve, load } = await openShop();
  await reeve.items.create({ title: "Made here" });
  await load("SHOP-1,From Jira,,,,,\n1,Paint,,,,,\n2,Sweep,,,,,\n");
  const other = "1,Hire,,,,,\n2,Train,,,,1,\n";
  await expect(load(other)).rejects.toThrow(/"Hire" would replace SHOP-3, "Paint".*--from NAME/);
  await load(other, { from: "people" });
  const items = await contentOf(reeve);
  expect(items.map(({ title }) => title)).toEqual(["Made here", "From Jira", "Paint", "Sweep", "Hire", "Train"]);
  expect(items.at(-1)?.dependsOn).toEqual(["Hire"]);
});

test("an export can be edited and brought back, but does not undo later changes", async () => {
  const { reeve, load } = await openShop();
  await reeve.items.create({ title: "Alpha" });
  await reeve.items.create({ title: "Beta", dependsOn: ["SHOP-1"] });
  await load("X-1,Gamma,,,,,Hi\n");
  const text = await csvOf(reeve);
  expect(await reeve.items.import({ text })).toMatchObject({ unchanged: 3, warnings: [] });
  expect((await reeve.items.show({ id: "SHOP-1" })).label.trust).not.toBe("untrusted");

  await reeve.items.update({ id: "SHOP-2", title: "Beta, later" });
  await reeve.items.undepend({ id: "SHOP-2", on: "SHOP-1" });
  const edited = text.replace("Alpha", "Alpha 2").replace("Gamma", "Gamma 2");
  expect(await reeve.items.import({ text: edited })).toMatchObject({ updated: 2, warnings: { length: 2 } });
  await load("X-1,Gamma,,,,,Hi\n");
  expect(await contentOf(reeve)).toMatchObject([
    { title: "Alpha 2" },
    { title: "Beta, later", dependsOn: [] },
    { title: "Gamma 2" },
  ]);
  expect((await reeve.items.show({ id: "SHOP-1" })).label.trust).toBe("untrusted");
});

test("secrets are hidden on the way in", async () => {
  const { reeve, load } = await openShop({ env: { MY_API_KEY: "Sk-1234567890" } });
  await load("X-1,Key Sk-1234567890,,,Sk-1234567890,,Use Sk-1234567890\n");
  expect(JSON.stringify(await exported(reeve))).not.toMatch(/1234567890/);
});

test("any backlog survives an export and an import, and no cell is a formula", async () => {
  const { reeve } = await openShop();
  const bits = [
    "=",
    "+",
    "-",
    "@",
    "'",
    '"',
    ",",
    ";",
    "\t",
    " ",
    "|",
    "[",
    "]",
    "＝",
    "a",
    "f(",
    "é",
    "😀",
    "\\",
    "title",
  ];
  const text = (...more: string[]) =>
    fc
      .array(fc.constantFrom(...bits, ...more), { minLength: 1, maxLength: 8 })
      .map((parts) => parts.join(""))
      .filter((made) => made.trim() !== "");
  const item = fc.record({
    title: text(),
    description: text("\n", "\r\n"),
    status: fc.constantFrom(...ITEM_STATUSES),
    priority: fc.constantFrom(...PRIORITIES),
    labels: fc.array(text(), { maxLength: 3 }),
    assignee: fc.constantFrom("none", "me", "agent:engineer", "person:=a, b"),
    said: fc.array(text("\n"), { maxLength: 2 }),
  });
  for (const [index, { said, ...fields }] of fc.sample(item, { seed: 7, numRuns: 120 }).entries()) {
    const { id } = await reeve.items.create(fields);
    for (const comment of said) await reeve.items.comment({ id, text: comment });
    if (index % 5 === 4) await reeve.items.depend({ id: `SHOP-${index - 2}`, on: id });
    if (index % 7 === 6) await reeve.items.move({ id, before: "SHOP-1" });
  }

  const csv = await csvOf(reeve);
  expect(
    parse(csv)
      .flat()
      .filter((cell) => /^[\t\r]|^\s*[=+\-@＝]/.test(cell)),
  ).toEqual([]);
  expect(csv.split(/[;\t\r\n]/).filter((part) => /^[ "]*(=|[+\-@].*f\()/.test(part) && !part.includes(","))).toEqual(
    [],
  );

  const inColumns = async (project: string) =>
    (await reeve.items.board({ project, limit: 200 })).columns.map(({ items }) => items.map(({ title }) => title));
  const unranked = async (project: string) => (await contentOf(reeve, project)).map(({ reeveOrder, ...rest }) => rest);
  const texts = [csv, await csvOf(reeve, { delimiter: ";" }), JSON.stringify(await exported(reeve))];
  for (const [index, text] of texts.entries()) {
    const { id: project } = await reeve.projects.create({ name: `copy${index}` });
    expect(await reeve.items.import({ project, text })).toMatchObject({ created: 120, warnings: [] });
    expect(await unranked(project)).toEqual(await unranked("shop"));
    expect(await inColumns(project)).toEqual(await inColumns("shop"));
    expect(await reeve.items.import({ text: await csvOf(reeve, { project }) })).toMatchObject({ unchanged: 120 });
  }
});

test("a long chain, over several pages of an export", async () => {
  const { reeve, load } = await openShop();
  await load(
    Array.from(
      { length: 1100 },
      (_, index) => `X-${index},Step ${index},,,,${index < 1099 ? `X-${index + 1}` : ""},\n`,
    ).join(""),
  );
  expect(new Set((await exported(reeve)).map(({ id }) => id)).size).toBe(1100);
  expect((await reeve.items.list({ ready: true })).map(({ title }) => title)).toEqual(["Step 1099"]);
});
