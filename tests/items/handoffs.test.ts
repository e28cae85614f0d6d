import { describe, expect, it } from "vitest";
import type { Handoff } from "../../src/domain/items.ts";
import { createHandoff, type HandoffRequest } from "../../src/services/items/handoff.ts";
import { itemContext } from "../../src/services/items/runs.ts";
import { resolveProject } from "../../src/services/project.ts";
import { byTurn, call } from "../support/reeve.ts";
import { ids, openServices, openShop } from "./support.ts";

async function openHandoffs() {
  const shop = await openShop(1);
  const connect = async () => {
    const services = await openServices(shop.home, shop.workspace);
    const project = await resolveProject(services, undefined);
    const label = { trust: "untrusted", sources: ["url:https://example.com"] } as const;
    const base = { orgId: "local", project, runId: "run_1", task: "t", fromAgent: "researcher", by: "a", label };
    const handOff = (handoff: Handoff, rest: Partial<HandoffRequest> = {}) =>
      createHandoff(services, { ...base, fromItemId: "SHOP-1", summary: "It fits.", handoff, ...rest });
    return { services, handOff };
  };
  return { ...shop, connect, ...(await connect()) };
}

describe("handoffs", () => {
  it("makes one linked item, however often and from wherever it is asked", async () => {
    const { items, runs, services, handOff, connect } = await openHandoffs();
    const next = { agent: "Writer", title: "Document it", description: "In the guide" };
    const handoff: Handoff = { verdict: "ADAPT", rationale: "Half fits", sources: ["docs/a.md"], next };
    const other = await connect();
    const outcomes = await Promise.all([handOff(handoff), other.handOff(handoff), handOff({ verdict: "REJECT" })]);
    expect(outcomes).toEqual(Array(3).fill({ outcome: "created", itemId: "SHOP-2" }));
    expect(await items.show({ id: "SHOP-2" })).toMatchObject({
      status: "todo",
      assignee: { kind: "agent", name: "writer" },
      label: { trust: "untrusted" },
      origin: { fromItemId: "SHOP-1", rationale: "Half fits", sources: ["docs/a.md"] },
    });
    expect((await items.show({ id: "SHOP-1" })).handoffs).toMatchObject([{ itemId: "SHOP-2" }]);
    expect(await runs.list()).toEqual([]);

    await items.comment({ id: "SHOP-2", text: "Keep it short" });
    const context = await itemContext(services.store.read, "local", "SHOP-2");
    expect(context?.text).toMatch(/In the guide.*Half fits.*docs\/a\.md.*Keep it short/s);
    expect(context?.label.trust).toBe("untrusted");

    await items.delete({ id: "SHOP-2" });
    await handOff(handoff);
    expect(ids(await items.list())).toEqual(["SHOP-1"]);
  });

  it.each(["DEFER", "REJECT"] as const)("makes none for %s, and records that once", async (verdict) => {
    const { items, handOff } = await openHandoffs();
    await handOff({ verdict });
    expect(await handOff({ verdict })).toEqual({ outcome: "none", reason: `The verdict is ${verdict}.` });
    expect((await items.show({ id: "SHOP-1" })).history.map(({ type }) => type)).toEqual([
      "item:create",
      "item:handoff",
    ]);
    expect(ids(await items.list())).toEqual(["SHOP-1"]);
  });

  it("ends a chain after five, with the reason", async () => {
    const { items, handOff } = await openHandoffs();
    for (let n = 1; n <= 6; n++) await handOff({ verdict: "ADOPT" }, { runId: `run_${n}`, fromItemId: `SHOP-${n}` });
    expect(await items.list()).toHaveLength(6);
    expect(await items.show({ id: "SHOP-6" })).toMatchObject({
      assignee: { name: "engineer" },
      handoffs: [{ outcome: "none", reason: expect.stringContaining("at most 5") }],
    });
  });
});

describe("an item and its runs", () => {
  it("goes from plan to review to done, and back when the changes are undone", async () => {
    const tasks = [{ id: "w", tool: "write_file", params: { path: "b.txt", content: "two\n" } }];
    const { items, plans, runs } = await openShop(1, byTurn(call("submit_plan", { summary: "Add b", tasks })));
    await items.create({ title: "Next", dependsOn: ["SHOP-1"] });
    const statuses = async () => (await items.list()).map(({ status }) => status).reverse();

    const { planId = "" } = await runs.wait({ id: (await items.plan({ id: "shop-1" })).id });
    const { id } = await runs.wait({ id: (await plans.approve({ id: planId, start: true })).id });
    expect(await statuses()).toEqual(["in_review", "backlog"]);
    const shown = await items.show({ id: "SHOP-1" });
    expect(shown).toMatchObject({ run: { id }, plans: [{ id: planId }], control: { actions: ["start", "apply"] } });
    expect((await items.list()).at(-1)?.control).toEqual(shown.control);

    await runs.apply({ id });
    expect(await statuses()).toEqual(["done", "todo"]);
    await expect(items.plan({ id: "SHOP-1" })).rejects.toThrow("SHOP-1 is done");
    await runs.undo({ id });
    expect(await statuses()).toEqual(["in_review", "todo"]);
    expect(ids(await items.list({ ready: true }))).toEqual(["SHOP-1"]);
  });

  it("is not deleted under an active run", async () => {
    const { items, runs } = await openShop(1, byTurn(call("ask_user", { question: "Which?" })));
    await runs.wait({ id: (await items.plan({ id: "SHOP-1" })).id });
    expect((await items.show({ id: "SHOP-1" })).control).toMatchObject({ state: "needs_clarification", active: true });
    await expect(items.delete({ id: "SHOP-1" })).rejects.toThrow("active run");
  });
});
