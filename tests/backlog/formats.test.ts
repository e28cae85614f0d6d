import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openReeve } from "../support/reeve.ts";
import { contentOf, EXAMPLE } from "./support.ts";

async function imported(text: string, options = {}) {
  const { reeve } = await openReeve();
  const result = await reeve.items.import({ text, ...options });
  return { reeve, result, items: await contentOf(reeve) };
}

test("Jira's CSV: repeated columns, links, comments, and a team's own statuses", async () => {
  const { items, result, reeve } = await imported(EXAMPLE);
  expect(items).toMatchObject([
    {
      externalId: "file:PAY-1",
      description: "A refund of 0.125 is rounded up.\nIt should be 0.12.",
      status: "done",
      priority: "urgent",
      labels: ["billing", "money"],
      assignee: "person:engineer@example.com",
      comments: [
        { author: "support", text: "Seen on 14 orders; all in euros." },
        { author: "finance", text: "Confirmed." },
      ],
    },
    { status: "todo", priority: "high", assignee: null, dependsOn: ["Round refunds half to even"] },
    { title: "Tell customers, if the difference is over one cent", status: "todo" },
    { status: "cancelled", priority: "low", labels: [] },
  ]);
  expect(result).toMatchObject({ created: 4, warnings: [], ignoredColumns: ["Issue id", "Issue Type"] });
  const shown = await Promise.all(result.items.map(({ id = "" }) => reeve.items.show({ id })));
  expect(shown.map(({ ready }) => ready)).toEqual([false, true, false, false]);
  expect(shown.map(({ label }) => label.trust)).toEqual(Array(4).fill("untrusted"));
  expect(shown[0]?.comments.map(({ label }) => label.trust)).toEqual(["untrusted", "untrusted"]);
  expect(await reeve.items.list({ text: "differences", labels: ["billing"] })).toHaveLength(1);
});

test("Jira's pages link to each other, imported apart or joined", async () => {
  const first = "Summary,Issue key,Inward issue link (Blocks)\nBuild,A-1,A-2\n";
  const second =
    "Issue key,Summary,Assignee,Assignee Id,Outward issue link (Blocks),Comment\nA-2,Design,dev,557058:1,A-1,02/Mar/24 10:00 AM;557058:1;Hi\n";
  const { reeve, result } = await imported(first);
  expect(result.warnings).toEqual([{ place: "row 2, A-1", message: expect.stringContaining('link to "A-2"') }]);
  await reeve.items.import({ text: second });
  const expected = [
    { dependsOn: ["Design"] },
    { comments: [{ author: "dev", at: new Date(2024, 2, 2, 10).toISOString() }] },
  ];
  expect(await contentOf(reeve)).toMatchObject(expected);
  expect((await imported(`${first}\ufeff${second}`)).items).toMatchObject(expected);
});

test("Linear's CSV", async () => {
  const { items } = await imported(
    [
      "ID,Team,Title,Description,Status,Priority,Labels,Started,Completed,Canceled,Related to,Blocked by",
      `ENG-1,Core,'=SUM is wrong,"'- one\n- two",Canceled,No priority,"Bug, UI",,,2026-01-02T00:00:00Z,ENG-3,`,
      "ENG-2,Core,Second,,Baking,Urgent,,2026-01-01T00:00:00Z,,,,",
      `ENG-3,Core,Third,,Triage,Low,,,,,ENG-1,"ENG-1, ENG-2"`,
    ].join("\n"),
  );
  expect(items).toMatchObject([
    { title: "=SUM is wrong", description: "- one\n- two", status: "cancelled", labels: ["bug", "ui"], dependsOn: [] },
    { status: "in_progress", priority: "urgent" },
    { status: "backlog", dependsOn: ["=SUM is wrong", "Second"] },
  ]);
});

const CAFE = [{ title: "Café “menu”", status: "in_progress", priority: "high", description: "a, b; c\nd" }];
const sheet = (by: string) =>
  `${["Task", "Status", "Priority", "Notes"].join(by)}\n${["Café “menu”", "🚧 In Progress", "2 - High", '"a, b; c\nd"'].join(by)}\n`;

test.each([
  ["a byte-order mark and CRLF", `\ufeff${sheet(",").replaceAll("\n", "\r\n")}`],
  ["CR alone", sheet(",").replaceAll("\n", "\r")],
  ["semicolons", sheet(";")],
  ["tabs", sheet("\t")],
  ["sep=", `sep=^\n${sheet("^")}`],
  ["spaces after commas", sheet(", ")],
  ["a heading and empty rows", `Summary,,,\nExported today,,,\n,,,\n${sheet(",")},,,\n\n`],
])("a spreadsheet with %s", async (_, text) => {
  expect((await imported(text)).items).toMatchObject(CAFE);
});

test("a sheet without ids links by title, and a quote inside a cell is text", async () => {
  const text = 'Title,Depends on\nBuy a 5" disk,\nFit it,Buy a 5" disk\nFit it,\n';
  const { reeve, items } = await imported(text);
  expect(items.map(({ dependsOn }) => dependsOn)).toEqual([[], ['Buy a 5" disk'], []]);
  expect(await reeve.items.import({ text })).toMatchObject({ created: 0, unchanged: 3 });
});

test("another encoding is refused with the fix, and read when it is named", async () => {
  const { reeve, workspace } = await openReeve();
  writeFileSync(join(workspace, "wide.txt"), `\ufeff${sheet("\t")}`, "utf16le");
  writeFileSync(join(workspace, "ansi.csv"), "Title\n\x93Caf\xe9\x94 for 5 \x80\n", "latin1");
  for (const file of ["wide.txt", "ansi.csv"])
    await expect(reeve.items.import({ file })).rejects.toThrow(/is not UTF-8 text.*--encoding utf-16le/);
  await expect(reeve.items.import({ file: "ansi.csv", encoding: "klingon" })).rejects.toThrow('no encoding "klingon"');
  await reeve.items.import({ file: "wide.txt", encoding: "utf-16le" });
  await reeve.items.import({ file: "ansi.csv", encoding: "windows-1252" });
  expect(await contentOf(reeve)).toMatchObject([...CAFE, { title: "“Café” for 5 €" }]);
});

test("columns and values can be named", async () => {
  const options = { columns: ["Aufgabe=title", "Notes=none"], values: ["Abnahme=in_review", "🔥=urgent"] };
  const { items, result } = await imported("Aufgabe;Status;Prio;Notes\nEins;Abnahme;🔥;x\n", options);
  expect(items).toMatchObject([{ title: "Eins", status: "in_review", priority: "urgent", description: "" }]);
  expect(result.ignoredColumns).toEqual(["Notes"]);
});

describe("JSON", () => {
  const paragraph = (text: string) => ({ type: "paragraph", content: [{ type: "text", text }] });
  const doc = { type: "doc", content: [paragraph("One"), paragraph("Two")] };
  const jira = {
    summary: "Second",
    description: doc,
    status: { name: "Baking", statusCategory: { name: "In Progress" } },
    labels: ["a"],
    issuelinks: [
      { type: { name: "Blocks" }, inwardIssue: { key: "A-1" } },
      { type: { name: "Relates" }, outwardIssue: { key: "A-1" } },
    ],
    comment: { comments: [{ author: { displayName: "dev" }, body: doc }] },
  };
  const said = [{ user: { name: "dev" }, body: "One\nTwo" }];
  const rest = { title: "Second", description: "One\nTwo", state: { name: "Started" }, blockedBy: ["A-1"] };
  const lines = [
    { id: "A-1", title: "First" },
    { id: 2, ...rest, labels: "a", comments: said },
  ];
  const nodes = [
    { id: "u1", identifier: "A-1", title: "First" },
    { id: "u2", identifier: "A-2", ...rest, labels: { nodes: [{ name: "A" }] }, comments: { nodes: said } },
  ];

  test.each([
    [
      "Jira's search",
      JSON.stringify({
        issues: [
          { id: "1", key: "A-1", fields: { summary: "First" } },
          { id: "2", key: "A-2", fields: jira },
        ],
      }),
    ],
    ["Linear's GraphQL", JSON.stringify({ data: { issues: { nodes } } })],
    ["a list", `\ufeff${JSON.stringify(lines, null, 2)}`],
    ["one object on each line", lines.map((line) => `${JSON.stringify(line)}\r\n`).join("")],
  ])("%s", async (_, text) => {
    expect((await imported(text)).items).toMatchObject([
      { title: "First", dependsOn: [] },
      {
        description: "One\nTwo",
        status: "in_progress",
        labels: ["a"],
        dependsOn: ["First"],
        comments: [{ author: "dev", text: "One\nTwo" }],
      },
    ]);
  });
});

test("what is too long for an item gives way, and says so", async () => {
  const title = "long ".repeat(50).trim();
  const labels = Array.from({ length: 21 }, (_, index) => `l${index}`);
  const text = JSON.stringify([
    { title, labels, assignee: "agent:nobody", board: "x", url: "javascript:x", comments: ["c".repeat(60_000)] },
  ]);
  const { items, result, reeve } = await imported(text);
  expect(items).toMatchObject([{ description: title, labels: labels.slice(0, 20), assignee: null, url: null }]);
  expect(result.warnings).toHaveLength(6);
  expect(await reeve.items.import({ text })).toMatchObject({ unchanged: 1 });
});

test("bad input is named, and makes nothing", async () => {
  const { reeve } = await openReeve();
  const cases: [string, RegExp, object?][] = [
    [" \n", /it is empty/],
    ["A,B\n1,2\n", /no column named Title or Summary, only: A, B/],
    ["Key,Type,Status\nA-1,Task,Done\nA-2,Story,Open\n", /no column named Title or Summary, only: Key, Type/],
    ["Summary,Key\nA,A-1\nTotal: 1\n", /row 3: "Total: 1" is not a row/],
    ["Title\nA\n", /has no column "Nope"/, { columns: ["Nope=id"] }],
    ["Title\nA\n", /must be NAME=one of/, { values: ["x=y"] }],
    ['ID,Title\r\n1,"A\r\nB"\r\n2,\r\n', /row 3 \(line 4\), 2: it has no title/],
    ["ID,Title\n1,A\n1,B\n", /row 3, 1: it has the same id as row 2/],
    ["Title,Status\nA,Done\nB,Soonish\nC,Soonish\n", /row 3; row 4: the status "Soonish" is unknown.*--values/],
    ["Title,Priority\nA,Meh\n", /row 2: the priority "Meh"/],
    ["Title,Status\nA, or B,Done\n", /row 2: it has 3 cells, and the header has 2/],
    ['Title,Status\nA,Done\n"B,Done\nC,Done\n', /row 3: a quote opens there/],
    ['Title,Notes\n"A,x\nB,"y"\n', /row 2: a quoted cell goes on/],
    ["ID,Title\n1.20599E+15,A\n", /rounded as a number/],
    ["ID,Title,Blocked by\n1,A,2\n2,B,1\n", /row 3, 2: its link makes a cycle.*1 → 2 → 1/],
    ["ID,Title,Blocked by\n1,A,1\n", /cycle/],
    ["T\0i\0t\0l\0e\0\n\0", /--encoding utf-16le/],
    ['[\n{"title": "A"},\n{"title" "B"}]', /not valid JSON at line 3/],
    ['[{"title": "A"}, 5, {"title": ["B"]}]', /item 2: it must be an object[\s\S]*item 3: its title must be text/],
    [`[{"title": "A", "description": ${"[".repeat(5000)}${"]".repeat(5000)}}]`, /nested more than 100 deep/],
    ['{"rows": 1}', /must be a list of items/],
    [`Title\n${"A\n".repeat(25_001)}`, /at most 25000 rows/],
  ];
  for (const [text, message, options] of cases)
    await expect(reeve.items.import({ text, ...options }), text.slice(0, 50)).rejects.toMatchObject({
      code: "invalid",
      message: expect.stringMatching(message),
    });
  expect(await reeve.projects.list()).toEqual([]);
});

test("the sound rows can be imported alone", async () => {
  const { items, result } = await imported("ID,Title,Blocked by\n1,A,2\n2,B,1\n3,,\n", { skipInvalid: true });
  expect(items).toMatchObject([{ dependsOn: ["B"] }, { dependsOn: [] }]);
  expect(result.problems.map(({ place }) => place)).toEqual(["row 4, 3", "row 3, 2"]);
});
