import { expect, test } from "vitest";
import { startModelServer } from "../support/model-server.ts";
import { ask, openReeve } from "../support/reeve.ts";
import { KEY } from "./support.ts";

test("a key that was set up for one address does not follow REEVE_MODEL_URL to another", async () => {
  const sent: unknown[] = [];
  const serve = () =>
    startModelServer((_, { request }) => {
      sent.push(request.headers.authorization);
      return { text: "Hi" };
    });
  const [own, other] = [await serve(), await serve()];
  const config = { model: "compatible/m", providers: { compatible: { url: own.url, keyVariable: "TEAM_KEY" } } };
  for (const { url } of [own, other])
    await ask((await openReeve({ config, env: { TEAM_KEY: KEY, REEVE_MODEL_URL: url } })).reeve);
  expect(sent).toEqual([`Bearer ${KEY}`, undefined]);
});
