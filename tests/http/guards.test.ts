import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { MAX_ATTACHMENT_BYTES } from "../../src/domain/chat.ts";
import { MAX_BODY_BYTES } from "../../src/surfaces/http/limits.ts";
import { ROUTES } from "../../src/surfaces/http/routes.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { startServer } from "../support/server.ts";

const JSON_TYPE = { "content-type": "application/json" };

/** `fetch` does not let its caller set Host, or send a body of unknown length. */
async function raw(url: string, headers: Record<string, string>, chunks: Buffer[] = []) {
  const sent = request(url, { method: chunks.length > 0 ? "POST" : "GET", headers, agent: false });
  for (const chunk of chunks) sent.write(chunk);
  const [response] = await once(sent.on("error", () => {}).end(), "response");
  return { status: response.statusCode, body: JSON.parse(await text(response)) };
}

describe("who is let in", () => {
  it("answers a stranger with 401 on every route, and records nothing", async () => {
    const { api, reeve } = await startServer();
    const { id } = await reeve.items.create({ title: "Private" });
    const before = await reeve.audit.verify();
    const others = [
      { method: "GET", path: "/openapi.json" },
      { method: "POST", path: "/mcp" },
      { method: "GET", path: "/v1/nothing" },
    ];
    for (const [index, { method, path }] of [...ROUTES, ...others].entries()) {
      const json = method === "POST" ? { title: "Mine" } : undefined;
      const { status, headers, body } = await api(path.replace("{id}", id), { json, token: index % 2 ? "no" : null });
      expect([path, status, body.code, headers.has("www-authenticate")]).toEqual([path, 401, "denied", true]);
    }
    expect(await reeve.audit.verify()).toEqual(before);
    expect((await api("/healthz", { token: null })).body).toEqual({ status: "ok" });
    expect((await api("/readyz", { token: null })).body).toEqual({ status: "ready" });
  });

  it("refuses a foreign Host or Origin even with a token, and takes a proxy's", async () => {
    const { url, token, signInLink } = await startServer({ server: { publicUrl: "https://reeve.example" } });
    const statusWith = async (headers: Record<string, string>, path = "/v1/runs") =>
      (await raw(`${url}${path}`, { authorization: `Bearer ${token}`, ...headers })).status;
    for (const path of ["/v1/runs", "/mcp", "/"]) {
      for (const host of ["other.example", "localhost.other.example"])
        expect(await statusWith({ host }, path)).toBe(403);
      for (const origin of ["https://other.example", "null", "http://127.0.0.1:1"])
        expect(await statusWith({ origin }, path)).toBe(403);
    }
    expect(await statusWith({ origin: url })).toBe(200);
    expect(await statusWith({ host: "reeve.example", origin: "https://reeve.example" })).toBe(200);
    expect(signInLink).toMatch(/^https:\/\/reeve\.example\/sign-in#./);
  });

  it("trades a link's code for a session once, and takes its writes only from its own origin", async () => {
    const { api, url, signInLink } = await startServer();
    const asked = { token: null, json: { code: signInLink?.split("#")[1] } };
    expect((await api("/v1/session/describe", asked)).body).toMatchObject({ kind: "sign_in", role: "owner" });
    const setCookie = (await api("/v1/session", asked)).headers.get("set-cookie") ?? "";
    expect(setCookie).toMatch(/HttpOnly; SameSite=Strict/);
    expect((await api("/v1/session", asked)).status).toBe(401);

    const [cookie = ""] = setCookie.split(";");
    const statusOf = async (path: string, headers = {}, more = {}) =>
      (await api(path, { token: null, headers: { cookie, ...headers }, ...more })).status;
    const write = { json: { title: "A" } };
    expect(await statusOf("/v1/items")).toBe(200);
    expect(await statusOf("/v1/items", { "sec-fetch-site": "same-site" })).toBe(403);
    expect(await statusOf("/v1/items", {}, write)).toBe(403);
    expect(await statusOf("/v1/items", { origin: url }, write)).toBe(200);
    expect(await statusOf("/v1/session", { origin: url }, { method: "DELETE" })).toBe(200);
    expect(await statusOf("/v1/items")).toBe(401);
  });
});

describe("limits", () => {
  it("refuses a bad request with its cause, and changes nothing", async () => {
    const { api, url, token } = await startServer();
    const post = (body: BodyInit, headers = JSON_TYPE) => ({ method: "POST", body, headers });
    const cases = [
      ["/v1/items", post('{"title":'), 400, "not valid JSON"],
      ["/v1/items", post("[]"), 400, "a JSON object"],
      ["/v1/items", post(new Uint8Array([0xff])), 400, "not UTF-8"],
      ["/v1/items", post("[".repeat(100_000)), 400, "nested more than 100"],
      ["/v1/items", post('{"title":"A","__proto__":{},"colour":1}'), 400, '"colour"'],
      ["/v1/items", post('{"title":"A"}', { "content-type": "text/plain" }), 415, "application/json"],
      ["/v1/items/A-1/update", post('{"id":"A-2"}'), 400, 'two different values for "id"'],
      ["/v1/items?limit=many", {}, 400, "limit"],
      ["/v1/items/%E0", {}, 400, "percent-encoding"],
      ["/v1/items/A-1", {}, 404, "A-1"],
      ["/v1/constructor/name", {}, 404, "nothing at"],
      ["/v1/items", { method: "PUT" }, 405, "not PUT"],
      ["/v1/runs/x/watch", { headers: { "last-event-id": "x" } }, 400, "Last-Event-ID"],
    ] as const;
    for (const [path, sending, status, cause] of cases) {
      const { headers, body } = await api(path, sending);
      expect(body).toMatchObject({ status, detail: expect.stringContaining(cause) });
      expect(headers.get("content-type")).toBe("application/problem+json");
    }
    const headers = { ...JSON_TYPE, authorization: `Bearer ${token}`, connection: "keep-alive" };
    const huge = Buffer.alloc(MAX_BODY_BYTES + 1, " ");
    expect((await raw(`${url}/v1/items`, headers, [huge])).status).toBe(413);
    expect((await api("/v1/items", post(huge))).status).toBe(413);
    expect((await api("/v1/items")).body).toEqual([]);
  });

  it("takes a plan of 10,000 tasks and the largest attachment, and shows only safe images inline", async () => {
    const { api, fetch } = await startServer();
    const tasks = Array.from({ length: 10_000 }, (_, n) => ({
      id: `t${n}`,
      tool: "parse_json",
      params: { text: "1" },
    }));
    expect((await api("/v1/plans", { json: { plan: { summary: "Large", tasks } } })).status).toBe(200);

    const { id: item } = (await api("/v1/items", { json: { title: "A" } })).body;
    const png = Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex")], MAX_ATTACHMENT_BYTES);
    for (const [name, content, type, disposition] of [
      ["größe.png", png, "image/png", "inline"],
      ['a".svg', Buffer.from("<svg><script>1</script></svg>"), "application/octet-stream", "attachment"],
    ] as const) {
      const { body } = await api("/v1/attachments", { json: { item, name, base64: content.toString("base64") } });
      expect(body).toEqual(expect.objectContaining({ name }));
      const response = await fetch(`/v1/attachments/${body.id}/content`);
      expect(Object.fromEntries(response.headers)).toMatchObject({
        "content-type": type,
        "content-disposition": expect.stringMatching(`^${disposition};`),
        "x-content-type-options": "nosniff",
      });
      expect(Buffer.from(await response.arrayBuffer()).equals(content)).toBe(true);
    }
  });

  it("refuses requests past the rate, and failed sign-ins sooner", async () => {
    const { api, reeve } = await startServer({ server: { rate: 1 } });
    const answers = await Promise.all(Array.from({ length: 40 }, () => api("/v1/items", { json: { title: "A" } })));
    const refused = answers.filter(({ status }) => status === 429);
    expect(refused[0]?.headers.get("retry-after")).toBe("1");
    expect(await reeve.items.list()).toHaveLength(40 - refused.length);

    const guess = async () => (await api("/v1/session", { token: null, json: { code: "wrong" } })).status;
    const statuses = await Promise.all(Array.from({ length: 12 }, guess));
    expect(statuses.sort()).toEqual([...Array(10).fill(401), 429, 429]);
  });

  it("tells the log, not the caller, why it failed", async () => {
    const errors: unknown[] = [];
    const { api, services } = await startServer({ onError: (error) => errors.push(error) });
    services.store.read.runs = () => Promise.reject(new Error("no such table: runs"));
    expect((await api("/v1/runs")).body).toMatchObject({ status: 500, detail: "The server failed. Its log says why." });
    expect(errors).toEqual([new Error("no such table: runs")]);
  });
});

describe("the console's files", () => {
  it("serves them without a token, compressed and cached, and nothing outside their folder", async () => {
    const folder = scratchFolder();
    writeFiles(folder, { "console/index.html": "<p>Console", "console/assets/a-1.js": "1", "private.txt": "no" });
    const { fetch } = await startServer({ server: { consoleFolder: `${folder}/console` } });
    const get = (path: string, headers = {}) => fetch(path, { token: null, headers });
    for (const path of ["/", "/sign-in", "/runs/run_1", "/..%2fprivate.txt"])
      expect(await (await get(path)).text()).toBe("<p>Console");

    const { headers } = await get("/");
    expect(headers.get("content-security-policy")).toMatch(/script-src 'self';.*img-src 'self' data: blob:;/);
    expect([headers.get("content-encoding"), headers.get("cache-control")]).toEqual(["gzip", "no-cache"]);
    expect((await get("/", { "if-none-match": headers.get("etag") })).status).toBe(304);
    expect((await get("/assets/a-1.js")).headers.get("cache-control")).toContain("immutable");
    expect((await get("/assets/gone.js")).status).toBe(404);
  });

  it("says so when they are not built", async () => {
    const { fetch } = await startServer({ server: { consoleFolder: `${scratchFolder()}/none` } });
    expect(await (await fetch("/")).text()).toContain("console is not built");
  });
});
