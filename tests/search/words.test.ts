import { describe, expect, test } from "vitest";
import { stem } from "../../src/domain/stem.ts";
import { openReeve } from "../support/reeve.ts";

const BEHAVIORS = {
  rotateAPIKeys: "Replace the credentials of a service",
  "schema-changes": "Write a reversible migration for each database change",
  release_notes: "Summarise what was merged on GitHub for the café's 数据库迁移",
};

async function withBehaviors() {
  const { reeve } = await openReeve();
  for (const [name, description] of Object.entries(BEHAVIORS))
    await reeve.behaviors.create({ name, description, instruction: description, approve: true });
  const find = async (query: string) =>
    (await reeve.behaviors.search({ query })).map(({ name }) => name).filter((name) => name in BEHAVIORS);
  return { reeve, find };
}

describe("search by words", () => {
  test.each([
    ["migrating databases", "schema-changes"],
    ["rotation of an api key", "rotateAPIKeys"],
    ["releaseNotes", "release_notes"],
    ["github", "release_notes"],
    ["CAFE", "release_notes"],
    ["迁移", "release_notes"],
    ["creds", "rotateAPIKeys"],
    ['migration" OR NEAR(* -^:', "schema-changes"],
    [`${"migration ".repeat(50_000)}`, "schema-changes"],
  ])("query %# finds its behavior", async (query, name) => {
    expect((await (await withBehaviors()).find(query))[0]).toBe(name);
  });

  test("stop words, signs and unknown words find nothing", async () => {
    const { find } = await withBehaviors();
    for (const query of ["what is the", '"*"', "zebra", "\u0000\ud800"]) expect(await find(query)).toEqual([]);
  });

  test("examples find a behavior whose own text does not", async () => {
    const { reeve } = await withBehaviors();
    const examples = ["The pager went off at night"];
    await reeve.behaviors.create({
      name: "triage",
      description: "Outages",
      instruction: "Look",
      examples,
      approve: true,
    });
    expect((await reeve.behaviors.search({ query: "pager" }))[0]?.name).toBe("triage");
  });

  test("relevance tells a fit from chance among a handful of documents", async () => {
    const { reeve } = await openReeve();
    await reeve.memory.add({ text: "Deploys go through staging" });
    await reeve.memory.add({ text: "We use the new linter" });
    const best = async (query: string) => (await reeve.memory.search({ query }))[0]?.relevance;
    expect(await best("Deploy the billing service")).toBeGreaterThan(0.3);
    expect(await best("Use a new colour for the button")).toBeLessThan(0.3);
  });

  test("stems as Porter's paper does", () => {
    const words = "caresses ponies agreed hopping filing happy relational hopefulness adjustment controlling";
    expect(words.split(" ").map(stem).join(" ")).toBe("caress poni agre hop file happi relat hope adjust control");
  });
});
