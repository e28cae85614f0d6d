import { createParser, type EventSourceMessage } from "eventsource-parser";
import { describe, expect, it } from "vitest";
import { connect } from "../../src/surfaces/remote/client.ts";
import { probe, start, until } from "../support/reeve.ts";
import { startServer } from "../support/server.ts";

async function messagesOf(response: Response | Promise<Response>) {
  const messages: EventSourceMessage[] = [];
  createParser({ onEvent: (message) => messages.push(message) }).feed(await (await response).text());
  return messages;
}

const idsOf = (messages: EventSourceMessage[]) => messages.flatMap(({ id }) => (id ? Number(id) : []));
const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** A run of twenty steps that waits in its first. */
async function heldRun(effect: "read" | "write" = "write", value?: (step: number) => string) {
  const step = probe("step", effect, ["s0"]);
  const server = await startServer({ tools: [step.tool] });
  const tasks = range(0, 19).map((n) => ({
    ...step.task(`s${n}`, ...(n > 0 ? [`s${n - 1}`] : [])),
    params: { key: `s${n}`, value: value?.(n) ?? n },
  }));
  const { id } = await start(server.reeve, tasks);
  await step.reached("s0");
  const head = async () => (await server.reeve.runs.events({ id })).length;
  return { ...server, step, id, head, path: `/v1/runs/${id}/watch` };
}

describe("event streams", () => {
  it("gives a client that missed ten events those ten, in order and once", async () => {
    const { fetch, step, reeve, id, head, path } = await heldRun();
    step.release("s0");
    await reeve.runs.wait({ id });
    const last = await head();
    const headers = { "last-event-id": String(last - 10), accept: "text/event-stream" };
    for (const address of [`${path}?after=1`, `/v1/runs/${id}/events`]) {
      const messages = await messagesOf(fetch(address, { headers }));
      expect(idsOf(messages)).toEqual(range(last - 9, last));
      expect(messages.map(({ event }) => event)).toEqual([...Array(10).fill(undefined), "end"]);
      expect(Object.keys(JSON.parse(messages[0]?.data ?? ""))).toEqual(expect.arrayContaining(["seq", "at", "event"]));
    }
  });

  it("gives each of many readers every event from its own start, whoever else leaves", async () => {
    const { fetch, step, head, path } = await heldRun();
    const leaving = await fetch(path);
    const responses = await Promise.all(range(0, 59).map((n) => fetch(`${path}?after=${n % 4}`)));
    await leaving.body?.cancel();
    step.release("s0");
    const all = await Promise.all(responses.map(messagesOf));
    const last = await head();
    expect(all.map(idsOf)).toEqual(range(0, 59).map((n) => range((n % 4) + 1, last)));
  });

  it("lets a run end while a reader reads nothing, and then gives that reader all", async () => {
    const { fetch, step, reeve, id, head, path } = await heldRun("write", (n) => `${n} `.repeat(100_000));
    const stalled = await fetch(path);
    step.release("s0");
    expect((await reeve.runs.wait({ id })).status).toBe("completed");
    expect(idsOf(await messagesOf(stalled))).toEqual(range(1, await head()));
  });

  it("stops following when the client leaves, or its token is revoked", async () => {
    const { fetch, api, services, path, id } = await heldRun();
    const left = await fetch(`${path}?follow=true`);
    expect(services.bus.watched()).toContain(id);
    await left.body?.cancel();
    await until(() => !services.bus.watched().includes(id));

    const made = (await api("/v1/tokens", { json: { name: "reader" } })).body;
    const response = await fetch(`${path}?follow=true`, { token: made.token });
    await api(`/v1/tokens/${made.id}/revoke`, { json: {} });
    const last = (await messagesOf(response)).at(-1);
    expect([last?.event, JSON.parse(last?.data ?? "").status]).toEqual(["problem", 401]);
  });

  it("is followed by the remote client across a restart of the server", async () => {
    const { url, token, home, workspace, step, id, close } = await heldRun("read");
    const client = connect({ url, token });
    const seen: number[] = [];
    const following = (async () => {
      for await (const update of await client.runs.watch({ id })) if ("seq" in update) seen.push(update.seq);
    })();
    await until(() => seen.length > 0);
    await close();
    step.release("s0");
    await startServer({ home, workspace, tools: [step.tool], server: { port: Number(new URL(url).port) } });
    await following;
    expect((await client.runs.show({ id })).status).toBe("completed");
    expect(seen).toEqual(range(1, (await client.runs.events({ id })).length));
    await client.close();
  });
});
