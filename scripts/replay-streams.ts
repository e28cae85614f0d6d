// Replays recorded provider streams through the model adapter, over loopback:
//   node scripts/run.mjs scripts/replay-streams.ts FOLDER
// FOLDER holds the recordings and a manifest.jsonl of { file, wire, framing }. What each should yield is worked out
// here from its raw events, with no provider library and none of the adapter's code.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { createModels } from "../src/adapters/models/index.ts";
import type { Message, ModelReply, TokenUsage } from "../src/domain/ports/model.ts";
import type { Provider } from "../src/domain/ports/setup.ts";

// biome-ignore lint/suspicious/noExplicitAny: recorded events have whatever shape their provider gave them
type Event = any;

interface Reading {
  text: string;
  reasoning: string;
  calls: { id?: string; name: string; args: unknown }[];
  finish: ModelReply["finish"];
  usage: TokenUsage;
  signatures: string[];
}

const joined = (pieces: (string | null | undefined)[]): string => pieces.join("");

function readChat(events: Event[]): Reading {
  const choices = events.flatMap((event) => event.choices);
  const deltas = choices.map((choice) => choice.delta ?? {});
  const calls: { id: string; name: string; json: string }[] = [];
  for (const piece of deltas.flatMap((delta) => delta.tool_calls ?? [])) {
    const call = calls[piece.index ?? calls.length] ?? { id: piece.id, name: piece.function.name, json: "" };
    if (!calls.includes(call)) calls.push(call);
    call.json += piece.function.arguments ?? "";
  }
  const refusal = joined(deltas.map((delta) => delta.refusal));
  const { usage } = events.findLast((event) => event.usage);
  return {
    text: joined(deltas.map((delta) => delta.content)) + refusal,
    reasoning: joined(deltas.map((delta) => delta.reasoning_content)),
    calls: calls.map(({ id, name, json }) => ({ id, name, args: JSON.parse(json) })),
    finish: refusal ? "refusal" : choices.some((choice) => choice.finish_reason === "length") ? "length" : "complete",
    usage: {
      input: usage.prompt_tokens,
      cachedInput: usage.prompt_tokens_details?.cached_tokens ?? 0,
      output: usage.total_tokens - usage.prompt_tokens,
    },
    signatures: [],
  };
}

function readAnthropic(events: Event[]): Reading {
  const streamed = (field: string, index?: number): string =>
    joined(events.filter((event) => index === undefined || event.index === index).map((event) => event.delta?.[field]));
  const blocks = (type: string): Event[] => events.filter((event) => event.content_block?.type === type);
  const last = events.find((event) => event.type === "message_delta");
  const usage = { ...events[0].message.usage, ...last.usage };
  return {
    text: streamed("text"),
    reasoning: streamed("thinking"),
    calls: blocks("tool_use").map(({ index, content_block: { id, name } }) => ({
      id,
      name,
      args: JSON.parse(streamed("partial_json", index) || "{}"),
    })),
    finish: last.delta.stop_reason === "max_tokens" ? "length" : "complete",
    usage: {
      input: usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
      cachedInput: usage.cache_read_input_tokens,
      output: usage.output_tokens,
    },
    signatures: blocks("thinking").map(({ index }) => streamed("signature", index)),
  };
}

function readGemini(events: Event[]): Reading {
  const parts = events.flatMap((event) => event.candidates[0].content.parts);
  const calls: { name: string; args: Record<string, unknown> }[] = [];
  for (const { name, args, partialArgs = [] } of parts.flatMap((part) => part.functionCall ?? [])) {
    if (name) calls.push({ name, args: { ...args } });
    const open = calls.at(-1)?.args ?? {};
    for (const { jsonPath, stringValue } of partialArgs) {
      const key = jsonPath.replace("$.", "");
      open[key] = `${open[key] ?? ""}${stringValue}`;
    }
  }
  const { usageMetadata: usage, candidates } = events.at(-1);
  return {
    text: joined(parts.filter((part) => !part.thought).map((part) => part.text)),
    reasoning: joined(parts.filter((part) => part.thought).map((part) => part.text)),
    calls,
    finish: candidates[0].finishReason === "MAX_TOKENS" ? "length" : "complete",
    usage: {
      input: usage.promptTokenCount,
      cachedInput: usage.cachedContentTokenCount ?? 0,
      output: usage.totalTokenCount - usage.promptTokenCount,
    },
    signatures: parts.flatMap((part) => part.thoughtSignature ?? []),
  };
}

const WIRES: Record<string, { providers: Provider[]; read(events: Event[]): Reading }> = {
  "openai-chat": { providers: ["compatible", "openai"], read: readChat },
  "anthropic-messages": { providers: ["anthropic"], read: readAnthropic },
  gemini: { providers: ["google"], read: readGemini },
};

/** One recording may hold several of Anthropic's responses, one after another. */
function responsesIn(recording: string, framing: string): string[] {
  const lines = recording.split("\n").filter(Boolean);
  const stream = framing === "sse" ? recording : joined(lines.map((line) => `data: ${line}\n\n`));
  return framing === "sse" ? [stream] : stream.split(/(?=data: \{"type":"message_start")/);
}

async function replay(stream: string, provider: Provider, expected: Reading): Promise<void> {
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    requests.push(await readText(request));
    response.writeHead(200, { "content-type": "text/event-stream" });
    // Small pieces, which split events and characters as a network does.
    const bytes = Buffer.from(stream);
    for (let at = 0; at < bytes.length; at += 37) await setImmediate(response.write(bytes.subarray(at, at + 37)));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const models = createModels({ env: {}, providers: { [provider]: { url } }, overrides: {} });
  try {
    const model = models.get(`${provider}/recorded`);
    const tools = [...new Set(expected.calls.map((call) => call.name))].map((name) => ({
      name,
      description: name,
      inputSchema: {},
    }));
    let shown = "";
    const ask = (messages: Message[]): Promise<ModelReply> =>
      model.respond(
        { system: "", messages, tools },
        { signal: AbortSignal.timeout(10_000), onText: (delta) => (shown += delta) },
      );

    const question: Message = { role: "user", text: "Go" };
    const { parts, finish, usage } = await ask([question]);
    const prose = (type: string): string =>
      joined(parts.map((part) => (part.type === type && "text" in part ? part.text : "")));
    const calls = parts.filter((part) => part.type === "call");
    assert.equal(shown, expected.text);
    const { signatures, ...reading } = expected;
    assert.deepEqual(
      {
        text: prose("text"),
        reasoning: prose("reasoning"),
        calls: calls.map(({ id, name, input }) => ({
          ...(provider !== "google" && { id }),
          name,
          args: JSON.parse(input),
        })),
        finish,
        usage,
      },
      reading,
    );

    const results = calls.map(({ id, name }) => ({ id, name, ok: true, text: "done" }));
    const stored: Message = JSON.parse(JSON.stringify({ role: "assistant", model: model.name, parts }));
    await ask([question, stored, calls.length > 0 ? { role: "tool", results } : question]);
    for (const wanted of [...signatures, expected.reasoning].filter(Boolean)) {
      assert.ok(requests[1]?.includes(JSON.stringify(wanted)), `Not sent back: ${wanted.slice(0, 40)}`);
    }
  } finally {
    await models.close();
    server.close();
  }
}

const folder = process.argv[2];
if (!folder) {
  console.error("Usage: node scripts/run.mjs scripts/replay-streams.ts FOLDER");
  process.exit(2);
}

const tally = { right: 0, wrong: 0 };
for (const line of readFileSync(join(folder, "manifest.jsonl"), "utf8").trim().split("\n")) {
  const { file, wire, framing } = JSON.parse(line);
  const { providers, read } = WIRES[wire] ?? assert.fail(`${file} has an unknown wire, ${wire}`);
  for (const stream of responsesIn(readFileSync(join(folder, file), "utf8"), framing)) {
    const expected = read([...stream.matchAll(/^data: (\{.*)$/gm)].map(([, json = ""]) => JSON.parse(json)));
    for (const provider of providers) {
      try {
        await replay(stream, provider, expected);
        tally.right++;
        console.log(`ok    ${provider.padEnd(10)} ${file}`);
      } catch (error) {
        tally.wrong++;
        console.log(`WRONG ${provider.padEnd(10)} ${file}\n${error}`);
      }
    }
  }
}
console.log(`${tally.right} read rightly, ${tally.wrong} not`);
process.exitCode = tally.wrong > 0 ? 1 : 0;
