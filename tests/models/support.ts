import { onTestFinished } from "vitest";
import { createModels, type ModelsOptions } from "../../src/adapters/models/index.ts";
import type { Message, Model, ModelReply, ModelRequest, RespondOptions } from "../../src/domain/ports/model.ts";
import type { Provider } from "../../src/domain/ports/setup.ts";
import { type ModelHandler, startModelServer } from "../support/model-server.ts";

// biome-ignore lint/suspicious/noExplicitAny: each wire has its own request shape
export type Body = any;

export const KEY = "sk-test-0123456789";
export const task: Message = { role: "user", text: "Fix it" };
export const tool = (name: string, inputSchema = {}) => ({ name, description: "A tool", inputSchema });

export function openModels(options: Partial<ModelsOptions> = {}) {
  const models = createModels({ env: {}, providers: {}, overrides: {}, ...options });
  onTestFinished(() => models.close());
  return models;
}

export async function served(name: string, handler: ModelHandler<Body>, options: Partial<ModelsOptions> = {}) {
  const server = await startModelServer(handler);
  const providers = { [name.split("/")[0] as Provider]: { url: server.url, key: KEY } };
  return { ...server, model: openModels({ providers, env: { TEAM_KEY: KEY }, ...options }).get(name) };
}

export function ask(model: Model, request: Partial<ModelRequest> = {}, options: Partial<RespondOptions> = {}) {
  return model.respond(
    { system: "Be brief", messages: [task], tools: [], ...request },
    { signal: new AbortController().signal, onText() {}, ...options },
  );
}

export function sse(...events: object[]) {
  const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  return { status: 200, headers: { "content-type": "text/event-stream" }, body };
}

/** The history after a reply and its calls' results, as it comes back from the journal. */
export function after(model: string, { parts }: Pick<ModelReply, "parts">): Message[] {
  const results = parts.flatMap((part) => (part.type === "call" ? [{ ...part, ok: true, text: "done" }] : []));
  return JSON.parse(JSON.stringify([task, { role: "assistant", model, parts }, { role: "tool", results }]));
}
