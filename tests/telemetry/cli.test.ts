import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openCli } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { receiver } from "../webhooks/support.ts";

const page = readFileSync(join(import.meta.dirname, "../../docs/telemetry.md"), "utf8");

/** Runs the page's first example, with the test's collector in place of the usual one. */
async function runExample(endpoint: string) {
  const [, settings = "", task = ""] = /```sh\n(.*) reeve run "(.*)"\n/.exec(page) ?? [];
  const env = Object.fromEntries(settings.split(" ").map((pair) => pair.split("=")));
  const plan = { summary: "Read it", tasks: [{ id: "read", tool: "read_file", params: { path: "a.txt" } }] };
  const model = await startModelServer(() => ({ calls: [{ name: "submit_plan", args: plan }] }));
  const own = { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, REEVE_MODEL: "compatible/small", REEVE_MODEL_URL: model.url };
  const { stdout, stderr, code } = await openCli(undefined, { ...env, ...own }).run("run", task, "--json");
  return { plan: JSON.parse(stdout), stderr, code };
}

test("the documented command sends its trace as protobuf before it exits", async () => {
  const { url, requests } = await receiver();
  const { plan } = await runExample(url);
  expect(requests[0]).toMatchObject({ path: "/v1/traces", headers: { "content-type": "application/x-protobuf" } });
  const sent = Buffer.concat(requests.map(({ body }) => body));
  const traceId = createHash("sha256").update(plan.versions[0].sourceRunId).digest().subarray(0, 16);
  for (const part of [traceId, "invoke_workflow plan", "chat small", "execute_tool submit_plan"])
    expect(sent.includes(part), String(part)).toBe(true);
});

test("with no collector there, it gives its plan and one warning", async () => {
  const { url, close } = await receiver();
  await close();
  const { plan, stderr, code } = await runExample(url);
  expect({ code, status: plan.status }).toEqual({ code: 3, status: "draft" });
  expect(stderr.match(/Traces are not reaching the collector\. No answer from .*ECONNREFUSED/g)).toHaveLength(1);
});
