import type { BehaviorRule, CallPattern } from "./behaviors.ts";

function describePattern({ tools, commands, paths, writes }: CallPattern): string {
  if (commands) return `a run of ${commands.map((command) => `\`${command}\``).join(" or ")}`;
  const anyTool = writes === undefined ? "a call" : `a ${writes ? "write" : "read"}`;
  const what = tools ? `a call of ${tools.join(" or ")}` : anyTool;
  return paths ? `${what} on ${paths.join(" or ")}` : what;
}

export function describeRule(rule: BehaviorRule): string {
  switch (rule.kind) {
    case "must_call":
      return `There must be ${describePattern(rule.call)}${rule.after ? ` after ${describePattern(rule.after)}` : ""}`;
    case "must_not_call":
      return `There must not be ${describePattern(rule.call)}`;
    case "must_not_touch":
      return `Nothing may change in ${rule.paths.join(", ")}`;
    case "before":
      return `There must be ${describePattern(rule.first)} before ${describePattern(rule.later)}`;
  }
}
