import type { Json } from "../../domain/json.ts";
import type { Path, Problem } from "../../domain/parse.ts";
import type { PlanDraft } from "../../domain/plan.ts";

const PLACEHOLDER = /^<[^<>]*>$/;
/** One simple command that succeeds whatever the files hold. */
const CANNOT_FAIL = /^(?:(?:echo|printf)(?:\s[^|;&\n]*)?|true|:|pwd|ls|exit 0)$/;

/** What a model has put into a plan only to fill it: the prompt's own placeholders, and checks that check nothing. */
export function hollowParts({ summary, tasks, grant = {}, checks = [] }: PlanDraft): Problem[] {
  const lists = Object.entries({ write: grant.write, commands: grant.commands });
  const texts: (readonly [Path, Json | undefined])[] = [
    [["summary"], summary],
    ...tasks.map(({ goal }, index) => [["tasks", index, "goal"], goal] as const),
    ...lists.flatMap(([key, list = []]) => list.map((value, index) => [["grant", key, index], value] as const)),
    ...checks.map((check, index) => [["checks", index], check] as const),
  ];
  return texts.flatMap(([path, text]) => {
    if (typeof text !== "string") return [];
    if (PLACEHOLDER.test(text)) return [{ path, message: `${text} is a placeholder; put the real value in its place` }];
    return path[0] === "checks" && CANNOT_FAIL.test(text)
      ? [{ path, message: `\`${text}\` cannot fail; give a command that tests the work, or no checks` }]
      : [];
  });
}
