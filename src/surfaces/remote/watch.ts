import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { ReeveError } from "../../domain/errors.ts";
import { ConnectionLost, errorOf, type Transport } from "./transport.ts";

/** Three heartbeats. */
const SILENCE_MS = 45_000;
/** About a minute in all, which outlasts a restart of the server. */
const RETRY_DELAYS_MS = [100, 250, 500, 1000, 1000, 2000, 2000, ...Array<number>(11).fill(5000)];

async function* messagesOf(response: IncomingMessage): AsyncGenerator<EventSourceMessage> {
  const messages: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => messages.push(message) });
  response.setTimeout(SILENCE_MS, () => response.destroy(new Error("the stream went silent")));
  for await (const chunk of response.setEncoding("utf8")) {
    parser.feed(chunk);
    yield* messages.splice(0);
  }
}

/** A stream's updates, in order and once, across dropped connections. A refusal comes before the first of them. */
export async function watch(transport: Transport, path: string, input: object): Promise<AsyncGenerator<unknown>> {
  const leaving = new AbortController();
  const { signal } = leaving;
  const hasLeft = (): boolean => signal.aborted || transport.closed.aborted;
  let response: IncomingMessage | undefined = await transport.post(path, input, signal);

  async function* updates(): AsyncGenerator<unknown> {
    let position = {};
    for (let failures = 0; !hasLeft(); response = undefined) {
      try {
        response ??= await transport.post(path, { ...input, ...position }, signal);
        failures = 0;
        for await (const { event, id, data } of messagesOf(response)) {
          if (event === "end") return;
          if (event === "problem") throw errorOf(JSON.parse(data));
          if (id) position = { after: Number(id) };
          yield JSON.parse(data);
        }
      } catch (error) {
        if (hasLeft()) return;
        if (error instanceof ReeveError && !(error instanceof ConnectionLost)) throw error;
        if (failures === RETRY_DELAYS_MS.length)
          throw error instanceof ConnectionLost ? error : new ConnectionLost(transport.url, error);
      }
      await sleep(RETRY_DELAYS_MS[failures++]);
    }
  }

  // A generator's own `return` waits behind a pending `next`, which on a quiet stream would never come.
  const generator = updates();
  const finish = generator.return.bind(generator);
  return Object.assign(generator, {
    return(value: unknown) {
      leaving.abort();
      return finish(value);
    },
  });
}
