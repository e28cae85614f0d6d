import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { openReeve } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";
import { ids, openShop, openTeam } from "./support.ts";

describe("projects", () => {
  it("makes a folder's project with its first item, and not on a read or a refused start", async () => {
    const root = scratchFolder({ "a/shop/x": "", "b/shop/x": "" });
    const { reeve, home } = await openReeve({ workspace: join(root, "a/shop") });
    await reeve.items.board();
    await expect(reeve.runs.start({ task: "Go" })).rejects.toThrow("No model");
    expect(await reeve.projects.list()).toEqual([]);

    expect((await reeve.items.create({ title: "First" })).id).toBe("SHOP-1");
    const twin = (await openReeve({ home, workspace: join(root, "b/shop") })).reeve;
    expect((await twin.items.create({ title: "Other" })).id).toBe("SHOP2-1");
    expect(await twin.projects.show()).toMatchObject({ name: "shop-2", source: { location: join(root, "b/shop") } });
    expect(ids(await twin.items.list())).toEqual(["SHOP2-1"]);
    expect(ids(await twin.items.list({ all: true }))).toEqual(["SHOP2-1", "SHOP-1"]);
    await expect(twin.items.depend({ id: "SHOP2-1", on: "SHOP-1" })).rejects.toThrow("another project");

    rmSync(join(root, "a"), { recursive: true });
    expect(ids(await twin.items.list({ project: "Shop" }))).toEqual(["SHOP-1"]);
  });

  it("keeps item ids unique when a key passes to another project", async () => {
    const { items, projects } = await openShop(1);
    await projects.update({ name: "store", key: "st" });
    await projects.create({ name: "new", key: "SHOP" });
    expect((await items.create({ title: "a" })).id).toBe("ST-1");
    expect((await items.create({ title: "b", project: "new" })).id).toBe("SHOP-2");
  });

  it("keeps a board while it has items", async () => {
    const { items, projects } = await openShop(1);
    await projects.update({ boards: ["main", "ops"] });
    await items.move({ id: "SHOP-1", board: "ops" });
    expect([ids(await items.list({ board: "ops" })), ids(await items.list({ board: "main" }))]).toEqual([
      ["SHOP-1"],
      [],
    ]);
    await expect(projects.update({ boards: ["main"] })).rejects.toThrow("ops still has items, such as SHOP-1");
  });

  it("takes no change or run while archived", async () => {
    const { items, projects, runs } = await openShop(1, ["Done."]);
    await projects.archive({ id: "shop" });
    await expect(items.create({ title: "x" })).rejects.toThrow("archived");
    await expect(items.move({ id: "SHOP-1", status: "done" })).rejects.toThrow("archived");
    await expect(runs.start({ task: "Go" })).rejects.toThrow("archived");
    expect([await projects.list(), ids(await items.list())]).toEqual([[], ["SHOP-1"]]);
    await projects.archive({ id: "shop", restore: true });
    expect((await items.create({ title: "x" })).id).toBe("SHOP-2");
  });

  it.each([
    [{ name: "SHOP" }, "another project"],
    [{ name: "x", key: "1A" }, "starting with a letter"],
    [{ name: "x", url: "file:///srv/repo" }, "https, ssh or git URL"],
    [{ name: "x", url: "https://user:pass@example.com/r.git" }, "credential"],
    [{ name: "x", ref: "main" }, "goes with a url"],
  ])("refuses %j", async (input, message) => {
    await expect((await openShop()).projects.create(input)).rejects.toThrow(message);
  });

  it("hides what belongs to another org, or to a project that the caller may not see", async () => {
    const as = await openTeam();
    const own = await as({}).items.create({ title: "Ours" });
    const open = await as({}).projects.create({ name: "open" });
    for (const stranger of [as({ orgId: "two" }), as({ projectIds: [open.id] })]) {
      for (const attempt of [
        () => stranger.items.show({ id: own.id }),
        () => stranger.items.comment({ id: own.id, text: "x" }),
        () => stranger.items.list({ project: own.projectId }),
        () => stranger.items.list({ all: true, after: own.id }),
        () => stranger.projects.archive({ id: own.projectId }),
      ]) {
        await expect(attempt()).rejects.toMatchObject({ code: "not_found" });
      }
      expect(await stranger.items.list({ all: true })).toEqual([]);
      expect(ids(await stranger.projects.list())).not.toContain(own.projectId);
    }
    const theirs = await as({ orgId: "two" }).items.create({ title: "Theirs" });
    expect([theirs.id === own.id, theirs.projectId === own.projectId]).toEqual([true, false]);
    expect((await as({}).items.show({ id: own.id })).history).toHaveLength(1);
  });
});
