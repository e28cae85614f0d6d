import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { until } from "../support/reeve.ts";

interface Received {
  path: string;
  headers: Record<string, string>;
  body: Buffer;
}

type Answer = (response: ServerResponse) => unknown;

export const answering =
  (status: number, headers: Record<string, string> = {}, body = ""): Answer =>
  (response) =>
    response.writeHead(status, headers).end(body);

export const silent: Answer = () => {};

/** A loopback server that keeps what it is sent. Its `answer` can be changed. */
export async function receiver(answer = answering(200)) {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    requests.push({ path: request.url ?? "", headers: request.headers as Received["headers"], body });
    self.answer(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(async () => void (await close()));
  const bodies = () => requests.map(({ body }) => JSON.parse(body.toString()));
  const self = {
    answer,
    port,
    url: `http://127.0.0.1:${port}`,
    requests,
    bodies,
    close,
    async got(count: number) {
      await until(() => requests.length >= count);
      return bodies();
    },
  };
  return self;
}
