import fc from "fast-check";
import { expect, test } from "vitest";
import yaml from "yaml";
import { fillReferences, referencesIn } from "../../src/domain/references.ts";
import { openReeve, probe } from "../support/reeve.ts";
import { writeFiles } from "../support/scratch.ts";
import { AWKWARD, reshaped, search, unlessRefused } from "./support.ts";

const IDS = ["a", "b", "c", "1", "é", "constructor", "__proto__"];

test("a graph is accepted exactly if its ids are known and no task waits for itself, and a named cycle is one", async () => {
  const { reeve } = await openReeve({ tools: [probe("step").tool] });
  const edges = fc.array(fc.record({ to: fc.nat(20), byReference: fc.boolean() }), { maxLength: 2 });
  const outcomes = new Set<string>();
  const property = fc.asyncProperty(fc.array(edges, { minLength: 1, maxLength: IDS.length }), async (nodes) => {
    const idOf = (to: number) => (to === 20 ? "absent" : String(IDS[to % nodes.length]));
    const needs = new Map(nodes.map((own, index) => [String(IDS[index]), own.map(({ to }) => idOf(to))]));
    const tasks = nodes.map((own, index) => ({
      id: String(IDS[index]),
      tool: "step",
      params: {
        key: "k",
        value: own.flatMap((one) => (one.byReference ? `\${{ tasks.${idOf(one.to)}.output }}` : [])),
      },
      dependencies: own.flatMap((one) => (one.byReference ? [] : idOf(one.to))),
    }));
    const reaches = (from: string, to: string, steps: number): boolean =>
      steps > 0 && (needs.get(from) ?? []).some((next) => next === to || reaches(next, to, steps - 1));

    const made = await reeve.plans.create({ plan: { summary: "s", tasks } }).catch((error: Error) => error);
    if ([...needs.values()].flat().includes("absent")) {
      expect(String(made)).toContain('there is no task "absent"');
      outcomes.add("unknown");
    } else if (IDS.some((id) => reaches(id, id, IDS.length))) {
      const cycle = /in a cycle: (.*)/.exec(String(made))?.[1]?.split(" → ") ?? [];
      expect([cycle.length > 1, cycle[0]]).toEqual([true, cycle.at(-1)]);
      for (const [index, id] of cycle.slice(1).entries()) expect(needs.get(String(cycle[index]))).toContain(id);
      outcomes.add("cycle");
    } else {
      if (made instanceof Error) throw made;
      expect(made.tasks.map(({ dependencies }) => new Set(dependencies))).toEqual(
        [...needs.values()].map((ids) => new Set(ids)),
      );
      outcomes.add("accepted");
    }
  });
  await fc.assert(property, search(80));
  expect(outcomes.size).toBe(3);
});

test("a plan has one hash as an object, as JSON and as YAML, and any other plan has another", async () => {
  const { reeve, workspace } = await openReeve({ tools: [probe("step").tool] });
  const text = fc.string({
    unit: fc.constantFrom(...AWKWARD.filter((one) => one !== "\ud800"), ": ", "#", "- ", "no"),
  });
  const value = fc.oneof(text, fc.integer(), fc.array(text), fc.dictionary(fc.constantFrom("b", "a", "1"), text));
  const planWith = (held: unknown) => ({
    tasks: [{ params: { value: held, key: "k" }, tool: "step", id: "t" }],
    summary: "s",
  });
  const hashOf = async (input: object) => (await reeve.plans.create(input)).hash;
  const property = fc.asyncProperty(value, async (held) => {
    const plan = planWith(held);
    const hash = await hashOf({ plan });
    const forms = {
      "p.json": JSON.stringify(plan, null, "\t"),
      "p.yaml": yaml.stringify(plan, { sortMapEntries: true }),
    };
    writeFiles(workspace, forms);
    for (const file of Object.keys(forms)) expect(await hashOf({ file }), file).toBe(hash);
    expect(await hashOf({ plan: planWith([held]) })).not.toBe(hash);
  });
  await fc.assert(property, search(15));
});

test("a plan with any member changed is kept or refused, and shows as it was kept", async () => {
  const { reeve } = await openReeve();
  const plan = {
    summary: "s",
    tasks: [
      { id: "r", tool: "read_file", params: { path: "a.txt" } },
      { id: "w", tool: "write_file", params: { path: "b.txt", content: "${{ item }}" }, map: { over: [1], max: 2 } },
      { id: "c", tool: "run_command", params: { command: "ls", args: ["-l"] }, when: "${{ tasks.r.output }}" },
      {
        id: "g",
        agent: "engineer",
        goal: "Go",
        dependencies: ["w"],
        when: { value: "${{ tasks.c.status }}", equals: 1 },
      },
    ],
    grant: { write: ["src/**"], commands: ["npm test"], tools: [], hosts: ["a.example"], budget: { usd: 2, turns: 6 } },
    checks: ["npm test"],
  };
  const property = fc.asyncProperty(reshaped(plan), async (changed) => {
    const made = await unlessRefused(() => reeve.plans.create({ plan: changed }));
    if (made) expect(JSON.stringify(await reeve.plans.show({ id: made.id }))).toBe(JSON.stringify(made));
  });
  await fc.assert(property, search(80));
});

test("references are filled in one pass, whatever text stands around them or arrives in them", () => {
  const brought = fc.string({ unit: fc.constantFrom("${{ item }}", "$${{", "$&", "$1", "$$", "{", "}}", "a") });
  const part = fc.oneof(
    fc.constantFrom("a", "{ ", "}", "$ ", "\n", "{{ item }}").map((text) => ({ written: text, means: text })),
    fc.constant({ written: "$${{ item }}", means: "${{ item }}" }),
    fc.constantFrom("${{item.a[0]}}", "${{ tasks.t.output.a.0 }}").map((written) => ({ written, means: undefined })),
  );
  const property = fc.property(fc.array(part), brought, (parts, value) => {
    const text = parts.map(({ written }) => written).join("");
    expect(fillReferences({ text }, () => ({ a: [value] }))).toEqual({
      text: parts.map(({ means }) => means ?? value).join(""),
    });
    expect(referencesIn(text)).toHaveLength(parts.filter(({ means }) => means === undefined).length);
  });
  fc.assert(property, search(200));
});
