import { gzipSync } from "node:zlib";
import { expect, it, vi } from "vitest";
import { serve } from "../sandbox/harness.ts";
import { scratchFolder } from "../support/scratch.ts";
import { toolsOn } from "./harness.ts";

// Every name is this machine, and no test asks a real resolver.
vi.mock("node:dns/promises", () => ({ lookup: async () => [{ address: "127.0.0.1", family: 4 }] }));

async function setUp() {
  const seen: string[] = [];
  const port = await serve((request, response) => {
    const url = new URL(request.url ?? "", "http://localhost");
    seen.push(url.pathname);
    response.writeHead(Number(url.searchParams.get("status") ?? 200), Object.fromEntries(url.searchParams));
    if (url.pathname === "/stall") response.write("a");
    else if (url.pathname === "/bomb") response.end(gzipSync("a".repeat(6_000_000)));
    else response.end(Buffer.from("caf\xe9", "latin1"));
  });
  const { prepare } = await toolsOn(scratchFolder(), "read_only");
  const base = `http://localhost:${port}`;
  const start = (url: string, hosts = [`localhost:${port}`]) =>
    prepare("fetch_url", { url }, { permit: { writable: false, hosts, sandboxed: true } });
  const get = async (...args: Parameters<typeof start>) =>
    start(...args)
      .then((call) => call.run())
      .catch((error) => error.message);
  return { port, base, seen, start, get };
}

it("follows a redirect and decodes the text", async () => {
  const { base, get } = await setUp();
  const page = encodeURIComponent("/page?content-type=text/plain;charset=latin1");
  expect(await get(`${base}/?status=302&location=${page}`)).toBe("café");
});

it("sends nothing to a host that is not granted, even by redirect", async () => {
  const { base, port, get, seen } = await setUp();
  expect(await get(`${base}/first`, [])).toBe(`localhost:${port} is not granted.`);
  expect(await get(`${base}/second?status=302&location=http://b.test:${port}/third`)).toContain("host is not granted");
  expect(seen).toEqual(["/second"]);
});

it("refuses a granted name at a private address", async () => {
  const { port, get, seen } = await setUp();
  expect(await get(`http://a.test:${port}/`, [`a.test:${port}`])).toContain("private address 127.0.0.1");
  expect(seen).toEqual([]);
});

it("refuses what is not a bounded text", async () => {
  const { base, get } = await setUp();
  expect(await get("file:///a.txt")).toContain("starts with http");
  expect(await get(`${base}/?status=302&location=file:///a.txt`)).toContain("starts with http");
  expect(await get(`${base}/?content-type=image/png`)).toContain("is image/png, not text");
  expect(await get(`${base}/bomb?content-encoding=gzip`)).toContain("over 5 MiB");
  expect(await get(`${base}/?status=302&location=`)).toContain("more than 5 times");
  expect(await get(`${base}/?status=404`)).toMatch(/^HTTP 404 from .*\ncaf/);
});

it("stops when aborted", async () => {
  const { base, start, seen } = await setUp();
  const call = await start(`${base}/stall`);
  const result = call.run().catch((error) => error.message);
  await expect.poll(() => seen, { timeout: 30_000 }).toEqual(["/stall"]);
  call.abort();
  expect(await result).toBe("Paused");
});
