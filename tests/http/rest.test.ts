import { describe, expect, it } from "vitest";
import { actions } from "../../src/services/catalogue.ts";
import { probe } from "../support/reeve.ts";
import { startServer } from "../support/server.ts";

describe("routes", () => {
  it("plans, approves and shows a run through the derived routes", async () => {
    const step = probe("step");
    const { api } = await startServer({ tools: [step.tool] });
    const plan = await api("/v1/plans", { json: { plan: { summary: "One step", tasks: [step.task("a")] } } });
    expect(plan.body).toMatchObject({ status: "draft", version: 1 });

    const fetched = await api(`/v1/plans/${plan.body.id}/approve?start=true`);
    expect([fetched.status, fetched.headers.get("allow")]).toEqual([405, "POST"]);
    expect((await api(`/v1/plans/${plan.body.id}`)).body.status).toBe("draft");

    const { id } = (await api(`/v1/plans/${plan.body.id}/approve`, { json: { start: true } })).body;
    expect((await api(`/v1/runs/${id}/wait`)).body).toMatchObject({ status: "completed", surface: "rest" });
    expect((await api("/v1/runs?status=completed&limit=5")).body).toMatchObject([{ id }]);
    expect((await api("/v1/runs/show", { json: { id } })).body).toEqual((await api(`/v1/runs/${id}`)).body);
    expect((await api(`/v1/runs/${id}/receipt?file=r.json`)).status).toBe(405);
    expect((await api(`/v1/runs/${id}/cancel`, { method: "POST" })).body).toMatchObject({ status: 409 });
    expect(step.calls).toEqual(["a"]);
  });

  it("pages a list by its Link header, keeping the filters", async () => {
    const { api } = await startServer();
    for (let number = 1; number <= 7; number++)
      await api("/v1/items", { json: { title: `Item ${number}`, labels: number === 4 ? [] : ["a & b"] } });
    const pages: string[][] = [];
    for (let next: string | undefined = "/v1/items?limit=4&labels=a+%26+b"; next; ) {
      const { body, headers } = await api(next);
      pages.push(body.map(({ title }: { title: string }) => title.slice(-1)));
      next = /^<(.*)>; rel="next"$/.exec(headers.get("link") ?? "")?.[1];
    }
    expect(pages.map((page) => page.join(""))).toEqual(["7653", "21"]);
  });

  it("describes every action in OpenAPI 3.1", async () => {
    const { body } = await (await startServer()).api("/openapi.json");
    expect(body.openapi).toBe("3.1.0");
    for (const [group, verbs] of Object.entries(actions))
      for (const verb of Object.keys(verbs)) expect(body.paths[`/v1/${group}/${verb}`]).toHaveProperty("post");
    expect(body.paths["/v1/runs"].post.requestBody.content["application/json"].schema.required).toEqual(["task"]);
    const ids = JSON.stringify(body).match(/"operationId":"\w+"/g) ?? [];
    expect(new Set(ids).size).toBe(ids.length);
  });
});

describe("Idempotency-Key", () => {
  const keyed = (json: object) => ({ json, headers: { "idempotency-key": "k1" } });

  it("does the work once for requests at the same instant, and after a restart", async () => {
    const first = await startServer();
    const answers = await Promise.all(Array.from({ length: 8 }, () => first.api("/v1/items", keyed({ title: "A" }))));
    expect(answers.map(({ body }) => body)).toEqual(Array(8).fill(answers[0]?.body));
    expect(answers.filter(({ headers }) => headers.has("idempotent-replayed"))).toHaveLength(7);
    await first.close();

    const { api } = await startServer({ home: first.home, workspace: first.workspace });
    expect((await api("/v1/items/create", keyed({ title: "A" }))).body).toEqual(answers[0]?.body);
    expect((await api("/v1/items", keyed({ title: "B" }))).body).toMatchObject({ status: 409, code: "conflict" });
    expect((await api("/v1/items")).body).toHaveLength(1);
  });

  it("frees the key of a refused request, and hands it to the gateway", async () => {
    const { api } = await startServer({ script: ["Hello."] });
    expect((await api("/v1/runs", keyed({ task: "" }))).status).toBe(400);
    const { id } = (await api("/v1/runs", keyed({ task: "Greet" }))).body;
    expect((await api("/v1/runs", { json: { task: "Greet", idempotencyKey: "k1" } })).body.id).toBe(id);
  });

  it("keeps no secret that is shown once", async () => {
    const { api, services } = await startServer();
    expect((await api("/v1/tokens", keyed({ name: "ci" }))).status).toBe(200);
    expect((await api("/v1/tokens", keyed({ name: "ci" }))).body.detail).toContain("shown once");
    const { id: principalId, orgId } = services.localPrincipal;
    expect((await services.store.read.requests.get({ orgId, principalId, key: "k1" }))?.answer).toBe("");
  });
});
