import fc from "fast-check";
import { expect, test } from "vitest";
import { like, readingsOf, urlMatches, valueIsAllowed, valueIsCaught } from "../../src/policy/composition/values.ts";
import { openReeve } from "../support/reeve.ts";
import { damaged, search } from "./support.ts";

const CALLS = ["send", "post"].flatMap((tool) =>
  ["ann", "bob"].flatMap((to) => ["engineer", "writer"].map((agent) => ({ tool, to, agent }))),
);
const LAYERS = ["org", "user", "project", "agent"] as const;
const CEDAR_EFFECTS = { allow: "permit", ask: "@ask forbid", deny: "forbid" };

const rule = fc.record({
  effect: fc.constantFrom("allow", "allow", "ask", "deny"),
  tool: fc.constantFrom("send", "post"),
  to: fc.constantFrom("ann", "bob", undefined),
  agent: fc.constantFrom("engineer", "writer", undefined),
  /** In Cedar, it reads an argument that no call has. */
  broken: fc.nat(11).map((n) => n === 0),
});
type Rule = typeof rule extends fc.Arbitrary<infer Drawn> ? Drawn : never;

function asLists(rules: Rule[]) {
  const lists = (agent?: string) =>
    Object.fromEntries(
      Object.keys(CEDAR_EFFECTS).map((effect) => [
        effect,
        rules.flatMap((one) =>
          one.effect === effect && one.agent === agent ? one.tool + (one.to ? `(to=${one.to})` : "") : [],
        ),
      ]),
    );
  return JSON.stringify({ ...lists(), agents: { engineer: lists("engineer"), writer: lists("writer") } });
}

function asCedar(rules: Rule[]) {
  const policies = rules.map(({ effect, tool, to, agent, broken }) => {
    const tests = [to && `context.args.to == "${to}"`, agent && `context.agent == "${agent}"`];
    const when = [...tests.filter(Boolean), broken ? "context.args.absent" : "true"].join(" && ");
    return `${CEDAR_EFFECTS[effect]}(principal, action, resource == Tool::"${tool}") when { ${when} };`;
  });
  return policies.join("\n");
}

test("of any rules, in any layers, order and language, the strictest that matches decides, and an error denies", async () => {
  const { reeve } = await openReeve();
  const policy = fc.record({ cedar: fc.boolean(), rules: fc.array(rule, { minLength: 1, maxLength: 3 }) });
  const decisions = new Set<string>();
  const property = fc.asyncProperty(fc.array(policy, { minLength: 4, maxLength: 4 }), async (policies) => {
    for (const [index, { cedar, rules }] of policies.entries()) {
      const layer = LAYERS[index] ?? "org";
      const text = cedar ? asCedar(rules) : asLists(rules);
      await reeve.policy.set({ layer, target: layer === "agent" ? "writer" : undefined, text });
    }
    for (const { tool, to, agent } of CALLS) {
      const effects = policies.flatMap(({ cedar, rules }, index) =>
        rules
          .filter(() => LAYERS[index] !== "agent" || agent === "writer")
          .filter((one) => one.tool === tool && (one.to ?? to) === to && (one.agent ?? agent) === agent)
          .map(({ effect, broken }) => (cedar && broken ? "deny" : effect.replace("ask", "review"))),
      );
      const expected = ["deny", "review", "allow"].find((one) => effects.includes(one)) ?? "none";
      const { decision, rules } = await reeve.policy.explain({ tool, args: { to }, agent });
      expect([decision, rules.length > 0], `${agent}: ${tool} to ${to}`).toEqual([expected, expected !== "none"]);
      decisions.add(decision);
    }
  });
  await fc.assert(property, search(12));
  expect(decisions.size).toBe(4);
});

test("* matches what a regular expression's .* does", () => {
  const of = (letters: string) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  const property = fc.property(of("ab**"), of("ab\n"), (pattern, text) => {
    expect(like(pattern, text)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`, "s").test(text));
  });
  fc.assert(property, search(1000));
});

test("an allow on a URL holds only where a client would go there, and a deny wherever it would", () => {
  const samples = ["https://docs.a.example/v1/x?q=1", "https://b.example/docs.a.example/v1/", "http://a.example:81/v1"];
  const pieces = [..."@:/\\#?.%A。\t ", "..", "/../", "%2e", "%2F", "b.example", ".a.example", ":443", "//", "%76"];
  const pattern = "https://*.a.example/v1";
  const property = fc.property(damaged(samples, pieces), (text) => {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    const isThere = url && /\.a\.example\.?$/.test(url.hostname) && /^\/v1(\/|$)/.test(url.pathname);
    if (valueIsAllowed([pattern], text)) expect([isThere, url?.protocol, url?.port]).toEqual([true, "https:", ""]);
    if (!isThere || !/^https?:$/.test(url.protocol) || /%2[ef]/i.test(url.pathname)) return;
    expect([urlMatches(pattern, url, true), valueIsCaught([pattern], readingsOf(text))]).toEqual([true, true]);
  });
  fc.assert(property, search(1000));
});
