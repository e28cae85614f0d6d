import fc from "fast-check";
import { expect, test } from "vitest";
import { routeMessage } from "../../src/knowledge/chat/router.ts";
import { search } from "./support.ts";

const phrases = (category: string, verbs: string[], objects: string[]) =>
  verbs.flatMap((verb) => objects.map((object) => ({ category, verb, object, text: `${verb} ${object}` })));

const order = fc.constantFrom(
  ...phrases("execution_start", ["run", "execute", "start"], ["the plan", "PAY-7", "the migration"]),
  ...phrases("execution_planning", ["draft a plan for", "plan"], ["the migration", "the login bug"]),
  ...phrases("work_management", ["create", "file", "add"], ["a ticket", "a work item for the login bug"]),
  ...phrases("agent_management", ["archive", "publish", "delete"], ["the docs agent", "the reviewer agent"]),
  ...phrases("mcp_tool", ["call", "use"], ["the github.list_issues tool"]),
  ...phrases("attachment", ["attach", "upload"], ["report.pdf", "this screenshot to PAY-7"]),
  ...phrases("invite_share", ["invite"], ["dana@example.com", "dana@example.com to the project"]),
);

const acted = (text: string) =>
  routeMessage(text).flatMap(({ category, requiresClarification }) =>
    category === "read_synthesis" || requiresClarification ? [] : [category],
  );

test("an order keeps its category however it is typed and however politely", () => {
  const lead = fc.constantFrom("", "please ", "Hi, ", "ok, now ", "could you ", "@reeve ", "I need you to ");
  const tail = fc.constantFrom("", ".", "!", " please", ", thanks", "\n");
  const typing = fc.constantFrom<(text: string) => string>(
    (text) => text,
    (text) => text.toUpperCase(),
    (text) => text.replaceAll(" ", "  "),
    (text) => text.replaceAll(" ", "\u00a0"),
    (text) => text.replaceAll(" ", "\t"),
    (text) => [...text].join("\u200b"),
    (text) => text.replace(/[a-z]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0)),
  );
  const property = fc.property(order, lead, tail, typing, ({ category, text }, before, after, typed) => {
    expect(acted(typed(before + text + after)), typed(before + text + after)).toEqual([category]);
  });
  fc.assert(property, search(300));
});

test("no order acts once it is forbidden, asked about, quoted, reported or put off", () => {
  const frames = [
    ...["do not _", "Don't _", "don’t ever _", "never _", "please do not _", "you must not _", "you shouldn't _"],
    ...["no need to _", "I don't want you to _", "let's not _", "try not to _", "under no circumstances _"],
    ...["how do I _?", "should we _?", "why did you _?", "what happens if I _", "is it safe to _?", "did you _"],
    ...['"_"', "`_`", "> _", "```\n_\n```", "what does “_” do?", "she told me to _", "the docs say to _"],
    ...["if the build passes, _", "_ tomorrow", "_. never mind", "_ once Dana agrees", "I forgot to _"],
  ];
  const lead = fc.constantFrom("", "Hi.\n", "Thanks!\n", "The build is red.\n");
  const property = fc.property(order, fc.constantFrom(...frames), lead, ({ text, category }, frame, before) => {
    // What follows a new item's name is its title, and a plan for later writes nothing now.
    fc.pre(!frame.startsWith("_ ") || !["work_management", "execution_planning"].includes(category));
    const message = before + frame.replace("_", text);
    expect(acted(message), message).toEqual([]);
  });
  fc.assert(property, search(600));
});

test("a verb inside a longer word orders nothing", () => {
  const affix = fc.constantFrom("zq", "xoxo", "ñu", "42k");
  const property = fc.property(order, affix, fc.boolean(), ({ verb }, added, before) => {
    const [word] = verb.split(" ");
    expect(acted(`${before ? added + word : word + added} everything`)).toEqual([]);
  });
  fc.assert(property, search(100));
});
