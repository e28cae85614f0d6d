import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHAT_CATEGORIES, type ChatActionCandidate, type ChatCategory } from "../src/domain/chat-routing.ts";
import { routeMessage } from "../src/knowledge/chat/router.ts";
import { DEVELOPMENT } from "./router-development.ts";
import { HELD_OUT } from "./router-held-out.ts";
import { SECOND } from "./router-second.ts";
import { THIRD } from "./router-third.ts";

type Requests = Record<ChatCategory, string>;

const LONG_INPUTS = {
  prose: "please do not run the tests, and then tell me why. ",
  "open quotes": " 'a “b",
  "one word": "a.",
};

function share(part: number, all: number): string {
  return `${part} of ${all} (${((100 * part) / all).toFixed(1)}%)`;
}

function firsts(requests: Requests, categories: readonly ChatCategory[]): { right: boolean; asks: boolean }[] {
  return categories.flatMap((category) =>
    requests[category].split("\n").map((text) => {
      const [first] = routeMessage(text);
      return { right: first?.category === category, asks: first?.requiresClarification === true };
    }),
  );
}

function row(
  name: string,
  categories: readonly ChatCategory[],
  counts: (first: { right: boolean; asks: boolean }) => boolean,
): string {
  const cells = [[DEVELOPMENT, SECOND, THIRD], [HELD_OUT]].map((sets) => {
    const all = sets.flatMap((requests) => firsts(requests, categories));
    return share(all.filter(counts).length, all.length);
  });
  return `| ${name} | ${cells.join(" | ")} |`;
}

function mutates({ category }: ChatActionCandidate): boolean {
  return category !== "read_synthesis";
}

function milliseconds(unit: string, chars: number): string {
  const text = unit.repeat(Math.ceil(chars / unit.length));
  const before = process.cpuUsage();
  const start = performance.now();
  routeMessage(text);
  const { user, system } = process.cpuUsage(before);
  return `${(performance.now() - start).toFixed(0)} ms (${((user + system) / 1000).toFixed(0)} ms processor)`;
}

/** Markdown tables of accuracy on model-labelled requests, of false starts on the messages in `folder`, and of speed. */
export function evaluateRouter(folder: string): string {
  const lines = readFileSync(join(folder, "messages.jsonl"), "utf8").trim().split("\n");
  const routed = lines.map((line) => routeMessage(JSON.parse(line).text));
  const unasked = routed.filter((all) => all.some((each) => mutates(each) && !each.requiresClarification));
  const asked = routed.filter(([first]) => first && mutates(first) && first.requiresClarification);
  return [
    "| First candidate, on model-labelled requests | Development | Held out |",
    "|---|---|---|",
    ...CHAT_CATEGORIES.map((category) => row(`\`${category}\``, [category], ({ right }) => right)),
    row("Right category (target 90%)", CHAT_CATEGORIES, ({ right }) => right),
    row("Right, but asks first", CHAT_CATEGORIES, ({ right, asks }) => right && asks),
    "",
    "| Out-of-scope messages | Result |",
    "|---|---|",
    `| A mutating candidate that asks nothing (target at most 1%) | ${share(unasked.length, routed.length)} |`,
    `| A mutating first candidate that asks | ${share(asked.length, routed.length)} |`,
    "",
    "| Long input | 100,000 characters | 1,000,000 characters |",
    "|---|---|---|",
    ...Object.entries(LONG_INPUTS).map(
      ([name, unit]) => `| ${name} | ${milliseconds(unit, 1e5)} | ${milliseconds(unit, 1e6)} |`,
    ),
  ].join("\n");
}
