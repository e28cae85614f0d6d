import { describe, expect, it } from "vitest";
import { openReeve } from "../support/reeve.ts";
import { ids, openShop, openTeam } from "./support.ts";

describe("work items", () => {
  it("numbers items by their project's key, and never gives a number twice", async () => {
    const { items } = await openShop();
    const made = await Promise.all(["One", "Two", "Three"].map((title) => items.create({ title })));
    expect(ids(made).sort()).toEqual(["SHOP-1", "SHOP-2", "SHOP-3"]);
    await items.delete({ id: "shop-3" });
    expect(await items.create({ title: "Four" })).toMatchObject({
      id: "SHOP-4",
      status: "backlog",
      label: { trust: "operator" },
      control: { state: "idle", actions: ["start"] },
    });
    await expect(items.show({ id: "SHOP-3" })).rejects.toMatchObject({ code: "not_found" });
  });

  it("filters by every field and by words, and follows edits", async () => {
    const { items } = await openShop();
    await items.create({ title: "Round refunds", description: "Café totals 100%", labels: ["Bug", "money"] });
    await items.create({ title: "修复退款", assignee: "agent:writer", status: "todo", priority: "high" });
    await items.create({ title: "Refund page", labels: ["bug"], assignee: "me", dependsOn: ["SHOP-1"] });
    const found = async (query: Parameters<typeof items.list>[0]) => ids(await items.list(query));

    expect(await found({ labels: ["BUG"] })).toEqual(["SHOP-3", "SHOP-1"]);
    expect(await found({ labels: ["bug", "money"] })).toEqual(["SHOP-1"]);
    expect(await found({ assignee: "agent:writer", priority: "high", status: "todo" })).toEqual(["SHOP-2"]);
    expect(await found({ assignee: "me" })).toEqual(["SHOP-3"]);
    expect(await found({ assignee: "none" })).toEqual(["SHOP-1"]);
    expect(await found({ ready: true })).toEqual(["SHOP-2", "SHOP-1"]);
    expect(await found({ text: "refun" })).toEqual(["SHOP-3", "SHOP-1"]);
    expect(await found({ text: "CAFE round" })).toEqual(["SHOP-1"]);
    expect(await found({ text: "退款" })).toEqual(["SHOP-2"]);
    expect(await found({ text: "%" })).toEqual([]);

    await items.update({ id: "SHOP-1", title: "Round prices", removeLabels: ["bug"] });
    await items.update({ id: "SHOP-3", assignee: "none" });
    expect(await found({ text: "refund", labels: ["bug"], assignee: "none" })).toEqual(["SHOP-3"]);
    expect(await found({ text: "prices" })).toEqual(["SHOP-1"]);
  });

  it("pages without gaps while items come and go", async () => {
    const { items } = await openShop(5);
    expect(ids(await items.list({ limit: 2 }))).toEqual(["SHOP-5", "SHOP-4"]);
    await items.delete({ id: "SHOP-4" });
    await items.create({ title: "Late" });
    expect(ids(await items.list({ limit: 2, after: "SHOP-4" }))).toEqual(["SHOP-3", "SHOP-2"]);
    await expect(items.list({ after: "SHOP-99" })).rejects.toMatchObject({ code: "not_found" });
  });

  it("lets one of two processes win an edit of the same version", async () => {
    const { items, home, workspace } = await openShop(1);
    const other = (await openReeve({ home, workspace })).reeve.items;
    const edits = await Promise.allSettled(
      [items, other].map((client, n) => client.update({ id: "SHOP-1", title: `Edit ${n}`, version: 1 })),
    );
    expect(edits.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    const { version, history } = await items.show({ id: "SHOP-1" });
    expect([version, history.map(({ type }) => type)]).toEqual([2, ["item:create", "item:update"]]);
  });

  it("keeps a column's order through more moves than fit between two neighbours", async () => {
    const { items } = await openShop(4);
    for (let move = 0; move < 30; move++) await items.move({ id: move % 2 ? "SHOP-4" : "SHOP-3", before: "SHOP-2" });
    await items.move({ id: "SHOP-2", before: "SHOP-1" });
    const [first] = (await items.board({ limit: 3 })).columns;
    expect([first?.count, ids(first?.items)]).toEqual([4, ["SHOP-2", "SHOP-1", "SHOP-3"]]);
    for (const filter of [{}, { text: "item" }, { ready: true }]) {
      const { columns } = await items.board({ ...filter, status: "backlog", after: "SHOP-1" });
      expect(columns.map((column) => [column.count, ids(column.items)])).toEqual([[4, ["SHOP-3", "SHOP-4"]]]);
    }
  });

  it.each([
    [{ title: " " }, "title: must not be empty"],
    [{ title: "a\nb" }, "must be one line"],
    [{ title: "x", assignee: "agent:nobody" }, 'no agent "nobody"'],
    [{ title: "x", assignee: "engineer" }, "agent:NAME"],
    [{ title: "x", board: "ops" }, 'no board "ops"'],
    [{ title: "x", dependsOn: ["NOPE-1"] }, 'no work item "NOPE-1"'],
  ])("refuses %j and leaves no project", async (input, message) => {
    const { reeve } = await openReeve();
    await expect(reeve.items.create(input)).rejects.toThrow(message);
    expect([await reeve.items.list(), await reeve.projects.list()]).toEqual([[], []]);
  });

  it("stores no secret", async () => {
    const key = "sk-test-0123456789abcdefghij";
    const { reeve } = await openReeve({ env: { OPENAI_API_KEY: key } });
    const { id } = await reeve.items.create({ title: `Rotate ${key}`, description: key });
    await reeve.items.comment({ id, text: key });
    expect(JSON.stringify(await reeve.items.show({ id }))).not.toContain(key);
  });

  it("lowers an item's trust with an edit, and never raises it", async () => {
    const as = await openTeam();
    const { id } = await as({}).items.create({ title: "Trusted" });
    expect((await as({ trust: "standard" }).items.update({ id, priority: "low" })).label.trust).toBe("operator");
    expect((await as({ trust: "standard" }).items.update({ id, description: "More" })).label.trust).toBe("standard");
    expect((await as({}).items.update({ id, title: "New", description: "New" })).label.trust).toBe("standard");
  });
});

describe("dependencies", () => {
  it("releases a successor when its last blocker is done, and holds it again if one reopens", async () => {
    const { items } = await openShop(2);
    const { id } = await items.create({ title: "Last", dependsOn: ["SHOP-1", "SHOP-2"] });
    await items.move({ id: "SHOP-1", status: "done" });
    await items.move({ id: "SHOP-2", status: "cancelled" });
    expect(await items.show({ id })).toMatchObject({ status: "backlog", ready: false, control: { actions: [] } });
    await expect(items.plan({ id })).rejects.toThrow("SHOP-3 is blocked by SHOP-2 (cancelled)");

    await items.move({ id: "SHOP-2", status: "done" });
    const released = await items.show({ id });
    expect(released).toMatchObject({ status: "todo", ready: true });
    expect(released.history.at(-1)).toMatchObject({ to: "todo", reason: "its last blocker, SHOP-2, is done" });

    await items.move({ id: "SHOP-1", status: "todo" });
    expect(await items.show({ id })).toMatchObject({ ready: false, waitingOn: ["SHOP-1"] });
    await items.delete({ id: "SHOP-1" });
    expect(await items.show({ id })).toMatchObject({ ready: true, blockers: [{ id: "SHOP-2" }] });
  });

  it("refuses a cycle by name", async () => {
    const { items } = await openShop(3);
    await items.depend({ id: "SHOP-2", on: "SHOP-1" });
    await items.depend({ id: "SHOP-3", on: "SHOP-2" });
    await expect(items.depend({ id: "SHOP-1", on: "SHOP-3" })).rejects.toThrow("SHOP-1 → SHOP-3 → SHOP-2 → SHOP-1");
    await expect(items.depend({ id: "SHOP-1", on: "SHOP-1" })).rejects.toThrow("SHOP-1 → SHOP-1");
    await items.undepend({ id: "SHOP-2", on: "SHOP-1" });
    expect((await items.depend({ id: "SHOP-1", on: "SHOP-3" })).waitingOn).toEqual(["SHOP-3"]);
  });
});
