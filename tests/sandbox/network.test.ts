import { describe, expect, it, vi } from "vitest";
import { addressIsAllowed } from "../../src/domain/addresses.ts";
import { hasSandbox } from "../support/programs.ts";
import { serve, setUp } from "./harness.ts";

// Every name is this machine, and no test asks a real resolver.
vi.mock("node:dns/promises", () => ({ lookup: async () => [{ address: "127.0.0.1", family: 4 }] }));

/** A Bash line that sends text to the proxy and prints the reply. */
function viaProxy(...lines: string[]) {
  const text = lines.map((line) => `${line}\\r\\n`).join("");
  return `exec 5<>/dev/tcp/127.0.0.1/\${HTTPS_PROXY##*:}; printf '${text}' >&5; cat <&5`;
}

const get = (target: string) => [`GET ${target} HTTP/1.1`, "Host: other.test", "Connection: close", ""];

async function site() {
  const seen: string[] = [];
  const port = await serve((request, response) => {
    seen.push(`${request.headers.host}${request.url}`);
    response.end("hello");
  });
  return { port, seen };
}

describe.runIf(hasSandbox)("a command's network", () => {
  it("is a loopback of its own", async () => {
    const { port, seen } = await site();
    const { output } = setUp();
    expect(await output(`echo > /dev/tcp/127.0.0.1/${port}`)).toContain("Connection refused");
    const own = `require("http").createServer((_, r) => r.end("own")).listen(${port}, "127.0.0.1", async () => {
      console.log(await (await fetch("http://127.0.0.1:${port}")).text()); process.exit() })`;
    expect(await output(`${process.execPath} -e`, { args: [own] })).toBe("own\n");
    expect(seen).toEqual([]);
  });

  it("reaches a granted host by HTTP and by CONNECT", async () => {
    const { port, seen } = await site();
    const hosts = [`localhost:${port}`];
    const { output } = setUp();
    expect(await output(viaProxy(...get(`http://localhost:${port}/a?b`)), { hosts })).toMatch(
      /^HTTP\/1.1 200.*hello$/s,
    );
    const tunnel = viaProxy(`CONNECT localhost:${port} HTTP/1.1`, "", ...get("/c"));
    expect(await output(tunnel, { hosts })).toMatch(/^HTTP\/1.1 200 Connection established.*hello$/s);
    expect(seen).toEqual([`localhost:${port}/a?b`, "other.test/c"]);
  });

  it("is refused any other, and says which", async () => {
    const { port, seen } = await site();
    const line = `${viaProxy(...get(`http://localhost:${port}/`))}; ${viaProxy(`CONNECT b.test:${port} HTTP/1.1`, "")}`;
    const result = await setUp().run(line, { hosts: ["localhost"] });
    expect(result.output.match(/^HTTP\/1.1 \d+/gm)).toEqual(["HTTP/1.1 403", "HTTP/1.1 403"]);
    expect(result.blockedHosts).toEqual([`localhost:${port}`, `b.test:${port}`]);
    expect(seen).toEqual([]);
  });

  it("is refused a granted name at a private address, until that is granted too", async () => {
    const { port, seen } = await site();
    const { output } = setUp();
    const line = viaProxy(...get(`http://a.test:${port}/`));
    expect(await output(line, { hosts: [`a.test:${port}`] })).toContain("127.0.0.1 is private");
    expect(seen).toEqual([]);
    expect(await output(line, { hosts: [`a.test:${port}`, `127.0.0.1:${port}`] })).toContain("hello");
  });
});

it.each<[string, string[], boolean]>([
  ["93.184.216.34", [], true],
  ["2606:2800:220:1::1", [], true],
  ["64:ff9b::5db8:d822", [], true],
  ["64:ff9b::a00:1", [], false],
  ["10.0.0.1", ["a.test", "localhost", "*.1"], false],
  ["10.0.0.1", ["10.0.0.1"], true],
  ["10.0.0.1", ["10.0.0.1:8080"], false],
  ["169.254.1.1", ["localhost"], false],
  ["100.64.0.1", [], false],
  ["0.0.0.0", ["localhost"], false],
  ["127.0.0.1", ["localhost"], true],
  ["127.0.0.1", ["localhost:3000"], false],
  ["::1", ["[::1]"], true],
  ["::ffff:127.0.0.1", [], false],
  ["::7f00:1", [], false],
  ["fd00::1", [], false],
  ["fe80::1", [], false],
  ["nonsense", [], false],
])("port 443 of %s with the grant %j is allowed: %s", (address, granted, allowed) => {
  expect(addressIsAllowed(granted, address, 443)).toBe(allowed);
});
