import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface ChatRequest {
  model: string;
  messages: {
    role: "system" | "user" | "assistant" | "tool";
    content: string | null;
    tool_call_id?: string;
    tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  }[];
  tools?: { function: { name: string; description: string; parameters: Record<string, unknown> } }[];
}

export interface ChatAnswer {
  text?: string;
  /** `args` that are a string go out as they are, so a test can send broken JSON. */
  calls?: { name: string; args: unknown; id?: string }[];
  finish?: string;
  usage?: { input: number; output: number };
}

export interface HttpAnswer {
  status: number;
  headers?: Record<string, string>;
  /** A string goes out as it is, anything else as JSON. */
  body?: unknown;
}

/** A handler that returns nothing has taken over `response`, and may leave it hanging. */
type Answer = ChatAnswer | HttpAnswer | undefined;
export type ModelHandler<Body> = (
  body: Body,
  exchange: { request: IncomingMessage; response: ServerResponse; index: number },
) => Answer | Promise<Answer> | void | Promise<void>;

/** One server-sent event of a chat completion. */
export function chatEvent(delta: object, finish?: string, usage?: object) {
  const chunk = { id: "chat-1", choices: [{ index: 0, delta, finish_reason: finish ?? null }], usage };
  return `data: ${JSON.stringify(chunk)}\n\n`;
}

function sendChat(response: ServerResponse, answer: ChatAnswer, turn: number) {
  const { text = "", calls = [], usage = { input: 10, output: 5 } } = answer;
  const words = text.split(/(?<= )/).filter(Boolean);
  const callEvents = calls.map(({ name, args, id }, index) => {
    const called = { name, arguments: typeof args === "string" ? args : JSON.stringify(args) };
    return chatEvent({
      tool_calls: [{ index, id: id ?? `call_${turn}_${index}`, type: "function", function: called }],
    });
  });
  const finish = answer.finish ?? (calls.length > 0 ? "tool_calls" : "stop");
  const last = chatEvent({}, finish, { prompt_tokens: usage.input, completion_tokens: usage.output });
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end([...words.map((content) => chatEvent({ content })), ...callEvents, last, "data: [DONE]\n\n"].join(""));
}

function sendHttp(response: ServerResponse, { status, headers, body = "" }: HttpAnswer) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

/** A streaming OpenAI-chat server on loopback. It closes when the test ends, and fails the test if `handler` threw. */
export async function startModelServer<Body = ChatRequest>(handler: ModelHandler<Body>) {
  const requests: Body[] = [];
  const failures: unknown[] = [];
  const server = createServer(async (request, response) => {
    try {
      const body = (await json(request)) as Body;
      const index = requests.push(body) - 1;
      const answer = await handler(body, { request, response, index });
      if (!answer) return;
      if ("status" in answer) sendHttp(response, answer);
      else sendChat(response, answer, index);
    } catch (error) {
      // A client that is killed while it sends is not the handler's fault.
      if (request.complete) failures.push(error);
      if (response.headersSent) response.destroy();
      else sendHttp(response, { status: 400, body: { error: { message: String(error) } } });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
    if (failures.length > 0) throw failures[0];
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, url: `${origin}/v1`, requests };
}
