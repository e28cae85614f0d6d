import { expect, test } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.ts";
import { chatEvent, startModelServer } from "../support/model-server.ts";
import { ask, call, execute, openReeve, probe, statuses } from "../support/reeve.ts";

const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
const parsing = (id: string, text: string) => ({ id, tool: "parse_json", params: { text } });
const outputOf = (id: string) => `\${{ tasks.${id}.output }}`;

test("references cannot multiply an output without end", async () => {
  const { reeve } = await openReeve();
  const run = await execute(reeve, [
    parsing("seed", JSON.stringify("x".repeat(100_000))),
    parsing("copies", outputOf("seed").repeat(10_000)),
  ]);
  expect(run.failure?.message).toContain("Its references come to more than 32000000 characters");
});

test("a map that would take the run past its tasks fails", async () => {
  const { reeve } = await openReeve();
  const maps = Array.from({ length: 6 }, (_, index) => ({
    ...parsing(`map${index}`, "1"),
    map: { over: outputOf("list"), max: 10_000 },
    when: `\${{ item }}`,
  }));
  const run = await execute(reeve, [parsing("list", JSON.stringify(Array(10_000).fill(0))), ...maps]);
  expect(statuses(run)).toMatchObject({ map3: "completed", map4: "failed", map5: "failed" });
  expect(run.failure?.message).toContain("would take the run past 50000 tasks");
});

test("output that cannot be kept fails a read, and is noted for a write", async () => {
  const tools = (["read", "write"] as const).map((effect) =>
    defineTool({ name: effect, description: "Deep", input: z.object({}), effect, run: () => JSON.parse(nested(3000)) }),
  );
  const { reeve } = await openReeve({ tools });
  const run = await execute(reeve, [{ id: "r", tool: "read" }, { id: "w", tool: "write" }, parsing("p", nested(3000))]);
  expect(statuses(run)).toEqual({ r: "failed", w: "completed", p: "failed" });
  expect(run.failure?.message).toContain("nested more than 100 deep");
});

test.each([
  ["too many calls", { calls: Array.from({ length: 1001 }, () => ({ tool: "look", input: { key: "k" } })) }],
  ["a call nested too deep", call("look", { key: "k", value: JSON.parse(nested(3000)) })],
])("a reply with %s is not run, and the model is asked again", async (_, reply) => {
  const look = probe("look", "read");
  const { reeve } = await openReeve({ tools: [look.tool], script: [reply, "Done."] });
  expect(await ask(reeve)).toMatchObject({ status: "completed", answer: "Done." });
  expect(look.calls).toEqual([]);
});

test.each([
  ["text", chatEvent({ content: "word ".repeat(20_000) }), "limit of 4000000 characters"],
  ["comments", `: ${"x".repeat(100_000)}\n\n`, "limit of 64 MB"],
])("a reply of endless %s is cut off, once", async (_, piece, reason) => {
  const server = await startModelServer((_body, { response }) => {
    const write = () => response.write(piece);
    response.writeHead(200, { "content-type": "text/event-stream" }).on("drain", write);
    write();
  });
  const { reeve } = await openReeve({ env: { REEVE_MODEL: "compatible/m", REEVE_MODEL_URL: server.url } });
  expect((await ask(reeve)).failure?.message).toContain(reason);
  expect(server.requests).toHaveLength(1);
});
