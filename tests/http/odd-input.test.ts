import fc from "fast-check";
import { expect, test } from "vitest";
import type { z } from "zod";
import { localInputs, ROUTES } from "../../src/surfaces/http/routes.ts";
import { oddJson, search } from "../properties/support.ts";
import { execute } from "../support/reeve.ts";
import { startServer } from "../support/server.ts";

/** No request here may reach another server, name a file, wait, or sign the caller out. */
const LEFT_OUT = /^(github|setup|system|account|webhooks\.(create|update)|\w+\.(watch|wait))\b/;
const PLACES = ["source", "folder", "url", "model", "repository"];

test("whatever a request holds, the answer is a result or a refusal, and never the server's failure", async () => {
  const { reeve, fetch } = await startServer({ script: () => "Done.", server: { rate: 1e6 } });
  const plan = { summary: "s", tasks: [{ id: "t", tool: "read_file", params: { path: "a.txt" } }] };
  const named = { name: "thing", description: "A thing" };
  const things = {
    items: await reeve.items.create({ title: "A" }),
    projects: await reeve.projects.create({ name: "spare" }),
    plans: await reeve.plans.create({ plan }),
    runs: await execute(reeve, plan.tasks),
    chat: await reeve.chat.open({ kind: "project" }),
    memory: await reeve.memory.add({ text: "A fact" }),
    behaviors: await reeve.behaviors.create({ ...named, instruction: "Do it" }),
    agents: await reeve.agents.create({ ...named, prompt: "Do it" }),
    schedules: await reeve.schedules.create({ cron: "0 0 1 1 *", task: "Do it" }),
    triggers: await reeve.triggers.create({ task: "Do it" }),
  };
  const ids = new Map(Object.entries(things).map(([group, { id }]) => [group, id]));
  const routes = ROUTES.filter(
    ({ group, verb, path, action }) =>
      path === `/v1/${group}/${verb}` && action.local !== true && !LEFT_OUT.test(`${group}.${verb}`),
  );
  const extreme = fc.constantFrom(
    "a\0b",
    "%_'\"*(",
    "x".repeat(1999),
    "9999-99-99",
    "+275760-09-13",
    2 ** 53 - 1,
    2 ** 31,
  );
  const odd = fc.oneof(
    oddJson,
    extreme,
    extreme.map((one) => [one]),
    fc.constantFrom(...ids.values(), "thing", true),
  );

  const request = fc.noBias(fc.constantFrom(...routes)).chain(({ method, path, group, action }) => {
    const fields = Object.entries<z.ZodType>(action.input.shape).filter(
      ([key]) => ![...PLACES, ...localInputs(action)].includes(key),
    );
    // Most requests must pass the schema, or they would test nothing behind it.
    return fc
      .tuple(fc.noBias(fc.nat()), fc.noBias(fc.nat()), fc.array(odd, { minLength: 12, maxLength: 12 }))
      .map(([one, other, values]) => {
        const chosen = [one, other].map((at) => fields[at % fields.length]?.[0]);
        const input = fields.flatMap(([key, schema]) => {
          const fits = (value: unknown) => schema.safeParse(value).success;
          const isOdd = chosen.includes(key) && (!["id", "project", "after"].includes(key) || one % 4 === 0);
          const [value] = [...values, 100_000, 100, 1].filter((each) => one % 10 === 0 || fits(each));
          if (isOdd && value !== undefined) return [[key, value]];
          if (key === "id") return [[key, ids.get(group) ?? "thing"]];
          const options = "options" in schema ? (schema.options as unknown[]) : [];
          return fits(undefined) ? [] : [[key, ["thing", 1, ["thing"], ...options].find(fits)]];
        });
        return { method, path, input: Object.fromEntries(input) };
      });
  });

  const failures = new Map<string, string>();
  let succeeded = 0;
  // What takes a thing away comes last, or most requests would find nothing.
  const ends = ({ path }: { path: string }) =>
    Number(/(archive|delete|remove|discard|forget|revoke|leave)$/.test(path));
  const requests = fc.sample(request, search(200)).sort((a, b) => ends(a) - ends(b));
  for (const { method, path, input } of requests) {
    const texts = Object.entries(input).map(([key, value]) => [
      key,
      typeof value === "string" ? value : JSON.stringify(value),
    ]);
    const response = await (method === "GET"
      ? fetch(`${path}?${new URLSearchParams(texts)}`)
      : fetch(path, { json: input }));
    const body = await response.json();
    if (body?.detail?.startsWith("The server failed")) failures.set(path, JSON.stringify(input).slice(0, 200));
    succeeded += Number(response.ok);
  }
  expect(Object.fromEntries(failures)).toEqual({});
  expect(succeeded).toBeGreaterThan(requests.length / 10);
});
