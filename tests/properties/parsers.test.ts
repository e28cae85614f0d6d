import fc from "fast-check";
import { expect, test } from "vitest";
import { normalise, textOf } from "../../src/agents/guardian/detect/normalise.ts";
import { readSkill, writeSkill } from "../../src/knowledge/behaviors/skill-file.ts";
import { openReeve } from "../support/reeve.ts";
import { PARSERS } from "./parsers.ts";
import { AWKWARD, damaged, search, unlessRefused } from "./support.ts";

test.each(Object.entries(PARSERS))("%s: damaged text is read or refused", async (_, { samples, pieces, parse }) => {
  for (const sample of samples) await parse(sample);
  const text = damaged(samples, [...pieces, ...pieces, ...AWKWARD]);
  await fc.assert(
    fc.asyncProperty(text, async (input) => void (await unlessRefused(() => parse(input)))),
    search(100),
  );
});

test("Guardian reads the same words through any mix of escapes, widths and hidden characters", () => {
  const hex = (point: number, width: number) => point.toString(16).padStart(width, "0");
  const disguise = fc.constantFrom<(point: number) => string>(
    (point) => String.fromCodePoint(point),
    (point) => `\\u${hex(point, 4)}`,
    (point) => `\\u{${hex(point, 1)}}`,
    (point) => `\\x${hex(point, 2)}`,
    (point) => `%${hex(point, 2)}`,
    (point) => `&#${point};`,
    (point) => `&#x${hex(point, 1)};`,
    (point) => String.fromCodePoint(point + 0xfee0),
    (point) => String.fromCodePoint(point - 0x61 + 0x1d41a),
    (point) => String.fromCodePoint(point + 0xe0000),
    (point) => String.fromCodePoint(point, 0x200b),
    (point) => String.fromCodePoint(point, 0x301),
  );
  const property = fc.property(fc.array(fc.tuple(fc.integer({ min: 0x61, max: 0x7a }), disguise)), (letters) => {
    const written = letters.map(([point, write]) => write(point)).join("");
    expect(textOf(normalise(written).units)).toBe(String.fromCodePoint(...letters.map(([point]) => point)));
  });
  fc.assert(property, search(300));
});

test("a skill comes back from its file as it was written", async () => {
  const unit = fc.constantFrom(..."a:#[]{}\"'\\\n\t é😀,\u2028", "---", "\n---\n", " #1", "tools: ", "<example>");
  const text = fc.string({ unit }).map((middle) => `a${middle}z`);
  const property = fc.asyncProperty(
    text,
    text,
    fc.uniqueArray(text, { maxLength: 2 }),
    async (description, instruction, examples) => {
      const content = { description, instruction, examples, conditions: {}, rules: [] };
      expect((await readSkill("/a/SKILL.md", await writeSkill({ name: "a", content }))).content).toEqual(content);
    },
  );
  await fc.assert(property, search(100));
});

// Each of these once took time in the square of its length, or overflowed the stack.
test.each(
  [
    ["skills", `# a\n${"<!--".repeat(500_000)}`],
    ["skills", "---\ntriggers: [{ a: { toString: 1 } }]\n---\na"],
    ["agent files", `---\nname: a\ntools: ${"a: ".repeat(30_000)}\n---\na`],
    ["a tool's description", "a".repeat(500_000)],
    ["shell lines, for a behavior", `"${'\\"'.repeat(300_000)}`],
    ["shell lines, for a grant", "f() ".repeat(30_000)],
    ["shell lines, for a grant", "$(".repeat(5_000_000)],
    ["shell lines, for a rule", `$((${"1+".repeat(60_000)}1))`],
  ].map(([name = "", text = ""]) => ({ name, text })),
)("$name: extreme text is read or refused, %#", async ({ name, text }) => {
  await unlessRefused(() => PARSERS[name]?.parse(text));
});

test("a Cedar policy that is too deep to evaluate is refused, and harms no other", async () => {
  const { reeve } = await openReeve();
  const chain = (length: number) =>
    `forbid(principal, action, resource == Tool::"send") when { ${'context.name == "a" || '.repeat(length)}false };`;
  await reeve.policy.set({ layer: "org", text: chain(50) });
  for (const text of [chain(60), chain(5000), chain(1).replace("false", `${"(".repeat(900)}true${")".repeat(900)}`)]) {
    await expect(reeve.policy.check({ text })).rejects.toThrow("nested too deep");
    expect((await reeve.policy.explain({ tool: "send" })).decision).toBe("none");
  }
});
