import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { messageOf } from "../../src/domain/errors.ts";
import { ModelError } from "../../src/testing.ts";
import { ask, byTurn, call, execute, openReeve, probe, settled, start, until } from "../support/reeve.ts";
import { answering, silent } from "../webhooks/support.ts";
import { collector, plain } from "./collector.ts";

const traceIdOf = (runId: string) => createHash("sha256").update(runId).digest("hex").slice(0, 32);

const READING = byTurn(
  call("read_file", { path: "a.txt" }),
  call("read_file", { path: "missing.txt" }),
  "It says plum.",
);

describe("spans", () => {
  test("a run is one trace in the GenAI conventions, with no content", async () => {
    const { env, server, spans, tree, named } = await collector();
    const { reeve } = await openReeve({ env, script: READING, files: { "a.txt": "plum\n" } });
    const run = await ask(reeve, "Name the quince", { agent: "engineer" });
    await reeve.close();

    expect(tree()).toEqual([
      "invoke_workflow execute",
      "  invoke_agent",
      "    chat",
      "    execute_tool read_file",
      "    chat",
      "    execute_tool read_file !tool_error",
      "    chat",
    ]);
    expect(new Set(spans().map(({ traceId }) => traceId))).toEqual(new Set([traceIdOf(run.id)]));
    expect(named("invoke_workflow")).toMatchObject([
      { startTimeUnixNano: `${run.createdAt}000000`, attributes: { "reeve.run.status": "completed" } },
    ]);
    const usage = {
      "gen_ai.usage.input_tokens": run.usage.inputTokens,
      "gen_ai.usage.output_tokens": run.usage.outputTokens,
    };
    expect(named("invoke_agent engineer")).toMatchObject([
      { kind: 1, attributes: { "gen_ai.agent.name": "engineer", ...usage } },
    ]);
    const [provider, model] = run.models[0]?.split("/") ?? [];
    expect(named("chat").at(-1)).toMatchObject({
      name: `chat ${model}`,
      kind: 3,
      attributes: {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": model,
        "gen_ai.response.finish_reasons": { values: [{ stringValue: "stop" }] },
      },
    });
    expect(named("execute_tool").map(({ status }) => status.code)).toEqual([0, 2]);
    expect(JSON.stringify(server.bodies())).not.toMatch(/plum|quince|a\.txt|missing/);
  });

  test("content is sent when asked for, redacted and cut short", async () => {
    const key = "sk-live-0123456789abcdef";
    const { env, server, named } = await collector({ PAYMENTS_API_KEY: key });
    const files = { "a.txt": `plum ${key} ${"long ".repeat(4000)}` };
    const { reeve } = await openReeve({ env, script: READING, files, config: { telemetry: { content: true } } });
    await ask(reeve, "Name the quince");
    await reeve.close();

    const [read, missing] = named("execute_tool");
    expect(read?.attributes["gen_ai.tool.call.arguments"]).toBe('{"path":"a.txt"}');
    expect(read?.attributes["gen_ai.tool.call.result"]).toMatch(/plum \[redacted PAYMENTS_API_KEY\][\s\S]*left out/);
    expect(missing?.status.message).toContain("missing.txt");
    const messages = (way: string) =>
      named("chat").map(({ attributes }) => JSON.parse(attributes[`gen_ai.${way}.messages`]));
    expect(messages("input")).toMatchObject([
      [{ role: "user", parts: [{ type: "text", content: expect.stringContaining("quince") }] }],
      [{ role: "tool", parts: [{ type: "tool_call_response" }] }],
      [{ role: "tool" }],
    ]);
    expect(messages("output").at(-1)).toEqual([
      { role: "assistant", parts: [{ type: "text", content: "It says plum." }], finish_reason: "stop" },
    ]);
    expect(JSON.stringify(server.bodies())).not.toContain(key);
  });

  test("a run that waits, and goes on in another instance, stays one trace", async () => {
    const { env, spans, tree } = await collector();
    const script = byTurn(call("write_file", { path: "b.txt", content: "two" }), "Done.");
    const { reeve, home, workspace } = await openReeve({ env, script });
    const run = await ask(reeve);
    await reeve.close();
    expect(spans().map(({ name }) => name.split(" ")[0])).toEqual(["chat"]);

    const next = (await openReeve({ env, script, home, workspace })).reeve;
    await next.inbox.deny({ id: run.waitingFor[0]?.id ?? "" });
    await next.runs.wait({ id: run.id });
    await next.close();
    expect(tree()).toEqual([
      "invoke_workflow execute",
      "  invoke_agent",
      "    chat",
      "    wait_for_person approval",
      "    execute_tool write_file !refused",
      "    chat",
    ]);
    expect(spans()).toHaveLength(6);
  });

  test("a subagent is under its call, and each try at a model has its own span", async () => {
    const { env, tree } = await collector();
    const turns = [
      new ModelError("transient", "Busy", { retryAfterMs: 1 }),
      call("delegate", { goal: "Look" }),
      "Seen.",
      "Done.",
    ];
    const script = () => {
      const turn = turns.shift() ?? "Done.";
      if (turn instanceof Error) throw turn;
      return turn;
    };
    const { reeve } = await openReeve({ env, script });
    await ask(reeve, "Do the work", { agent: "engineer" });
    await reeve.close();
    expect(tree()).toEqual([
      "invoke_workflow execute",
      "  invoke_agent",
      "    chat !transient",
      "    chat",
      "    execute_tool delegate",
      "      invoke_agent",
      "        chat",
      "    chat",
    ]);
  });

  test("a retry is a second pass, and a cancellation ends what was open", async () => {
    const { env, tree } = await collector();
    const tool = probe("note", "read", ["b"]);
    tool.failing.add("a");
    const { reeve } = await openReeve({ env, tools: [tool.tool] });
    const run = await settled(reeve, start(reeve, [tool.task("a"), tool.task("b", "a")]));
    tool.failing.clear();
    await reeve.runs.retry({ id: run.id });
    await tool.reached("b");
    await settled(reeve, reeve.runs.cancel({ id: run.id }));
    await reeve.close();
    expect(tree()).toEqual([
      "invoke_workflow execute !task",
      "  execute_tool note !tool_error",
      "  invoke_workflow execute",
      "    execute_tool note",
      "    execute_tool note !cancelled",
    ]);
  });
});

describe("settings", () => {
  const READ = [{ id: "read", tool: "read_file", params: { path: "a.txt" } }];

  async function warningsOf(env: Record<string, string>, runs = 1) {
    const warnings: string[] = [];
    const { reeve } = await openReeve({ env, onError: (error) => warnings.push(messageOf(error)) });
    for (let count = 0; count < runs; count++) expect((await execute(reeve, READ)).status).toBe("completed");
    await reeve.close();
    return warnings;
  }

  test.each<Record<string, string>>([
    { REEVE_TELEMETRY: "" },
    { OTEL_SDK_DISABLED: "true" },
    { OTEL_TRACES_EXPORTER: "none" },
    { OTEL_TRACES_SAMPLER: "parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG: "0" },
  ])("nothing is sent with %o", async (more) => {
    const { env, server } = await collector(more);
    expect([await warningsOf(env), server.requests]).toEqual([[], []]);
  });

  test("the standard variables are honoured", async () => {
    const { env, server } = await collector({
      OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Bearer%20abc==, x-tenant = one",
      OTEL_EXPORTER_OTLP_TRACES_COMPRESSION: "gzip",
      OTEL_SERVICE_NAME: "agents",
      OTEL_RESOURCE_ATTRIBUTES: "service.name=other,team=core",
      OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "1",
    });
    expect(await warningsOf({ ...env, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${server.url}/exact` })).toEqual([]);
    const headers = { authorization: "Bearer abc==", "x-tenant": "one", "content-encoding": "gzip" };
    expect(server.requests).toMatchObject(Array(2).fill({ path: "/exact", headers }));
    const { resource } = JSON.parse(gunzipSync(server.requests[0]?.body ?? "").toString()).resourceSpans[0];
    expect(plain(resource.attributes)).toMatchObject({ "service.name": "agents", team: "core" });
  });

  test.each([
    ["OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"],
    ["OTEL_EXPORTER_OTLP_ENDPOINT", "localhost:4318"],
    ["OTEL_EXPORTER_OTLP_HEADERS", "no-pair"],
    ["OTEL_BSP_SCHEDULE_DELAY", "soon"],
  ])("a wrong %s gives one warning that names it", async (name, value) => {
    const { env } = await collector({ [name]: value });
    expect(await warningsOf(env)).toEqual([expect.stringContaining(`No traces are sent: ${name}`)]);
  });

  test.each([
    ["refuses", answering(401), /answered 401/],
    ["never answers", silent, /No answer from/],
    ["hangs up", (response) => response.destroy(), /No answer from/],
  ] satisfies [string, typeof silent, RegExp][])("a collector that %s gives one warning", async (_, answer, said) => {
    const { env } = await collector({ OTEL_BSP_SCHEDULE_DELAY: "0" }, answer);
    expect(await warningsOf(env, 3)).toEqual([expect.stringMatching(said)]);
  });

  test("spans are kept through an outage", async () => {
    const { env, server } = await collector({ OTEL_BSP_SCHEDULE_DELAY: "0" }, answering(503));
    const { reeve } = await openReeve({ env, onError: () => {} });
    await execute(reeve, READ);
    await server.got(1);
    const refused = server.requests.length;
    server.answer = answering(200);
    const accepted = () =>
      server
        .bodies()
        .slice(refused)
        .flatMap((body) => body.resourceSpans[0].scopeSpans[0].spans);
    await until(() => accepted().length === 2);
  });
});
