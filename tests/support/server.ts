import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { ReeveOptions } from "../../src/index.ts";
import type { AppOptions } from "../../src/surfaces/http/app.ts";
import { openServer } from "../../src/surfaces/http/server.ts";
import { type Script, scriptedModel } from "../../src/testing.ts";
import { asLocal, openInstance } from "../../src/wiring.ts";
import { bareEnv } from "./reeve.ts";
import { scratchFolder, scratchRepository, writeFiles } from "./scratch.ts";

export const OWNER_TOKEN = "test-owner-token-0123456789abcdef0123456789";

interface Setup extends ReeveOptions {
  files?: Record<string, string>;
  script?: Script;
  /** The user's config.yaml. */
  config?: object;
  server?: Partial<AppOptions> & { port?: number };
}

interface Sending extends RequestInit {
  /** In place of the owner's. With null, none is sent. */
  token?: string | null;
  /** Sent as the body, of a POST unless `method` says otherwise. */
  json?: unknown;
  headers?: Record<string, string>;
}

/** A server in this process, on a free port and a scratch home. An error in background work fails the test. */
export async function startServer({ files = { "a.txt": "one\n" }, script, config, server, ...options }: Setup = {}) {
  const home = options.home ?? scratchFolder();
  const workspace = options.workspace ?? scratchRepository(files);
  if (config) writeFiles(home, { "config.yaml": JSON.stringify(config) });
  const model = scriptedModel(script ?? []);
  const errors: unknown[] = [];
  const env = { ...bareEnv, REEVE_TOKEN: OWNER_TOKEN, ...options.env };
  const { url, services, close, signInLink } = await openServer(
    { host: "127.0.0.1", port: 0, consoleFolder: join(import.meta.dirname, "../../dist/console"), ...server },
    () =>
      openInstance({
        onError: (error) => errors.push(error),
        model: script && model,
        ...options,
        env,
        home,
        workspace,
      }),
  );
  onTestFinished(async () => {
    await close();
    expect(errors).toEqual([]);
  });

  function send(path: string, { token = OWNER_TOKEN, json, headers, ...init }: Sending = {}) {
    return fetch(`${url}${path}`, {
      ...(json !== undefined && { method: "POST", body: JSON.stringify(json) }),
      ...init,
      headers: {
        ...(token !== null && { authorization: `Bearer ${token}` }),
        ...(json !== undefined && { "content-type": "application/json" }),
        ...headers,
      },
    });
  }

  /** Like `fetch`, with the answer parsed. */
  async function api(path: string, sending?: Sending) {
    const response = await send(path, sending);
    return { status: response.status, headers: response.headers, body: JSON.parse(await response.text()) };
  }

  /** The library, as the person at the server's machine. */
  const reeve = asLocal({ services, close }, "library");
  return { url, token: OWNER_TOKEN, signInLink, services, reeve, fetch: send, api, model, home, workspace, close };
}
